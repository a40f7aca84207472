# An example: a haptic device teaches the way through a maze that is never shown. A cell has an arm,
# but this one stands still. Lengths are in metres and angles in radians.
# `servo`, `lease` and each `timeout` allow longer pauses than their defaults, for a small computer.
# They delay a stop after a fault: take them out for a real arm.
version: 1

arms:
  - name: arm
    robot: ur10e
    base: {xyz: [0.2, 0, 0.8]}
    servo: {longest_gap: 0.1, stream_timeout: 0.3}
    tools:
      - {tcp: {xyz: [0, 0, 0.1]}, mass: 0.3, radius: 0.006}

teleop:
  leader: {device: haptic, origin: {xyz: [0.8, -0.3, 1.0]}}
  haptics:
    lesson: {kind: maze}

fixtures:
  - {name: bench, size: [1.6, 1.0, 0.8], pose: {xyz: [0.4, 0, 0.4]}}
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
