"""What robots at given contacts can hold: the squeeze, the weight and the stability margin."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell.lifter import Lifter
from hrc_cell.cell.polygons import Array
from hrc_cell.errors import HrcError, InputError
from hrc_cell.mechanisms.lifter.design import GRAVITY, design_lifter
from hrc_cell.mechanisms.payload import kernels
from hrc_cell.mechanisms.payload.terms import SIGMAS, Load, rows
from hrc_cell.passivity.checks import vector


class Grip(NamedTuple):
    """The squeeze that holds the most. It is in equilibrium, and within each robot's traction."""

    mass: float
    squeeze: Array
    """N along each normal."""
    shear: Array
    """N along the payload's side, to the robot's right."""


def problem_of(lifter: Lifter, contacts: Array, normals: Array, load: Load) -> kernels.Problem:
    """For sites of which none clash."""
    design, points = design_lifter(lifter), contacts - load.centre
    return kernels.Problem(
        points,
        np.ascontiguousarray(normals),
        np.eye(len(points), dtype=bool),
        float(lifter.plate_friction),
        # The wheels bear the force itself, and as a couple its moment about the axle.
        1 + 2 * design.reach / lifter.track,
        SIGMAS * load.centre_sigma,
        mass_to_hold(lifter, load) * GRAVITY / design.push,
        lifter.least_margin + SIGMAS * load.centre_sigma,
        float(np.linalg.norm(points, axis=1).mean()) or 1.0,
        0,
    )


def mass_to_hold(lifter: Lifter, load: Load) -> float:
    """With its doubt and the safety factor."""
    return lifter.safety_factor * (load.mass + SIGMAS * load.mass_sigma)


def best_grip(lifter: Lifter, contacts: Array, normals: Array, load: Load) -> Grip:
    """By HiGHS, so that no placing rests on the search's own solver."""
    from scipy.optimize import linprog

    count, push = len(contacts), design_lifter(lifter).push
    table = kernels.grip_programme(problem_of(lifter, contacts, normals, load), np.arange(count))
    best = linprog(
        -np.eye(table.shape[1])[-1],
        A_ub=table[kernels.BALANCES :],
        b_ub=np.repeat([0.0, 1.0, 0.0], [1, count, count]),
        A_eq=table[: kernels.BALANCES],
        b_eq=np.zeros(kernels.BALANCES),
    )
    if not best.success or best.x is None:
        raise HrcError(f"the squeeze could not be worked out: {best.message}")
    pushes = push * np.maximum(best.x[:-1], 0.0).reshape(count, -1)
    shear = lifter.plate_friction * pushes @ np.sin(kernels.RAYS)
    return Grip(max(0.0, float(best.x[-1])) * push / GRAVITY, pushes.sum(axis=1), shear)


def liftable_mass(
    lifter: Lifter, contacts: ArrayLike, normals: ArrayLike, centre: ArrayLike
) -> float:
    """The kg that robots there hold by friction, with no safety factor. Normals point inwards."""
    points, inwards = rows("The contacts", contacts, 2), rows("The normals", normals, 2)
    lengths = np.linalg.norm(inwards, axis=1, keepdims=True)
    if not len(points) or len(points) != len(inwards) or not lengths.all():
        raise InputError("Give one or more contacts, and for each a normal that has a length.")
    return best_grip(lifter, points, inwards / lengths, Load(1.0, vector("centre", centre, 2))).mass


def stability_margin(contacts: ArrayLike, centre: ArrayLike) -> float:
    """The m from the centre of mass to the nearest side of the support; negative if it tips."""
    points = rows("The contacts", contacts, 2) - vector("centre", centre, 2)
    if not len(points):
        raise InputError("A stability margin takes one or more contacts.")
    return kernels.margin_of(points, np.arange(len(points)))
