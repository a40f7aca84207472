# Four risers of 0.15 m, with treads of 0.30 m.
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
  floor: {size: [2.8, 1.4, 0.1], pose: {xyz: [0.9, 0, -0.05]}, rgb: [0.85, 0.85, 0.83]}
  step1: {size: [0.3, 1.0, 0.15], pose: {xyz: [0.65, 0, 0.075]}}
  step2: {size: [0.3, 1.0, 0.30], pose: {xyz: [0.95, 0, 0.15]}}
  step3: {size: [0.3, 1.0, 0.45], pose: {xyz: [1.25, 0, 0.225]}}
  landing: {size: [0.8, 1.0, 0.60], pose: {xyz: [1.8, 0, 0.30]}}
surfaces:
  floor: {solid: floor, patches: &feet [left_foot, right_foot]}
  step1: {solid: step1, patches: *feet}
  step2: {solid: step2, patches: *feet}
  step3: {solid: step3, patches: *feet}
  landing: {solid: landing, patches: *feet}
start:
  base: {xyz: [0, 0, 0.83]}
  contacts: {left_foot: floor, right_foot: floor}
goal:
  stand: {xyz: [1.8, 0, 0.6]}
