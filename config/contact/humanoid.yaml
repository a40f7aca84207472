version: 1
title: A humanoid is pushed and dragged over planks
about: >-
  The humanoid lies on four planks, with soft springs in its joints. From 0.3 s its pelvis is pushed
  sideways with 150 N, which friction holds. From 0.9 s to 1.4 s the push is 400 N, and it slides.
duration: 2
step: 0.002
tolerance: 1e-6
fixed:
  - &plank
    name: plank_1
    shape: box
    size: [0.58, 1.6, 0.04]
    pose: {xyz: [-1.2, 0, 0.02]}
    colour: [0.45, 0.36, 0.27]
  - {<<: *plank, name: plank_2, pose: {xyz: [-0.6, 0, 0.02]}}
  - {<<: *plank, name: plank_3, pose: {xyz: [0, 0, 0.02]}}
  - {<<: *plank, name: plank_4, pose: {xyz: [0.6, 0, 0.02]}}
robots:
  - name: humanoid
    urdf: ../lean/humanoid.urdf
    pose: {xyz: [0, 0, 0.1], rpy: [0, -1.5707963267948966, 0]}
    stiffness: 50
    damping: 2
pushes:
  - {body: humanoid/pelvis, force: [0, 150, 0], start: 0.3, duration: 0.6}
  - {body: humanoid/pelvis, force: [0, 400, 0], start: 0.9, duration: 0.5}
