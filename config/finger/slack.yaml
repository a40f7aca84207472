# The slider is pushed back faster than the hinges' springs can open the finger, so the cable hangs
# slack until it is pulled again. With `slackens: false` it would push the finger open instead.
version: 1
title: The cable goes slack, and is pulled taut again
duration: 8
ground_friction: 0.8
finger:
  friction: 0.8
  phalanges:
    - {stiffness: 0.1, damping: 0.2, cable_offset: 0.001}
    - {stiffness: 0.1, damping: 0.2, cable_offset: 0.006}
cable:
  pull: [[0, 0], [1, 60], [2.5, 60], [2.6, -1], [4, -1], [5, 60]]
  slackens: true
  slider_damping: 20
ball: {radius: 0.005, mass: 0.004, at: [0.015, 0]}
expect: held
