version: 1
title: Blocks on both sides of the friction angle
about: >-
  The slope rises by 0.5 in 1. The block with a friction of 0.51 does not move at all. The one with
  0.49 slides, and gains 0.0877 m/s in each second.
duration: 4
step: 0.005
fixed:
  - name: slope
    shape: box
    size: [1.4, 0.8, 0.04]
    pose: {xyz: [0, 0, 0.4], rpy: [0, 0.463647609001, 0]}
    surface: {friction: 1}
bodies:
  - name: holds
    shape: box
    size: [0.2, 0.15, 0.08]
    mass: 1
    pose: {xyz: [-0.420380779770, -0.2, 0.677272429210], rpy: [0, 0.463647609001, 0]}
    surface: {friction: 0.51}
  - name: slides
    shape: box
    size: [0.2, 0.15, 0.08]
    mass: 1
    pose: {xyz: [-0.420380779770, 0.2, 0.677272429210], rpy: [0, 0.463647609001, 0]}
    surface: {friction: 0.49}
