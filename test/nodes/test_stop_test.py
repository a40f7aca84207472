"""The stop test in a running cell moves only an idle arm, from the pose that it has checked."""

import signal
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from cells import move, shipped
from hrc_cell.errors import RefusedError
from hrc_cell.msg import SafetyState, StepLog
from hrc_cell.nodes.stop_test import StopTest
from live import launched

PAN, LIFT = "shoulder_pan_joint", "shoulder_lift_joint"


@pytest.fixture
def at_rest():
    """A stop test on a made-up client, and the way into its servo's log."""
    cell, client = shipped("open_floor"), Mock()
    client.latest = {
        cell.joint_topic: SimpleNamespace(name=cell.robot.joints, position=cell.robot.home),
        "robot_description": SimpleNamespace(data=cell.description),
        "safety/state": SafetyState(state=SafetyState.FULL_SPEED, speed_scale=1.0),
    }
    client.trigger.return_value = True, "safety/stop was called"
    test = StopTest(client, cell)
    log = client.watch.call_args.args[-1]
    log(StepLog(columns=["latched", "goal/arm"], values=[0.0, 0.0]))
    return test, client, log


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_the_swing_stops_the_arm(at_rest, number):
    test, client, _ = at_rest
    swing, ended = test.plan(PAN, 0.3), []

    def wait(condition, *_):
        signal.raise_signal(number)
        ended.append(condition())

    client.wait = wait
    before = signal.signal(number, lambda *_: pytest.fail("this would have ended the process"))
    try:
        with pytest.raises(KeyboardInterrupt):
            test.run(swing)
    finally:
        signal.signal(number, before)
    assert ended == [True]
    client.trigger.assert_called_once_with("safety/stop")


def test_a_batch_without_steps_does_not_hide_a_goal(at_rest):
    test, _, log = at_rest
    log(StepLog(columns=["latched", "goal/arm"], values=[0.0, 1.0]))
    log(StepLog(columns=["latched", "goal/arm"]))
    with pytest.raises(RefusedError, match="has a goal"):
        test.plan(PAN, 0.3)


def test_it_refuses_a_busy_arm_and_one_that_has_moved_since_the_plan(tmp_path):
    with launched(tmp_path, None, "cell:=open_floor") as live:
        test = StopTest(live.client, shipped("open_floor"))
        live.client.reset_simulation()
        swing, before = test.plan(PAN, 0.3), live.joints()
        handle = live.send(move([LIFT], [before[LIFT] - 0.1], [before[LIFT]], times=[1, 600]))
        live.until(lambda: live.joints()[LIFT] < before[LIFT] - 0.05)
        with pytest.raises(RefusedError, match="has a goal"):
            test.plan(PAN, 0.3)
        handle.cancel_goal_async()
        live.result(handle)
        live.stands()
        with pytest.raises(RefusedError, match="has moved"):
            test.run(swing)
        assert live.joints()[PAN] == pytest.approx(before[PAN], abs=1e-3)
