# An example: an iiwa, guided by hand, leads a UR10e, which has a hard plate 20 mm below its probe.
# A mat covers the floor inside the fence, so the arms move for a person who stands there only
# while the enabling switch is held. Lengths are in metres and angles in radians.
# Two simulated robots fill two cores, so `servo`, `lease` and each `timeout` allow longer pauses
# than their defaults. They delay a stop after a fault: take them out for real arms.
version: 1

arms:
  - name: lead
    robot: iiwa14
    base: {xyz: [-1.5, 0, 0.8]}
    servo: &servo {longest_gap: 0.1, stream_timeout: 0.3}
    force: {}
    tools:
      - {tcp: {xyz: [0, 0, 0.1]}, mass: 0.3, radius: 0.015}
  - name: follow
    robot: ur10e
    base: {xyz: [0.2, 0, 0.8]}
    servo: *servo
    force: {}
    tools:
      - {tcp: {xyz: [0, 0, 0.1]}, mass: 0.3, radius: 0.006}

teleop:
  leader: {arm: lead}
  follower: {arm: follow}

fixtures:
  - {name: bench, size: [3.0, 0.8, 0.8], pose: {xyz: [-0.3, 0, 0.4]}}
  - {name: fence_back, size: [5.5, 0.04, 2.4], pose: {xyz: [-0.25, 2.0, 1.2]}, colour: &fence [0.9, 0.75, 0.1, 0.2]}
  - {name: fence_left, size: [0.04, 7.3, 2.4], pose: {xyz: [-3.0, -1.65, 1.2]}, colour: *fence}
  - {name: fence_right, size: [0.04, 7.3, 2.4], pose: {xyz: [2.5, -1.65, 1.2]}, colour: *fence}

safety:
  lease: 0.3
  mats:
    - name: mat
      timeout: 0.3
      area: [[-3.0, -5.3], [2.5, -5.3], [2.5, 2.0], [-3.0, 2.0]]
  emergency_stops:
    - {name: emergency_stop, timeout: 0.3}
  enabling_switches:
    - {name: enabling_switch, timeout: 0.3}
  reset_buttons:
    - {name: reset_button, timeout: 0.3}

sim:
  viscous_friction: 0.01
  workpieces:
    - {pose: {xyz: [0.9006, 0, 1.1878]}, stiffness: 1.0e5}
