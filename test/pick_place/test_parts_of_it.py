from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hrc_cell.cell.load import load_cell
from hrc_cell.cell.pick_place import Bin
from hrc_cell.client import Grasp, Pose, Safety, Sighting
from hrc_cell.errors import InputError
from hrc_cell.launching.plan import plan
from hrc_cell.pick_place.heap import Heap
from hrc_cell.pick_place.judging import Judge
from hrc_cell.pick_place.moves import Moves
from hrc_cell.pick_place.turns import Turns
from hrc_cell.sim.station_judge import StationJudge
from hrc_cell.sim.world import build_world
from picking import content, written

BIN = Bin(name="bin", takes=["a"], pose={"xyz": [0, 0, 0]}, size=(0.2, 0.2, 0.08), margin=0.03)
LOW, HIGH = np.array([-0.025, -0.02, -0.005]), np.array([0.025, 0.02, 0.025])
FLOOR = np.mgrid[-0.1:0.1:0.002, -0.1:0.1:0.002, 0:1].reshape(3, -1).T


@given(st.lists(st.tuples(*[st.floats(-0.1, 0.1)] * 2, st.floats(0, 0.12)), max_size=12))
def test_a_part_is_never_set_down_into_the_heap_or_a_wall(tops):
    points = FLOOR.copy()
    for x, y, z in tops:
        points[(np.abs(points[:, :2] - (x, y)) < 0.02).all(axis=1), 2] = z
    heap = Heap(BIN)
    heap.measure(points)
    if (at := heap.place(LOW, HIGH)) is not None:
        offsets = points[:, :2] - at[:2]
        under = ((offsets > LOW[:2]) & (offsets < HIGH[:2])).all(axis=1)
        assert at[2] + LOW[2] > points[under, 2].max()
        assert (np.abs(at[:2]) + HIGH[:2] < 0.1).all()
    else:
        assert max(z for *_, z in tops) > 0.06


def test_what_the_camera_has_not_seen_counts_as_full():
    heap = Heap(BIN)
    assert heap.place(LOW, HIGH) is None
    heap.measure(FLOOR[FLOOR[:, 0] > 0.02])
    assert heap.place(LOW, HIGH)[0] > 0.03
    heap.measure(FLOOR[:0])
    assert heap.place(LOW, HIGH) is None


def test_a_second_view_shows_the_room_that_a_held_part_has_hidden():
    heap, lying = Heap(BIN), FLOOR + np.array([0, 0, 0.02])
    flying = np.mgrid[-0.09:0.1:0.03, -0.09:0.1:0.03, 0.2:1].reshape(3, -1).T
    heap.measure(np.vstack([lying, flying]))
    assert heap.place(LOW, HIGH) is None
    heap.measure(lying[lying[:, 0] > 0], again=True)
    at = heap.place(LOW, HIGH)
    assert at[0] > 0
    assert at[2] + LOW[2] > 0.02


@pytest.mark.parametrize(
    ("looks", "taken"),
    [
        (["finished"], False),
        (["finished", "finished"], True),
        (["faulty", "finished"], False),
        (["faulty", "finished", "finished", "finished"], False),
    ],
)
def test_one_look_that_finds_a_fault_outweighs_several_that_do_not(looks, taken):
    group = load_cell("pick_place").settings.pick_place
    judge, pose = Judge(group, group.trays[0]), Pose((0.64, 0, 0.76))
    for label in looks:
        seen = Sighting(label, 0.99, pose, (0.05, 0.03, 0.02), (Grasp(pose, 0.04, 0.03),), "")
        verdict = judge.judge([seen], ())
    assert bool(verdict.to_take) == taken


def test_the_way_to_a_low_bin_and_back_stays_above_the_trays_parts():
    group = load_cell("pick_place").settings.pick_place
    tray, poses = group.trays[0], [Pose((0.64, 0.1, 0.855))]
    low = BIN.model_copy(update={"pose": BIN.pose.model_copy(update={"xyz": (0.64, -0.4, 0.3)})})
    arm = SimpleNamespace(pose=lambda: poses[-1], move_linear=lambda goal, _: poses.append(goal))
    moves = Moves(arm, group, Pose((0, 0, 0.12)))
    moves.over(low, Pose(low.pose.xyz))
    moves.to_view(tray, tray)
    way = np.linspace([p.xyz for p in poses[:-1]], [p.xyz for p in poses[1:]]).reshape(-1, 3)
    assert way[:, 2].min() == pytest.approx(0.425)
    assert way[np.abs(way[:, 1]) < 0.14, 2].min() >= 0.85


def test_a_cobot_that_may_go_on_beside_a_person_waits_and_then_looks_again():
    turns = Turns(trays := load_cell("pick_place_ur10e").settings.pick_place.trays)
    turns.observe(beside := Safety("power_and_force", "", 0.15, ()))
    assert turns.next(beside) is None
    assert turns.next(Safety("working", "", 1.0, ())) == trays[0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda d: d["pick_place"]["trays"][0].update(station="station_2"), "lies in station_1"),
        (lambda d: d["pick_place"]["trays"][0].update(fixtures=["tabel"]), "nearest is 'table'"),
        (lambda d: d["pick_place"]["trays"][1].update(name="tray_1"), "two trays"),
        (lambda d: d["pick_place"]["trays"][1]["bins"][0].update(name="bin_1"), "two different"),
        (lambda d: d["pick_place"].update(force=141), "140"),
        (lambda d: d["arms"][0]["tools"][0]["gripper"].pop("sensor"), "'sensor'"),
        (lambda d: d["pick_place"].update(view_distance=0.15), "Give 0.245 m or more"),
        (lambda d: d["vision"].update(arm="other"), "the camera is on 'arm'"),
        (lambda d: d.pop("vision"), "'vision' group"),
        (lambda d: d["sim"]["round"][0].update(tray="tray_9"), "tray_9"),
    ],
)
def test_a_wrong_cell_file_is_refused_with_the_fix(tmp_path, change, words):
    change(data := content())
    with pytest.raises(InputError, match=words):
        load_cell(str(written(tmp_path, data)))


@pytest.mark.parametrize("robot", ["", "ur10e", "ur5", "iiwa14", "yumi"])
def test_the_launch_takes_the_cell_that_fits_the_robot(robot):
    nodes = {node.executable: node.parameters for node in plan("pick_place", {"robot": robot})}
    assert {"vision", "pick_place", "controller", "safety", "sim"} <= nodes.keys()
    assert nodes["controller"]["robot"] == (robot or "kr6")
    assert ("pick_place_" in nodes["controller"]["cell"]) == (robot in ("ur10e", "yumi"))


def test_the_launch_refuses_a_cell_without_trays():
    with pytest.raises(InputError, match="no trays"):
        plan("pick_place", {"cell": "stations"})


def test_the_judge_tells_an_entry_of_the_arm_from_one_of_the_person():
    cell = load_cell("stations")
    folded, working = [0.785, -2.0, 2.3, 0, 1.271, 0], [0.785, -0.3, 0.8, 0, 1.071, 0]
    judge = StationJudge(build_world(cell).model, cell.settings.stations)
    judge.observe(0, working, (4, 0))
    judge.observe(1, working, (1.5, 0))
    judge.observe(2, folded, (1.5, 0))
    assert (judge.intrusions, judge.entries, judge.fastest_beside) == (1, 0, 0)
    judge.observe(3, working, (1.5, 0))
    assert (judge.intrusions, judge.entries) == (1, 1)
    assert judge.fastest_beside > 0.3
