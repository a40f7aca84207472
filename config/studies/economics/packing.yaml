# A worked example with invented figures, which docs/economics.md follows by hand.
# `hrc plan economics mine.yaml --new` writes an empty worksheet that explains every key.
version: 1
title: Packing housings
currency: EUR

# Phase 1: what is there, and what is wanted.
analysis:
  production:
    labour_cost: 60000  # a year
    working_hours: 2000  # a year
    value_per_workpiece: 0.25
    batches: 2000  # wanted a year; by hand, half of them are made
    batch_size: 200
    changeover: 600  # s
  steps:  # s for one workpiece
    - {name: fetch, time: 8}
    - {name: wrap, time: 14}
    - {name: pack, time: 11}
  timed_by: A stopwatch, over 50 workpieces.
  material_flow: Housings come in crates from the left, and leave in cartons on the right.
  workpiece:
    shape: Three plastic housings, the largest 120 x 80 x 40 mm, with rounded corners.
    mass: 0.4  # kg
    sharp_edges: false
  scope: One station.
  waste: Walking to the crates, and waiting for cartons.
  automation_level: The robot packs. A person brings crates and takes cartons away.
  targets: A positive net present value within five years, and no more bending.

# Phase 2: who does what, with what, and where.
concept:
  left_to_person: []
  gripper: Parallel jaws that close round the housing's rib.
  vision: None, since the crates have nests.
  logistics: Two flow racks.
  layout: The robot on a pedestal between the racks, which are filled from the aisle.
  risk_areas: Clamping between the gripper and a rack.
  safety_devices: Two laser scanners at the pedestal.

# Phase 3: the two robots in detail.
planning:
  years: 5
  interest: 0.1
  interaction:
    share: 0.25  # of the time, somebody is near
    close: 0.6  # of that, close enough to stop an industrial robot
  industrial:
    investment: 120000
    running_cost: 5000  # a year
    changeover: 900  # s
    cell: open_floor
    robot: kr6
    cycle_times: {full_speed: 15, separation: 50}  # s
  cobot:
    investment: 105000
    running_cost: 4000
    changeover: 900
    cell: open_floor
    cycle_times: {full_speed: 20, separation: 40}
    # Its cycle time at the collaborative speed follows from these three.
    path_length: 10  # m
    dwell: 10  # s
    measured_speed: 0.25  # m/s; without it, the safety core's estimate for the body regions
    body_regions: [hand, forearm, chest]
    grip_force: 60  # N
  risk_assessment: On file with the station's drawings.
  # handling_test and final_layout are still open, and the report says so.
