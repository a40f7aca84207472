# The simulated parts of the pick-and-place cells: a block with two brass pins and a red cap, and
# what can go wrong with it. Lengths are in metres and angles in radians.
version: 1

part_kinds:
  - name: finished
    mass: 0.06
    shapes:
      - &block {size: [0.05, 0.03, 0.02], pose: {xyz: [0, 0, 0.01]}, colour: [0.15, 0.35, 0.7, 1]}
      - &pin_1 {radius: 0.005, length: 0.01, pose: {xyz: [0.017, 0, 0.025]}, colour: &brass [0.85, 0.68, 0.25, 1]}
      - &pin_2 {radius: 0.005, length: 0.01, pose: {xyz: [-0.017, 0, 0.025]}, colour: *brass}
      - &cap {size: &cap_size [0.01, 0.02, 0.008], pose: {xyz: [0, 0, 0.024]}, colour: &red [0.8, 0.15, 0.12, 1]}
  - {name: finished_polished, label: finished, mass: 0.06, shine: 0.5, shapes: [*block, *pin_1, *pin_2, *cap]}
  - {name: no_pin, label: unfinished, mass: 0.055, shapes: [*block, *pin_1, *cap]}
  - {name: no_cap, label: unfinished, mass: 0.055, shine: 0.5, shapes: [*block, *pin_1, *pin_2]}
  - name: wrong_pin
    label: faulty
    mass: 0.06
    shapes:
      - *block
      - *pin_1
      - *cap
      - {radius: 0.005, length: 0.01, pose: {xyz: [-0.017, 0, 0.025]}, colour: [0.72, 0.73, 0.76, 1]}
  - name: cap_askew
    label: faulty
    mass: 0.06
    shapes:
      - *block
      - *pin_1
      - *pin_2
      - {size: *cap_size, pose: {xyz: [0, 0, 0.024], rpy: [0, 0, 0.6]}, colour: *red}
