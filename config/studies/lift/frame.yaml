# The default robots round a concave machine frame, with a panel that must not be pressed and a
# pillar beside it. The figures are invented.
version: 1

payload:
  mass: 14
  mass_sigma: 0.2
  outline: [[0, 0], [1.8, 0], [1.8, 1.2], [1.3, 1.2], [1.3, 0.5], [0.5, 0.5], [0.5, 1.2], [0, 1.2]]
  centre: [0.8, 0.45]
  centre_sigma: 0.01
  robots: 6
  restricted:
    - [[0.5, -0.1], [1.2, -0.1], [1.2, 0.1], [0.5, 0.1]]
  obstacles:
    - [[2.1, 0.8], [2.4, 0.8], [2.4, 1.1], [2.1, 1.1]]
