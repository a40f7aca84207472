"""What is known of a trajectory before it starts lets a slow one keep its pace under a cap."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cells import hardest_path, move, shipped
from hrc_cell.robot.trajectory import interpolate
from hrc_cell.servo.departure import Departures
from hrc_cell.servo.requests import GoalEnded
from hrc_cell.servo.setup import servo_config
from servo.test_core import Rig

CELL = shipped("open_floor")
HOME, CONFIG = CELL.robot.home, servo_config(CELL)
DEPARTURES, (ENVELOPE, _) = Departures(CONFIG), CONFIG.geometry()


def under_way(waypoints, *, by_torque=False):
    """Under the caps of a first run."""
    rig = Rig(CELL)
    rig.grant = {"speed_scale": 0.25, "link_speed": 0.25}
    assert rig.reset()
    rig.run(1, DEPARTURES.request(rig.goal(waypoints), HOME, [], by_torque=by_torque))
    return rig


@pytest.mark.parametrize(
    ("turn", "by_torque", "least", "most"),
    [(0.05, False, 1.0, 1.0), (0.2, False, 0.5, 0.9), (0.05, True, 0.4, 0.6)],
)
def test_only_what_is_too_fast_is_slowed(turn, by_torque, least, most):
    there = HOME + turn * np.eye(6)[0]
    rig = under_way(move(CELL.robot.joints, there, times=[0.8]), by_torque=by_torque)
    follower, paces = rig.core.movers.paths[1].follower, []
    while rig.core.movers.paths:
        paces.append(follower.pace)
        rig.run(1)
    assert rig.events[-1] == GoalEnded(1, "")
    assert least <= np.mean(paces) <= most


@pytest.mark.parametrize("seed", range(5))
def test_no_link_passes_the_peak(seed):
    hard = hardest_path(CELL.limits, HOME, seed, 0.01 * 3**seed)
    slow = replace(hard, times=hard.times * 2**seed, velocities=None, accelerations=None)
    path = interpolate(slow, HOME, CELL.limits)
    share, peak = DEPARTURES._peaks(path, list(range(6)), HOME)
    places, slopes = path.samples(np.linspace(0, path.duration, 1500))
    assert peak / 1.06 < max(map(ENVELOPE.fastest, places, slopes)) <= peak
    assert (np.abs(slopes) / CELL.limits.velocity).max() == pytest.approx(share, rel=0.01)


def test_the_peaks_are_part_of_the_logged_state():
    core = under_way(move(CELL.robot.joints, HOME + 0.01, times=[1.0])).core
    path, other = core.movers.paths[1], Rig(CELL).core
    other.restore(json.loads(json.dumps(core.state())), {1: path.follower.trajectory})
    assert other.movers.paths[1].peaks == path.peaks != []


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_path_keeps_to_any_run_of_permits_without_the_gate_stepping_in(seed):
    rig, random = (
        under_way(hardest_path(CELL.limits, HOME, seed, 0.004)),
        np.random.default_rng(seed),
    )
    assert rig.core.movers.paths[1].peaks
    while rig.core.movers.paths:
        scale, link = random.choice([0.0, 0.02, 0.1, 1.0]), random.choice([0, 0.03, 0.1, 0.25])
        rig.grant = {"speed_scale": scale, "link_speed": link}
        rig.run(int(random.choice([15, 60])))
    assert rig.events[-1] == GoalEnded(1, "")
