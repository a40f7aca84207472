"""Loose parts, taken by the client's own calls."""

import math

import numpy as np
import pytest

from hrc_cell.client import Part, Pose
from hrc_cell.errors import InputError, NoPathError, RefusedError, TaskError
from loose import DIGITAL, HAND, PARALLEL, TOP, VACUUM, bench, down, simulated

X, Y = 0.5, 0.1
BOX = Part((0.05, 0.03, 0.01))


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    data = bench(PARALLEL)
    for index, (x, y) in enumerate([(0.06, 0), (-0.06, 0), (0, 0.06), (0, -0.06)]):
        size = [0.004, 0.12, 0.15] if x else [0.12, 0.004, 0.15]
        pose = {"xyz": [0.4 + x, -0.3 + y, TOP + 0.075]}
        data["fixtures"].append({"name": f"wall_{index}", "size": size, "pose": pose})
    with simulated(tmp_path_factory.mktemp("parts"), data) as cell:
        cell.arm().move(down(X, Y, 0.06))
        yield cell


@pytest.fixture
def cell(shared):
    shared.remove_parts()
    shared.arm().release()
    shared.arm().move_linear(down(X, Y, 0.06))
    return shared


def lay(cell, kind="block", x=0.0, y=0.0, yaw=0.0):
    return cell.add_part(kind, Pose((X + x, Y + y, TOP), (0, 0, yaw)))


def pick(cell, height=0.008, **grip):
    arm = cell.arm()
    arm.move_linear(down(X, Y, height))
    end = arm.grip(BOX, **grip)
    arm.move_linear(down(X, Y, 0.06))
    return end


def height(part):
    return part.pose.xyz[2] - TOP


def test_a_part_is_centred_carried_and_dropped(cell):
    number, before = lay(cell, y=0.004, yaw=0.2), cell.handling()
    assert cell.arm().release(0.05).gap == pytest.approx(0.052)
    assert pick(cell, force=50).holds
    cell.arm().move_linear(down(X, Y - 0.15, 0.06))
    (part,) = cell.parts()
    assert (part.number, part.kind, part.held_by) == (number, "block", "arm")
    assert part.pose.xyz == pytest.approx([X, Y - 0.15, TOP + 0.052], abs=0.003)
    assert part.pose.rpy == pytest.approx([0, 0, 0], abs=0.03)
    assert cell.arm().release().holds is False
    cell.sleep(0.3)
    (part,) = cell.parts()
    assert not part.held_by
    assert height(part) == pytest.approx(0, abs=5e-4)
    assert cell.handling()[1:] == before[1:]
    assert cell.handling().greatest_grip_force >= 39


def test_closing_on_nothing_holds_nothing(cell):
    lay(cell, x=0.045)
    assert pick(cell).holds is False


@pytest.mark.parametrize(("force", "lifted"), [(40, False), (120, True)])
def test_friction_bears_what_the_force_allows(cell, force, lifted):
    lay(cell, "ingot")  # 78 N, against 1.2 times the force.
    assert pick(cell, force=force).holds
    cell.sleep(0.3)
    assert (height(cell.parts()[0]) > 0.04) == lifted == cell.arm().read("DI0")


def test_the_force_is_kept_to_the_limit_and_a_light_part_bears_it(cell):
    lay(cell, "chip")
    with pytest.raises(RefusedError, match="limit is 140 N"):
        cell.arm().grip(force=141)
    with pytest.raises(InputError, match="least is 40 N"):
        cell.arm().grip(force=39)
    assert pick(cell).holds
    assert height(cell.parts()[0]) == pytest.approx(0.052, abs=0.002)
    assert cell.handling().greatest_grip_force == pytest.approx(120, abs=1)


@pytest.mark.parametrize(("gap", "strikes"), [(0.036, 0), (0.06, 1)])
def test_a_finger_that_lands_on_a_neighbour_is_counted(cell, gap, strikes):
    lay(cell)
    lay(cell, y=0.042)
    before = cell.handling().strikes
    cell.arm().release(gap)
    cell.arm().move_linear(down(X, Y, 0.012))
    assert cell.handling().strikes - before == strikes


def test_a_part_that_slips_falls_and_can_be_taken_again(cell):
    with pytest.raises(InputError, match="holds no part"):
        cell.slip()
    number = lay(cell)
    pick(cell)
    assert cell.slip() == number
    cell.sleep(0.5)
    assert not cell.arm().read("DI0")
    assert height(cell.parts()[0]) == pytest.approx(0, abs=5e-4)
    cell.arm().release()
    assert pick(cell).holds
    before = cell.handling().held_contacts
    cell.arm().move_linear(down(X, Y, 0.0075))
    cell.sleep(0.1)
    assert cell.handling().held_contacts == before + 1


def test_parts_heap_in_a_bin_and_fall_when_those_below_are_taken(cell):
    random = np.random.default_rng(0)
    for _ in range(10):
        cell.add_part("block", Pose((0.4, -0.3, TOP + 0.18), random.uniform(-3, 3, 3)))
    assert cell.settle()
    parts = sorted(cell.parts(), key=height)
    assert all(np.abs(p.pose.xyz[:2] - (0.4, -0.3)).max() < 0.06 for p in parts)
    assert height(parts[-1]) > 0.035
    cell.remove_parts(p.number for p in parts[:-1])
    cell.sleep(1.0)
    assert -0.001 < height(cell.parts()[0]) < 0.031


def test_bad_parts_change_nothing(cell):
    number = lay(cell)
    with pytest.raises(InputError, match="nearest is 'block'"):
        lay(cell, "blok")
    with pytest.raises(InputError, match=f"inside part {number}"):
        lay(cell, x=0.01)
    with pytest.raises(InputError, match="10 mm inside table"):
        cell.add_part("block", Pose((0.3, 0.3, TOP - 0.01)))
    with pytest.raises(InputError, match="no part 999"):
        cell.remove_parts([number, 999])
    assert [part.number for part in cell.parts()] == [number]


def test_the_planner_keeps_the_open_fingers_off_a_wall(cell):
    with pytest.raises(NoPathError, match="wall_2"):
        cell.arm().move(down(0.4, -0.3 + 0.028, 0.13))


def test_a_cup_seals_on_a_flat_face_and_lifts_what_it_can(tmp_path):
    with simulated(tmp_path, bench(VACUUM)) as cell:
        cell.arm().move(down(X, Y, 0.06))
        lay(cell, y=0.012)
        with pytest.raises(TaskError, match="no vacuum"):
            pick(cell, 0.019)
        for kind, lifted in (("ingot", False), ("block", True)):
            cell.arm().release()
            cell.remove_parts()
            lay(cell, kind)
            assert pick(cell, 0.019).holds
            assert (height(cell.parts()[0]) > 0.035) == lifted == cell.arm().read("DI0")


@pytest.mark.parametrize("robot", ["ur5", "ur10e", "iiwa14", "yumi"])
def test_the_other_robots_pick(tmp_path, robot):
    x, y = (0.35, 0.2) if robot == "yumi" else (0.55, Y)
    part = {"kind": "block", "pose": {"xyz": [x, y, TOP + 0.05]}}
    data = bench(HAND if robot == "yumi" else DIGITAL, robot, [part])
    with simulated(tmp_path, data) as cell:
        arm = cell.arm("left" if robot == "yumi" else "")
        arm.move(down(x, y, 0.06, math.pi))
        arm.move_linear(down(x, y, 0.008, math.pi))
        gap, holds = arm.grip(BOX)
        arm.move_linear(down(x, y, 0.06, math.pi))
        assert holds
        assert gap == pytest.approx(0.03 * (robot == "yumi"), abs=0.001)
        assert cell.parts()[0].held_by == arm.name
        assert height(cell.parts()[0]) == pytest.approx(0.052, abs=0.002)
        assert cell.handling()[1:] == (0, 0)


def test_two_robots_share_the_parts(tmp_path):
    data = bench(DIGITAL, "ur5", [{"kind": "block", "pose": {"xyz": [X, Y, TOP]}}], name="near")
    far = {"name": "far", "robot": "kr6", "base": {"xyz": [-0.9, -0.9, TOP], "rpy": [0, 0, -2.4]}}
    data["arms"].insert(0, data["arms"][0] | far)
    with simulated(tmp_path, data) as cell:
        arm = cell.arm("near")
        arm.move(down(X, Y, 0.06, math.pi))
        arm.move_linear(down(X, Y, 0.008, math.pi))
        assert cell.arm("far").grip().holds is False
        assert arm.grip().holds
        assert cell.parts()[0].held_by == "near"
