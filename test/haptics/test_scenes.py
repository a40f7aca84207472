"""The guard, cues and blending, behind the leader's own end of the link."""

import json

import numpy as np
import pytest

from cells import changed
from hrc_cell.cell.teleop import Teleop, with_stations
from hrc_cell.errors import InputError
from hrc_cell.haptics.guard import RESERVE, Guard
from hrc_cell.haptics.terms import Dials
from hrc_cell.launching.plan import plan
from hrc_cell.robot.frames import transform
from hrc_cell.sim.haptics_rig import DeviceRig
from hrc_cell.sim.operator import HeldStylus
from hrc_cell.sim.teleop_rig import TeleopRig
from hrc_cell.teleop.dials import Panel, split
from hrc_cell.teleop.partners import make_partner
from hrc_cell.teleop.words import Flaws, Order
from hrc_cell.view.teleop import Props

BLOCK = {"name": "block", "size": (0.1, 0.1, 0.1), "pose": {"xyz": (0, 0, -0.06)}}
STILL = np.zeros(6)


def engaged(**haptics):
    rig = DeviceRig(Teleop(leader={"device": "haptic"}, haptics=haptics))
    assert rig.engage() == ""
    return rig


def reach(rig, aim, seconds):
    start, count, forces = rig.offset, round(seconds / rig.dt), []
    for step in range(count):
        rig.step(start + min(2 * step / count, 1) * (aim - start))
        forces.append(rig.force)
    return np.array(forces)


def highest_bounce(guarded):
    guard, height, speed, dt, heights = Guard(0.002), 0.01, 0.0, 0.002, []
    for _ in range(1000):
        depth = max(-height, 0.0)
        wrench = np.array([0, 0, 8000 * depth, 0, 0, 0])
        if guarded:
            wrench = guard.passed(np.array([0, 0, height]), STILL, wrench, 4000 * depth**2)
        change = dt * (wrench[2] / 0.5 - 9.81)
        height, speed = height + dt * (speed + change / 2), speed + change
        heights.append(height)
    return max(heights)


def test_a_sampled_wall_throws_a_ball_ever_higher_but_not_through_the_guard():
    assert highest_bounce(guarded=False) > 0.05
    assert highest_bounce(guarded=True) < 0.0101 + RESERVE / (0.5 * 9.81)


def test_a_whirl_gives_out_no_more_than_the_reserve_however_long_the_calm_before():
    guard, given = Guard(0.001), 0.0
    angles = np.linspace(0, 40, 4000)
    points = 0.02 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    for sign in (-1, 1):
        for point, following in zip(points, np.roll(points, -1, axis=0)[:-1], strict=False):
            whirl = sign * np.array([-point[1], point[0], 0, 0, 0, 0]) * 200
            force = guard.passed(point, STILL, whirl, 0.0)[:3]
            given += (sign > 0) * force @ (following - point)
        points = points @ transform(rpy=(0, 0, angles[-2]))[:3, :3].T
    assert 0 < given < 1.2 * RESERVE


def test_an_object_holds_the_hand_and_the_force_goes_with_the_dead_man_switch():
    rig = engaged(objects=[BLOCK | {"stiffness": 1200}])
    forces = reach(rig, np.array([0, 0, -0.025]), 2.0)
    assert forces[-1] == pytest.approx([0, 0, 6.0], abs=0.05)
    assert rig.leader.report.figures.energies[0] > 0
    rig.held = False
    assert not reach(rig, rig.offset, 0.05)[-1].any()


def test_a_region_warns_and_then_pushes_back_through_the_face_that_was_entered():
    sheet = {"name": "sheet", "size": (0.012, 0.2, 0.2), "pose": {"xyz": (0.046, 0, 0)}}
    rig = engaged(cues={"forbidden": [sheet]})
    assert not reach(rig, np.array([0.015, 0, 0]), 1.0).any()
    buzz = reach(rig, np.array([0.035, 0, 0]), 1.0)[-40:, 0]
    assert (rig.readout.warning, np.ptp(buzz)) == (0, pytest.approx(0.75, abs=0.1))
    assert reach(rig, np.array([0.07, 0, 0]), 1.0)[-40:, 0].mean() == pytest.approx(-12.9, abs=0.5)


def test_a_station_that_closes_round_the_point_gives_no_shove_and_one_that_opens_fades():
    cell = changed(
        "stations",
        teleop={"leader": {"device": "haptic"}, "haptics": {"cues": {"closed_stations": True}}},
    )
    station, settings = cell.settings.stations[0], with_stations(cell.settings).model_dump()
    corners = np.array(station.area)
    edge = corners[:2].mean(axis=0)
    inwards = (corners.mean(axis=0) - edge) / np.linalg.norm(corners.mean(axis=0) - edge)
    settings["leader"]["origin"]["xyz"] = (*edge, 1.0)
    settings["haptics"]["cues"]["warning_force"] = 0
    rig = DeviceRig(Teleop(**settings))
    assert rig.engage() == ""
    assert not reach(rig, np.append(0.01 * inwards, 0), 1.0).any()
    rig.closed = [station.name]
    assert np.abs(reach(rig, rig.offset, 0.6)).max() < 0.05
    assert reach(rig, np.append(0.03 * inwards, 0), 1.0)[-1, :2] @ inwards < -3
    rig.closed = []
    fading = reach(rig, rig.offset, 0.5)
    assert (np.abs(np.diff(fading, axis=0)).max() < 0.5, fading[-1].any()) == (True, False)
    assert rig.panel.dials(0.0, None).lifted == 0


def test_alpha_blends_each_axis_without_a_jump_and_the_probe_is_where_the_follower_is_wanted():
    spring = {"name": "pad", "size": (0.08, 0.12, 0.03), "pose": {"xyz": (0.9006, 0, 1.1728)}}
    cell = changed(
        "haptics",
        teleop__haptics={"objects": [spring | {"stiffness": 1500}], "alpha": 0},
        teleop__leader__origin={"xyz": (5, 5, 5)},
        teleop__coupling={"rpy": (0, 0, np.pi / 2), "motion_scale": 2, "force_scale": 0.5},
    )
    rig, stylus, aim, felt = TeleopRig(cell, Flaws(0.04)), HeldStylus(), np.zeros(3), []

    def hold(now):
        stylus.advance(rig.device.dt, aim, rig.device.wrench[:3])
        rig.inputs.take(now, "haptic", transform(stylus.position))
        felt.append(rig.device.wrench[:3])

    rig.work = hold
    assert rig.engage() == ""
    for share in np.linspace(0, 1, 120):
        aim[:] = share * np.array([0.005, 0, -0.02])
        rig.run(0.01)
    rig.run(0.8)
    figures, readout = split(rig.leader.report.figures)
    wanted = rig.trace.follower[0] + 2 * stylus.position[[1, 0, 2]] * (-1, 1, 1)
    assert np.array(figures.places[:3]) == pytest.approx(wanted, abs=3e-4)
    assert felt[-1][2] == pytest.approx(0.5 * rig.trace.force[-1], abs=0.8)
    assert felt[-1][2] > 2
    sideways, since = felt[-1][0], len(felt)
    assert rig.panel.set_alpha((0, 0, 1))
    rig.run(1.5)
    readout = split(rig.leader.report.figures)[1]
    assert felt[-1][2] == pytest.approx(0.5 * readout.virtual_n, abs=0.01)
    assert readout.virtual_n > 1.5 * readout.real_n
    assert felt[-1][0] * sideways > 0
    assert np.abs(np.diff(felt[since:], axis=0)).max() < 0.1
    rig.clutch, probe = True, split(rig.leader.report.figures)[0].places[:3]
    rig.run(0.6)
    assert np.abs(felt[-1]).max() < 0.1
    assert split(rig.leader.report.figures)[0].places[:3] == pytest.approx(probe, abs=5e-4)


def test_a_partner_goes_on_from_its_logged_state():
    haptics = {"objects": [BLOCK], "lesson": {"kind": "maze"}, "cues": {"forbidden": [BLOCK]}}
    settings = Teleop(
        leader={"arm": "arm"}, haptics=haptics, world={"walls": [{"point": (0, 0, 0)}]}
    )
    first, second = (make_partner(settings, "leader", 0.01) for _ in range(2))
    for count in range(200):
        if count == 120:
            second.restore(json.loads(json.dumps(first.state())))
        position, wrenches = np.array([1e-4, 0, -3e-4]) * max(count - 70, 0), []
        for partner in (first, second)[: 1 + (count >= 120)]:
            partner.take(Order(1, packet=Dials(trial=min(count, 1), method=1)))
            wrenches.append(partner.step(position, np.eye(3), STILL))
        assert (wrenches[0] == wrenches[-1]).all()
    assert first.report(1) == second.report(1)
    assert wrenches[0].any()


def test_the_panel_keeps_alpha_from_nonsense_and_ends_a_trial_for_good():
    panel = Panel(Teleop(leader={"arm": "arm"}, haptics={"objects": [BLOCK]}).haptics)
    assert not any(map(panel.set_alpha, [(0, 0, np.nan), (0, 0, 1.1), (0, 0)]))
    assert panel.dials(0.0, ())[:3] == (0.5, 0.5, 0.5)
    panel.ask(0.0, 1, "pulled")
    assert panel.dials(0.5, ()).trial == 1
    panel.ask(5.0, 1, "pulled")
    assert panel.dials(5.0, ()).trial == 0


def test_only_the_offered_number_begins_a_trial_so_a_replayed_request_begins_none():
    panel = Panel(Teleop(leader={"arm": "arm"}, haptics={"objects": [BLOCK]}).haptics, offer=70)

    def runs(trial, method="driven"):
        panel.ask(0.0, trial, method)
        return panel.dials(0.0, ()).trial

    assert [runs(n) for n in (1, 71, 70, 70, 71, 70, 71)] == [0, 0, 70, 70, 71, 0, 0]
    assert [runs(72, method) for method in ("fast", "none", "driven", "none")] == [0, 72, 0, 0]


def test_a_blend_does_not_engage_with_a_follower_whose_file_has_no_haptics():
    sides = {"leader": {"device": "haptic"}, "follower": {"arm": "arm"}}
    plain, blend = Teleop(**sides), Teleop(**sides, haptics={"objects": [BLOCK]})
    assert Teleop(follower=sides["follower"]).agreement == plain.agreement != blend.agreement


def test_the_views_draw_objects_and_regions_and_nothing_of_a_maze():
    props = Props(changed("haptics").settings.teleop)
    props.move((0, 0, 0), [(1, 2, 3)] * 4)
    assert [shape.kind for shape in props.shapes] == ["box", "box", "sphere"]
    assert props.shapes[-1].link_T_shape[:3, 3].tolist() == [1, 2, 3]
    assert len(Props(changed("haptics_maze").settings.teleop).shapes) == 1


def test_a_launch_names_what_is_missing(tmp_path):
    with pytest.raises(InputError, match=r"no haptics\. Give it a 'teleop\.haptics'"):
        plan("haptics", {"cell": "teleop_pair"})
    cell = changed("haptics", teleop__haptics__objects__0__touch=tmp_path / "gone.touch")
    (path := tmp_path / "cell.yaml").write_text(cell.to_yaml())
    with pytest.raises(InputError, match=r"the object 'pad'.*cannot read the touch file"):
        plan("haptics", {"cell": str(path)})
