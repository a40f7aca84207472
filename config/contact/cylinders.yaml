version: 1
title: Rolling cylinders of 18 and 180 edges
about: >-
  Three cylinders of one size start to roll at 1.8 rad/s. A prism loses speed at every edge, so the
  one of 18 edges stops and rocks on a face, while the one of 180 rolls on: how far a meshed
  body rolls depends on its mesh. The third is round, and rolling friction of 1 mm stops it smoothly.
duration: 4.2
step: 0.0002 # About 100 on each of the 180 edges, for that prism's loss to be right.
fixed:
  - {name: floor, shape: plane, size: [1.2, 1.0], pose: {xyz: [0.35, 0, 0]}, surface: {friction: 0.8}}
bodies:
  - &prism
    name: edges_18
    shape: prism
    size: [0.1, 0.2, 18]
    mass: 1
    # Each prism starts on an edge, with its axis straight above it.
    pose: {xyz: [0, -0.32, 0.1], rpy: [1.5707963267949, 0.1745329251994, 0]}
    velocity: [0.18, 0, 0]
    spin: [0, 1.8, 0]
    surface: {friction: 0.8}
  - <<: *prism
    name: edges_180
    size: [0.1, 0.2, 180]
    pose: {xyz: [0, 0, 0.1], rpy: [1.5707963267949, 0.0174532925199, 0]}
  - <<: *prism
    name: round
    shape: cylinder
    size: [0.1, 0.2]
    pose: {xyz: [0, 0.32, 0.1], rpy: [1.5707963267949, 0, 0]}
    surface: {friction: 0.8, rolling: 0.001}
