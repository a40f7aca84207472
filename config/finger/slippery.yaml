# As `gripper`, but for the fingers' friction.
version: 1
title: With too little friction, the ball stays behind
duration: 6
ground_friction: 0.5
finger:
  thickness: 0.012
  friction: 0.1
  phalanges:
    - {length: 0.035, notch: 1.0, stiffness: 0.3, damping: 0.02, cable_offset: 0.004}
    - {length: 0.030, notch: 1.0, stiffness: 0.6, damping: 0.02, cable_offset: 0.004}
cable:
  pull: [[0, 0], [2, 120]] # On the slider, so the three cables share it.
palm:
  fingers: 3
  radius: 0.0185
  height: 0.085
  splay: 0.45
  lift: [[0, 0], [2.5, 0], [4, 0.05]]
ball: {radius: 0.025, mass: 0.1}
expect: lost
