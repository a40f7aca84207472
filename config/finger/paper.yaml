# The finger of Devigne, Cosimo and Brüls, "Soft finger modeling using a nonsmooth contact approach".
# What is marked "assumed" is not in their text.
version: 1
title: Two phalanges close on a sphere, with no friction
duration: 6
step: 0.01
gravity: 0
restitution: 0
finger:
  thickness: 0.015 # Assumed, as are the width, the density, and each length, notch and offset.
  width: 0.015
  density: 1100
  friction: 0
  phalanges:
    - {length: 0.015, notch: 1.5707963267948966, stiffness: 1e-2, damping: 1, cable_offset: 0.001}
    - {length: 0.015, notch: 1.5707963267948966, stiffness: 1e-4, damping: 1, cable_offset: 0.006}
cable:
  pull: [[0, 0], [2, 120]]
  stiffness: 1e7
  slackens: false
  slider_mass: 0.01 # Assumed, as is its damping.
  slider_damping: 10
ball:
  radius: 0.005
  mass: 0.004 # Assumed: steel.
  at: [0.015, 0]
expect: held
