# A walk round a pillar, and a quarter turn.
version: 1
robot:
  urdf: humanoid
  rest: {left_hip_pitch: -0.3, left_knee: 0.6, left_ankle_pitch: -0.3,
         right_hip_pitch: -0.3, right_knee: 0.6, right_ankle_pitch: -0.3,
         left_shoulder_roll: 0.15, left_elbow: -0.5, right_shoulder_roll: 0.15, right_elbow: -0.5}
  patches:
    left_foot: {link: left_foot, pose: {xyz: [0.05, 0, -0.07]}, size: [0.22, 0.10]}
    right_foot: {link: right_foot, pose: {xyz: [0.05, 0, -0.07]}, size: [0.22, 0.10]}
    left_palm: {link: left_hand, pose: &palm {xyz: [-0.035, 0, -0.07], rpy: [0, 1.5707963, 0]}, size: [0.14, 0.08]}
    right_palm: {link: right_hand, pose: *palm, size: [0.14, 0.08]}
solids:
  floor: {size: [3.6, 2.2, 0.1], pose: {xyz: [1.2, 0, -0.05]}, rgb: [0.85, 0.85, 0.83]}
  pillar: {size: [0.3, 0.3, 1.5], pose: {xyz: [1.2, 0.15, 0.75]}}
surfaces:
  floor: {solid: floor, friction: 0.7, patches: [left_foot, right_foot]}
start:
  base: {xyz: [0, 0, 0.83]}
  contacts: {left_foot: floor, right_foot: floor}
goal:
  stand: {xyz: [2.4, 0, 0], yaw: 1.5708}
