"""The claims that a servo asks for: from room for full speed down to room for a crawl.

They are made after the command has gone out, and change nothing in the core.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import LIMIT_SLACK
from hrc_cell.servo.pacing import Goal
from hrc_cell.servo.reservation import NEARING_SHARE, NEARING_TIME, Reservation

if TYPE_CHECKING:
    from hrc_cell.servo.jogging import Jogging
    from hrc_cell.servo.motion import Motion
    from hrc_cell.servo.movers import Movers

_SIZES = np.array([1.0, 0.6, 0.3, 0.12, 0.04, 0.012])
_ROUND_TRIP = 0.2
"""s that the next grant may take without slowing the arm."""
_ALONG = np.linspace(0.0, 1.0, 9)
_SHORTEST = 0.004
"""s of a trajectory."""
_PLAY, _SWERVE = 0.01, 0.02
"""What each joint of a Cartesian motion may do unannounced: m, and s at the arm's speed."""
_LEAST_LEVER = 0.05
_EXACT, _BY_TORQUE = 1e-5, 0.015
"""rad that a joint may be off its command, by position and by torque."""


def claims(movers: "Movers") -> dict[str, Any]:
    """The fields of a heartbeat that concern other robots; none if there is no other."""
    if (room := movers.reservation) is None:
        return {}
    room.asked = {n: a for n, a in room.asked.items() if n in movers.paths or n in movers.motions}
    return {
        "command": list(room.gate.position),
        "answered": room.answered,
        "held": room.held.numbers if room.held else [],
        "wanted": [] if room.gate.braking else _wishes(room, movers),
        "parts": room.parts,
    }


def _wishes(room: Reservation, movers: "Movers") -> list[float]:
    q, levers = np.array(room.gate.position), np.maximum(room.sharing.levers, _LEAST_LEVER)
    slack = np.full((len(_SIZES), len(q)), _BY_TORQUE if movers.may_use_torque else _EXACT)
    marks, ways = np.zeros((len(_SIZES), 2 * room.sharing.chains)), list[Array]()
    for number, goal in (*movers.paths.items(), *movers.motions.items()):
        joints = list(goal.joints)
        if isinstance(goal, Goal):
            if not (pace := max(room.asked.get(number, 0.0), goal.follower.pace)):
                continue
            points, pad, marks[:, 2 * len(ways) + 1] = _along_path(room, goal, pace)
            points = points - q[joints]
        else:
            points, speed = _along_motion(room, number, goal)
            pad = _SIZES[:, None] * (_PLAY + _SWERVE * (speed @ levers)) / levers[joints]
        marks[:, 2 * len(ways)] = number
        ways.append(np.zeros((*points.shape[:2], len(q))))
        ways[-1][..., joints] = points
        slack[:, joints] += pad
    if not ways:
        return []
    way, change = np.concatenate(ways, axis=1), np.zeros_like(slack)
    if len(ways) == 1:  # Two goals keep no common pace, so they get a plain box.
        weighed = way * levers**2
        change = way[np.arange(len(way)), (weighed * way).sum(axis=2).argmax(axis=1)]
        along = weighed @ change[..., None]
        way -= (along / (along.max(axis=1, keepdims=True) + 1e-30)).clip(0, 1) * change[:, None]
    slack += np.abs(way).max(axis=1)
    wishes: list[float] = np.hstack([q + 0 * change, q + change, slack, marks]).ravel().tolist()
    return wishes


def _along_path(room: Reservation, goal: Goal, pace: float) -> tuple[Array, Array, Array]:
    """For each size: places on the path and of rest after the gate's braking; slack; the end."""
    whole, limits = room.braking_time, np.array(room.accelerations)[list(goal.joints)]
    spans = np.maximum(_SIZES * pace * (pace * whole + _ROUND_TRIP), _SHORTEST)[:, None]
    position, slope = goal.follower.trajectory.samples(goal.follower.time + spans * _ALONG)
    step = spans * _ALONG[1]
    # The pace is at most the root of what is left over the braking time; see `Reservation.pace`.
    left = 1.3 * (spans * (1 - _ALONG) + step)
    steepness = (np.abs(slope) / limits).max(axis=2) + step
    run_on = np.minimum(steepness, left) / 4 + room.dt
    run_on = np.maximum(run_on, room.overrun * np.sqrt(np.minimum(left / whole, 1.0)))
    # Between two samples, only the limit on acceleration says what the path does.
    unseen = step**2 / 8 + run_on.max(axis=1, keepdims=True) * (step / 2 + room.dt)
    points = np.concatenate([position, position + slope * run_on[..., None]], axis=1)
    return points, LIMIT_SLACK * limits * unseen, goal.follower.time + spans[:, 0]


def _along_motion(
    room: Reservation, number: int, motion: "Motion | Jogging"
) -> tuple[Array, Array]:
    """For each size, places as seen from the command; and the speeds to reckon with."""
    joints, gate = list(motion.joints), room.gate
    own = np.zeros(len(gate.position))
    own[joints] = 1.0
    now, sizes = own * gate.velocity, _SIZES[:, None]
    wanted = own * room.asked.get(number, 0.0) * (not motion.resting)
    ahead = NEARING_SHARE * room.stopping_time(wanted.tolist()) + NEARING_TIME + room.overrun
    places = [sizes * wanted * (ahead + _ROUND_TRIP)]
    starts = [(0 * own, now)]
    if motion.by_torque:
        position, velocity = room.measured
        starts.append((own * np.subtract(position, gate.position), own * velocity))
    for start, speeds in starts:
        stop = room.stopping_time(speeds.tolist()) / 2 + room.overrun
        places += [start + 0 * sizes, start + speeds * (stop + sizes * _ROUND_TRIP)]
    fastest = np.abs([wanted, *(speeds for _, speeds in starts)]).max(axis=0)
    return np.stack(places, axis=1)[..., joints], fastest
