# Four mobile robots fetch a payload, and set it down within the reach of a KR 6.
# Lengths are in metres and angles in radians; z = 0 is the floor.
version: 1

transport:
  area: [[0, 0], [7.0, 0], [7.0, 4.4], [0, 4.4]]
  robots:
    - {name: robot_1, home: [0.4, 0.4], heading: 0.8}
    - {name: robot_2, home: [0.4, 4.0], heading: -0.8}
    - {name: robot_3, home: [2.9, 4.0], heading: -2.3}
    - {name: robot_4, home: [2.9, 0.4], heading: 2.3}
  pickup: {centre: [1.6, 2.2], radius: 1.2, areal_density: 6}
  station: station
  set_down: [5.7, 2.2]
  sim:  # The robots know nothing of this.
    payload:
      outline: [[1.1, 1.7], [2.1, 1.7], [2.1, 2.25], [1.65, 2.25], [1.65, 2.7], [1.1, 2.7]]
      mass: 5.5
      centre: [1.53, 2.16]

arms:
  - name: arm
    robot: kr6
    base: {xyz: [7.0, 2.2, 0.3], rpy: [0, 0, 1.2]}  # At home it is out of the station, as it must be.
    tools:
      - {tcp: {xyz: [0, 0, 0.1]}, mass: 0.5}

stations:
  - {name: station, area: [[4.7, 0.9], [6.7, 0.9], [6.7, 4.4], [4.7, 4.4]]}

fixtures:
  - {name: pedestal, size: [0.4, 0.4, 0.3], pose: {xyz: [7.0, 2.2, 0.15]}}
  - {name: crate, size: [0.5, 0.6, 0.5], pose: {xyz: [3.7, 1.6, 0.25], rpy: [0, 0, 0.3]}, colour: &wood [0.72, 0.56, 0.36, 1]}
  - {name: rack, size: [0.8, 0.4, 0.9], pose: {xyz: [4.1, 4.2, 0.45]}, colour: *wood}
  - name: fence_west
    size: &side [0.04, 4.48, 2.4]
    pose: {xyz: [-0.02, 2.2, 1.2]}
    colour: &panel [0.9, 0.75, 0.1, 0.2]
  - {name: fence_east, size: *side, pose: {xyz: [8.42, 2.2, 1.2]}, colour: *panel}
  - {name: fence_south, size: [8.48, 0.04, 2.4], pose: {xyz: [4.2, -0.02, 1.2]}, colour: *panel}
  - {name: fence_north_1, size: [5.24, 0.04, 2.4], pose: {xyz: [2.58, 4.42, 1.2]}, colour: *panel}
  - {name: fence_north_2, size: [2.24, 0.04, 2.4], pose: {xyz: [7.32, 4.42, 1.2]}, colour: *panel}
  # The way in is as long as a person walks while the robots stop.
  - {name: passage_1, size: &wall [0.04, 3.3, 2.4], pose: {xyz: [5.18, 6.05, 1.2]}, colour: *panel}
  - {name: passage_2, size: *wall, pose: {xyz: [6.22, 6.05, 1.2]}, colour: *panel}

# The robots would trip a mat, and a scanner would take them for people. So the door latches.
# While somebody waits in the porch before it, the robots stay out of the station.
safety:
  curtains:
    - {name: door, line: [[5.2, 6.6], [6.2, 6.6]], resolution: 0.03}
  mats:
    - {name: porch, station: station, area: [[5.2, 6.65], [6.2, 6.65], [6.2, 7.7], [5.2, 7.7]]}
  emergency_stops:
    - name: emergency_stop
  reset_buttons:
    - name: reset_button

sim:
  visitor:  # Into the porch, and out again.
    route: [[5.7, 8.2], [5.7, 7.1]]
