# What does a slower scanner cost, with two robots on the open floor? A person works 3.3 m away.
version: 1
cell: open_floor

shift:
  poses:  # of the tool point, which points down
    - {xyz: [0.55, -0.3, 1.15], rpy: [3.1416, 0, 3.1416]}
    - {xyz: [0.55, 0.3, 1.15], rpy: [3.1416, 0, 3.1416]}
  speed: 1.5  # m/s
  away: 5  # s before the person comes
  route:
    - {at: [5.4, 1.0]}
    - {at: [3.3, 0.6], stay: 10}

vary:
  safety.scanners.scanner_front.latency: {start: 0.02, stop: 0.2, count: 4}
  robot: [ur10e, kr6]

plot: [cycles_per_hour, share.separation, cycle_time_s.separation]
