# A finger has as many phalanges as are listed.
version: 1
title: Six phalanges wrap round a ball
duration: 7
ground_friction: 0.6
finger:
  thickness: 0.012
  friction: 0.6
  phalanges:
    - {length: 0.014, notch: 1.0, stiffness: 0.6, damping: 0.05, cable_offset: 0.002}
    - &next {length: 0.012, notch: 1.2, stiffness: 0.1, damping: 0.02, cable_offset: 0.004}
    - *next
    - *next
    - *next
    - *next
cable:
  pull: [[0, 0], [3, 40]]
ball: {radius: 0.018, mass: 0.03, at: [0.026, 0]}
expect: held
