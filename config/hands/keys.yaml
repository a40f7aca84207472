# An example: the index finger presses a key on a spring, the middle finger bends a steel leaf, and
# the ring finger tilts a lever. Lengths are in metres and angles in radians.
version: 1

motion:
  - {time: 0.0, posture: [0.0, 0.6, 0.1, -0.15, 0.1, 0.1, 0.1, 0.15]}
  - {time: 0.8, posture: [0.0, 0.6, 0.45, -0.15, 0.45, 0.45, 0.1, 0.15]}

bodies:
  - name: key
    joint: translational
    pose: {xyz: [0.155, 0.042, -0.035]}
    solid: {shape: box, size: [0.04, 0.02, 0.008], stiffness: 3000}
    mass: 0.005
    friction: 0.2
  - name: pad
    joint: free
    pose: {xyz: [0.165, 0.005, -0.037]}
    solid: {shape: box, size: [0.04, 0.02, 0.004], stiffness: 3000}
    mass: 0.005
    friction: 0.2
  - name: lever
    joint: rotational
    pose: {xyz: [0.2, -0.03, -0.037], rpy: [1.5708, 0, 0]}
    solid: {shape: cylinder, size: [0.008, 0.07], pose: {xyz: [-0.035, 0, 0], rpy: [0, 1.5708, 0]}}
    mass: 0.005
    friction: 0.2

springs:
  - {between: [world, key], points: [[0.155, 0.042, -0.09], [0, 0, 0]], stiffness: 100, damping: 1}
  - {between: [world, lever], points: [[0.15, -0.03, -0.09], [-0.05, 0, 0]], stiffness: 80, damping: 1}

beams:
  - between: [world, pad]
    points: [[0.25, 0.005, -0.037], [0.02, 0, 0]]
    section: [0.015, 0.0006]
    damping: 0.005
