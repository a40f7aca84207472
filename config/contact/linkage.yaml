version: 1
title: A closed linkage strikes a block
about: >-
  A ram hangs from two arms, so that the three close a loop. It swings down from 53 degrees, strikes
  a block, and sends it sliding. The loop stays closed through the impact.
duration: 2
fixed:
  - {name: floor, shape: plane, size: [1.8, 0.6], pose: {xyz: [0.15, 0, 0]}}
bodies:
  - name: rear_arm
    shape: capsule
    size: [0.01, 0.5]
    mass: 0.2
    pose: {xyz: [-0.35, 0, 0.4], rpy: [0, 0.927295218002, 0]}
    joint: {at: [-0.15, 0, 0.55], axis: [0, 1, 0]}
  - name: ram
    shape: capsule
    size: [0.03, 0.4]
    mass: 1
    pose: {xyz: [-0.4, 0, 0.25], rpy: [0, 1.570796326795, 0]}
    surface: {restitution: 0.5}
    joint: {parent: rear_arm, at: [-0.55, 0, 0.25], axis: [0, 1, 0]}
  - name: front_arm
    shape: capsule
    size: [0.01, 0.5]
    mass: 0.2
    pose: {xyz: [-0.05, 0, 0.4], rpy: [0, 0.927295218002, 0]}
    joint: {at: [0.15, 0, 0.55], axis: [0, 1, 0]}
  - name: block
    shape: box
    size: [0.16, 0.16, 0.1]
    mass: 1
    pose: {xyz: [0.31, 0, 0.05]}
loops:
  - {between: [ram, front_arm], at: [-0.25, 0, 0.25]}
