version: 1
title: A ball that bounces to rest
about: >-
  A ball falls by 0.5 m, and keeps 0.7 of its speed at each bounce. In theory it bounces infinitely
  often within 1.809 s, and then lies still.
duration: 2.2
step: 0.0005
fixed:
  - {name: floor, shape: plane, size: [0.8, 0.8]}
bodies:
  - name: ball
    shape: sphere
    size: [0.05]
    mass: 0.2
    pose: {xyz: [0, 0, 0.55]}
    surface: {restitution: 0.7}
