# The finger of `paper` with friction. The ball stops sliding, and jams, once the angle between
# the first phalanx and the ground has closed to twice the friction angle.
version: 1
title: With friction, the ball jams before the fingertip reaches it
duration: 6
ground_friction: 0.55
finger:
  friction: 0.55
  phalanges:
    - {stiffness: 1e-2, damping: 1, cable_offset: 0.001}
    - {stiffness: 1e-4, damping: 1, cable_offset: 0.006}
cable:
  pull: [[0, 0], [2, 120]]
ball: {radius: 0.005, mass: 0.004, at: [0.015, 0]}
expect: held
