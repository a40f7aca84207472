# An example: an iiwa, guided by hand, carries a virtual hand. About 20 mm below the fingertips are
# a table for the thumb, a box for the index finger, a ball for the middle one, and a cylinder for
# the other two. A mat covers the floor inside the fence, so the arm moves for a person who stands
# there only while the enabling switch is held. Lengths are in metres and angles in radians.
version: 1

arms:
  - name: lead
    robot: iiwa14
    base: {xyz: [-1.5, 0, 0.8]}
    force: {}
    tools:
      - {tcp: {xyz: [0, 0, 0.1]}, mass: 0.3, radius: 0.015}

teleop:
  leader: {arm: lead}
  world:
    hand:
      pose: {xyz: [-0.85, 0, 1.2]}
      posture: [0.1, -0.3, 0.3, -0.2, 0.3, 0.3, 0.39, 0.2]
      solids:
        - {shape: plane, pose: {xyz: [-0.75, 0, 1.088]}}
        - {shape: box, size: [0.04, 0.03, 0.052], pose: {xyz: [-0.692, 0.05, 1.114]}}
        - {shape: sphere, size: [0.024], pose: {xyz: [-0.682, 0.005, 1.112]}}
        - {shape: cylinder, size: [0.022, 0.049], pose: {xyz: [-0.71, -0.045, 1.1125]}}

fixtures:
  - {name: bench, size: [3.0, 0.8, 0.8], pose: {xyz: [-0.3, 0, 0.4]}}
  - {name: fence_back, size: [5.5, 0.04, 2.4], pose: {xyz: [-0.25, 2.0, 1.2]}, colour: &fence [0.9, 0.75, 0.1, 0.2]}
  - {name: fence_left, size: [0.04, 6.9, 2.4], pose: {xyz: [-3.0, -1.45, 1.2]}, colour: *fence}
  - {name: fence_right, size: [0.04, 6.9, 2.4], pose: {xyz: [2.5, -1.45, 1.2]}, colour: *fence}

safety:
  mats:
    - name: mat
      area: [[-3.0, -4.9], [2.5, -4.9], [2.5, 2.0], [-3.0, 2.0]]
  emergency_stops:
    - name: emergency_stop
  enabling_switches:
    - name: enabling_switch
  reset_buttons:
    - name: reset_button

sim:
  viscous_friction: 0.01
