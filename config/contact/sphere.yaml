version: 1
title: A sliding sphere starts to roll
about: >-
  One sphere is thrown at 1 m/s with no spin. It slides for 0.291 s, and then rolls on at 5/7 m/s.
  The other spins on the spot at 20 rad/s, until torsional friction of 2 mm stops it after 1.02 s.
duration: 1.5
fixed:
  - {name: floor, shape: plane, size: [1.6, 0.7], pose: {xyz: [0.6, 0.1, 0]}}
bodies:
  - name: thrown
    shape: sphere
    size: [0.05]
    mass: 1
    pose: {xyz: [0, 0, 0.05]}
    velocity: [1, 0, 0]
    surface: {friction: 0.1}
  - name: spun
    shape: sphere
    size: [0.05]
    mass: 1
    pose: {xyz: [0, 0.25, 0.05]}
    spin: [0, 0, 20]
    surface: {torsion: 0.002}
