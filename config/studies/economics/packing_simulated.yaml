# Invented costs, with shares and cycle times that are measured: both robots work the same shift in
# the simulator. Only what the figures need is filled in, and the report lists the rest.
version: 1
title: Packing housings, simulated
currency: EUR

analysis:
  production:
    labour_cost: 60000
    working_hours: 2000
    value_per_workpiece: 0.04
    batches: 2500
    batch_size: 1000
    changeover: 600
  steps:
    - {name: move to the carton, time: 5}
  workpiece: {mass: 0.4, sharp_edges: false}

concept:
  left_to_person: []

planning:
  years: 5
  interest: 0.1
  shift:
    poses:  # of the tool point, which points down
      - {xyz: [0.55, -0.3, 1.15], rpy: [3.1416, 0, 3.1416]}
      - {xyz: [0.55, 0.3, 1.15], rpy: [3.1416, 0, 3.1416]}
    speed: 1.5  # m/s
    dwell: 0.5  # s at each pose
    away: 45  # s before the person comes
    route:
      - {at: [5.4, 1.0]}
      - {at: [3.3, 0.6], stay: 8}
      - {at: [1.4, 0.3], stay: 12}
  industrial:
    investment: 110000
    running_cost: 5000
    cell: open_floor
    robot: kr6
    simulate: true
  cobot:
    investment: 105000
    running_cost: 4000
    cell: open_floor
    body_regions: [hand, forearm, chest]
    simulate: true
