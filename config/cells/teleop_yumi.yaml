# An example: YuMi's left arm, guided by hand, leads its right, which has a hard plate 20 mm below
# its probe. A mat covers the floor round it, so the arms move for a person who stands there only
# while the enabling switch is held. Lengths are in metres and angles in radians.
version: 1

arms:
  - name: yumi
    robot: yumi
    base: {xyz: [0, 0, 0.75]}
    tools:
      - {side: left, tcp: {xyz: [0, 0, 0.1]}, mass: 0.2, radius: 0.015}
      - {side: right, tcp: {xyz: [0, 0, 0.1]}, mass: 0.2, radius: 0.006}
    force:
      # As 'hrc identify friction' found them for the simulated YuMi. Yours has others.
      dynamics:
        version: 1
        joints:
          yumi_joint_1_l: {coulomb: 0.801, viscous: 0.391, creep_speed: 0.00159, rotor_inertia: 0.319, offset: -0.0332, extra_moment: [0.00586, -0.00105, 0]}
          yumi_joint_2_l: {coulomb: 0.798, viscous: 0.42, creep_speed: 0.000796, rotor_inertia: 0.309, offset: 0.0109, extra_mass: 0.02, extra_moment: [-0.00225, -0.00127, 0.0012]}
          yumi_joint_7_l: {coulomb: 0.401, viscous: 0.207, creep_speed: 0.00126, rotor_inertia: 0.156, offset: -0.00948, extra_mass: 0.00511, extra_moment: [0.000809, 0.000674, -0.000177]}
          yumi_joint_3_l: {coulomb: 0.4, viscous: 0.21, creep_speed: 0.00126, rotor_inertia: 0.156, offset: 0.00029, extra_mass: 0.00208, extra_moment: [0.000704, 0.0022, -0.000241]}
          yumi_joint_4_l: {coulomb: 0.101, viscous: 0.0485, creep_speed: 0.002, rotor_inertia: 0.0396, offset: 0.00351, extra_mass: 0.00363, extra_moment: [-0.000228, 0.000146, 0]}
          yumi_joint_5_l: {coulomb: 0.101, viscous: 0.0459, creep_speed: 0.002, rotor_inertia: 0.039, offset: 0.00265, extra_mass: -0.00319, extra_moment: [0.000497, 0.000815, -0.00027]}
          yumi_joint_6_l: {coulomb: 0.0602, viscous: 0.0296, creep_speed: 0.002, rotor_inertia: 0.0238, offset: 0, extra_mass: -0.00902, extra_moment: [0, 0, -0.000417]}
          yumi_joint_1_r: {coulomb: 0.801, viscous: 0.402, creep_speed: 0.00159, rotor_inertia: 0.306, offset: 0.0163, extra_moment: [-0.0012, 0.000266, 0]}
          yumi_joint_2_r: {coulomb: 0.798, viscous: 0.432, creep_speed: 0.001, rotor_inertia: 0.308, offset: -0.0182, extra_mass: -0.00408, extra_moment: [-0.00135, 0.00346, -0.000302]}
          yumi_joint_7_r: {coulomb: 0.4, viscous: 0.224, creep_speed: 0.00126, rotor_inertia: 0.158, offset: 0.0307, extra_mass: 0.0131, extra_moment: [0.00289, 0, 0.000223]}
          yumi_joint_3_r: {coulomb: 0.403, viscous: 0.195, creep_speed: 0.00159, rotor_inertia: 0.155, offset: -0.000224, extra_mass: -0.000209, extra_moment: [0.00206, 0.00503, -0.000152]}
          yumi_joint_4_r: {coulomb: 0.101, viscous: 0.051, creep_speed: 0.002, rotor_inertia: 0.0394, offset: -0.00782, extra_mass: 0.00561, extra_moment: [-0.000279, 0, -0.000387]}
          yumi_joint_5_r: {coulomb: 0.101, viscous: 0.0486, creep_speed: 0.002, rotor_inertia: 0.0396, offset: -0.00329, extra_mass: -0.00632, extra_moment: [0, 0.000225, 0.000807]}
          yumi_joint_6_r: {coulomb: 0.0606, viscous: 0.0296, creep_speed: 0.002, rotor_inertia: 0.0236, offset: -0.000151, extra_mass: -0.0134, extra_moment: [0, 0, 0.000266]}

teleop:
  leader: {arm: left, max_force: 15, max_torque: 1, stop_force: 80, stop_torque: 6}
  # The first blow on the plate grows with the speed.
  follower: {arm: right, max_force: 15, max_torque: 1, stop_force: 80, stop_torque: 6, max_speed: 0.03}

fixtures:
  - {name: bench, size: [1.2, 1.4, 0.75], pose: {xyz: [0.2, 0, 0.375]}}

safety:
  mats:
    - name: mat
      area: [[-4.2, -4.2], [4.2, -4.2], [4.2, 4.2], [-4.2, 4.2]]
  emergency_stops:
    - name: emergency_stop
  enabling_switches:
    - name: enabling_switch
  reset_buttons:
    - name: reset_button

sim:
  viscous_friction: 0.01
  workpieces:
    - {pose: {xyz: [0.45, -0.25, 0.99]}, size: [0.2, 0.2], stiffness: 1.0e5}
