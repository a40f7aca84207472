<?xml version="1.0" encoding="UTF-8"?>
<TEST version="1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="scenario.xsd">
  <UNITS length="m" angle="rad" mass="kg" density="kg/m3"/>
  <SIMULATION duration="4" period="0.004"/>

  <CONTROLLER program="controllers/ur5_pick.py">
    <PARAMETER label="move_time" value="1.2"/>  <!-- s. At 0.2, the gate refuses the move. -->
    <PARAMETER label="reach" value="1"/>        <!-- Of the way down. At 1.5, it guards the bench. -->
    <PARAMETER label="grip" value="8"/>         <!-- N on each jaw -->
  </CONTROLLER>

  <SCENE>
    <FLOOR/>
    <FIXTURE label="bench">
      <POSITION x="0.5" z="0.09"/>
      <BOX width="0.3" depth="0.4" length="0.18"/>
    </FIXTURE>
    <TOY label="can">
      <POSITION x="0.4864" y="0.003" z="0.215"/>
      <CYLINDER radius="0.02" length="0.07" mass="0.2" friction="0.6"/>
    </TOY>
  </SCENE>

  <MANIPULATOR>
    <PATCHBOX>
      <INPUT>shoulder_lift_joint</INPUT>
      <INPUT>elbow_joint</INPUT>
      <INPUT>wrist_1_joint</INPUT>
      <INPUT>GRIP</INPUT>
      <OUTPUT>shoulder_lift_joint.position</OUTPUT>
      <OUTPUT>elbow_joint.position</OUTPUT>
      <OUTPUT>wrist_1_joint.position</OUTPUT>
    </PATCHBOX>

    <ARM robot="ur5"/>

    <!-- In the flange's frame, whose z points out of it. -->
    <HAND>
      <BOX width="0.04" depth="0.1" length="0.04" mass="0.4"><POSITION z="0.02"/></BOX>
      <LINKCHAIN>
        <LINK label="jaw1">
          <POSITION y="0.04" z="0.075"/>
          <BOX width="0.028" depth="0.008" length="0.07" mass="0.1"/>
          <JOINT label="jaws" linear="true" axis="-y" damping="100">
            <UPPERLIMIT range="0.035"/>
            <LOWERLIMIT range="0"/>
            <MOTOR mode="force" maxforce="60">GRIP</MOTOR>
          </JOINT>
          <SENSOR label="FORCE1" type="force"/>
          <SENSOR label="SLIP1" type="slip"/>
        </LINK>
      </LINKCHAIN>
      <LINKCHAIN>
        <LINK label="jaw2">
          <POSITION y="-0.04" z="0.075"/>
          <BOX width="0.028" depth="0.008" length="0.07" mass="0.1"/>
          <JOINT linear="true" axis="y" damping="100" follows="jaws"/>
        </LINK>
      </LINKCHAIN>
    </HAND>
  </MANIPULATOR>

  <NOTES>
    A UR5 lifts a can. Each demand for the arm is a joint position, and passes the cell's gate.
    The joints that are not patched stay where they are.
  </NOTES>
</TEST>
