# An example: the hand closes on a ball that lies on a table, and its wrist then lifts it.
# Lengths are in metres and angles in radians.
version: 1

parent: wrist
pose: {rpy: [0, 0.35, 0]}
motion:
  - {time: 0.0, posture: [-0.03, -0.6, 0.4, 0.0, 0.4, 0.4, 0.3, 0.0]}
  - {time: 1.0, posture: [0.07, -0.6, 0.82, 0.0, 0.8, 0.88, 0.6, 0.0]}

bodies:
  - name: wrist
    joint: translational
    pose: {xyz: [0, 0, 0.14]}
    motion: [[0, 0], [1.2, 0], [2.0, 0.05], [2.5, 0.05]]
  - name: ball
    joint: free
    pose: {xyz: [0.062, 0.013, 0.028]}
    solid: {shape: sphere, size: [0.028], stiffness: 3000}
    mass: 0.08
  - name: table
    solid: {shape: plane, stiffness: 10000}
