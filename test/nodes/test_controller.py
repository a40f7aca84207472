"""One live cell, launched as a user would, and commanded over ROS."""

import signal
import time
from dataclasses import replace

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory

from cells import move, shipped
from hrc_cell.msg import ArmStatus, Permit, SafetyInputs
from hrc_cell.nodes import convert
from hrc_cell.nodes.runtime import LATCHED, LOG, RELIABLE
from hrc_cell.robot.frames import from_quaternion
from hrc_cell.robot.trajectory import MAX_POINTS, Waypoints
from hrc_cell.srv import SetHeldPart
from live import ends, hrc, launched

PAN, WRIST = "shoulder_pan_joint", "wrist_3_joint"
Result = FollowJointTrajectory.Result


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with launched(tmp_path_factory.mktemp("cell")) as live:
        live.client.watch(ArmStatus, "arm/status", LATCHED)
        live.topic = live.client.node.create_publisher(JointTrajectory, "arm/joint_trajectory", 10)
        live.force = live.client.node.create_publisher(SafetyInputs, "sim/force_inputs", 10)
        yield live


@pytest.fixture
def live(started):
    started.client.reset_simulation()
    started.state_is("full_speed")
    started.stands(1)
    started.until(started.topic.get_subscription_count)
    yield started
    started.client.trigger("safety/stop", 60)


def swing(live):
    """A long goal, and the arm on its way."""
    sides = [[0.5], [-0.5]] if live.joints()[PAN] < 0 else [[-0.5], [0.5]]
    handle = live.send(move([PAN], *sides * 30, times=2.0 * np.arange(1, 61)))
    live.moves()
    return handle


def test_a_goal_is_refused_while_latched_and_a_reset_does_not_start_it(started):
    started.until(lambda: started.client.service("safety/stop").service_is_ready())
    started.client.trigger("safety/stop")
    started.until(lambda: started.latest("arm/status").state == "latched")
    status, result = started.result(started.send(move([PAN], [0.5], times=[2])))
    assert status == GoalStatus.STATUS_ABORTED
    assert "safety/reset" in result.error_string
    started.client.reset_simulation()
    started.stands()


def test_a_trajectory_on_the_topic_moves_the_arm(live):
    live.topic.publish(convert.joint_trajectory(move([WRIST, PAN], [0.4, 0.1], times=[1.5])))
    live.until(lambda: live.latest("arm/status").source == "arm/joint_trajectory")
    live.until(lambda: live.latest("arm/status").state == "idle")
    live.stands(3)
    assert (live.joints()[WRIST], live.joints()[PAN]) == pytest.approx((0.4, 0.1), abs=1e-3)


def test_the_action_gives_feedback_and_succeeds_at_the_last_point(live):
    news = []
    status, result = live.result(live.send(move([PAN], [-0.3], times=[1.5]), feedback=news.append))
    assert (status, result.error_code) == (GoalStatus.STATUS_SUCCEEDED, Result.SUCCESSFUL)
    assert live.joints()[PAN] == pytest.approx(-0.3, abs=2e-3)
    assert news[-1].feedback.joint_names == [PAN]


def test_cancel_a_new_goal_and_an_empty_trajectory_each_end_a_goal(live):
    first = swing(live)
    first.cancel_goal_async()
    assert live.result(first)[0] == GoalStatus.STATUS_CANCELED
    live.stands(5)
    first, second = swing(live), live.send(move([PAN], [0.0], times=[2]))
    assert "pre-empted" in live.result(first)[1].error_string
    assert live.result(second)[0] == GoalStatus.STATUS_SUCCEEDED
    first = swing(live)
    live.topic.publish(JointTrajectory())
    assert live.result(first)[0] == GoalStatus.STATUS_ABORTED
    live.stands(5)
    assert live.latest("safety/state").state == "full_speed"


def test_a_bad_trajectory_stops_a_moving_arm_and_says_why(live):
    handle = swing(live)
    live.topic.publish(convert.joint_trajectory(move([PAN], [np.nan], times=[1])))
    assert live.result(handle)[0] == GoalStatus.STATUS_ABORTED
    live.stands(5)
    live.until(lambda: "finite" in live.latest("arm/status").reason)


def test_bad_goals_get_their_error_codes(live):
    old = convert.joint_trajectory(move([PAN], [0.0], times=[2]))
    old.header.stamp = convert.stamp(time.time() - 3600)
    tight = [JointTolerance(name=PAN, position=1e-4)]
    far = move([PAN], [live.joints()[PAN] + 0.5], times=[1.5])
    cases = [
        (move(["joint_1"], [0.0], times=[1]), {}, Result.INVALID_JOINTS, "unknown joint"),
        (move([PAN], [3.0], times=[0.1]), {}, Result.INVALID_GOAL, "times as slow"),
        (old, {}, Result.OLD_HEADER_TIMESTAMP, "in the past"),
        (far, {"path_tolerance": tight}, Result.PATH_TOLERANCE_VIOLATED, PAN),
        (
            far,
            {"goal_tolerance": [JointTolerance(name=PAN, position=1e-12)]},
            Result.GOAL_TOLERANCE_VIOLATED,
            PAN,
        ),
    ]
    for trajectory, fields, code, words in cases:
        status, result = live.result(live.send(trajectory, **fields))
        assert (status, result.error_code) == (GoalStatus.STATUS_ABORTED, code)
        assert words in result.error_string


def test_a_declared_part_counts_when_a_trajectory_is_checked(live):
    service = live.client.node.create_client(SetHeldPart, "arm/set_held_part")
    live.until(service.service_is_ready)

    def declare(**fields):
        answer = service.call_async(SetHeldPart.Request(**fields))
        live.until(answer.done)
        return answer.result().message

    assert "the nearest is 'bench'" in declare(may_touch=["bensch"])
    assert "size" in declare(size=[0.1, -0.1, 0.1])
    lower = move(["shoulder_lift_joint"], [live.joints()["shoulder_lift_joint"] + 0.1], times=[1])
    long = SetHeldPart.Request().pose
    long.position.z = 0.3
    assert declare(size=[0.02, 0.02, 0.6], pose=long) == ""
    reason = live.result(live.send(lower))[1].error_string
    assert declare() == ""
    assert "the part that arm holds would come within 2 mm" in reason


def test_the_longest_trajectory_does_not_hold_up_the_permits(live):
    names, start = zip(*live.joints().items(), strict=True)
    times = np.linspace(0.5, 2.5, MAX_POINTS // 2)
    path = Waypoints(names, times, np.tile(start, (len(times), 1)))
    path = replace(path, velocities=0 * path.positions, accelerations=0 * path.positions)
    assert live.result(live.send(path))[1].error_string == ""


def test_the_frames_make_one_tree_that_agrees_with_the_simulator(live):
    for kind, topic, qos in [
        (TFMessage, "/tf", LOG),
        (TFMessage, "/tf_static", LATCHED),
        (String, "robot_description", LATCHED),
        (PoseStamped, "arm/pose", RELIABLE),
    ]:
        live.client.watch(kind, topic, qos)
    live.stands(3)
    edges = {
        t.child_frame_id: t
        for topic in ("/tf", "/tf_static")
        for t in live.latest(topic).transforms
    }
    assert live.latest("robot_description").data == shipped().urdf
    assert len(edges) == shipped().urdf.count("<link ") - 1
    frame, world_T_tcp = "arm_tcp", np.eye(4)
    while frame != "world":
        t, r = edges[frame].transform.translation, edges[frame].transform.rotation
        world_T_tcp = from_quaternion((t.x, t.y, t.z), (r.x, r.y, r.z, r.w)) @ world_T_tcp
        frame = edges[frame].header.frame_id
    for p in (live.latest("sim/truth").ring.position, live.latest("arm/pose").pose.position):
        assert world_T_tcp[:3, 3] == pytest.approx([p.x, p.y, p.z], abs=5e-4)


def test_an_emergency_stop_latches_shows_in_diagnostics_and_the_button_resets_it(live):
    def force(**levels):
        live.force.publish(SafetyInputs(names=list(levels), values=list(levels.values())))

    seen, handle = [], swing(live)
    live.client.watch(DiagnosticArray, "/diagnostics", LOG, lambda m: seen.extend(m.status))
    live.until(lambda: any("interlock" in status.name for status in seen))
    force(emergency_stop=False)
    assert "emergency_stop is pressed" in live.result(handle)[1].error_string
    refused = hrc("safety", "reset", "--namespace", live.client.node.get_namespace())
    assert refused.returncode == 3
    assert "emergency_stop is pressed" in refused.stderr
    assert any("emergency_stop is pressed" in status.message for status in seen)
    assert "full_speed -> latched: emergency_stop is pressed" in live.log.read_text()
    force(reset_button=True)
    live.state_is("latched", "call safety/reset")
    live.fresh("sim/truth", 10)
    force()
    live.state_is("full_speed")
    live.stands()


@pytest.mark.parametrize("publishes", [True, False])
def test_a_second_publisher_of_permits_is_a_fault_for_as_long_as_it_is_there(live, publishes):
    handle = swing(live)
    rival = live.client.node.create_publisher(Permit, "arm/permit", 10)
    while (
        live.fresh("sim/truth").ring_speed > 1e-3 or live.latest("safety/state").state != "latched"
    ):
        if publishes:
            rival.publish(Permit(speed_scale=1.0))
    assert "second publisher" in live.result(handle)[1].error_string
    live.state_is("latched", "permits have a second publisher")
    assert not live.client.trigger("safety/reset")[0]
    live.client.node.destroy_publisher(rival)


@pytest.mark.parametrize("module", ["nodes.safety", "nodes.controller", "servo.loop", "sim.live"])
def test_a_frozen_process_stops_the_arm_and_it_stays_stopped_after_the_thaw(live, module):
    handle, victim = swing(live), live.process(module)
    victim.suspend()
    try:
        live.state_is("latched") if module == "sim.live" else live.stands(5)
    finally:
        victim.resume()
    assert live.result(handle)[0] == GoalStatus.STATUS_ABORTED
    live.state_is("latched")
    live.stands()
    live.client.reset_simulation()
    live.stands()


def test_the_cycles_that_a_frozen_servo_misses_are_counted_in_diagnostics(live):
    name, counts = f"{live.client.node.get_namespace()}/controller: servo", []

    def on_report(message):
        ours = (status for status in message.status if status.name == name)
        counts.extend({one.key: one.value for one in status.values} for status in ours)

    live.client.node.create_subscription(DiagnosticArray, "/diagnostics", on_report, LOG)
    live.until(lambda: counts)
    before, servo = int(counts[-1]["missed_cycles"]), live.process("servo.loop")
    servo.suspend()
    try:
        live.fresh("sim/truth", 10)
    finally:
        servo.resume()
    live.until(lambda: int(counts[-1]["missed_cycles"]) > before + 20)
    assert int(counts[-1]["cycles"]) > int(counts[-1]["missed_cycles"])


@pytest.mark.parametrize("module", ["nodes.safety", "nodes.controller", "servo.loop"])
def test_a_killed_process_stops_the_arm_and_comes_back_latched(live, module):
    swing(live)
    live.process(module).send_signal(signal.SIGKILL)
    live.stands()
    live.state_is("latched", "call safety/reset")
    live.client.reset_simulation()
    live.stands()
    live.until(lambda: live.latest("arm/status").state == "idle")
    # A new controller may not have found this publisher yet.
    goal = convert.joint_trajectory(move([PAN], [0.0], [0.2], times=[2, 3]))
    live.until(lambda: live.topic.publish(goal) or live.fresh("arm/status", 5).source)
    live.moves()


def test_sigterm_in_motion_stops_the_arm_and_ends_the_controller_in_good_order(live):
    handle, controller = swing(live), live.process("nodes.controller")
    answer, logged = handle.get_result_async(), len(live.log.read_text())
    controller.send_signal(signal.SIGTERM)
    live.stands()
    assert ends(controller)
    live.state_is("latched", "call safety/reset")
    assert not answer.done() or answer.result().status == GoalStatus.STATUS_ABORTED
    said = live.log.read_text()[logged:]
    assert "Traceback" not in said
