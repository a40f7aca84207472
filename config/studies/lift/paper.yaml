# A lifter for `hrc plan lift FILE`. Units are m, kg, N and rad.
# The proportions and the friction are those of the round robot in Hichri and Plapper, "Mobile Robot
# Lifting Mechanism Design for Manipulation and transportation task". The paper gives no sizes or
# masses, so these are invented.
version: 1

lifter:
  radius: 0.18            # R, of the body
  height: 0.12            # h, of the platform
  mass: 25                # M, of one robot
  wheel_base: 0.18        # Wb = R: the castor is at the very front
  track: 0.36             # T = 2 R: the wheels are at the very sides
  centre_ahead: 0.05      # the robot's centre of mass, ahead of its axle
  wheel_friction: 0.5     # on the floor
  plate_friction: 0.5     # on the payload
  plate_width: 0.08
  mount_length: 0.18      # L2 = R: the rear half is kept for the mechanism
  # landing: 0.12         # l, behind the robot's front; without it, the middle of the safe range
  clearance_ahead: 0.02   # delta 1
  clearance_above: 0.02   # delta 2
  start_angle: 0.175      # alpha 0, of the bars with the plate on the floor
  pivot_setback: 0.02     # pivot A, behind the landing
  pivot_height: 0.02      # d: pivot A, above the platform
  pivot_spacing: 0.05     # from A to D
  least_singularity_margin: 0.26
  safety_factor: 1.25     # on the payload's mass
  least_margin: 0.03      # of the payload's static stability
  gap: 0.05               # between robots, and to obstacles
  approach: 0.2           # the least straight run before a plate touches

# Optional. Its mass gives the least number of robots, and its outline their places.
payload:
  mass: 10
  outline: [[0, 0], [1.2, 0], [1.2, 0.8], [0, 0.8]]
  # centre: [0.6, 0.4]    # of mass; without it, the outline's centroid
  # mass_sigma: 0.1       # standard deviations; the placing holds for three of each
  # centre_sigma: 0.01
  # robots: 4             # without it, the fewest that can be placed
  # restricted: [[[0.4, -0.1], [0.8, -0.1], [0.8, 0.1], [0.4, 0.1]]]  # no plate may touch these
  # obstacles: [[[1.5, 0], [1.8, 0], [1.8, 0.3], [1.5, 0.3]]]
