"""Whole transports in lock step, judged by the simulator's ground truth."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from cells import shipped, walk
from hrc_cell.cell import polygons
from hrc_cell.cell.transport import Transport
from hrc_cell.errors import InputError, NoPathError, RefusedError, StoppedError, TaskError
from hrc_cell.mechanisms.transport import LockStep, Order, Site, state
from hrc_cell.mechanisms.transport.pilot import PERIOD
from hrc_cell.safety.interlock import Reset
from hrc_cell.safety.machine import State
from hrc_cell.safety.permit_holder import PermitHolder
from hrc_cell.settings import validate_settings
from hrc_cell.sim.offline import OfflineCell
from hrc_cell.studies.transport.scenes import scene
from pages import blocks

WALL = [(4.4, 0), (4.5, 0), (4.5, 4.4), (4.4, 4.4)]


@cache
def usual():
    return Site.of(shipped("transport"))


def site_with(sim=(), payload=(), **changes):
    data = usual().settings.model_dump() | changes
    data["sim"]["payload"].update(payload)
    data["sim"].update(sim)
    return replace(usual(), settings=validate_settings(data, Transport, "the test"))


def assert_unharmed(run):
    verdict, driving = run.simulator.truth().verdict, run.pilot.settings.driving
    assert (verdict.collisions, verdict.drops) == (0, 0)
    assert verdict.wheel_speed <= driving.wheel_speed
    assert verdict.wheel_acceleration <= driving.wheel_acceleration * 1.001


def assert_delivered(run, formation=0.01):
    truth = run.simulator.truth()
    assert_unharmed(run)
    assert truth.stands_in(run.mission.crew.site.stations["station"], run.simulator.local)
    assert truth.verdict.formation_error < formation
    assert_at_home(run)


def assert_at_home(run):
    for k, home in run.mission.crew.homes(run.mission.crew.working).items():
        x, y, heading, lift = run.simulator.truth().robots[k, :4]
        assert (x, y, np.cos(heading - home[2]), lift) == pytest.approx((*home[:2], 1, 1), abs=0.04)


def when(run, stage, delay, do):
    """Calls `do` once, so long after the stage has begun."""
    due = []

    def permit():
        if run.mission.stage == stage and not due:
            due.append(run.simulator.time + delay)
        if due and run.simulator.time > due[0]:
            due[0] = np.inf
            do()
        return 1.0

    run.permit = permit


def latch():
    raise StoppedError("stopped")


def failed_in(stage, delay, site):
    run, failed = LockStep(site), []

    def fail():
        failed.append(run.mission.hold.carriers[0])
        run.simulator.fail(failed[0])

    when(run, stage, delay, fail)
    with pytest.raises(StoppedError, match=r"robot_\d is silent"):
        run.mission.carry(Order())
    assert not run.pilot.moving
    return run, failed[0], site.settings.names[failed[0]]


def test_the_payload_is_weighed_and_lands_at_the_pose_asked_for():
    run = LockStep(usual())
    delivery = run.mission.carry(Order(pose=(5.6, 2.6, 1.0)))
    assert_delivered(run)
    assert len(delivery.carriers) == 3
    assert delivery.mass == pytest.approx(5.5, abs=0.2)
    assert run.simulator.truth().payload[2] == pytest.approx(1.0, abs=0.03)
    assert np.abs(polygons.signed_distance(delivery.outline, run.simulator.outline)).max() < 0.04


@pytest.mark.parametrize("seed", [2, 7, 14])
def test_a_cluttered_hall(seed):
    run = LockStep(scene(seed))
    run.mission.carry(Order())
    assert_delivered(run)


def test_a_payload_heavier_than_it_looks_gets_another_robot():
    run = LockStep(site_with(payload={"mass": 12.5}))
    delivery = run.mission.carry(Order())
    assert_delivered(run)
    assert (len(delivery.carriers), delivery.mass) == (4, pytest.approx(12.5, abs=0.3))


@pytest.mark.parametrize(
    ("site", "words"),
    [
        (lambda: site_with(payload={"mass": 60}), "kg|heavy"),
        (lambda: site_with(sim={"payload": None}), "no payload"),
        (lambda: replace(usual(), fixtures=[*usual().fixtures, np.array(WALL)]), "no way|no room"),
    ],
)
def test_what_cannot_be_done_is_refused_and_nothing_is_lifted(site, words):
    run = LockStep(site())
    with pytest.raises(RefusedError, match=words):
        run.mission.carry(Order())
    assert_unharmed(run)
    assert_at_home(run)
    assert run.simulator.truth().verdict.formation_error == 0
    assert run.simulator.time < 240


def test_the_group_goes_round_what_only_the_scanners_know():
    run = LockStep(site_with(sim={"unmapped": [[(5.5, 2.0), (5.8, 2.0), (5.8, 2.2), (5.5, 2.2)]]}))
    run.mission.carry(Order())
    assert_delivered(run)


def test_a_way_that_closes_under_the_load_is_reported_and_the_load_can_be_set_down():
    run = LockStep(site_with(sim={"unmapped": [np.add(WALL, (1.0, 0)).tolist()]}))
    with pytest.raises(NoPathError):
        run.mission.carry(Order())
    assert run.simulator.time < 240
    run.mission.carry(Order(here=True))
    assert run.simulator.truth().payload[3] == 0
    assert_unharmed(run)
    assert_at_home(run)


@pytest.mark.parametrize(
    ("stage", "delay"),
    [
        ("approaching", 2),
        ("tightening", 7),
        ("weighing", 1),
        ("lifting", 3),
        ("carrying", 6),
        ("lowering", 2),
        ("leaving", 1),
    ],
)
def test_a_stop_keeps_load_and_formation_and_a_new_goal_goes_on(stage, delay):
    run = LockStep(usual())
    when(run, stage, delay, latch)
    with pytest.raises(StoppedError):
        run.mission.carry(Order())
    before = run.simulator.truth()
    for _ in range(100):
        run.step(0.0)
    assert run.simulator.truth().robots[:, :4] == pytest.approx(before.robots[:, :4], abs=0.002)
    assert run.simulator.truth().payload == pytest.approx(before.payload, abs=0.002)
    run.mission.carry(Order())
    assert_delivered(run)


def test_a_slowed_permit_holds_for_every_robot():
    run = LockStep(usual())
    run.permit = lambda: 0.3
    run.mission.carry(Order())
    assert_delivered(run)
    assert run.simulator.truth().verdict.wheel_speed < 0.3 * run.pilot.top_speed


def test_a_spare_takes_the_place_of_a_silent_robot():
    run, _, name = failed_in("approaching", 1.5, usual())
    with pytest.raises(RefusedError, match="still silent"):
        run.mission.put_back(name)
    run.mission.take_out(name)
    assert name not in run.mission.carry(Order()).carriers
    assert_delivered(run)


def test_a_robot_that_fails_at_the_payload_must_be_taken_away():
    run, robot, name = failed_in("weighing", 0.2, usual())
    assert "take it away" in run.mission.take_out(name)
    with pytest.raises(RefusedError, match="Take it away"):
        run.mission.carry(Order())
    run.simulator.take_away(robot)
    run.mission.carry(Order())
    assert_delivered(run)


def test_one_of_three_carriers_cannot_be_spared_but_may_come_back():
    run, robot, name = failed_in("carrying", 8, usual())
    with pytest.raises(RefusedError, match="do not move"):
        run.mission.take_out(name)
    with pytest.raises(RefusedError, match="still a load"):
        run.mission.unloaded()
    run.simulator.fail(robot, failed=False)
    run.mission.carry(Order())
    assert_delivered(run, formation=0.05)


def test_a_payload_that_hangs_between_the_plates_must_be_taken_off():
    run, robot, name = failed_in("lifting", 0.7, usual())
    with pytest.raises(RefusedError, match="hangs"):
        run.mission.take_out(name)
    run.simulator.unload()
    run.step(0.0)
    run.mission.unloaded()
    run.mission.take_out(name)
    run.simulator.take_away(robot)
    assert run.mission.carry(Order(here=True)) is None
    assert_at_home(run)


def test_the_others_carry_on_once_a_failed_carrier_is_pulled_out():
    run, robot, name = failed_in("carrying", 8, scene(7))
    assert "The others hold the payload" in run.mission.take_out(name)
    with pytest.raises(RefusedError, match="still under the payload"):
        run.mission.carry(Order())
    run.simulator.take_away(robot)
    assert len(run.mission.carry(Order()).carriers) == 7
    assert_delivered(run, formation=0.05)


@pytest.mark.parametrize(
    ("stage", "error", "words"),
    [("approaching", TaskError, "does not move"), ("carrying", StoppedError, "from its place")],
)
def test_a_robot_that_answers_and_does_not_move_is_named(stage, error, words):
    run = LockStep(usual())
    when(run, stage, 2, lambda: run.simulator.bases["dead"].put(run.mission.hold.carriers[0], 1))
    with pytest.raises(error, match=rf"robot_\d.*{words}"):
        run.mission.carry(Order())
    assert_unharmed(run)


def tamper(run, change):
    """Calls `change` after each step of the simulator from now on."""
    advance = run.simulator.advance
    run.simulator.advance = lambda dt: (advance(dt), change())


@pytest.mark.parametrize(
    ("stage", "delay", "most"),
    [
        ("approaching", 1.5, 0.3),
        ("carrying", 0.7, 0.02),
        ("carrying", 7, 0.2),
        ("leaving", 0.3, 0.2),
    ],
)
def test_robots_whose_poses_all_freeze_do_not_drive_on_blind(stage, delay, most):
    run = LockStep(usual())
    poses = run.pilot.sensed[:, :3]

    def freeze():
        frozen = poses.copy()
        tamper(run, lambda: np.copyto(poses, frozen))

    when(run, stage, delay, freeze)
    with pytest.raises(TaskError, match="pose frozen"):
        run.mission.carry(Order())
    blind = run.simulator.truth().robots[:, :3] - poses
    assert np.hypot(*blind[:, :2].T).max() < most
    assert np.abs(blind[:, 2]).max() < 1.2
    assert_unharmed(run)


def test_a_jammed_lifter_is_named_and_stays_when_it_is_freed():
    run, jammed = LockStep(usual()), []
    bases = run.simulator.bases
    tamper(run, lambda: bases["want_lift"].put(jammed, bases["lift"][jammed]))
    when(run, "tightening", 1, lambda: jammed.append(run.mission.hold.carriers[0]))
    with pytest.raises(TaskError, match=r"robot_\d does not move"):
        run.mission.carry(Order())
    before = bases["lift"].copy()
    jammed.clear()
    for _ in range(100):
        run.step(0.0)
    assert bases["lift"] == pytest.approx(before, abs=0.002)
    run.mission.carry(Order())
    assert_delivered(run)


def test_a_lifter_that_comes_back_elsewhere_stays_there():
    run = LockStep(usual())
    run.mission.crew.swing([0], 0.0)
    run.pilot.sensed[0, state.LIFT] = 0.5
    run.pilot.hold_lifter(0)
    for _ in range(50):
        run.step(0.0)
    assert run.pilot.command[0, state.RAISE] == 0.5


def test_a_payload_that_was_set_down_elsewhere_does_not_pass_for_delivered():
    run = LockStep(usual())
    for stage, order in (("carrying", Order()), ("leaving", Order(here=True))):
        when(run, stage, 1, latch)
        with pytest.raises(StoppedError):
            run.mission.carry(order)
    with pytest.raises(RefusedError, match="set down at"):
        run.mission.carry(Order())
    run.mission.carry(Order(here=True))
    assert_at_home(run)


def test_the_judge_counts_a_payload_that_comes_down_on_its_carriers():
    run = LockStep(usual())
    when(run, "lowering", 0.3, latch)
    with pytest.raises(StoppedError):
        run.mission.carry(Order())
    assert_unharmed(run)
    run.simulator.world["z"] = run.pilot.settings.lifter.height / 4
    run.step(0.0)
    assert run.simulator.truth().verdict.collisions == 3


@pytest.mark.parametrize(
    ("goal", "kinds"), [((6, 3.45, 1.571), {"straight", "cycle"}), ((6, 5.55, -1.571), {"cycle"})]
)
def test_a_visible_and_a_hidden_target_are_reached_at_their_headings(goal, kinds):
    payload = np.array([(5, 4), (7, 4), (7, 5), (5, 5)], float)
    robots = [{"name": f"r{k}", "home": (5.5 + k, 1)} for k in range(3)]
    sim = {"payload": None, "unmapped": [payload.tolist()]}
    hall = site_with(sim, area=scene(1).settings.area, robots=robots).settings
    run = LockStep(Site(hall, [], {}))
    run.mission.crew.drive({0: np.array(goal)}, payload)
    assert set(run.mission.crew.kinds) <= kinds
    error = run.simulator.truth().robots[0, :3] - goal
    assert (*error[:2], np.sin(error[2] / 2)) == pytest.approx((0, 0, 0), abs=0.015)
    assert_unharmed(run)


def test_a_base_brakes_by_itself_when_its_commands_end():
    simulator = LockStep(usual()).simulator
    simulator.command[0, 0] = 0.5
    for _ in range(50):
        simulator.commanded.fill(simulator.time)
        simulator.advance(PERIOD)
    assert simulator.bases["left"][0] > 0.45
    for _ in range(round(usual().settings.stopping_time / PERIOD)):
        simulator.advance(PERIOD)
    assert simulator.bases["left"][0] < 0.005


@pytest.mark.parametrize(
    ("order", "words"),
    [
        (Order("staton"), "nearest is 'station'"),
        (Order(mass=float("nan")), "number of kg"),
        (Order(pose=(1.0,)), "x and y"),
        (Order(pose=(1.0, 1.0)), "outside the station"),
        (Order("station", here=True), "no station or pose"),
    ],
)
def test_a_bad_order_moves_nothing(order, words):
    run = LockStep(usual())
    with pytest.raises(InputError, match=words):
        run.mission.carry(order)
    assert run.simulator.time == PERIOD


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"robots": [{"name": "a", "home": (1, k + 1)} for k in range(3)]}, "two robots"),
        ({"robots": [{"name": f"r{k}", "home": (1, 1 + k / 4)} for k in range(3)]}, "apart"),
        ({"robots": [{"name": f"r{k}", "home": (0, k + 1)} for k in range(3)]}, "inside 'area'"),
        ({"driving": {"wheel_speed": 0.3}}, "left to steer"),
        ({"driving": {"plate_stiffness": 500}}, "at least 2"),
        ({"pickup": {"centre": (-1, 0)}}, "outside 'area'"),
    ],
)
def test_settings_that_do_not_fit_together(changes, words):
    with pytest.raises(InputError, match=words):
        LockStep(site_with(**changes))


def test_the_group_waits_at_the_station_while_the_interlock_has_it_occupied():
    holder, waited = PermitHolder("transport", 0.1, 7), []
    run, cell = LockStep(usual()), OfflineCell(shipped("transport"), feeders=[holder])

    def beat():
        cell.run(PERIOD)
        holder.want(run.pilot.wanted())
        holder.tick(cell.time, moving=run.pilot.moving)
        cell.tell(holder.heartbeat(run.mission.balls()))

    def permit():
        if run.mission.stage != "carrying" or run.simulator.outline[:, 0].max() > 5.0:
            return 1.0
        if not cell.time:
            while holder.latched:
                beat()
                cell.tell(Reset())
                assert cell.time < 5, cell.interlock.decision.reason
            cell.physics.walk("visitor", walk((5.7, 7.2), (5.7, 7.1), stay=99))
        beat()
        assert cell.time < 40
        assert cell.interlock.decision.state != State.LATCHED, cell.interlock.decision.reason
        if not (allowed := holder.allowed(run.pilot.top_speed)) and not run.pilot.moving:
            waited.append(
                polygons.signed_distance(usual().stations["station"], run.simulator.outline).min()
            )
        if len(waited) == 50:
            cell.physics.walk("visitor", walk((5.7, 7.1), (5.7, 9)))
        return allowed

    run.permit = permit
    run.mission.carry(Order())
    assert_delivered(run)
    assert len(waited) >= 50
    assert 0.2 < waited[49] < 1.3


def test_the_manual(capsys):
    for block in blocks("transport.md", "python"):
        exec(block, {})
    assert capsys.readouterr().out == "3 0\n"


def test_the_floor_holds_a_payload_that_the_plates_still_squeeze():
    """These three plates would spin it, if the floor had no friction."""
    run, headings = LockStep(scene(100215)), []

    def permit():
        if run.mission.stage == "lowering":
            headings.append(float(run.simulator.world["theta"][0]))
        return 1.0

    run.permit = permit
    run.mission.carry(Order())
    assert np.ptp(headings) < 0.01
    assert run.simulator.truth().verdict.collisions == 0
