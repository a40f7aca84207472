"""The public client, on the offline simulator."""

import subprocess
import sys

import numpy as np
import pytest
import yaml

from cells import changed
from hrc_cell import errors
from hrc_cell.client import Arc, Detection, Joint, Line, Part, Pose, simulate
from pages import blocks

GRIPPER = {"kind": "digital", "output": "DO0", "sensor": "DI0", "time": 0.1}
INSIDE, OUTSIDE = (4.0, 0.5), (5.2, 0.5)
pytestmark = pytest.mark.timeout(600)  # The first may have to compile laws and planner.


@pytest.fixture
def file(tmp_path):
    frames = [{"name": "work", "pose": {"xyz": (0.5, 0, 0.75), "rpy": (0, 0, np.pi / 2)}}]
    cell = changed("force_bench", frames=frames, arms__0__tools__0__gripper=GRIPPER)
    (file := tmp_path / "cell.yaml").write_text(cell.to_yaml())
    return file


@pytest.fixture
def cell(file):
    with simulate(file) as cell:
        yield cell


@pytest.fixture
def arm(cell):
    return cell.arm()


def is_at(cell, pose):
    return np.abs(cell.truth().pose.matrix - cell.express(pose).matrix).max() < 1e-3


def way_of(cell, *call):
    job, way = cell.start(*call), []
    cell.wait_until(lambda: way.append(cell.truth().pose.xyz) or job.done)
    job.result()
    return np.array(way)


def test_the_examples_run_without_ros():
    script = "".join(blocks("client.md", "python")) + "import sys; print('rclpy' in sys.modules)"
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert (said[:6], said[-6:]) == ("Pose((", "False\n")


def test_each_move_has_its_shape(cell, arm):
    start = arm.pose("work")
    origin, goal = cell.express(start).xyz, start.shifted(x=0.1)
    way = way_of(cell, arm.move_linear, goal) - origin
    assert way[-1] == pytest.approx([0, 0.1, 0], abs=5e-4)
    assert np.abs(way[:, [0, 2]]).max() < 1e-3
    way = way_of(cell, arm.move_circular, start.shifted(x=0.05, z=0.05), start) - origin
    assert np.linalg.norm(way - [0, 0.05, 0], axis=1) == pytest.approx(0.05, abs=2e-3)
    corner, end = start.shifted(z=0.1), start.shifted(x=0.1, z=0.1)
    way = way_of(cell, arm.move_blended, [Line(corner, 0.03), Line(end)]) - origin
    assert 0.003 < np.linalg.norm(way - [0, 0, 0.1], axis=1).min() < 0.03
    arm.move_blended([Arc(start.shifted(x=0.05, z=0.15), corner), Joint("home")])
    assert is_at(cell, start)


def test_what_is_taught_counts_at_once(file, cell, arm):
    home, data = arm.joints(), yaml.safe_load(file.read_text())
    aside = (home + np.eye(6)[0] * 0.1).tolist()
    with pytest.raises(errors.InputError, match="hrc teach"):
        arm.move("aside")
    data["poses"] = [{"name": "aside", "joints": aside}]
    data["paths"] = [{"name": "back", "points": [aside, home.tolist()]}]
    data["frames"][0]["pose"]["xyz"] = [0.4, 0, 0.75]
    file.write_text(yaml.safe_dump(data))
    arm.move_joint("aside")
    assert is_at(cell, arm.taught_pose("aside", "work"))
    assert arm.joints() == pytest.approx(aside, abs=5e-4)
    arm.follow_path("back")
    assert arm.joints() == pytest.approx(home, abs=5e-4)
    assert cell.express(Pose(frame="work")).xyz[0] == pytest.approx(0.4)
    with pytest.raises(errors.InputError, match="changed since the launch"):
        arm.move_until_contact(frame_id="work")


def test_wrong_calls_say_why_and_move_nothing(cell, arm):
    start = cell.truth().pose
    for call, words in [
        (lambda: arm.move(Pose(frame="wrk")), "nearest is 'work'"),
        (lambda: arm.move((0.5, 0, 1)), "6 joint positions"),
        (lambda: arm.move("home", speed=-1), "speed"),
        (lambda: arm.move_blended([start]), "each a Joint"),
        (lambda: Pose((0, float("nan"), 0)), "three numbers"),
        (lambda: Pose.from_matrix(2 * np.eye(4)), "no rigid transform"),
        (lambda: arm.grip(gap=1), "gap"),
        (lambda: arm.hold(Part((0.1, -1, 0.1))), "size"),
        (lambda: arm.touching("bnch").__enter__(), "nearest is 'bench'"),
        (lambda: arm.write("DO 0", True), "signal's name"),
        (lambda: arm.set_mode("twst"), "no mode 'twst'"),
        (lambda: arm.target_twist([0] * 6), "set_mode first"),
        (lambda: cell.arm("left"), "no arm 'left'"),
        (lambda: cell.wait_for_station("one"), "no station"),
        (lambda: cell.sleep(float("nan")), "seconds"),
        (cell.play_wire, "no wire game"),
    ]:
        with pytest.raises(errors.InputError, match=words):
            call()
    assert is_at(cell, start)


def test_a_held_part_is_kept_off_the_bench_unless_it_may_touch(file):
    data = yaml.safe_load(file.read_text())
    data["sim"]["workpieces"] = []
    file.write_text(yaml.safe_dump(data))
    with simulate(file) as cell:
        arm = cell.arm()
        low = arm.pose().shifted(z=0.75 + 0.1 - arm.pose().xyz[2])
        assert arm.grip(Part((0.02, 0.02, 0.1), xyz=(0, 0, 0.05))).holds
        with pytest.raises(errors.NoPathError, match="bench"):
            arm.move_linear(low)
        with arm.touching("bench"):
            arm.move_linear(low)
            assert arm.release().holds is False
        assert is_at(cell, low)
        cell.set_input("DI0", False)
        assert arm.grip(Part((0.02, 0.02, 0.3))).holds is False
        arm.move_linear(low.shifted(z=-0.01))


def test_calls_live_through_a_pause(cell, arm):
    goal = arm.pose().shifted(y=0.1)
    move = cell.start(arm.move_linear, goal, 0.05)
    cell.walk(OUTSIDE, INSIDE)
    cell.wait_until(lambda: cell.safety().state == "monitored_stop", 5)
    grip = cell.start(arm.grip)
    cell.sleep(1.5)
    assert (arm.status().state, move.done, arm.read("DO0")) == ("paused", False, False)
    with pytest.raises(errors.InputError, match="busy"):
        arm.move("home")
    with pytest.raises(errors.TimedOutError):
        move.result(0.1)
    cell.walk(INSIDE, OUTSIDE)
    move.result(20)
    assert grip.result().holds
    assert is_at(cell, goal)


def test_a_gripper_moves_only_as_it_was_asked(cell, arm):
    assert arm.release(0.01).gap == 0.05
    assert not arm.read("DO0")
    cell.set_switch("enabling_switch", True)
    cell.wait_until(lambda: cell.safety().state == "hand_guiding", 5)
    cell.set_switch("enabling_switch", False)
    cell.wait_until(lambda: cell.safety().state == "monitored_stop", 5)
    grip = cell.start(arm.grip)
    cell.sleep(0.1)
    cell.set_switch("enabling_switch", True)
    with pytest.raises(errors.CancelledError, match="guided by hand"):
        grip.result(5)
    assert not arm.read("DO0")
    assert arm.grip().holds


def test_the_usual_speed_may_be_a_number(cell, arm):
    arm.speed = 0.02
    job = cell.start(arm.move_linear, arm.pose().shifted(z=0.01))
    speeds = []
    cell.wait_until(lambda: speeds.append(cell.truth().speed) or job.done)
    assert max(speeds) == pytest.approx(0.02, rel=0.15)


def test_a_stop_is_raised_even_if_it_was_reset_between_two_calls(cell, arm):
    start = arm.pose()
    moving = cell.start(arm.move_linear, start.shifted(y=0.2), 0.05)
    sleeping = cell.start(lambda: cell.sleep(3) or arm.move("home"))
    cell.sleep(0.5)
    cell.set_switch("emergency_stop", False)
    with pytest.raises(errors.StoppedError, match="emergency_stop"):
        moving.result()
    with pytest.raises(errors.TimedOutError):
        cell.wait_for_reset(0.1)
    cell.set_switch("emergency_stop", None)
    cell.reset()
    with pytest.raises(errors.StoppedError, match="has been reset"):
        sleeping.result()
    arm.move("home")
    assert is_at(cell, start)


@pytest.mark.parametrize("name", ["scanner/covered", "scanner/pulled", "protective_stop"])
def test_a_mishap_bars_the_reset_until_it_is_mended(cell, name):
    with pytest.raises(errors.InputError, match=name):
        cell.mishap("scanner")
    cell.mishap(name)
    cell.wait_until(lambda: cell.safety().state == "latched", 1)
    with pytest.raises(errors.StoppedError, match="no reset"):
        cell.reset()
    cell.mishap("mend")
    cell.sleep(0.5)
    assert cell.safety().state == "latched"
    cell.reset()


def test_a_slide_on_steel_goes_on_after_a_protective_stop(cell, arm):
    arm.zero_wrench()
    start = arm.move_until_contact(force=5)
    job = cell.start(arm.follow_surface, [(0.04, 0, 0)], force=10)
    cell.wait_until(lambda: np.linalg.norm(cell.truth().pose.xyz - start.xyz) > 0.02, 10)
    cell.mishap("protective_stop")
    with pytest.raises(errors.StoppedError, match="stopped itself"):
        job.result()
    cell.mishap("mend")
    cell.reset()
    stopped = arm.pose()
    cell.sleep(0.5)
    assert is_at(cell, stopped)
    arm.move_linear(stopped.shifted(z=0.003))
    end = arm.follow_surface([(0.02, 0, 0)], force=10)
    assert np.linalg.norm((end.xyz - stopped.xyz)[:2]) == pytest.approx(0.02, abs=0.002)


@pytest.mark.parametrize("how", ["cancel", "ctrl-c"])
@pytest.mark.parametrize("what", ["move", "mode"])
def test_a_job_is_stopped(cell, arm, how, what):
    def stream():
        arm.set_mode("twist")
        while True:
            arm.target_twist([0, 0.05, 0, 0, 0, 0])
            cell.sleep(0.02)

    def interrupt():
        raise KeyboardInterrupt

    start = arm.pose()
    job = cell.start(stream if what == "mode" else lambda: arm.move(start.shifted(y=0.3), 0.05))
    cell.wait_until(lambda: cell.truth().speed > 0.04, 5)
    if how == "cancel":
        job.cancel()
    else:
        with pytest.raises(KeyboardInterrupt):
            cell.wait_until(interrupt)
    assert arm.status() == ("idle", "joint_trajectory", "cancelled")
    with pytest.raises(errors.CancelledError):
        job.result()
    cell.sleep(0.3)
    assert cell.truth().speed < 1e-3
    assert cell.truth().pose.xyz[1] - start.xyz[1] < 0.03


@pytest.mark.parametrize(("name", "robot"), [("two_arms", ""), ("force_bench", "yumi")])
def test_two_arms_move_at_once(name, robot):
    with simulate(name, robot=robot) as cell:
        arms = [cell.arm(name) for name in cell.arms]
        goals = [arm.pose().shifted(z=0.02) for arm in arms]
        job = cell.start(arms[0].move_linear, goals[0])
        arms[1].move_linear(arms[1].pose().shifted(z=0.02))  # Both ask for the joints at once.
        job.result()
        for arm, goal in zip(arms, goals, strict=True):
            assert cell.truth(arm.name).pose.xyz == pytest.approx(goal.xyz, abs=1e-3)


def test_a_failure_that_nobody_asked_for_is_raised_at_the_end(file):
    cell = simulate(file)
    job = cell.start(cell.arm().move, Pose((9, 0, 1)))
    with pytest.raises(errors.NoPathError), cell:
        cell.wait_until(lambda: job.done)


def test_a_force_task_touches_and_a_move_follows(cell, arm):
    start = arm.pose()
    arm.zero_wrench()
    with pytest.raises(errors.TaskError, match="touched nothing"):
        arm.move_until_contact(max_travel=0.002)
    arm.move_linear(start.shifted(z=-0.017))
    assert start.xyz[2] - arm.move_until_contact(force=8).xyz[2] == pytest.approx(0.02, abs=5e-4)
    assert (cell.truth().force, -arm.wrench()[2]) == pytest.approx((8, 8), abs=2)
    arm.move("home")
    assert cell.truth().force == 0


def test_detections_are_put_in_the_frame_asked_for(cell):
    with pytest.raises(errors.NoAnswerError):
        cell.detect(timeout=0.1)
    nut = Pose((0.1, 0, 0), frame="work")
    cell.set_detections([Detection("bolt", Pose(), score=0.5), Detection("nut", nut, score=0.9)])
    assert [found.label for found in cell.detect()] == ["nut", "bolt"]
    assert cell.detect("nut")[0].pose.xyz == pytest.approx([0.5, 0.1, 0.75])


def test_it_waits_for_a_station():
    with simulate("stations") as cell:
        route = changed("stations").settings.sim.visitor.route
        cell.walk(*route)
        cell.wait_until(lambda: cell.safety().closed_stations, 10)
        (name,) = cell.safety().closed_stations
        with pytest.raises(errors.TimedOutError, match="still occupied"):
            cell.wait_for_station(name, 1)
        cell.walk(*reversed(route))
        cell.wait_for_station(name, 20)
        assert not cell.safety().closed_stations


def test_it_plays_the_wire():
    with simulate("wire_bench") as cell:
        assert cell.play_wire().min_clearance > 0
        assert (cell.truth().touches, cell.truth().threaded_fraction > 0.98) == (0, True)
