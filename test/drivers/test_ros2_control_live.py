"""Over real DDS: a cell behind its stand-in, and what a real arm's bridge sees of the graph."""

import os
import subprocess
import sys

import pytest
from action_msgs.msg import GoalStatus
from rcl_interfaces.msg import ParameterDescriptor
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from cells import move
from driver_rig import behind
from hrc_cell.drivers.hookup import hookup
from hrc_cell.drivers.ros2_control.graph import Topics
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.ros2_control_doctor import examine
from hrc_cell.nodes.ros2_control_wire import BLENDING, Lookout
from hrc_cell.nodes.runtime import LOSSY, side_node
from live import PATIENCE, PATIENT, launched, until_it_holds

MAKER = f"/maker_{os.getpid()}"
"""No robot is here: these are this test's own names."""
NAMED = {"trajectory_topic": f"{MAKER}/joint_trajectory", "joint_states_topic": f"{MAKER}/states"}
JOINT = "shoulder_pan_joint"


def test_a_cell_behind_the_stand_in(tmp_path, monkeypatch):
    monkeypatch.setattr("hrc_cell.nodes.ros2_control_doctor.PATIENCE", PATIENCE)
    settings = NAMED | {"lead": 0.2, "period": 0.02, "joints": {JOINT: "joint_1"}}
    cell = behind("ros2_control", "ur10e", arms__0__ros2_control=settings, **PATIENT)
    with launched(tmp_path, cell) as live:
        node, target = live.client.node, cell.robot.home[0] + 0.2

        def is_there():
            return abs(live.joints()[JOINT] - target) < 2e-3

        def arrives():
            handle = live.send(move([JOINT], [target], times=[1.5]))
            if not handle.accepted or live.result(handle)[0] != GoalStatus.STATUS_SUCCEEDED:
                return False
            live.client.wait(is_there, "", 5.0)
            return is_there()

        def sets_out():
            if not (handle := live.send(move([JOINT], [target + 2], times=[30]))).accepted:
                return False
            done = handle.get_result_async()
            live.until(lambda: done.done() or live.latest("sim/truth").ring_speed > 0.01)
            return not done.done()

        until_it_holds(live.client.reset_simulation, arrives)
        assert not [name for name, _ in node.get_topic_names_and_types() if MAKER in name]
        found = {one.check: one for one in examine(hookup(cell, node.get_namespace()))}
        assert found["topics"].found.count("/ros2_control_stand_in/") == 2
        assert found["controller"].found.endswith("/ros2_control_stand_in")

        until_it_holds(live.client.reset_simulation, sets_out)
        (bridge := live.process("nodes.ros2_control_bridge")).suspend()
        try:
            live.state_is("latched")
            live.stands()
            rest = live.fresh("sim/truth").ring.position
        finally:
            bridge.resume()
        live.client.reset_simulation()
        live.stands()
        now = live.fresh("sim/truth").ring.position
        assert (now.x, now.y, now.z) == pytest.approx((rest.x, rest.y, rest.z), abs=1e-3)


def test_what_a_real_arms_bridge_makes_of_the_graph():
    here = f"{MAKER}_graph"
    topics = Topics(f"{here}/joint_trajectory", f"{here}/states", (), "", "")
    with CellClient(here) as cell, CellClient(here) as maker:
        lookout = Lookout(cell.node, topics, simulated=False)
        maker.node.declare_parameter(BLENDING, True, ParameterDescriptor(dynamic_typing=True))

        def sees(cause):
            cell.wait(lambda: cause in lookout.obstacle(), cause, PATIENCE)

        sees("nobody publishes")
        broadcaster, _ = side_node(maker.node, "joint_state_broadcaster")
        broadcaster.create_publisher(JointState, topics.states, LOSSY)
        sees("has no subscriber")
        cell.watch(JointTrajectory, topics.trajectory)
        sees("one controller manager")
        maker.watch(JointTrajectory, topics.trajectory)
        sees("has not told its parameters")
        sees(f"set its {BLENDING} false")
        maker.node.undeclare_parameter(BLENDING)
        cell.wait(lambda: not lookout.obstacle(), "a controller", PATIENCE)
        broadcaster.create_publisher(JointTrajectory, topics.trajectory, LOSSY)
        sees(f"another publisher ({here}/joint_state_broadcaster)")
        maker.node.create_publisher(JointState, topics.states, LOSSY)
        sees("2 publishers")
        broadcaster.destroy_node()
        sees("which is not the robot")  # As the player of bags is named.


@pytest.mark.parametrize("node", ["ros2_control_bridge", "ros2_control_stand_in"])
def test_no_remapping_leads_a_simulated_cell_to_another_controller(node):
    remap = f"{MAKER}/ros2_control_stand_in/joint_trajectory:={MAKER}_other/joint_trajectory"
    arguments = ["-r", f"__ns:={MAKER}", "-r", remap, "-p", "driver:=ros2_control"]
    command = [sys.executable, "-m", f"hrc_cell.nodes.{node}", "--ros-args", *arguments]
    done = subprocess.run(
        [*command, "-p", 'stand_in:="true"'], capture_output=True, text=True, check=False
    )
    assert (done.returncode, "is remapped to" in done.stderr) == (2, True)
