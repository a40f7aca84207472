version: 1
title: A humanoid is dragged over a slatted bed
duration: 1
step: 0.002
tolerance: 1e-6
fixed:
  - {name: floor, shape: plane, size: [2.4, 1.4]}
robots:
  - name: humanoid
    urdf: ../lean/humanoid.urdf
    pose: {xyz: [0, 0, 0.06], rpy: [0, -1.570796326795, 0]}
    stiffness: 50
    damping: 2
