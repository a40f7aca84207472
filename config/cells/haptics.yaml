# An example: a haptic device leads a UR10e, which has a soft pad 20 mm below its probe. The operator
# feels that pad blended with a recording of it, which the simulated arm has made, and is kept out of
# a box beside it. Lengths are in metres and angles in radians.
# `servo`, `lease` and each `timeout` allow longer pauses than their defaults, for a small computer.
# They delay a stop after a fault: take them out for a real arm.
version: 1

arms:
  - name: arm
    robot: ur10e
    base: {xyz: [0.2, 0, 0.8]}
    servo: {longest_gap: 0.1, stream_timeout: 0.3}
    force: {}
    tools:
      - {tcp: {xyz: [0, 0, 0.1]}, mass: 0.3, radius: 0.006}

teleop:
  leader: {device: haptic, origin: {xyz: [0.9006, 0, 1.2078]}}
  follower: {arm: arm}
  haptics:
    objects:
      - {name: pad, size: [0.08, 0.12, 0.03], pose: {xyz: [0.9006, 0, 1.1728]}, touch: haptics_pad.touch}
    cues:
      forbidden:
        - {name: keep_out, size: [0.06, 0.12, 0.1], pose: {xyz: [0.9756, 0, 1.2078]}}

fixtures:
  - {name: bench, size: [1.6, 0.8, 0.8], pose: {xyz: [0.4, 0, 0.4]}}
  - {name: fence_back, size: [4.6, 0.04, 2.4], pose: {xyz: [0.2, 2.0, 1.2]}, colour: &fence [0.9, 0.75, 0.1, 0.2]}
  - {name: fence_left, size: [0.04, 7.3, 2.4], pose: {xyz: [-2.1, -1.65, 1.2]}, colour: *fence}
  - {name: fence_right, size: [0.04, 7.3, 2.4], pose: {xyz: [2.5, -1.65, 1.2]}, colour: *fence}

safety:
  lease: 0.3
  mats:
    - name: mat
      timeout: 0.3
      area: [[-2.1, -5.3], [2.5, -5.3], [2.5, 2.0], [-2.1, 2.0]]
  emergency_stops:
    - {name: emergency_stop, timeout: 0.3}
  reset_buttons:
    - {name: reset_button, timeout: 0.3}

sim:
  viscous_friction: 0.01
  workpieces:
    - pose: {xyz: [0.9006, 0, 1.1878]}
      size: [0.08, 0.12]
      stiffness: 1.0e5
      padding: {thickness: 0.012, stiffness: 800, stiffens: true}
