"""Plans a straight move, or refuses it before anything moves."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from hrc_cell.errors import InputError, NoPathError
from hrc_cell.mechanisms.cable.gains import Kind, gains
from hrc_cell.mechanisms.cable.law import table_of
from hrc_cell.mechanisms.cable.pace import PEAK_ACCELERATION, PEAK_SPEED, STEEPEST, quintic
from hrc_cell.mechanisms.cable.rig import Rig, spare_tensions
from hrc_cell.mechanisms.cable.room import Room, part_of
from hrc_cell.mechanisms.cable.statics import Equilibria, Verdict, equilibria, explain, verdicts
from hrc_cell.robot.frames import Array
from hrc_cell.settings import nearest

SHORTEST, LONGEST = 1.5, 3600.0
"""s of a move. A shorter one would ring the swing."""
_FARTHEST = 100.0
_SPACING, _MOST_POINTS, _POINTS_PER_DESIGN = 0.02, 2000, 8
_POINTS_TO_LEAVE = 5
_OF_TOP_SPEED = 0.9
_LARGEST_TURN = 0.1
"""rad between neighbouring points. More is a jump to another equilibrium."""
_GRACE = 0.005
"""m by which a gap that is too small at the start may shrink, so that the platform can leave."""


@dataclass(frozen=True, eq=False)
class Move:
    """A quintic along a line of equilibria, with the law's gains."""

    hanging: Equilibria
    duration: float
    peak_speed: float
    """m/s of the platform's fastest point."""
    shares: tuple[float, float]
    """N for each kg: the least and the greatest tension, with a stop at the worst moment."""
    table: Array
    stations: NDArray[np.bool_]
    """(points, stations): which it is in."""

    @property
    def target(self) -> Array:
        """In the world."""
        return np.asarray(self.hanging.positions[-1])


def plan_move(
    rig: Rig,
    start: ArrayLike,
    target: ArrayLike,
    *,
    duration: float = 0.0,
    mass: float | None = None,
    room: Room | None = None,
    law: Kind = "modified",
) -> Move:
    """With no `duration`, as fast as the limits allow. `mass` is by default the model's.

    Raises:
        NoPathError: The cables cannot hold the platform somewhere on the line, something is in the
            way, or the duration is too short.
        InputError: A number is out of range.
    """
    ends, mass = np.array([start, target], float), mass or rig.settings.mass
    if not np.abs(ends).max() <= _FARTHEST:
        raise InputError(f"a target's x, y and z are finite, and within {_FARTHEST:g} m.")
    if not 0 <= duration <= LONGEST:
        raise InputError(f"the duration is {duration:g}. Give up to {LONGEST:g} s, or 0.")
    _require_held(rig, equilibria(rig, ends[1]), mass)
    count = min(int(math.dist(*ends) / _SPACING) + 2, _MOST_POINTS)
    _require_held(rig, hanging := equilibria(rig, np.linspace(ends[0], ends[1], count)), mass)
    at, rotations, shares, _ = hanging
    angles = Rotation.from_matrix(rotations)
    steps = (angles[:-1].inv() * angles[1:]).as_rotvec()
    if (sizes := np.linalg.norm(steps, axis=1)).max() > _LARGEST_TURN:
        where = _where(at, int(sizes.argmax()) + 1)
        raise NoPathError(f"{where}, the platform would flip to another equilibrium.")
    _require_clear(rig, room := room or Room(rig), at, rig.balls(at, rotations))

    turns = (count - 1) * (np.vstack([steps[:1], steps]) + np.vstack([steps, steps[-1:]])) / 2
    rim_way = math.dist(*ends) + rig.radius * (count - 1) * float(sizes.max())
    wrenches = rig.wrenches(at, rotations)
    spare = spare_tensions(wrenches)
    decoupling = np.concatenate([wrenches[:, :3], spare[:, None]], axis=1)
    pushes = np.linalg.solve(decoupling, np.append(ends[1] - ends[0], 0.0))
    duration, extremes = _timed(rig, hanging, pushes, rim_way, mass, duration)

    designed = np.linspace(0, count - 1, count // _POINTS_PER_DESIGN + 2).round().astype(int)
    designs = [gains(rig, at[i], rotations[i], shares[i], mass, law) for i in designed]
    scheduled = make_interp_spline(designed, designs, k=1)(np.arange(count))
    quaternions = angles.as_quat()
    quaternions[1:] *= np.cumprod(np.sign(np.vecdot(quaternions[1:], quaternions[:-1])))[:, None]
    table = table_of(at, quaternions, turns, shares, spare, scheduled)
    stations = room.stations(rig.few_balls(at, rotations))
    return Move(hanging, duration, PEAK_SPEED * rim_way / duration, extremes, table, stations)


def place_of(rig: Rig, name: str) -> Array:
    """The position of one of the settings' `places`."""
    places = {place.name: place.xyz for place in rig.settings.places}
    if name not in places:
        hint = f"The nearest is '{nearest(name, places)}'" if places else "'cable.places' is empty"
        raise InputError(f"there is no place '{name[:80]}'. {hint}.")
    return np.array(places[name], float)


def _where(positions: Array, index: int) -> str:
    place = ", ".join(f"{value:.2f}" for value in positions[index])
    kind = "the target" if index == len(positions) - 1 else "the start" if not index else ""
    return f"at {kind} ({place})" if kind else f"on the way, at ({place})"


def _require_held(rig: Rig, hanging: Equilibria, mass: float) -> None:
    """A start that lacks the reserve, or tilts a little too far, can still be left."""
    kinds, settings, tensions = verdicts(rig, hanging, mass), rig.settings, mass * hanging.shares
    if len(failed := kinds != Verdict.HELD) > 1:
        margins = np.minimum(tensions - settings.min_tension, settings.max_tension - tensions)
        slight = np.isin(kinds, (Verdict.TOO_TAUT, Verdict.SLACK, Verdict.TILTED))
        slight &= (margins.min(axis=1) > 0) & (hanging.tilts < settings.max_tilt + _LARGEST_TURN)
        slight[_POINTS_TO_LEAVE:], slight[-1] = False, False
        failed &= ~np.logical_and.accumulate(slight)
    if failed.any():
        index = int(failed.argmax())
        raise NoPathError(
            f"{_where(hanging.positions, index)}, {explain(rig, hanging, mass, index)}. "
            "'hrc cable workspace' shows where it can hang."
        )


def _require_clear(rig: Rig, room: Room, positions: Array, balls: Array) -> None:
    clearance = rig.settings.clearance
    for name, gaps in room.gaps(balls):
        short = np.minimum(clearance, gaps[0] - _GRACE) - gaps
        if (short := np.where(np.isfinite(gaps), short, 0.0)).max() > 0:
            index = len(gaps) - 1 if short[-1].max() > 0 else int(short.max(axis=1).argmax())
            ball = int(short[index].argmax())
            gap = gaps[index, ball]
            meets = f"come within {1e3 * gap:.0f} mm of" if gap > 0 else "meet"
            raise NoPathError(
                f"{_where(positions, index)}, {part_of(ball)} would {meets} {name}, and the "
                f"clearance is {1e3 * clearance:g} mm. Choose another target, or go round."
            )


def _timed(
    rig: Rig, hanging: Equilibria, pushes: Array, rim_way: float, mass: float, asked: float
) -> tuple[float, tuple[float, float]]:
    """The duration, and the extremes of the tensions. `pushes` give the fraction 1 /s^2."""
    settings = rig.settings
    times = np.linspace(0, 1, 2 * len(pushes) + 50)
    fractions, speeds, accelerations = quintic(times)
    rows = np.rint(fractions * (len(pushes) - 1)).astype(int)
    resting, pushes = hanging.shares[rows], pushes[rows]
    low = min((settings.min_tension + settings.tension_reserve / 2) / mass, resting.min() * 0.99)
    high = max((settings.max_tension - settings.tension_reserve / 2) / mass, resting.max() * 1.001)

    def extremes(duration: float) -> tuple[float, float]:
        own, stop = (
            accelerations / duration**2,
            speeds / duration * STEEPEST / settings.braking_time,
        )
        demands = np.array([own.clip(0) + stop, own.clip(max=0) - stop])[..., None]
        return float((shares := resting + demands * pushes).min()), float(shares.max())

    def fits(duration: float) -> bool:
        least, greatest = extremes(duration)
        planned = mass * (resting + (accelerations / duration**2)[:, None] * pushes)
        window = max(len(times) // 20, 1)
        rate = np.abs(planned[window:] - planned[:-window]).max() / (times[window] * duration)
        return bool(low <= least and greatest <= high and rate <= settings.tension_rate / 2)

    way = math.dist(hanging.positions[0], hanging.positions[-1])
    shortest = max(
        SHORTEST,
        PEAK_SPEED * rim_way / (_OF_TOP_SPEED * settings.top_speed),
        math.sqrt(PEAK_ACCELERATION * way / settings.acceleration),
    )
    why = "'top_speed' and 'acceleration' need" if shortest > SHORTEST else "any move needs"
    while not fits(shortest) and shortest <= LONGEST:
        shortest, why = 1.1 * shortest, "the tensions need"
    if shortest > (asked or LONGEST):
        raise NoPathError(
            f"the move is too fast in {asked or LONGEST:g} s: {why} {shortest + 0.05:.1f} s."
        )
    return asked or shortest, extremes(asked or shortest)
