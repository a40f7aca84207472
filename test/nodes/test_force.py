"""Modes and tasks in a live cell, through the client that users have."""

import signal
import subprocess
import sys
from itertools import cycle

import numpy as np
import pytest
from geometry_msgs.msg import Point, TwistStamped, Vector3, Wrench

from cells import changed, move
from hrc_cell.client import connect
from hrc_cell.control import requests
from hrc_cell.errors import HrcError, InputError
from hrc_cell.msg import ArmStatus, SafetyInputs
from hrc_cell.nodes.fields import request_of
from hrc_cell.nodes.task_server import TASKS
from hrc_cell.sim.force_rig import below
from hrc_cell.srv import SetMode
from live import PATIENCE, hrc, launched

STREAMER = """
import sys, time
from hrc_cell.client import connect
with connect(sys.argv[1], 60) as cell:
    arm = cell.arm()
    arm.set_mode("twist")
    while True:
        arm.target_twist([0, 0.02, 0, 0, 0, 0])
        time.sleep(0.02)
"""
CELL = changed(
    "force_bench",
    robot="iiwa14",
    sim__workpieces=[below(0.003, stiffness=1e6)],
    arms__0__servo__stream_timeout=0.5,
)


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    with launched(tmp_path_factory.mktemp("force"), CELL) as live:
        live.client.reset_simulation(150)
        with connect(live.client.node.get_namespace(), PATIENCE) as client:
            yield live, client


@pytest.fixture
def live(cell):
    return cell[0]


@pytest.fixture
def arm(cell):
    live, arm = cell[0], cell[1].arm()
    live.client.reset_simulation()
    cell[1].wait_for_reset(PATIENCE)
    home = move(CELL.robot.joints, CELL.robot.home, times=[0.6])
    assert live.result(live.send(home))[1].error_code == 0
    arm.set_mode("joint_trajectory")
    arm.zero_wrench()
    return arm


def repeat(live, send, condition):
    live.until(lambda: send() or condition())


def test_the_messages_have_the_defaults_of_the_requests():
    needed = {"path": [(1, 0, 0)], "area": [(0, 0, 0)] * 3, "depth": 0.01, "mode": "pose"}
    kinds = [(kind.Goal, schema) for kind, schema in TASKS.values()]
    for kind, schema in [*kinds, (SetMode.Request, requests.Mode)]:
        message, given = kind(), {k: v for k, v in needed.items() if k in schema.model_fields}
        assert set(message.get_fields_and_field_types()) == set(schema.model_fields)
        for key, value in given.items():
            points = isinstance(value, list) and [Point(x=float(v[0])) for v in value]
            setattr(message, key, points or value)
        assert request_of(message, schema) == schema(**given)


def test_it_touches_and_slides_along_steel(live, arm):
    start, seen = arm.pose(), []
    assert start.xyz[2] - arm.move_until_contact().xyz[2] == pytest.approx(0.003, abs=2e-4)
    assert arm.wrench()[2] < -2
    with pytest.raises(HrcError, match="faster than a sensor drifts"):
        arm.zero_wrench()
    arm.on_progress = lambda stage, *_: seen.append(
        (stage, live.latest("sim/truth").normal_force[0])
    )
    end = arm.follow_surface([(0, 0.04, 0)], force=10)
    assert end.xyz[1] - start.xyz[1] == pytest.approx(0.04, abs=5e-4)
    assert np.median([f for stage, f in seen if stage == "sliding"]) == pytest.approx(10, abs=1)


def test_a_task_that_fails_or_is_wrong_says_why(arm):
    with pytest.raises(HrcError, match="touched nothing"):
        arm.insert_peg(0.0005, direction=(0, 0, -1), max_travel=0.001)
    with pytest.raises(InputError, match="the nearest is 'world'"):
        arm.wipe_area([(0, 0, 0), (1, 0, 0), (0, 1, 0)], frame_id="wrld")
    with pytest.raises(InputError, match="speed"):
        arm.follow_surface([(1, 0, 0)], sped=0.01)
    with pytest.raises(InputError, match="give a Pose"):
        arm.target_pose(np.eye(3))


def test_leaving_the_client_ends_its_mode(live, arm):
    with connect(live.client.node.get_namespace(), PATIENCE) as other:
        other.arm().set_mode("model_based")
        live.until(lambda: arm.status().mode == "model_based")
    live.until(lambda: arm.status().mode == "joint_trajectory")


def test_an_interrupted_client_cancels_its_task_and_the_force_comes_off(live, arm):
    def interrupt(stage, *_):
        if stage == "sliding":
            raise KeyboardInterrupt

    arm.on_progress = interrupt
    with pytest.raises(KeyboardInterrupt):
        arm.follow_surface([(0, 0.2, 0)])
    arm.on_progress = lambda *_: None
    live.until(lambda: arm.status().reason == "cancelled")
    assert live.fresh("sim/truth").normal_force[0] < 1


def test_a_frozen_stream_stops_the_arm_and_it_stays_stopped_after_the_thaw(live, arm):
    streamer = subprocess.Popen([sys.executable, "-c", STREAMER, live.client.node.get_namespace()])
    try:
        live.moves()
        streamer.send_signal(signal.SIGSTOP)
        live.until(lambda: "no target_twist came" in arm.status().reason)
        streamer.send_signal(signal.SIGCONT)
        live.stands()
        assert arm.status().mode == "joint_trajectory"
    finally:
        streamer.kill()
        streamer.wait()


@pytest.mark.parametrize(
    ("frame", "second", "words"),
    [("nowhere", 0, "no frame 'nowhere'"), ("", 0, "no header.frame_id"), ("world", 5, "stamped")],
)
def test_a_bad_target_ends_the_mode(live, arm, frame, second, words):
    publisher = live.client.node.create_publisher(TwistStamped, "arm/target_twist", 1)
    message = TwistStamped()
    message.header.frame_id, message.header.stamp.sec, message.twist.linear.z = frame, second, 0.05
    start = arm.pose()
    arm.set_mode("twist")
    repeat(live, lambda: publisher.publish(message), lambda: words in arm.status().reason)
    assert arm.pose().matrix == pytest.approx(start.matrix, abs=2e-4)


def test_a_second_publisher_of_targets_ends_the_mode(live, arm):
    node, message = live.client.node, TwistStamped()
    publishers = [node.create_publisher(TwistStamped, "arm/target_twist", 1) for _ in range(2)]
    live.until(lambda: all(one.get_subscription_count() for one in publishers))
    message.header.frame_id, turns = "world", cycle(publishers)
    arm.set_mode("twist")
    repeat(
        live,
        lambda: next(turns).publish(message),
        lambda: "second publisher" in arm.status().reason,
    )


@pytest.mark.parametrize("mode", ["admittance", "impedance"])
def test_a_spring_gives_way_and_is_retuned_while_it_runs(live, arm, mode):
    push, start = live.client.node.create_publisher(Wrench, "sim/push", 1), arm.pose().xyz[1]
    for stiffness in (1000, 3000):
        arm.set_mode(mode, stiffness=[stiffness, 50])
        repeat(
            live,
            lambda: push.publish(Wrench(force=Vector3(y=30.0))),
            lambda: abs((arm.pose().xyz[1] - start) * stiffness - 30) < 3,  # noqa: B023
        )
    live.client.watch(ArmStatus, "arm/status")
    status = live.fresh("arm/status")
    assert (status.mode, status.source, status.wrench_confidence) == (mode, "arm/set_mode", 1.0)
    live.until(lambda: abs(arm.pose().xyz[1] - start) < 1e-3)


def test_a_hand_guides_the_arm_only_with_the_switch_held(live, arm):
    push = live.client.node.create_publisher(Wrench, "sim/push", 1)
    switch = live.client.node.create_publisher(SafetyInputs, "sim/force_inputs", 1)
    start, held = arm.pose().xyz[2], SafetyInputs(names=["enabling_switch"], values=[True])
    arm.set_mode("hand_guiding")
    live.until(lambda: "hold the enabling switch" in arm.status().reason)
    repeat(
        live,
        lambda: switch.publish(held) or push.publish(Wrench(force=Vector3(z=8.0))),
        lambda: arm.pose().xyz[2] > start + 0.01,
    )
    repeat(live, lambda: switch.publish(SafetyInputs()), lambda: arm.status().state == "paused")
    live.stands()


def test_a_trajectory_runs_by_computed_torque(live, arm):
    arm.set_mode("model_based")
    live.steps.clear()
    assert live.result(live.send(move(["lbr_A1"], [0.1], times=[0.6])))[1].error_code == 0
    assert arm.status().mode == "model_based"
    live.until(lambda: np.isfinite(live.column("command_torque/lbr_A1")).any())


def test_the_command_zeroes_the_wrench(live, arm):
    assert hrc("force", "zero", "--namespace", live.client.node.get_namespace()).returncode == 0
    assert np.abs(arm.wrench()).max() < 1.5
