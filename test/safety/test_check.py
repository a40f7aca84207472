import ast
import math
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import yaml

from hrc_cell.cell import polygons
from hrc_cell.cell.load import build_cell, cell_path, load_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError
from hrc_cell.robot.collision import CollisionModel
from hrc_cell.robot.description import ROBOTS
from hrc_cell.robot.envelope import Envelope
from hrc_cell.safety.check import check_cell
from hrc_cell.safety.layout.reach import Reach


def shipped(name):
    return yaml.safe_load(cell_path(name).read_text())


def checked(data):
    return check_cell(build_cell(CellFile.model_validate(data), "cell.yaml"))


def found(data):
    return {(problem.kind, *problem.names) for problem in checked(data).problems}


def rectangle(left, right, half_width):
    return [[left, -half_width], [right, -half_width], [right, half_width], [left, half_width]]


def box(name, x, y, z):
    size, middle = [high - low for low, high in (x, y, z)], [sum(side) / 2 for side in (x, y, z)]
    return {"name": name, "size": size, "pose": {"xyz": middle}}


def bench_with(**safety):
    return shipped("wire_bench") | {"safety": safety}


def gate(x=4.0, **more):
    return {"name": "gate", "line": [[x, -1.9], [x, 1.9]], **more}


@pytest.mark.parametrize(
    ("name", "robot"), [("stations", ""), ("open_floor", ""), *(("wire_bench", r) for r in ROBOTS)]
)
def test_shipped_cells_pass_at_full_speed(name, robot):
    cell = load_cell(name, robot=robot)
    report = check_cell(cell)
    assert [problem.message for problem in report.problems] == []
    assert cell.arm.servo.speed_share == 1
    route = cell.settings.sim.visitor.route
    cells = np.linalg.norm(report.floor.points - route[0], axis=2)
    assert report.floor.outside.flat[cells.argmin()]
    if name == "open_floor":
        assert report.spacings[0].actual < report.spacings[0].required.value + 0.1


def test_the_worked_example_of_the_manual():
    report = check_cell(load_cell("wire_bench"))
    braking = (math.pi / 5.0 + 2 * 0.002) / 0.95 + 0.002  # The elbow is the slowest to stop.
    time = 0.04 + 0.15 + 0.1 + braking + 0.12
    (field,) = report.spacings
    assert field.required.value * 1e3 == pytest.approx(1600 * time + (1200 - 0.4 * 300) + 100)
    assert field.actual == pytest.approx(4.7 - report.reach.radii.max(), abs=1e-5)
    manual = (Path(__file__).parents[2] / "docs" / "distances.md").read_text()
    for figure in (f"{time:.4f} s", f"{field.required_mm} mm", f"{field.actual_mm} mm"):
        assert figure in manual


def test_the_reach_holds_the_tool_point_of_a_tool_without_a_shape():
    data = shipped("open_floor")
    data["arms"][0]["tools"][0]["tcp"]["xyz"] = [0, 0, 0.6]
    cell = build_cell(CellFile.model_validate(data), "cell.yaml")
    model = Envelope(cell.urdf, cell.limits)
    poses = np.random.default_rng(0).uniform(-np.pi, np.pi, (500, 6))
    assert Reach(cell).gap([model.pose(q, "arm_tcp")[:3, 3] for q in poses]).max() <= 0


def test_the_stations_leave_a_hub_and_the_poses_in_the_file_work():
    cell = load_cell("stations")
    poses = re.findall(r"#   \w[\w ]+ (\[.*\])", cell_path("stations").read_text())
    folded, working = (ast.literal_eval(pose)[1:] for pose in poses)
    envelope, areas = Envelope(cell.urdf, cell.limits), [s.area for s in cell.settings.stations]

    def gaps(q):
        centres = envelope.centres(q)[:, :2]
        return [(polygons.signed_distance(a, centres) - envelope.radii).min() for a in areas]

    assert min(min(gaps([turn, *folded])) for turn in np.linspace(-2.96, 2.96, 120)) > 0.15
    assert min(gaps(cell.robot.home)) > 0
    path = [cell.robot.home]
    for index, turn in enumerate([0.785, -0.785, -2.356, 2.356]):
        tool = envelope.pose([turn, *working], "arm_tcp")[:2, 3]
        assert polygons.signed_distance(areas[index], tool) < -0.3
        assert min(np.delete(gaps([turn, *working]), index)) > 0.15
        path += [[turn, *folded], [turn, *working], [turn, *folded]]
    assert CollisionModel(cell.urdf, cell.robot.joints, {}).first_collision(np.array(path)) is None
    for a, b in combinations(areas, 2):
        normals, offsets = polygons.half_planes(a)
        assert (np.array(b) @ normals.T > offsets).all(axis=0).any()


def test_a_short_field_is_named_with_what_it_lacks():
    data = shipped("wire_bench")
    data["safety"]["protective_field"] = rectangle(1.06, 3.9, 1.83)
    report = checked(data)
    (problem,), (field,) = report.problems, report.spacings
    lack = field.required.value - (3.9 - report.reach.radii.max())
    assert field.short_mm == pytest.approx(lack * 1e3, abs=2)
    assert f"safety.protective_field is {field.short_mm} mm too close" in problem.message


def test_a_measured_stopping_time_counts_and_a_lower_speed_helps():
    data = shipped("stations")
    data["arms"][0]["servo"] = {"stopping_time": 1.1}
    assert found(data) == {("too_close", f"curtain_{k}") for k in (1, 2, 3, 4)}
    data = bench_with(curtains=[gate(3.2)])
    assert found(data) == {("too_close", "gate")}
    data["arms"][0]["servo"] = {"speed_share": 0.5}
    assert found(data) == set()


def test_only_the_curtain_that_was_moved_is_named():
    data = shipped("stations")
    data["safety"]["curtains"][0]["line"] = [[2.5, -2.48], [2.5, 2.48]]
    assert found(data) == {("too_close", "curtain_1"), ("too_close", "mat_1")}
    data["safety"]["mats"][0]["area"] = [[1.4, -1.37], [2.5, -2.47], [2.5, 2.47], [1.4, 1.37]]
    assert found(data) == {("too_close", "curtain_1")}


def test_the_area_must_hold_the_separation_distance():
    data = shipped("open_floor")
    data["safety"]["separation"] = {"person_speed": 2.0}
    assert found(data) == {("too_close", "safety.area")}


@pytest.mark.parametrize("heights", [(0, 1.3), (0.2, 2.2), None])
def test_a_fence_that_is_low_raised_or_missing_closes_no_way(heights):
    data = shipped("wire_bench")
    del data["fixtures"][1]
    if heights:
        data["fixtures"].append(box("back", (-1.94, -1.9), (-1.94, 1.94), heights))
    assert ("way_round",) in found(data)


@pytest.mark.parametrize("y", [0.0, 0.007, 0.013])
@pytest.mark.parametrize(("gap", "kind"), [(0.18, "way_round"), (0.08, "reach_in")])
def test_a_gap_in_a_fence_lets_a_body_or_an_arm_through(gap, kind, y):
    data = shipped("wire_bench")
    data["fixtures"][1] = box("back_a", (-1.94, -1.9), (-1.94, y), (0, 2.2))
    data["fixtures"].append(box("back_b", (-1.94, -1.9), (y + gap, 1.94), (0, 2.2)))
    problem = checked(data).problems[0]
    assert problem.kind == kind
    if kind == "way_round":
        assert problem.where == pytest.approx([-1.92, y + gap / 2], abs=0.06)


def test_a_way_beside_a_curtain_or_along_a_bench_through_the_field():
    assert ("way_round",) in found(bench_with(curtains=[gate(line=[[4, -1.9], [4, 1.6]])]))
    data = shipped("wire_bench")
    data["fixtures"].append(box("conveyor", (1.0, 5.2), (1.0, 1.5), (0.6, 0.8)))
    assert ("way_round",) in found(data)


def test_an_open_way_does_not_blame_the_mats_of_other_stations():
    data = shipped("stations")
    del data["safety"]["mats"][0]
    data["safety"]["curtains"][0]["line"][0] = [3.2, -2.5]
    assert found(data) == {("way_round",)}


def test_a_hand_over_a_fence():
    data = shipped("wire_bench")
    data["fixtures"][1] = box("back", (-1.94, -1.9), (-1.94, 1.94), (0, 1.6))
    assert found(data) == {("reach_over", "back")}


def test_floor_behind_a_curtain_needs_a_latch_or_a_mat():
    assert found(bench_with(curtains=[gate()])) == set()
    unlatched = [gate(can_stand_behind=False)]
    assert found(bench_with(curtains=unlatched)) == {("unwatched_floor", "gate")}
    for edge, problems in ((1.0, set()), (1.2, {("unwatched_floor", "gate")})):
        mats = [{"name": "mat", "area": rectangle(edge, 4.0, 1.9)}]
        assert found(bench_with(curtains=unlatched, mats=mats)) == problems


def test_floor_between_the_field_and_the_bench():
    data = shipped("wire_bench")
    data["safety"]["protective_field"] = rectangle(2.0, 4.7, 1.83)
    assert found(data) == {("unwatched_floor",)}


def test_a_mat_that_trips_must_be_far_out_and_wide():
    def with_mat(near, far):
        return found(bench_with(mats=[{"name": "mat", "area": rectangle(near, far, 1.9)}]))

    assert with_mat(1.0, 4.7) == set()
    assert with_mat(1.0, 4.5) == {("too_close", "mat")}
    assert ("narrow_mat", "mat") in with_mat(4.0, 4.7)
    assert ("narrow_mat", "mat") not in with_mat(3.95, 4.7)


def test_a_station_must_hold_all_that_a_person_reaches():
    data = shipped("stations")
    data["stations"][0]["area"] = [[0.6, -0.59], [3.2, -3.19], [3.2, 3.19], [0.6, 0.59]]
    assert found(data) == {("reach_out_of_station", "station_1")}
    data = shipped("stations")
    del data["fixtures"][1]
    assert {("reach_out_of_station", "station_1"), ("too_close", "mat_2")} <= found(data)


def test_a_hand_through_the_curtain_of_a_station_with_no_floor():
    data = bench_with(curtains=[gate(1.0, station="hatch", can_stand_behind=False)])
    data["stations"] = [{"name": "hatch", "area": rectangle(0.6, 1.0, 1.9)}]
    assert ("reach_out_of_station", "hatch") in found(data)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"reach": 3.0}, "beyond the reach of scanner"),
        ({"sweep": 2.5}, "outside the sweep of scanner"),
        ({"pose": {"xyz": [1.06, 0, 0.3], "rpy": [0, 0, 1.5]}}, "outside the sweep"),
        ({"pose": {"xyz": [0.9, 0, 0.3]}}, "hidden from scanner by bench"),
        ({"pose": {"xyz": [1.06, 0, 0.5]}}, "crawl under"),
        ({"pose": {"xyz": [1.06, 0, 1.2]}}, "too high"),
        ({"pose": {"xyz": [1.06, 0, 0.25]}}, "too low"),
        ({"resolution": 0.15}, "can miss a leg"),
    ],
)
def test_a_scanner_that_does_not_see_enough(change, words):
    data = shipped("wire_bench")
    data["safety"]["scanners"][0] |= change
    assert any(words in problem.message for problem in checked(data).problems)


def test_a_shadow_is_found_and_a_second_scanner_removes_it():
    data = shipped("wire_bench")
    data["fixtures"].append(box("pillar", (2.0, 2.2), (0.9, 1.1), (0, 3)))
    assert found(data) == {("unseen", "scanner")}
    pose = {"xyz": [4.7, 1.83, 0.3], "rpy": [math.pi, 0, math.pi]}
    data["safety"]["scanners"].append({"name": "second", "topic": "second", "pose": pose})
    assert found(data) == set()


def test_one_scanner_does_not_see_round_the_pedestal():
    data = shipped("open_floor")
    del data["safety"]["scanners"][1]
    assert found(data) == {("unseen", "scanner_front")}


def test_a_field_outside_the_area_is_not_watched():
    data = shipped("wire_bench")
    data["safety"]["area"] = rectangle(1.06, 4.0, 1.83)
    assert found(data) == {("unseen", "safety.area")}


def test_power_and_force():
    data = shipped("open_floor")
    data["safety"]["power_and_force"] = {"body_regions": ["chest"]}
    report = checked(data)
    reduced = 1 / (1 / 40 + 1 / ((report.reach.moving_masses[0] - 0.5) / 2 + 0.5))
    assert report.passed
    assert report.contact_speed == pytest.approx(140 / math.sqrt(reduced * 25e3))
    data["safety"]["power_and_force"] = {"body_regions": ["face"]}
    assert found(data) == {("power_and_force", "ur10e")}
    data["arms"][0]["robot"] = "kr6"
    with pytest.raises(InputError, match="cobots"):
        checked(data)


def test_a_cell_that_is_too_large_is_refused():
    data = shipped("wire_bench")
    data["fixtures"].append(box("far", (98, 99), (0, 1), (0, 1)))
    with pytest.raises(InputError, match="across"):
        checked(data)
