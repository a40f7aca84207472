"""How the platform hangs at a position, and whether the cables can hold it there.

Six equations bind three angles and four tensions, so the equilibria at one position form a curve.
The one that is taken keeps the tensions farthest from their limits, with the model's mass. Another
mass scales its tensions and leaves its angles, so a change of load does not tilt the platform.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from hrc_cell.mechanisms.cable.rig import GRAVITY, Rig, spare_tensions
from hrc_cell.robot.frames import Array

_ROUNDS, _LONGEST_TURN, _BALANCED = 80, 0.2, 1e-7
_SOFTNESS = 0.03
"""Of the weight: margins that differ by less count about equally, which keeps the choice smooth."""


class Verdict(IntEnum):
    """Of a position. The first that applies is given."""

    HELD = 0
    NO_EQUILIBRIUM = 1
    TOO_TAUT = 2
    SLACK = 3
    TILTED = 4
    UNSTABLE = 5


class Equilibria(NamedTuple):
    """One for each of N positions."""

    positions: Array
    rotations: Array
    shares: Array
    """(N, 4): the tensions, in N for each kg."""
    found: NDArray[np.bool_]

    @property
    def tilts(self) -> Array:
        """The angles from level."""
        return np.asarray(np.arccos(self.rotations[:, 2, 2].clip(-1, 1)))


def equilibria(rig: Rig, positions: ArrayLike) -> Equilibria:
    """By Newton's method from a level platform. Tensions may come out negative: see `verdicts`."""
    at = np.asarray(positions, float).reshape(-1, 3)
    # The platform's frame may be turned against the room's, so start from the best match in yaw.
    outwards = (rig.anchors - rig.anchors.mean(axis=0))[:, :2] @ [1, 1j]
    yaw = np.angle(np.vdot(rig.attachments[:, :2] @ [1, 1j], outwards))
    rotations = np.tile(Rotation.from_rotvec([0, 0, yaw]).as_matrix(), (len(at), 1, 1))
    shares = np.linalg.pinv(rig.wrenches(at, rotations)[:, :3])[..., 2] * GRAVITY
    shares = shares.clip(0.05 * GRAVITY, 20 * GRAVITY)
    found, open_ = np.zeros(len(at), bool), np.arange(len(at))
    for _ in range(_ROUNDS):
        step = _newton_step(rig, at[open_], rotations[open_], shares[open_])
        step /= (np.linalg.norm(step[:, :3], axis=1, keepdims=True) / _LONGEST_TURN).clip(1)
        rotations[open_] = rotations[open_] @ Rotation.from_rotvec(step[:, :3]).as_matrix()
        shares[open_] += step[:, 3:]
        found[open_] = np.abs(step).max(axis=1) < 1e-5
        lost = np.abs(shares[open_]).max(axis=1) > 1e3 * GRAVITY
        if not len(open_ := open_[~found[open_] & ~lost]):
            break
    found &= np.abs(_imbalance(rig.wrenches(at, rotations), shares)).max(axis=1) < _BALANCED
    return Equilibria(at, rotations, shares, found)


def verdicts(rig: Rig, hanging: Equilibria, mass: float) -> NDArray[np.int_]:
    """A `Verdict` for each, with that mass and the reserve of tension."""
    settings, tensions = rig.settings, mass * hanging.shares
    failures = [
        ~hanging.found,
        tensions.max(axis=1) > settings.max_tension - settings.tension_reserve,
        tensions.min(axis=1) < settings.min_tension + settings.tension_reserve,
        hanging.tilts > settings.max_tilt,
        ~_stays_when_braked(rig, hanging),
    ]
    return np.select(failures, list(Verdict)[1:], Verdict.HELD)


def explain(rig: Rig, hanging: Equilibria, mass: float, index: int) -> str:
    """Why that one is not held; empty if it is."""
    one = Equilibria._make(column[index, None] for column in hanging)
    settings, tensions = rig.settings, mass * one.shares[0]
    reserve = f"with a reserve of {settings.tension_reserve:g} N"
    slack = "have to push"
    if tensions.min() >= 0:
        slack = (
            f"have only {tensions.min():.0f} N with {mass:.1f} kg, and the least is "
            f"{settings.min_tension:g} N {reserve}"
        )
    return {
        Verdict.HELD: "",
        Verdict.NO_EQUILIBRIUM: "no equilibrium is found, so the cables cannot hold the platform",
        Verdict.TOO_TAUT: f"cable {tensions.argmax() + 1} would need {tensions.max():.0f} N for "
        f"{mass:.1f} kg, and the limit is {settings.max_tension:g} N {reserve}",
        Verdict.SLACK: f"cable {tensions.argmin() + 1} would {slack}",
        Verdict.TILTED: f"the platform would tilt by {one.tilts[0]:.2f} rad, and 'max_tilt' is "
        f"{settings.max_tilt:g}",
        Verdict.UNSTABLE: "the platform would tip over once its brakes are set",
    }[Verdict(verdicts(rig, one, mass)[0])]


def _imbalance(wrenches: Array, shares: Array) -> Array:
    return np.asarray(np.matvec(wrenches, shares) - [0, 0, GRAVITY, 0, 0, 0])


def _newton_step(rig: Rig, at: Array, rotations: Array, shares: Array) -> Array:
    """(N, 7): a turn and a change of tensions, onto the curve's tangent and to the best on it."""
    wrenches = rig.wrenches(at, rotations)
    system = np.zeros((len(at), 7, 7))
    system[:, :6, :3] = rig.stiffness(at, rotations, shares)[..., 3:]
    system[:, :6, 3:], system[:, 6, 3:] = wrenches, spare_tensions(wrenches)
    sides = np.zeros((len(at), 7, 2))
    sides[:, :6, 0], sides[:, 6, 1] = -_imbalance(wrenches, shares), 1.0
    system[np.abs(np.linalg.det(system)) < 1e-14] = np.eye(7)  # These end as not found.
    onto, along = np.moveaxis(np.linalg.solve(system, sides), 2, 0)
    return np.asarray(onto + along * _best_on_line(rig, shares + onto[:, 3:], along[:, 3:]))


def _best_on_line(rig: Rig, shares: Array, along: Array) -> Array:
    """(N, 1): how far to go `along`, towards the largest soft minimum of the eight margins."""
    settings, softness = rig.settings, _SOFTNESS * GRAVITY
    low, high = settings.min_tension / settings.mass, settings.max_tension / settings.mass
    margins, slopes = np.hstack([shares - low, high - shares]), np.hstack([along, -along])
    lower, upper = np.full((2, len(shares), 1), [[[-GRAVITY]], [[GRAVITY]]])
    for _ in range(26):
        middle = (lower + upper) / 2
        there = margins + middle * slopes
        weights = np.exp((there.min(axis=1, keepdims=True) - there) / softness)
        rises = (weights * slopes).sum(axis=1, keepdims=True) > 0
        lower, upper = np.where(rises, middle, lower), np.where(rises, upper, middle)
    return np.asarray((lower + upper) / 2)


def _stays_when_braked(rig: Rig, hanging: Equilibria) -> NDArray[np.bool_]:
    """Four fixed lengths leave two ways to move, and both must be resisted."""
    at, rotations, shares, _ = hanging
    free = np.linalg.svd(rig.wrenches(at, rotations))[0][..., 4:]
    stiffness = free.mT @ rig.stiffness(at, rotations, shares) @ free
    return np.asarray(np.linalg.eigvalsh(stiffness + stiffness.mT)[:, -1] < 0)
