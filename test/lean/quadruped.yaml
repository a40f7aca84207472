version: 1
robot:
  urdf: quadruped.urdf.xacro
  rest: {fl_thigh: 0.7, fl_shin: -1.4, fr_thigh: 0.7, fr_shin: -1.4,
         hl_thigh: 0.7, hl_shin: -1.4, hr_thigh: 0.7, hr_shin: -1.4, left_ear: 0.3}
  patches:
    fl: {link: fl_shin, pose: &toe {xyz: [0, 0, -0.22]}, radius: 0.025}
    fr: {link: fr_shin, pose: *toe, radius: 0.025}
    hl: {link: hl_shin, pose: *toe, radius: 0.025}
    hr: {link: hr_shin, pose: *toe, radius: 0.025}
solids:
  floor: {size: [3, 2, 0.1], pose: {xyz: [0.5, 0, -0.05]}}
  kerb: {size: [1, 1, 0.06], pose: {xyz: [0.85, 0, 0.03]}}
surfaces:
  floor: {solid: floor}
  kerb: {solid: kerb}
start:
  base: {xyz: [0, 0, 0.36]}
  contacts: {fl: floor, fr: floor, hl: floor, hr: floor}
goal:
  reach: {link: head, target: [0.85, 0, 0.5]}
planner: {stride: 0.2}
