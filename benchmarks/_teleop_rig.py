"""Two force-driven masses, a hand and a wall around the product's two sides, compiled as one loop.

The plant shares no code with the sides. It is integrated in steps of a fifth of theirs, and the
energy at a port is the held wrench times the body's true twist, summed over those steps.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from hrc_cell.passivity import ChannelSettings, LinkSettings, Side
from hrc_cell.passivity.channel.layouts import ENDED, PACKET, PACKET_SIZE
from hrc_cell.passivity.channel.link import delays
from hrc_cell.passivity.channel.packets import receive, send
from hrc_cell.passivity.channel.stepping import step
from hrc_cell.robot.frames import Array

DT, PACKET_EVERY, SUBSTEPS = 1e-3, 10, 5
MASS, FRICTION, WALL = 1.0, 0.3, 1e5
"""The thesis's masses, in kg and N s/m, and the wall in N/m."""
TURNING = 0.02
"""m^2: inertia, friction and grip in turning, over those in travel."""
LEVER = 0.1
"""m: a lever along the follower's x axis meets a stop of the wall's stiffness as it turns to y."""
GRIPS = {"soft": (150.0, 5.0), "stiff": (2000.0, 30.0)}
"""N/m and N s/m, between the leader and where the hand means it to be."""


class Scene(NamedTuple):
    """`path` has rows of time, xyz and a rotation vector, which half cosines join."""

    path: ArrayLike
    grip: str = "stiff"
    wall: float = math.inf
    """The follower's x at which it stands."""
    stop: float = math.inf
    """The y of the lever's tip at which it stands."""
    corner: float = math.inf
    """The follower's y at which a second wall stands."""


class Run(NamedTuple):
    """One row a step. The second index is 0 for the leader and 1 for the follower."""

    position: Array
    """xyz, and then three coordinates of levers on the body, which show its turning."""
    wrench: Array
    energy: Array
    """Taken in by the side at its physical port, by travel and by turning."""
    contact: Array
    """The force of the wall and that of the stop."""
    least_energy: float
    """Over all small steps, of the two sides' sum, in travel or in turning."""
    ended: bool
    poses: Array
    """At the end."""
    sides: tuple[Side, Side]


@njit(inline="always")
def _turn(m: Array, x: float, y: float, z: float) -> None:
    """Rodrigues' formula, in place."""
    angle = math.sqrt(x * x + y * y + z * z)
    a, b = 1 - angle**2 / 6, 0.5 - angle**2 / 24
    if angle > 1e-3:
        a, b = math.sin(angle) / angle, (1 - math.cos(angle)) / angle**2
    for k in range(3):
        u, v, w = y * m[2, k] - z * m[1, k], z * m[0, k] - x * m[2, k], x * m[1, k] - y * m[0, k]
        m[0, k] += a * u + b * (y * w - z * v)
        m[1, k] += a * v + b * (z * u - x * w)
        m[2, k] += a * w + b * (x * v - y * u)


@njit(inline="always")
def _glide(pose: Array, twist: Array, h: float) -> None:
    for k in range(3):
        pose[k, 3] += twist[k] * h
    _turn(pose, twist[3] * h, twist[4] * h, twist[5] * h)


@njit
def _intend(path: Array, time: float, hand: Array) -> None:
    row = min(np.searchsorted(path[:, 0], time, side="right"), len(path) - 1)
    share = min((time - path[row - 1, 0]) / (path[row, 0] - path[row - 1, 0]), 1.0)
    share = (1 - math.cos(math.pi * share)) / 2
    for k in range(3):
        hand[k, 3] = path[row - 1, 1 + k] + share * (path[row, 1 + k] - path[row - 1, 1 + k])
        hand[3, k] = path[row - 1, 4 + k] + share * (path[row, 4 + k] - path[row - 1, 4 + k])
        for j in range(3):
            hand[k, j] = j == k
    _turn(hand, hand[3, 0], hand[3, 1], hand[3, 2])


@njit
def _advance(
    poses: Array, twists: Array, wrench: Array, hand: Array, world: Array, energy: Array
) -> float:
    """One sample, by the leapfrog rule. It sets the contact forces in `world`, at 4 and 5."""
    grip, grip_damping, wall, stop, corner = world[0], world[1], world[2], world[3], world[6]
    h, least, load = DT / SUBSTEPS, math.inf, world[7:]
    for _ in range(SUBSTEPS):
        for body in range(2):
            m, twist = poses[body], twists[body]
            _glide(m, twist, h / 2)
            load[:] = 0.0
            if body == 0:
                for k in range(3):
                    i, j = (k + 1) % 3, (k + 2) % 3
                    load[k] = grip * (hand[k, 3] - m[k, 3])
                    for c in range(3):
                        sine = m[i, c] * hand[j, c] - m[j, c] * hand[i, c]
                        load[3 + k] += TURNING * grip * sine / 2
            else:
                world[4] = WALL * max(m[0, 3] - wall, 0.0)
                world[5] = WALL * max(LEVER * m[1, 0] - stop, 0.0)
                load[0], load[1] = -world[4], -WALL * max(m[1, 3] - corner, 0.0)
                load[3], load[5] = LEVER * m[2, 0] * world[5], -LEVER * m[0, 0] * world[5]
            drag = (FRICTION + (grip_damping if body == 0 else 0.0)) * h / (2 * MASS)
            for k in range(6):
                kick = (load[k] + wrench[body, k]) * h / (MASS if k < 3 else MASS * TURNING)
                after = (twist[k] * (1 - drag) + kick) / (1 + drag)
                energy[body, k // 3] -= wrench[body, k] * (twist[k] + after) / 2 * h
                twist[k] = after
            _glide(m, twist, h / 2)
        least = min(least, energy[0, 0] + energy[1, 0], energy[0, 1] + energy[1, 1])
    return least


@njit
def _loop(
    sides: tuple, wire: tuple, due: tuple, path: Array, world: Array, poses: Array, log: Array
) -> tuple[float, bool]:
    twists, wrench, energy = np.zeros((2, 6)), np.zeros((2, 6)), np.zeros((2, 2))
    hand, heard, least, ended = np.eye(4), np.zeros(2, np.int64), 0.0, False
    packets, numbers = wire
    for now in range(len(log)):
        for own in range(2):
            side, other = sides[own], 1 - own
            while due[own][heard[own], 0] <= now:
                at = due[own][heard[own], 1]
                receive(side, packets[other, at], numbers[other, at])
                heard[own] += 1
            step(side, poses[own], twists[own], DT, True, False)
            if now % PACKET_EVERY == 3 * own:
                send(side, packets[own, now // PACKET_EVERY])
            ended = ended or side[0].phase == ENDED
            for k in range(6):
                wrench[own, k] = log[now, own, 6 + k] = side[0].wrench[k]
            for k in range(3):
                log[now, own, k] = poses[own, k, 3]
                log[now, own, 3 + k] = LEVER * poses[own, (k + 1) % 3, k]
            log[now, own, 12], log[now, own, 13] = energy[own, 0], energy[own, 1]
            log[now, own, 14] = world[4 + own]
        _intend(path, now * DT, hand)
        least = min(least, _advance(poses, twists, wrench, hand, world, energy))
    return least, ended


def _timetable(link: LinkSettings, random: np.random.Generator, count: int, sender: int) -> Array:
    """Rows of a step and a packet that arrives in it, in order, and one that never does."""
    sent = PACKET_EVERY * np.arange(count)[:, None] + 3 * sender
    steps = (sent + np.maximum(delays(link, random, count) / DT, 1)).ravel()
    order = np.argsort(steps, kind="stable")
    rows = np.column_stack([np.ceil(np.minimum(steps[order], 1e15)), order // 2])
    return np.vstack([rows, [1e15, 0]]).astype(np.int64)


def simulate(
    scene: Scene,
    link: LinkSettings,
    seed: int = 0,
    *,
    guarded: bool = True,
    pcdc: bool = True,
    **settings: float | str,
) -> Run:
    """From engaging until the path ends. Not `guarded`, the sides have no passivity layer."""
    chosen = ChannelSettings(jitter=link.spread, **settings)
    sides = Side("leader", chosen), Side("follower", chosen)
    for session, side in enumerate(sides, 1):
        side.engage(session)
        side.records["guarded"] = guarded
        side.records["pcdcs"]["reach"] *= pcdc
    path, random = np.array(scene.path, float), np.random.default_rng(seed)
    log = np.zeros((round(path[-1, 0] / DT), 2, 15))
    numbers = np.zeros((2, len(log) // PACKET_EVERY + 1, PACKET_SIZE))
    due = tuple(_timetable(link, random, numbers.shape[1], sender) for sender in (1, 0))
    world = np.array([*GRIPS[scene.grip], scene.wall, scene.stop, 0, 0, scene.corner, *np.zeros(6)])
    poses, records = np.array([np.eye(4)] * 2), tuple(side.records for side in sides)
    least, ended = _loop(records, (numbers.view(PACKET), numbers), due, path, world, poses, log)
    return Run(
        log[..., :6], log[..., 6:12], log[..., 12:14], log[..., 14], least, ended, poses, sides
    )
