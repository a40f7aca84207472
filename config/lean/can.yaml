# A can stands at the far side of a low table whose front is closed, so no foot fits under it.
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
  floor: {size: [3.0, 1.8, 0.1], pose: {xyz: [1.0, 0, -0.05]}, rgb: [0.85, 0.85, 0.83]}
  table: {size: [1.5, 1.4, 0.6], pose: {xyz: [1.65, 0, 0.3]}}
  can: {shape: cylinder, size: [0.033, 0.12], pose: {xyz: [2.04, -0.1, 0.66]}, rgb: [0.8, 0.15, 0.15]}
surfaces:
  floor: {solid: floor, friction: 0.7, patches: [left_foot, right_foot]}
  table_top: {solid: table, friction: 0.5, patches: [left_palm, right_palm]}
start:
  base: {xyz: [0, 0, 0.83]}
  contacts: {left_foot: floor, right_foot: floor}
goal:
  # The point is 5 cm off the palm, where the axis of a can in the hand would be.
  reach: {link: right_hand, point: [-0.085, 0, -0.09], target: [2.04, -0.1, 0.69]}
