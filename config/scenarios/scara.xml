<?xml version="1.0" encoding="UTF-8"?>
<TEST version="1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="scenario.xsd">
  <UNITS length="mm" angle="deg" mass="kg" density="g/cm3"/>
  <SIMULATION duration="8" period="0.01" step="0.002"/>

  <CONTROLLER program="controllers/scara.py">
    <PARAMETER label="position_gain" value="6"/>  <!-- 1/s -->
    <PARAMETER label="first_grip" value="1.5"/>   <!-- N on each jaw: too little for the block -->
    <PARAMETER label="slip_gain" value="800"/>    <!-- N more for each metre that it slips -->
    <PARAMETER label="most_grip" value="15"/>     <!-- N -->
    <PARAMETER label="force_gain" value="0.5"/>
    <PARAMETER label="release_rate" value="50"/>  <!-- N/s -->
  </CONTROLLER>

  <SCENE>
    <FLOOR/>
    <FIXTURE label="bench">
      <POSITION x="640" z="100"/>
      <BOX width="460" depth="400" length="200"/>
    </FIXTURE>
    <TOY label="block" bounce="0.5">
      <POSITION x="553" z="230"/>
      <BOX width="40" depth="40" length="60" density="2.7" friction="0.5"/>
    </TOY>
  </SCENE>

  <MANIPULATOR>
    <PATCHBOX>
      <INPUT>M0</INPUT>
      <INPUT>M1</INPUT>
      <INPUT>M2</INPUT>
      <INPUT>M3</INPUT>
      <INPUT>M4</INPUT>
      <INPUT>GRIP</INPUT>
      <OUTPUT>P0</OUTPUT>
      <OUTPUT>P1</OUTPUT>
      <OUTPUT>P2</OUTPUT>
      <OUTPUT>P3</OUTPUT>
      <OUTPUT>P4</OUTPUT>
      <OUTPUT>FORCE1</OUTPUT>
      <OUTPUT>SLIP1</OUTPUT>
      <OUTPUT>SLIP2</OUTPUT>
    </PATCHBOX>

    <ARM>
      <BOX width="260" depth="260" length="30" colour="#40424a"><POSITION z="15"/></BOX>
      <BOX width="80" depth="120" length="800" colour="#b8bac2"><POSITION z="430"/></BOX>
      <LINKCHAIN>
        <LINK label="carriage">
          <POSITION x="90" z="685"/>
          <BOX width="100" depth="100" length="110" mass="3"/>
          <JOINT label="lift" linear="true" axis="z">
            <UPPERLIMIT range="80"/>
            <LOWERLIMIT range="-400"/>
            <MOTOR maxforce="120" maxspeed="100">M0</MOTOR>
          </JOINT>
          <SENSOR label="P0" type="position"/>
        </LINK>
        <LINK label="upper_arm">
          <POSITION x="30" z="-85"/>
          <CYLINDER radius="40" length="56" mass="0.8"/>
          <BOX width="250" depth="70" length="50" mass="1.2"><POSITION x="125"/></BOX>
          <CYLINDER radius="35" length="50" mass="0.5"><POSITION x="250"/></CYLINDER>
          <JOINT label="shoulder" axis="z" start="-30">
            <UPPERLIMIT range="90"/>
            <LOWERLIMIT range="-90"/>
            <MOTOR maxforce="20" maxspeed="30">M1</MOTOR>
          </JOINT>
          <SENSOR label="P1" type="position"/>
        </LINK>
        <LINK label="forearm">
          <POSITION x="250" z="-55"/>
          <CYLINDER radius="35" length="56" mass="0.4"/>
          <BOX width="250" depth="60" length="50" mass="0.8"><POSITION x="125"/></BOX>
          <CYLINDER radius="30" length="50" mass="0.3"><POSITION x="250"/></CYLINDER>
          <JOINT label="elbow" axis="z" start="60">
            <UPPERLIMIT range="150"/>
            <LOWERLIMIT range="-150"/>
            <MOTOR maxforce="10" maxspeed="60">M2</MOTOR>
          </JOINT>
          <SENSOR label="P2" type="position"/>
        </LINK>
        <LINK label="swivel">
          <POSITION x="250" z="-50"/>
          <CYLINDER radius="24" length="50" mass="0.3" colour="#b8bac2"/>
          <JOINT label="yaw" axis="z" start="-30">
            <UPPERLIMIT range="110"/>
            <LOWERLIMIT range="-110"/>
            <MOTOR maxforce="4" maxspeed="60">M3</MOTOR>
          </JOINT>
          <SENSOR label="P3" type="position"/>
        </LINK>
        <!-- Its z points out of the arm, as on our robots, so that hands fit either. -->
        <LINK label="flange">
          <POSITION z="-25"/>
          <QUATERNION angle="180" uy="1"/>
        </LINK>
      </LINKCHAIN>
    </ARM>

    <HAND>
      <POSITION z="20"/>
      <SPHERE radius="28" mass="0.3"/>
      <BOX width="30" depth="96" length="14" mass="0.1"><POSITION z="28"/></BOX>
      <JOINT label="wrist" axis="y">
        <UPPERLIMIT range="10"/>
        <LOWERLIMIT range="-95"/>
        <MOTOR maxforce="3" maxspeed="40">M4</MOTOR>
      </JOINT>
      <SENSOR label="P4" type="position"/>
      <SENSOR label="ACC1" type="acceleration"/>  <!-- Logged, but the controller never sees it. -->
      <LINKCHAIN label="finger1">
        <LINK label="jaw1">
          <POSITION y="40" z="70"/>
          <BOX width="28" depth="8" length="70" mass="0.1"/>
          <JOINT label="jaws" linear="true" axis="-y" damping="30">
            <UPPERLIMIT range="35"/>
            <LOWERLIMIT range="0"/>
            <MOTOR mode="force" maxforce="40">GRIP</MOTOR>
          </JOINT>
          <SENSOR label="FORCE1" type="force"/>
          <SENSOR label="SLIP1" type="slip"/>
        </LINK>
      </LINKCHAIN>
      <LINKCHAIN label="finger2">
        <LINK label="jaw2">
          <POSITION y="-40" z="70"/>
          <BOX width="28" depth="8" length="70" mass="0.1"/>
          <JOINT linear="true" axis="y" damping="30" follows="jaws"/>
          <SENSOR label="SLIP2" type="slip"/>
        </LINK>
      </LINKCHAIN>
    </HAND>
  </MANIPULATOR>

  <NOTES>
    A SCARA lowers its hand, grips an aluminium block, tilts its wrist, raises the block and lets it
    fall. The controller does not know the block's weight: it grips harder as the block slips.
    The task is from Sunderland, Crowder and Damper, "An Approach to the Simulation of Robotic
    Systems Using XML Based Configuration Files". The sizes, masses and gains are our own.
  </NOTES>
</TEST>
