"""A tool's mass and centre of mass, and the sensor's bias, from wrenches at rest.

With `up` the world's z in the flange's axes, the flange feels

    force = -g m up + bias,    torque = -g (m centre) x up + bias

which is linear in m, m centre and the bias.
"""

from dataclasses import dataclass

import numpy as np

from hrc_cell.cell.force import Payload
from hrc_cell.cell.load import Cell, Limb
from hrc_cell.control.arm import LEVER
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.identify.logs import AtRest
from hrc_cell.robot.dynamics import GRAVITY
from hrc_cell.robot.frames import Array, cross_matrix

FEWEST_POSES, MOST_POSES = 6, 500
_SAME_POSE = 0.05
"""rad between two directions of gravity that are held out together."""
_LEAST_SPREAD = 0.03
"""The standard deviation of those directions, across the plane that fits them best."""
_CONTACT, _CONTACT_NOISES = 1.0, 5.0
"""N, and times what the other poses leave."""
_WORST_ERROR, _WORST_SHARE = 2.0, 0.05
"""N, or of the weight if that is more."""
_LIGHTEST, _LIGHTEST_SHARE = 0.01, 0.1
"""kg, and of the mass that the cell gives the tool."""


@dataclass(frozen=True)
class PayloadFit:
    """The figures, and what is left at each pose by a fit to the others."""

    payload: Payload
    force_left: Array
    """N"""
    torque_left: Array
    """N m"""


def check_sensor(cell: Cell, limb: Limb) -> None:
    """Raise unless this arm's `wrench_raw` shows the weight of its tool."""
    if limb.tool is None:
        raise InputError(
            f"'{limb.name}' has no tool. Give it one under 'arms[{cell.index}].tools'."
        )
    if not cell.wrench_source:
        raise InputError("the cell has no force sensing. Add 'force: {}' to its arm.")
    if cell.wrench_source == "motor_torque":
        raise RefusedError(
            "at rest, friction hides a tool's weight from the motors. Run 'hrc identify friction', "
            "which finds the tool's mass with the arm's."
        )
    if cell.wrench_source == "flange_sensor" and limb.tool.sensor.compensated:
        raise RefusedError(
            "the sensor is `compensated`: the robot has already taken the weight out, and it must "
            "not be taken out twice. Identify the payload on the robot's own controller, or set "
            "its payload to zero there and `compensated` to false here."
        )


def fit_payload(cell: Cell, limb: Limb, samples: AtRest) -> PayloadFit:
    """Each pose counts once, however long it was held."""
    check_sensor(cell, limb)
    ups, wrenches = _poses(samples)
    _check_poses(ups)
    design = np.array([_design(up) for up in ups])
    left, others = np.zeros((len(ups), 6)), np.zeros(len(ups))
    for pose in range(len(ups)):
        used = np.arange(len(ups)) != pose
        residual = wrenches - design @ _solve(design[used], wrenches[used])
        left[pose], others[pose] = residual[pose], np.sqrt(np.mean(_sizes(residual[used]) ** 2))
    mass, *moment_and_bias = _solve(design, wrenches).tolist()
    _check_errors(_sizes(left), others, mass)
    _check_mass(mass, limb.tool.mass if limb.tool else 0.0)
    centre, bias = np.divide(moment_and_bias[:3], mass), np.round(moment_and_bias[3:], 4)
    if mass > 100 or np.abs(centre).max() > 2:
        raise RefusedError(
            f"the tool would weigh {mass:.3g} kg, {np.linalg.norm(centre):.3g} m from the flange. "
            "Give forces in N and torques in N m."
        )
    figures = {"mass": round(mass, 4), "centre": centre.round(5).tolist(), "bias": bias.tolist()}
    forces, torques = np.linalg.norm(left.reshape(-1, 2, 3), axis=2).T
    return PayloadFit(Payload.model_validate({"version": 1, **figures}), forces, torques)


def _poses(samples: AtRest) -> tuple[Array, Array]:
    """Means over samples with gravity from nearly one direction, in the order of their first."""
    rows = np.column_stack([samples.up, samples.wrench])
    means: list[Array] = []
    while len(rows):
        if len(means) == MOST_POSES:
            raise InputError(f"there are more than {MOST_POSES} poses. Give only samples at rest.")
        alike = rows[:, :3] @ rows[0, :3] > np.cos(_SAME_POSE)
        means.append(rows[alike].mean(axis=0))
        rows = rows[~alike]
    poses = np.reshape(means, (-1, 9))
    return poses[:, :3], poses[:, 3:]


def _design(up: Array) -> Array:
    design = np.eye(6, 10, 4)
    design[:3, 0], design[3:, 1:4] = -GRAVITY * up, GRAVITY * cross_matrix(up)
    return design


def _solve(design: Array, wrenches: Array) -> Array:
    """Forces and torques share no unknown, so their units need no weighing."""
    return np.asarray(np.linalg.lstsq(design.reshape(-1, 10), wrenches.ravel(), rcond=None)[0])


def _sizes(wrenches: Array) -> Array:
    sizes = np.linalg.norm(wrenches.reshape(-1, 2, 3), axis=2) / (1.0, LEVER)
    return np.asarray(sizes.max(axis=1))


def _check_poses(ups: Array) -> None:
    if len(ups) < FEWEST_POSES:
        raise RefusedError(
            f"too few poses at rest: {len(ups)} with different tilts. Hold the tool still for 1 s "
            f"at each of at least {FEWEST_POSES}; a turn about the vertical does not count."
        )
    if np.linalg.svd(ups - ups.mean(axis=0))[1][-1] < _LEAST_SPREAD * np.sqrt(len(ups)):
        raise RefusedError(
            "the poses are coplanar: the tool was turned about one axis only, or by too little. "
            "Tilt it by at least 45 degrees about two horizontal axes."
        )


def _check_errors(left: Array, others: Array, mass: float) -> None:
    odd = int(others.argmin())
    if left[odd] > max(_CONTACT, _CONTACT_NOISES * others[odd]):
        raise RefusedError(
            f"pose {odd + 1} of {len(left)} is {left[odd]:.1f} N off what the others agree on. "
            "That looks like contact, or a cable that pulls. Record again with the tool free."
        )
    if left.max() > max(_WORST_ERROR, _WORST_SHARE * GRAVITY * abs(mass)):
        raise RefusedError(
            f"no weight explains the wrenches: {left.max():.1f} N is left at a pose that is held "
            "out. Check that nothing touched the tool, that the sensor's `pose` is right, and "
            "that orientations are the flange's in the world."
        )


def _check_mass(mass: float, described: float) -> None:
    least = max(_LIGHTEST, _LIGHTEST_SHARE * described)
    if mass <= -least:
        raise RefusedError(
            f"the tool would weigh {mass:.3f} kg. Either the sensor's `reads` has the wrong sign, "
            "or the robot takes a weight out of the reading and the sensor is `compensated`."
        )
    if mass < least:
        raise RefusedError(
            f"the sensor feels {mass:.3f} kg of a tool of {described:g} kg. If the robot takes the "
            "weight out already, set the sensor's `compensated`; if not, correct the tool's `mass`."
        )
