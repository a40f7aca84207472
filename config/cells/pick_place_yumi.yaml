# Pick and place with YuMi's right arm at a fenced bench. A laser scanner watches the open side,
# so the arm stands still while a person is near. Lengths are in metres and angles in radians.
version: 1

arms:
  - name: arm
    robot: yumi
    base: {xyz: [0, 0, 0.75]}
    cartesian: false
    tools:
      - side: right
        tcp: {xyz: [0, 0, 0.136]}
        mass: 0.35
        shapes:
          - {size: [0.05, 0.07, 0.086], pose: {xyz: [0, 0, 0.043]}}
        gripper:
          kind: yumi_hand
          stroke: 0.05
          force: 20
          fingers: {length: 0.05, width: 0.012, thickness: 0.005}
        camera: {pose: {xyz: [0.06, 0, 0.03], rpy: [0, 0, 1.5708]}, depth: true}

vision:
  max_tilt: 0.85
  parts:
    - {label: finished, size: &body [0.05, 0.03, 0.02]}
    - {label: unfinished, size: *body}
    - {label: faulty, size: *body}
    - {label: unclear, size: *body}

pick_place:
  least_score: 0.9
  rearrange: true
  unclear: [unclear]
  view_distance: 0.3
  trays:
    - name: tray_1
      pose: {xyz: [0.36, -0.12, 0.75], rpy: [0, 0, 1.5708]}
      size: [0.24, 0.16]
      fixtures: [bench]
      wait: {xyz: [0.36, 0, 0.97], rpy: [3.1416, 0, 3.1416]}
      bins:
        - name: bin_1
          takes: [finished]
          pose: {xyz: [0.3, -0.36, 0.75], rpy: [0, 0, 1.5708]}
          size: [0.16, 0.16, 0.06]

fixtures:
  - {name: bench, size: [2.9, 3.8, 0.75], pose: {xyz: [-0.45, 0, 0.375]}}
  - {name: fence_back, size: [0.04, 3.88, 2.2], pose: {xyz: [-1.92, 0, 1.1]}, colour: &fence [0.9, 0.75, 0.1, 0.2]}
  - {name: fence_left, size: [6.7, 0.04, 2.2], pose: {xyz: [1.45, 1.92, 1.1]}, colour: *fence}
  - {name: fence_right, size: [6.7, 0.04, 2.2], pose: {xyz: [1.45, -1.92, 1.1]}, colour: *fence}
  - {name: bin_1a, size: &long [0.168, 0.004, 0.06], pose: {xyz: [0.3, -0.278, 0.78]}, colour: &bin [0.25, 0.27, 0.3, 1]}
  - {name: bin_1b, size: *long, pose: {xyz: [0.3, -0.442, 0.78]}, colour: *bin}
  - {name: bin_1c, size: &short [0.004, 0.16, 0.06], pose: {xyz: [0.382, -0.36, 0.78]}, colour: *bin}
  - {name: bin_1d, size: *short, pose: {xyz: [0.218, -0.36, 0.78]}, colour: *bin}

safety:
  area: &field [[1.06, -1.83], [4.7, -1.83], [4.7, 1.83], [1.06, 1.83]]
  protective_field: *field
  scanners:
    - name: scanner
      pose: {xyz: [1.06, 0, 0.3]}
  emergency_stops:
    - name: emergency_stop
  reset_buttons:
    - name: reset_button

sim:
  visitor:
    route: [[5.4, 0], [1.5, 0]]
  round:
    - {tray: tray_1, outside: [[5.4, 0]], place: [1.5, -0.12]}
  part_kinds: assemblies
  parts:
    - {kind: finished, pose: {xyz: [0.33, -0.05, 0.75], rpy: [0, 0, 0.4]}}
    - {kind: no_pin, pose: {xyz: [0.4, -0.12, 0.75], rpy: [0, 0, 2.1]}}
    - {kind: finished_polished, pose: {xyz: [0.38, -0.2, 0.75], rpy: [0, 0, -0.9]}}
    - {kind: cap_askew, pose: {xyz: [0.32, -0.14, 0.75], rpy: [0, 0, 1.4]}}
