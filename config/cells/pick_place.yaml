# Pick and place at four stations round one KR 6; `robot:=ur5` and `robot:=iiwa14` fit too. A person
# assembles parts in a tray. When they have left, the arm puts the finished ones into that station's bin.
# Lengths are in metres and angles in radians; z = 0 is the floor.
version: 1

arms:
  - name: arm
    robot: kr6
    # Turned, so that the sector which the first joint cannot face lies on a partition.
    base: {xyz: [0, 0, 0.75], rpy: [0, 0, 0.7853982]}
    cartesian: false
    servo: {speed_share: 0.8}
    tools:
      - tcp: {xyz: [0, 0, 0.16]}
        mass: 0.9
        shapes:
          - {size: [0.04, 0.08, 0.11], pose: {xyz: [0, 0, 0.055]}}
        gripper:
          kind: parallel
          output: DO0
          gap_outputs: [DO1, DO2, DO3, DO4]
          sensor: DI0
          stroke: 0.06
          force: 60
          time: 0.3
          fingers: {length: 0.05, width: 0.016, thickness: 0.006}
        camera: {pose: {xyz: [0.065, 0, 0.04], rpy: [0, 0, 1.5708]}, depth: true}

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
  trays:
    - name: tray_1
      station: station_1
      pose: {xyz: [0.64, 0, 0.75], rpy: [0, 0, 1.5708]}
      size: [0.28, 0.18]
      fixtures: [table]
      wait: {xyz: [0.28, 0, 1.2], rpy: [3.1416, 0, 3.1416]}
      bins:
        - name: bin_1
          takes: [finished]
          pose: {xyz: [0.62, -0.26, 0.75], rpy: [0, 0, 1.5708]}
          size: [0.18, 0.18, 0.08]
    - name: tray_2
      station: station_2
      pose: {xyz: [0, 0.64, 0.75], rpy: [0, 0, 3.1416]}
      size: [0.28, 0.18]
      fixtures: [table]
      wait: {xyz: [0, 0.28, 1.2], rpy: [3.1416, 0, -1.5708]}
      bins:
        - name: bin_2
          takes: [finished]
          pose: {xyz: [0.26, 0.62, 0.75], rpy: [0, 0, 3.1416]}
          size: [0.18, 0.18, 0.08]
    - name: tray_3
      station: station_3
      pose: {xyz: [-0.64, 0, 0.75], rpy: [0, 0, -1.5708]}
      size: [0.28, 0.18]
      fixtures: [table]
      wait: {xyz: [-0.28, 0, 1.2], rpy: [3.1416, 0, 0]}
      bins:
        - name: bin_3
          takes: [finished]
          pose: {xyz: [-0.62, 0.26, 0.75], rpy: [0, 0, -1.5708]}
          size: [0.18, 0.18, 0.08]
    - name: tray_4
      station: station_4
      pose: {xyz: [0, -0.64, 0.75], rpy: [0, 0, 0]}
      size: [0.28, 0.18]
      fixtures: [table]
      wait: {xyz: [0, -0.28, 1.2], rpy: [3.1416, 0, 1.5708]}
      bins:
        - name: bin_4
          takes: [finished]
          pose: {xyz: [-0.26, -0.62, 0.75], rpy: [0, 0, 0]}
          size: [0.18, 0.18, 0.08]

# The partitions stand on the diagonals, from the corners of the hub to just past the curtains.
fixtures:
  - {name: table, size: [2.8, 2.8, 0.75], pose: {xyz: [0, 0, 0.375]}}
  - name: partition_12
    size: &partition [3.9, 0.04, 2.4]
    pose: {xyz: [1.9, 1.9, 1.2], rpy: [0, 0, 0.7853982]}
    colour: &panel [0.9, 0.75, 0.1, 0.2]
  - name: partition_23
    size: *partition
    pose: {xyz: [-1.9, 1.9, 1.2], rpy: [0, 0, -0.7853982]}
    colour: *panel
  - name: partition_34
    size: *partition
    pose: {xyz: [-1.9, -1.9, 1.2], rpy: [0, 0, 0.7853982]}
    colour: *panel
  - name: partition_41
    size: *partition
    pose: {xyz: [1.9, -1.9, 1.2], rpy: [0, 0, -0.7853982]}
    colour: *panel
  - {name: bin_1a, size: &long [0.188, 0.004, 0.08], pose: {xyz: [0.62, -0.168, 0.79]}, colour: &bin [0.25, 0.27, 0.3, 1]}
  - {name: bin_1b, size: *long, pose: {xyz: [0.62, -0.352, 0.79]}, colour: *bin}
  - {name: bin_1c, size: &short [0.004, 0.18, 0.08], pose: {xyz: [0.712, -0.26, 0.79]}, colour: *bin}
  - {name: bin_1d, size: *short, pose: {xyz: [0.528, -0.26, 0.79]}, colour: *bin}
  - {name: bin_2a, size: *long, pose: {xyz: [0.168, 0.62, 0.79], rpy: [0, 0, 1.5708]}, colour: *bin}
  - {name: bin_2b, size: *long, pose: {xyz: [0.352, 0.62, 0.79], rpy: [0, 0, 1.5708]}, colour: *bin}
  - {name: bin_2c, size: *short, pose: {xyz: [0.26, 0.712, 0.79], rpy: [0, 0, 1.5708]}, colour: *bin}
  - {name: bin_2d, size: *short, pose: {xyz: [0.26, 0.528, 0.79], rpy: [0, 0, 1.5708]}, colour: *bin}
  - {name: bin_3a, size: *long, pose: {xyz: [-0.62, 0.168, 0.79]}, colour: *bin}
  - {name: bin_3b, size: *long, pose: {xyz: [-0.62, 0.352, 0.79]}, colour: *bin}
  - {name: bin_3c, size: *short, pose: {xyz: [-0.712, 0.26, 0.79]}, colour: *bin}
  - {name: bin_3d, size: *short, pose: {xyz: [-0.528, 0.26, 0.79]}, colour: *bin}
  - {name: bin_4a, size: *long, pose: {xyz: [-0.168, -0.62, 0.79], rpy: [0, 0, 1.5708]}, colour: *bin}
  - {name: bin_4b, size: *long, pose: {xyz: [-0.352, -0.62, 0.79], rpy: [0, 0, 1.5708]}, colour: *bin}
  - {name: bin_4c, size: *short, pose: {xyz: [-0.26, -0.712, 0.79], rpy: [0, 0, 1.5708]}, colour: *bin}
  - {name: bin_4d, size: *short, pose: {xyz: [-0.26, -0.528, 0.79], rpy: [0, 0, 1.5708]}, colour: *bin}

# A person reaches 0.85 m past the table's edge, to 0.55 m from the middle; the areas begin at 0.5 m.
# The square between them is the hub. They face +x, +y, -x and -y.
stations:
  - {name: station_1, area: [[0.5, -0.49], [3.2, -3.19], [3.2, 3.19], [0.5, 0.49]]}
  - {name: station_2, area: [[0.49, 0.5], [3.19, 3.2], [-3.19, 3.2], [-0.49, 0.5]]}
  - {name: station_3, area: [[-0.5, 0.49], [-3.2, 3.19], [-3.2, -3.19], [-0.5, -0.49]]}
  - {name: station_4, area: [[-0.49, -0.5], [-3.19, -3.2], [3.19, -3.2], [0.49, -0.5]]}

safety:
  # Each stands the minimum distance beyond the arm's reach: see `hrc safety check pick_place`.
  curtains:
    - name: curtain_1
      station: station_1
      line: [[3.2, -3.18], [3.2, 3.18]]
      resolution: 0.03
      can_stand_behind: false
    - name: curtain_2
      station: station_2
      line: [[3.18, 3.2], [-3.18, 3.2]]
      resolution: 0.03
      can_stand_behind: false
    - name: curtain_3
      station: station_3
      line: [[-3.2, 3.18], [-3.2, -3.18]]
      resolution: 0.03
      can_stand_behind: false
    - name: curtain_4
      station: station_4
      line: [[-3.18, -3.2], [3.18, -3.2]]
      resolution: 0.03
      can_stand_behind: false
  # They cover all the floor behind the curtains, and keep a station closed while somebody is in it.
  mats:
    - name: mat_1
      station: station_1
      area: [[1.4, -1.37], [3.2, -3.17], [3.2, 3.17], [1.4, 1.37]]
    - name: mat_2
      station: station_2
      area: [[1.37, 1.4], [3.17, 3.2], [-3.17, 3.2], [-1.37, 1.4]]
    - name: mat_3
      station: station_3
      area: [[-1.4, 1.37], [-3.2, 3.17], [-3.2, -3.17], [-1.4, -1.37]]
    - name: mat_4
      station: station_4
      area: [[-1.37, -1.4], [-3.17, -3.2], [3.17, -3.2], [1.37, -1.4]]
  emergency_stops:
    - name: emergency_stop
  reset_buttons:
    - name: reset_button

sim:
  visitor:
    route: [[3.7, -3.7], [3.7, 0], [1.7, 0]]
  round:
    - {tray: tray_1, outside: [[3.7, -3.7], [3.7, 0]], place: [1.7, 0]}
    - {tray: tray_2, outside: [[3.7, 3.7], [0, 3.7]], place: [0, 1.7]}
    - {tray: tray_3, outside: [[-3.7, 3.7], [-3.7, 0]], place: [-1.7, 0]}
    - {tray: tray_4, outside: [[-3.7, -3.7], [0, -3.7]], place: [0, -1.7]}
  part_kinds: assemblies
  parts:
    - {kind: finished, pose: {xyz: [0.61, 0.08, 0.75], rpy: [0, 0, 0.4]}}
    - {kind: no_pin, pose: {xyz: [0.68, 0, 0.75], rpy: [0, 0, 2.1]}}
    - {kind: finished_polished, pose: {xyz: [0.66, -0.08, 0.75], rpy: [0, 0, -0.9]}}
    - {kind: cap_askew, pose: {xyz: [0.6, -0.02, 0.75], rpy: [0, 0, 1.4]}}
    - {kind: finished, pose: {xyz: [0.05, 0.65, 0.75], rpy: [0, 0, 1.1]}}
    - {kind: wrong_pin, pose: {xyz: [-0.06, 0.62, 0.75], rpy: [0, 0, -0.3]}}
