<?xml version="1.0"?>
<!-- Unlike the humanoid: ball feet, cylinders, a floating joint, a sliding neck and a mimic. -->
<robot name="quadruped" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="mass" params="kg z:=0">
    <inertial>
      <origin xyz="0 0 ${z}"/><mass value="${kg}"/>
      <inertia ixx="${kg/200}" iyy="${kg/200}" izz="${kg/200}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>
  <xacro:macro name="hinge" params="name parent xyz axis lower upper">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/><child link="${name}"/><origin xyz="${xyz}"/><axis xyz="${axis}"/>
      <limit lower="${lower}" upper="${upper}" effort="30" velocity="10"/>
    </joint>
  </xacro:macro>
  <xacro:macro name="leg" params="name x y">
    <xacro:hinge name="${name}_hip" parent="trunk" xyz="${x} ${y} 0" axis="1 0 0" lower="-0.7" upper="0.7"/>
    <link name="${name}_hip"><xacro:mass kg="0.5"/></link>
    <xacro:hinge name="${name}_thigh" parent="${name}_hip" xyz="0 0 0" axis="0 1 0" lower="-0.8" upper="2"/>
    <link name="${name}_thigh">
      <xacro:mass kg="0.8" z="-0.1"/>
      <collision><origin xyz="0 0 -0.11"/><geometry><cylinder radius="0.02" length="0.2"/></geometry></collision>
    </link>
    <xacro:hinge name="${name}_shin" parent="${name}_thigh" xyz="0 0 -0.22" axis="0 1 0" lower="-2.5" upper="-0.3"/>
    <link name="${name}_shin">
      <xacro:mass kg="0.3" z="-0.1"/>
      <collision><origin xyz="0 0 -0.1"/><geometry><box size="0.02 0.02 0.18"/></geometry></collision>
      <collision><origin xyz="0 0 -0.22"/><geometry><sphere radius="0.025"/></geometry></collision>
    </link>
  </xacro:macro>

  <link name="odom"/>
  <joint name="free" type="floating"><parent link="odom"/><child link="trunk"/></joint>
  <link name="trunk">
    <xacro:mass kg="9"/>
    <collision><geometry><box size="0.5 0.18 0.1"/></geometry></collision>
  </link>
  <xacro:leg name="fl" x="0.22" y="0.14"/>
  <xacro:leg name="fr" x="0.22" y="-0.14"/>
  <xacro:leg name="hl" x="-0.22" y="0.14"/>
  <xacro:leg name="hr" x="-0.22" y="-0.14"/>
  <joint name="neck" type="prismatic">
    <parent link="trunk"/><child link="head"/><origin xyz="0.28 0 0.06" rpy="0 -0.4 0"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.1" effort="50" velocity="1"/>
  </joint>
  <link name="head">
    <xacro:mass kg="0.5"/>
    <collision><geometry><sphere radius="0.04"/></geometry></collision>
  </link>
  <xacro:hinge name="left_ear" parent="head" xyz="0 0.03 0.03" axis="1 0 0" lower="-1" upper="1"/>
  <link name="left_ear"><xacro:mass kg="0.02" z="0.02"/></link>
  <joint name="right_ear" type="continuous">
    <parent link="head"/><child link="right_ear"/><origin xyz="0 -0.03 0.03"/>
    <mimic joint="left_ear" multiplier="-1"/>
  </joint>
  <link name="right_ear"><xacro:mass kg="0.02" z="0.02"/></link>
</robot>
