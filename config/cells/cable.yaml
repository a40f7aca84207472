# The four-cable robot of Kumar et al., in its room of 5 x 5 x 3 m, feeds a KR 6.
# Lengths are in metres and angles in radians; z = 0 is the floor.
version: 1

# Geometry, mass and tensions are the paper's by default. They are written out to be edited.
cable:
  anchors: [[0, 0, 3], [0, 5, 3], [5, 5, 3], [5, 0, 3]]
  attachments: [[-0.25, -0.25, 0.2], [-0.25, 0.25, 0.2], [0.25, 0.25, 0.2], [0.25, -0.25, 0.2]]
  size: [0.5, 0.5, 0.2]
  mass: 30
  min_tension: 1
  max_tension: 500
  places:
    - {name: store, xyz: [2.3, 1.5, 1.0]}
    - {name: station, xyz: [2.5, 3.6, 0.8]}

arms:
  - name: arm
    robot: kr6
    # Low, so that the cables pass over its reach where they leave the station.
    base: {xyz: [2.5, 4.6, 0.2]}
    tools:
      - {tcp: {xyz: [0, 0, 0.1]}, mass: 0.5}

stations:
  - {name: station, area: [[2.1, 3.0], [2.9, 3.0], [3.8, 4.3], [1.2, 4.3]]}

fixtures:
  - {name: pedestal, size: [0.4, 0.4, 0.2], pose: {xyz: [2.5, 4.6, 0.1]}}
  - {name: table, size: [0.9, 0.7, 0.35], pose: {xyz: [2.5, 3.65, 0.175]}}
  - {name: post_1, size: &post [0.1, 0.1, 3.05], pose: {xyz: [-0.05, -0.05, 1.525]}}
  - {name: post_2, size: *post, pose: {xyz: [-0.05, 5.05, 1.525]}}
  - {name: post_3, size: *post, pose: {xyz: [5.05, 5.05, 1.525]}}
  - {name: post_4, size: *post, pose: {xyz: [5.05, -0.05, 1.525]}}
  - name: fence_west
    size: &side [0.04, 6.54, 2.4]
    pose: {xyz: [-0.45, 2.8, 1.2]}
    colour: &panel [0.9, 0.75, 0.1, 0.2]
  - {name: fence_east, size: *side, pose: {xyz: [5.45, 2.8, 1.2]}, colour: *panel}
  - {name: fence_north, size: [5.94, 0.04, 2.4], pose: {xyz: [2.5, 6.05, 1.2]}, colour: *panel}
  - {name: fence_south_1, size: &half [2.5, 0.04, 2.4], pose: {xyz: [0.78, -0.45, 1.2]}, colour: *panel}
  - {name: fence_south_2, size: *half, pose: {xyz: [4.22, -0.45, 1.2]}, colour: *panel}
  # The way in is as long as a person walks while the platform stops.
  - {name: passage_1, size: &wall [0.04, 2.9, 2.4], pose: {xyz: [2.0, -1.9, 1.2]}, colour: *panel}
  - {name: passage_2, size: *wall, pose: {xyz: [3.0, -1.9, 1.2]}, colour: *panel}

safety:
  curtains:
    - {name: door, line: [[2.0, -3.3], [3.0, -3.3]], resolution: 0.03, can_stand_behind: false}
  # The platform never sets down, so it trips no mat.
  mats:
    - name: floor_mat
      area: [[2.0, -3.3], [3.0, -3.3], [3.0, -0.45], [5.45, -0.45], [5.45, 6.05], [-0.45, 6.05],
             [-0.45, -0.45], [2.0, -0.45]]
    - {name: station_mat, station: station, area: [[2.1, 3.0], [2.9, 3.0], [3.8, 4.3], [1.2, 4.3]]}
  emergency_stops:
    - name: emergency_stop
  reset_buttons:
    - name: reset_button

sim:
  visitor:  # Into the passage, and out again.
    route: [[2.5, -3.7], [2.5, -2.5]]
