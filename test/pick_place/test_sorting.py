"""The real detector, grasps, planner, gate and interlock in lock step, judged by the truth."""

import sys
from contextlib import contextmanager

import numpy as np
import pytest

from hrc_cell.client import Pose, simulate
from hrc_cell.errors import InputError, NoAnswerError, RefusedError, StoppedError, TaskError
from hrc_cell.pick_place import Sorter
from picking import blocks_model, content, written

OUTSIDE, AT_TRAY_1 = (3.7, 0), (1.7, 0)


@contextmanager
def sorting(folder, *parts, data=None, robot=""):
    """Parts are (kind, x, y, yaw) in the first tray."""
    data = data or content(trays=1)
    with simulate(written(folder, data), robot=robot, model=blocks_model()) as cell:
        for part in parts:
            put(cell, *part)
        yield cell, Sorter(cell)
        assert cell.truth().collisions == 0
        assert cell.handling().greatest_grip_force <= 140


def put(cell, kind, x, y, yaw, tray=0):
    centre = cell.settings.pick_place.trays[tray].pose
    return cell.add_part(kind, Pose(centre.xyz, centre.rpy).offset((x, y, 0.001), (0, 0, yaw)))


def binned(cell):
    bins = [one for tray in cell.settings.pick_place.trays for one in tray.bins]
    return sorted(
        part.kind
        for part in cell.parts()
        for one in bins
        if (np.abs(part.pose.xyz - one.pose.xyz) < one.size).all()
        and (2 * np.abs(part.pose.xyz - one.pose.xyz)[:2] < one.size[:2]).all()
        and not part.held_by
    )


def until(cell, condition):
    cell.wait_until(condition, 60)


def carrying(cell, sorter):
    job = cell.start(sorter.run, once=True)
    until(cell, lambda: sorter.tally.stage == "placing")
    return job


@pytest.mark.parametrize(
    ("name", "robot"),
    [
        ("pick_place", "kr6"),
        ("pick_place", "ur5"),
        ("pick_place", "iiwa14"),
        ("pick_place_ur10e", "ur10e"),
        ("pick_place_yumi", "yumi"),
    ],
)
def test_each_arm_bins_the_finished_part_and_leaves_the_other(tmp_path, name, robot):
    parts = ("finished", 0.06, 0.02, 0.7), ("faulty", -0.04, -0.02, 2.0)
    with sorting(tmp_path, *parts, data=content(name, 1), robot=robot) as (cell, sorter):
        before = cell.parts()[1].pose.xyz
        tally = sorter.run(once=True)
        assert binned(cell) == ["finished"]
        assert (tally.binned, tally.missed, tally.left) == (1, 0, {"tray_1": ("faulty",)})
        assert cell.parts()[1].pose.xyz == pytest.approx(before, abs=1e-4)
        assert cell.handling().strikes == 0


def test_it_waits_for_the_person_to_leave_and_works_elsewhere_meanwhile(tmp_path):
    with sorting(tmp_path, data=content(trays=2)) as (cell, sorter):
        job = cell.start(sorter.run, 2, wait_first=True)
        until(cell, lambda: sorter.tally.stage == "waiting")
        assert (sorter.tally.due, sorter.tally.left) == ((), {})
        put(cell, "finished", 0, 0, 0.3)
        put(cell, "finished", 0, 0, 1.3, tray=1)
        cell.walk((0, 3.7), (0, 2.5), (0, 3.7), (3.7, 3.7), OUTSIDE, AT_TRAY_1, speed=3)
        until(cell, lambda: sorter.tally.binned == 1 and sorter.tally.stage == "waiting")
        assert cell.safety().closed_stations == ("station_1",)
        assert sorter.tally.due == ("tray_1",)
        assert cell.truth().pose.xyz[0] < 0.45
        cell.walk(AT_TRAY_1, OUTSIDE)
        assert job.result(60).binned == 2
        assert binned(cell) == ["finished", "finished"]


def test_it_looks_again_after_a_person_has_interrupted_a_pick(tmp_path):
    with sorting(tmp_path, ("finished", 0.05, 0, 0)) as (cell, sorter):
        job = cell.start(sorter.run, 1)
        until(cell, lambda: sorter.tally.stage == "picking")
        cell.walk((3.25, 0), AT_TRAY_1, speed=3)
        cell.sleep(1.5)
        cell.remove_parts()
        put(cell, "faulty", 0.05, 0, 0)
        put(cell, "finished", -0.06, 0.02, 1.0)
        assert cell.truth().speed < 1e-3
        cell.walk(AT_TRAY_1, OUTSIDE, speed=3)
        assert job.result(60).missed == 0
        assert binned(cell) == ["finished"]


def test_a_missed_grasp_is_tried_again(tmp_path):
    with sorting(tmp_path, ("finished", 0.05, 0, 0)) as (cell, sorter):
        job = cell.start(sorter.run, once=True)
        until(cell, lambda: sorter.tally.stage == "picking")
        cell.remove_parts()
        put(cell, "finished", -0.06, 0, 1.0)
        tally = job.result(60)
        assert (tally.missed, tally.binned, binned(cell)) == (1, 1, ["finished"])


def test_a_part_that_is_always_missed_is_left_with_the_reason(tmp_path):
    data = content(trays=1)
    data["pick_place"] |= {"attempts": 2, "rearrange": False}
    with sorting(tmp_path, ("finished", 0, 0, 0), data=data) as (cell, sorter):
        cell.set_input("DI0", False)
        tally = sorter.run(once=True)
        assert (tally.missed, tally.binned) == (2, 0)
        assert tally.left == {"tray_1": ("finished: the gripper has missed it",)}


def test_a_dropped_part_is_not_counted_as_binned_and_is_picked_again(tmp_path):
    with sorting(tmp_path, ("finished", 0.03, 0, 0.2)) as (cell, sorter):
        job = cell.start(sorter.run, once=True)
        until(cell, lambda: (part := cell.parts()[0]).held_by and part.pose.xyz[2] > 0.758)
        cell.slip()
        tally = job.result(60)
        assert (tally.dropped, tally.binned, binned(cell)) == (1, 1, ["finished"])


def test_a_part_that_sticks_in_the_gripper_ends_the_run_and_is_not_counted(tmp_path):
    with sorting(tmp_path, ("finished", 0.03, 0, 0.2)) as (cell, sorter):
        job = carrying(cell, sorter)
        cell.set_input("DI0", True)
        with pytest.raises(TaskError, match="has not let go"):
            job.result(60)
        assert (sorter.tally.binned, sorter.tally.holding) == (0, "finished")


def test_a_stop_keeps_the_part_and_only_a_new_run_bins_it(tmp_path):
    with sorting(tmp_path, ("finished", 0.03, 0, 0.2)) as (cell, sorter):
        job = carrying(cell, sorter)
        cell.sleep(0.3)
        cell.set_switch("emergency_stop", False)
        with pytest.raises(StoppedError, match="keeps its finished part"):
            job.result(5)
        cell.set_switch("emergency_stop", None)
        cell.sleep(1)
        cell.reset()
        stopped = cell.truth().pose.xyz
        cell.sleep(3)
        assert cell.truth().pose.xyz == pytest.approx(stopped, abs=1e-4)
        assert cell.parts()[0].held_by == "arm"
        with pytest.raises(RefusedError, match="a part that this run has not taken"):
            Sorter(cell).run(once=True)
        assert cell.truth().pose.xyz == pytest.approx(stopped, abs=1e-4)
        assert (sorter.run(once=True).binned, binned(cell)) == (1, ["finished"])


def test_a_run_that_is_cancelled_at_any_moment_is_made_good_by_the_next(tmp_path):
    parts = ("finished", 0.06, 0.02, 0.7), ("faulty", -0.04, -0.02, 2.0)
    with sorting(tmp_path, *parts) as (cell, sorter):
        counted, cuts = 0, 0
        for stage, delay in [("picking", 1.8), *(("", 0.45 * n) for n in range(1, 40))]:
            job = cell.start(sorter.run, once=True)
            if not sorter.tally.holding:
                until(cell, lambda: sorter.tally.holding or sorter.tally.stage == stage or job.done)  # noqa: B023
                cell.sleep(delay if stage else 0.1)
            else:
                cell.sleep(delay)
            job.cancel()
            counted, cuts = counted + sorter.tally.binned, cuts + 1
            if counted:
                break
        sorter.run(once=True)
        assert cuts > 3
        assert (counted, binned(cell), cell.handling().strikes) == (1, ["finished"], 0)


def test_a_full_bin_is_reported_and_filled_again_once_a_person_has_emptied_it(tmp_path):
    data = content(trays=1)
    data["pick_place"]["trays"][0]["bins"][0] |= {"size": [0.18, 0.18, 0.02], "margin": 0.088}
    parts = ("finished", 0.06, 0, 0), ("finished", -0.04, 0, 1)
    with sorting(tmp_path, *parts, data=data) as (cell, sorter):
        job = cell.start(sorter.run, 2)
        until(cell, lambda: sorter.tally.stage == "waiting")
        assert (sorter.tally.full_bins, sorter.tally.holding) == (("bin_1",), "")
        assert sorter.tally.left == {"tray_1": ("finished: no bin has room",)}
        cell.walk((3.25, 0), AT_TRAY_1, OUTSIDE, speed=3)
        cell.remove_parts([p.number for p in cell.parts() if p.pose.xyz[1] < -0.17])
        assert (job.result(60).full_bins, binned(cell)) == ((), ["finished"])


def test_a_counted_bin_stays_full_until_it_is_said_to_be_empty(tmp_path):
    data = content(trays=1)
    data["pick_place"]["trays"][0]["bins"][0]["capacity"] = 1
    parts = ("finished", 0.06, 0, 0), ("finished", -0.04, 0, 1)
    with sorting(tmp_path, *parts, data=data) as (cell, sorter):
        job = cell.start(sorter.run, 2)
        until(cell, lambda: sorter.tally.stage == "waiting")
        assert (sorter.tally.binned, sorter.tally.full_bins) == (1, ("bin_1",))
        sorter.emptied()
        assert job.result(60).binned == 2


@pytest.mark.parametrize("rearrange", [True, False])
def test_a_part_under_a_faulty_one_is_freed_only_if_that_is_allowed(tmp_path, rearrange):
    data = content(trays=1)
    data["pick_place"]["rearrange"] = rearrange
    with sorting(tmp_path, ("finished", 0, 0, 0), data=data) as (cell, sorter):
        under = cell.parts()[0].pose
        cell.add_part("faulty", under.offset((0.012, 0, 0.021), (0, 0, np.pi / 2)))
        tally = sorter.run(once=True)
        assert (tally.moved, binned(cell)) == ((1, ["finished"]) if rearrange else (0, []))


def test_a_blind_camera_ends_the_run_before_any_pick(tmp_path, monkeypatch):
    with sorting(tmp_path, ("finished", 0, 0, 0)) as (cell, sorter):
        expose = sys.modules["hrc_cell.sim.camera.colour"].ColourSensor.expose
        monkeypatch.setattr(
            "hrc_cell.sim.camera.colour.ColourSensor.expose",
            lambda *given: (0 * (seen := expose(*given))[0], *seen[1:]),
        )
        with pytest.raises(NoAnswerError, match="black"):
            sorter.run(once=True)
        assert cell.truth().pose.xyz[2] > 0.9


def test_a_cell_without_trays_is_refused():
    with simulate("stations") as cell, pytest.raises(InputError, match="'pick_place' group"):
        Sorter(cell)
