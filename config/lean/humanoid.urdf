<?xml version="1.0"?>
<!-- A humanoid of 17 boxes and 28 joints: 1.68 m, 62 kg. It models no real robot.
     x is ahead, y to its left. With every joint at 0 it stands straight, its soles 0.87 m below
     the pelvis's origin, its palms facing back, and the back of every box at x = -0.06.
     Each inertia is that of a uniform box. A joint of the right side mirrors that of the left. -->
<robot name="humanoid">
  <material name="trunk"><color rgba="0.80 0.82 0.85 1"/></material>
  <material name="left"><color rgba="0.25 0.50 0.78 1"/></material>
  <material name="right"><color rgba="0.90 0.55 0.20 1"/></material>
  <link name="pelvis">
    <inertial><origin xyz="0.02 0 0.03"/><mass value="7"/><inertia ixx="0.05413" iyy="0.02333" izz="0.06067" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.02 0 0.03"/><geometry><box size="0.16 0.28 0.12"/></geometry><material name="trunk"/></visual>
    <collision><origin xyz="0.02 0 0.03"/><geometry><box size="0.16 0.28 0.12"/></geometry></collision>
  </link>
  <joint name="waist_yaw" type="revolute">
    <parent link="pelvis"/><child link="waist"/><origin xyz="0 0 0.12"/><axis xyz="0 0 1"/>
    <limit lower="-0.7" upper="0.7" effort="100" velocity="6"/>
  </joint>
  <link name="waist">
    <inertial><origin xyz="0 0 0"/><mass value="1"/><inertia ixx="0.001067" iyy="0.001067" izz="0.001067" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="waist_pitch" type="revolute">
    <parent link="waist"/><child link="abdomen"/><origin xyz="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.3" upper="0.8" effort="180" velocity="6"/>
  </joint>
  <link name="abdomen">
    <inertial><origin xyz="0.01 0 0.07"/><mass value="5"/><inertia ixx="0.02833" iyy="0.01633" izz="0.02833" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.01 0 0.07"/><geometry><box size="0.14 0.22 0.14"/></geometry><material name="trunk"/></visual>
    <collision><origin xyz="0.01 0 0.07"/><geometry><box size="0.14 0.22 0.14"/></geometry></collision>
  </link>
  <joint name="spine" type="fixed"><parent link="abdomen"/><child link="chest"/><origin xyz="0 0 0.14"/></joint>
  <link name="chest">
    <inertial><origin xyz="0.03 0 0.13"/><mass value="14"/><inertia ixx="0.1839" iyy="0.1167" izz="0.1428" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.03 0 0.13"/><geometry><box size="0.18 0.30 0.26"/></geometry><material name="trunk"/></visual>
    <collision><origin xyz="0.03 0 0.13"/><geometry><box size="0.18 0.30 0.26"/></geometry></collision>
  </link>
  <joint name="collar" type="fixed"><parent link="chest"/><child link="neck"/><origin xyz="0 0 0.26"/></joint>
  <link name="neck">
    <inertial><origin xyz="-0.02 0 0.035"/><mass value="0.6"/><inertia ixx="0.000565" iyy="0.000565" izz="0.00064" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.02 0 0.035"/><geometry><box size="0.08 0.08 0.07"/></geometry><material name="trunk"/></visual>
    <collision><origin xyz="-0.02 0 0.035"/><geometry><box size="0.08 0.08 0.07"/></geometry></collision>
  </link>
  <joint name="nape" type="fixed"><parent link="neck"/><child link="head"/><origin xyz="0 0 0.07"/></joint>
  <link name="head">
    <inertial><origin xyz="0.03 0 0.11"/><mass value="3.4"/><inertia ixx="0.02009" iyy="0.02289" izz="0.01555" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.03 0 0.11"/><geometry><box size="0.18 0.15 0.22"/></geometry><material name="trunk"/></visual>
    <collision><origin xyz="0.03 0 0.11"/><geometry><box size="0.18 0.15 0.22"/></geometry></collision>
  </link>
  <joint name="left_hip_yaw" type="revolute">
    <parent link="pelvis"/><child link="left_hip"/><origin xyz="0 0.095 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.6" upper="0.8" effort="80" velocity="6"/>
  </joint>
  <link name="left_hip">
    <inertial><origin xyz="0 0 0"/><mass value="0.6"/><inertia ixx="0.00064" iyy="0.00064" izz="0.00064" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_hip_roll" type="revolute">
    <parent link="left_hip"/><child link="left_hip_fork"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.45" upper="0.7" effort="150" velocity="6"/>
  </joint>
  <link name="left_hip_fork">
    <inertial><origin xyz="0 0 0"/><mass value="0.6"/><inertia ixx="0.00064" iyy="0.00064" izz="0.00064" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_hip_pitch" type="revolute">
    <parent link="left_hip_fork"/><child link="left_thigh"/><origin xyz="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="0.5" effort="180" velocity="6"/>
  </joint>
  <link name="left_thigh">
    <inertial><origin xyz="0 0 -0.21"/><mass value="5"/><inertia ixx="0.04771" iyy="0.04867" izz="0.01104" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.21"/><geometry><box size="0.12 0.11 0.32"/></geometry><material name="left"/></visual>
    <collision><origin xyz="0 0 -0.21"/><geometry><box size="0.12 0.11 0.32"/></geometry></collision>
  </link>
  <joint name="left_knee" type="revolute">
    <parent link="left_thigh"/><child link="left_shin"/><origin xyz="0 0 -0.4"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="2.3" effort="200" velocity="6"/>
  </joint>
  <link name="left_shin">
    <inertial><origin xyz="-0.01 0 -0.185"/><mass value="3"/><inertia ixx="0.02925" iyy="0.02973" izz="0.004525" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.01 0 -0.185"/><geometry><box size="0.10 0.09 0.33"/></geometry><material name="left"/></visual>
    <collision><origin xyz="-0.01 0 -0.185"/><geometry><box size="0.10 0.09 0.33"/></geometry></collision>
  </link>
  <joint name="left_ankle_pitch" type="revolute">
    <parent link="left_shin"/><child link="left_ankle"/><origin xyz="0 0 -0.4"/><axis xyz="0 1 0"/>
    <limit lower="-0.8" upper="0.7" effort="120" velocity="6"/>
  </joint>
  <link name="left_ankle">
    <inertial><origin xyz="0 0 0"/><mass value="0.4"/><inertia ixx="0.0004267" iyy="0.0004267" izz="0.0004267" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_ankle_roll" type="revolute">
    <parent link="left_ankle"/><child link="left_foot"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.45" upper="0.45" effort="60" velocity="6"/>
  </joint>
  <link name="left_foot">
    <inertial><origin xyz="0.05 0 -0.045"/><mass value="1"/><inertia ixx="0.001042" iyy="0.004242" izz="0.004867" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.05 0 -0.045"/><geometry><box size="0.22 0.10 0.05"/></geometry><material name="left"/></visual>
    <collision><origin xyz="0.05 0 -0.045"/><geometry><box size="0.22 0.10 0.05"/></geometry></collision>
  </link>
  <joint name="left_shoulder_pitch" type="revolute">
    <parent link="chest"/><child link="left_shoulder"/><origin xyz="-0.025 0.21 0.21"/><axis xyz="0 1 0"/>
    <limit lower="-3.0" upper="0.9" effort="60" velocity="6"/>
  </joint>
  <link name="left_shoulder">
    <inertial><origin xyz="0 0 0"/><mass value="0.5"/><inertia ixx="0.0005333" iyy="0.0005333" izz="0.0005333" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_shoulder_roll" type="revolute">
    <parent link="left_shoulder"/><child link="left_shoulder_fork"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.08" upper="1.5" effort="60" velocity="6"/>
  </joint>
  <link name="left_shoulder_fork">
    <inertial><origin xyz="0 0 0"/><mass value="0.4"/><inertia ixx="0.0004267" iyy="0.0004267" izz="0.0004267" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_shoulder_yaw" type="revolute">
    <parent link="left_shoulder_fork"/><child link="left_upper_arm"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.4" upper="1.4" effort="30" velocity="6"/>
  </joint>
  <link name="left_upper_arm">
    <inertial><origin xyz="0 0 -0.12"/><mass value="1.8"/><inertia ixx="0.0125" iyy="0.0125" izz="0.00147" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.12"/><geometry><box size="0.07 0.07 0.28"/></geometry><material name="left"/></visual>
    <collision><origin xyz="0 0 -0.12"/><geometry><box size="0.07 0.07 0.28"/></geometry></collision>
  </link>
  <joint name="left_elbow" type="revolute">
    <parent link="left_upper_arm"/><child link="left_elbow_fork"/><origin xyz="0 0 -0.29"/><axis xyz="0 1 0"/>
    <limit lower="-2.3" upper="0" effort="45" velocity="6"/>
  </joint>
  <link name="left_elbow_fork">
    <inertial><origin xyz="0 0 0"/><mass value="0.3"/><inertia ixx="0.00032" iyy="0.00032" izz="0.00032" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_forearm_yaw" type="revolute">
    <parent link="left_elbow_fork"/><child link="left_forearm"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.6" upper="1.6" effort="15" velocity="6"/>
  </joint>
  <link name="left_forearm">
    <inertial><origin xyz="0 0 -0.125"/><mass value="1.1"/><inertia ixx="0.004372" iyy="0.004492" izz="0.0007792" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.125"/><geometry><box size="0.07 0.06 0.21"/></geometry><material name="left"/></visual>
    <collision><origin xyz="0 0 -0.125"/><geometry><box size="0.07 0.06 0.21"/></geometry></collision>
  </link>
  <joint name="left_wrist_pitch" type="revolute">
    <parent link="left_forearm"/><child link="left_wrist"/><origin xyz="0 0 -0.26"/><axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.2" effort="20" velocity="6"/>
  </joint>
  <link name="left_wrist">
    <inertial><origin xyz="0 0 0"/><mass value="0.3"/><inertia ixx="0.00032" iyy="0.00032" izz="0.00032" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_wrist_roll" type="revolute">
    <parent link="left_wrist"/><child link="left_hand"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.5" upper="0.5" effort="15" velocity="6"/>
  </joint>
  <link name="left_hand">
    <inertial><origin xyz="-0.02 0 -0.07"/><mass value="0.5"/><inertia ixx="0.001083" iyy="0.0008542" izz="0.0003042" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.02 0 -0.07"/><geometry><box size="0.03 0.08 0.14"/></geometry><material name="left"/></visual>
    <collision><origin xyz="-0.02 0 -0.07"/><geometry><box size="0.03 0.08 0.14"/></geometry></collision>
  </link>
  <joint name="right_hip_yaw" type="revolute">
    <parent link="pelvis"/><child link="right_hip"/><origin xyz="0 -0.095 0"/><axis xyz="0 0 -1"/>
    <limit lower="-0.6" upper="0.8" effort="80" velocity="6"/>
  </joint>
  <link name="right_hip">
    <inertial><origin xyz="0 0 0"/><mass value="0.6"/><inertia ixx="0.00064" iyy="0.00064" izz="0.00064" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_hip_roll" type="revolute">
    <parent link="right_hip"/><child link="right_hip_fork"/><origin xyz="0 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="-0.45" upper="0.7" effort="150" velocity="6"/>
  </joint>
  <link name="right_hip_fork">
    <inertial><origin xyz="0 0 0"/><mass value="0.6"/><inertia ixx="0.00064" iyy="0.00064" izz="0.00064" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_hip_pitch" type="revolute">
    <parent link="right_hip_fork"/><child link="right_thigh"/><origin xyz="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="0.5" effort="180" velocity="6"/>
  </joint>
  <link name="right_thigh">
    <inertial><origin xyz="0 0 -0.21"/><mass value="5"/><inertia ixx="0.04771" iyy="0.04867" izz="0.01104" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.21"/><geometry><box size="0.12 0.11 0.32"/></geometry><material name="right"/></visual>
    <collision><origin xyz="0 0 -0.21"/><geometry><box size="0.12 0.11 0.32"/></geometry></collision>
  </link>
  <joint name="right_knee" type="revolute">
    <parent link="right_thigh"/><child link="right_shin"/><origin xyz="0 0 -0.4"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="2.3" effort="200" velocity="6"/>
  </joint>
  <link name="right_shin">
    <inertial><origin xyz="-0.01 0 -0.185"/><mass value="3"/><inertia ixx="0.02925" iyy="0.02973" izz="0.004525" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.01 0 -0.185"/><geometry><box size="0.10 0.09 0.33"/></geometry><material name="right"/></visual>
    <collision><origin xyz="-0.01 0 -0.185"/><geometry><box size="0.10 0.09 0.33"/></geometry></collision>
  </link>
  <joint name="right_ankle_pitch" type="revolute">
    <parent link="right_shin"/><child link="right_ankle"/><origin xyz="0 0 -0.4"/><axis xyz="0 1 0"/>
    <limit lower="-0.8" upper="0.7" effort="120" velocity="6"/>
  </joint>
  <link name="right_ankle">
    <inertial><origin xyz="0 0 0"/><mass value="0.4"/><inertia ixx="0.0004267" iyy="0.0004267" izz="0.0004267" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_ankle_roll" type="revolute">
    <parent link="right_ankle"/><child link="right_foot"/><origin xyz="0 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="-0.45" upper="0.45" effort="60" velocity="6"/>
  </joint>
  <link name="right_foot">
    <inertial><origin xyz="0.05 0 -0.045"/><mass value="1"/><inertia ixx="0.001042" iyy="0.004242" izz="0.004867" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.05 0 -0.045"/><geometry><box size="0.22 0.10 0.05"/></geometry><material name="right"/></visual>
    <collision><origin xyz="0.05 0 -0.045"/><geometry><box size="0.22 0.10 0.05"/></geometry></collision>
  </link>
  <joint name="right_shoulder_pitch" type="revolute">
    <parent link="chest"/><child link="right_shoulder"/><origin xyz="-0.025 -0.21 0.21"/><axis xyz="0 1 0"/>
    <limit lower="-3.0" upper="0.9" effort="60" velocity="6"/>
  </joint>
  <link name="right_shoulder">
    <inertial><origin xyz="0 0 0"/><mass value="0.5"/><inertia ixx="0.0005333" iyy="0.0005333" izz="0.0005333" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_shoulder_roll" type="revolute">
    <parent link="right_shoulder"/><child link="right_shoulder_fork"/><origin xyz="0 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="-0.08" upper="1.5" effort="60" velocity="6"/>
  </joint>
  <link name="right_shoulder_fork">
    <inertial><origin xyz="0 0 0"/><mass value="0.4"/><inertia ixx="0.0004267" iyy="0.0004267" izz="0.0004267" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_shoulder_yaw" type="revolute">
    <parent link="right_shoulder_fork"/><child link="right_upper_arm"/><origin xyz="0 0 0"/><axis xyz="0 0 -1"/>
    <limit lower="-1.4" upper="1.4" effort="30" velocity="6"/>
  </joint>
  <link name="right_upper_arm">
    <inertial><origin xyz="0 0 -0.12"/><mass value="1.8"/><inertia ixx="0.0125" iyy="0.0125" izz="0.00147" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.12"/><geometry><box size="0.07 0.07 0.28"/></geometry><material name="right"/></visual>
    <collision><origin xyz="0 0 -0.12"/><geometry><box size="0.07 0.07 0.28"/></geometry></collision>
  </link>
  <joint name="right_elbow" type="revolute">
    <parent link="right_upper_arm"/><child link="right_elbow_fork"/><origin xyz="0 0 -0.29"/><axis xyz="0 1 0"/>
    <limit lower="-2.3" upper="0" effort="45" velocity="6"/>
  </joint>
  <link name="right_elbow_fork">
    <inertial><origin xyz="0 0 0"/><mass value="0.3"/><inertia ixx="0.00032" iyy="0.00032" izz="0.00032" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_forearm_yaw" type="revolute">
    <parent link="right_elbow_fork"/><child link="right_forearm"/><origin xyz="0 0 0"/><axis xyz="0 0 -1"/>
    <limit lower="-1.6" upper="1.6" effort="15" velocity="6"/>
  </joint>
  <link name="right_forearm">
    <inertial><origin xyz="0 0 -0.125"/><mass value="1.1"/><inertia ixx="0.004372" iyy="0.004492" izz="0.0007792" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.125"/><geometry><box size="0.07 0.06 0.21"/></geometry><material name="right"/></visual>
    <collision><origin xyz="0 0 -0.125"/><geometry><box size="0.07 0.06 0.21"/></geometry></collision>
  </link>
  <joint name="right_wrist_pitch" type="revolute">
    <parent link="right_forearm"/><child link="right_wrist"/><origin xyz="0 0 -0.26"/><axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.2" effort="20" velocity="6"/>
  </joint>
  <link name="right_wrist">
    <inertial><origin xyz="0 0 0"/><mass value="0.3"/><inertia ixx="0.00032" iyy="0.00032" izz="0.00032" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_wrist_roll" type="revolute">
    <parent link="right_wrist"/><child link="right_hand"/><origin xyz="0 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="-0.5" upper="0.5" effort="15" velocity="6"/>
  </joint>
  <link name="right_hand">
    <inertial><origin xyz="-0.02 0 -0.07"/><mass value="0.5"/><inertia ixx="0.001083" iyy="0.0008542" izz="0.0003042" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.02 0 -0.07"/><geometry><box size="0.03 0.08 0.14"/></geometry><material name="right"/></visual>
    <collision><origin xyz="-0.02 0 -0.07"/><geometry><box size="0.03 0.08 0.14"/></geometry></collision>
  </link>
</robot>
