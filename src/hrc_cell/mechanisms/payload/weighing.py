"""A payload's mass and centre: guessed from its outline, then measured in a trial lift."""

import math

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell.lifter import Lifter
from hrc_cell.cell.polygons import edges
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.mechanisms.lifter.design import GRAVITY
from hrc_cell.mechanisms.payload.terms import SIGMAS, Load, checked_outline, rows
from hrc_cell.passivity.checks import positive

_MASS_DOUBT, _CENTRE_DOUBT = 0.5, 0.15
"""Assumed of a guess: shares of its mass, and of its radius of gyration."""


def guess_load(outline: ArrayLike, areal_density: float = 10.0) -> Load:
    """As an even slab of `areal_density` kg/m^2. An outline shows no mass, so the doubt is wide."""
    corners = checked_outline(outline)
    origin = corners.mean(axis=0)
    start, end = edges(corners - origin)
    twice = start[:, 0] * end[:, 1] - start[:, 1] * end[:, 0]
    area = float(twice.sum()) / 2
    centre = twice @ (start + end) / (6 * area)
    polar = twice @ (start * start + start * end + end * end).sum(axis=1) / (12 * area)
    mass = positive("areal_density", areal_density) * area
    gyration = math.sqrt(polar - centre @ centre)
    return Load(mass, origin + centre, _MASS_DOUBT * mass, _CENTRE_DOUBT * gyration)


def weigh(
    lifter: Lifter, contacts: ArrayLike, readings: ArrayLike, *, position_sigma: float = 0.005
) -> Load:
    """From the upward force in N on each plate, with the payload at rest and clear of the floor.

    `readings` has a column for each contact, and a row for each sample. More samples average their
    scatter away, but not `lifter.force_accuracy`, nor the `position_sigma` m of each contact.
    """
    points = rows("The contacts", contacts, 2)
    samples = rows("The lifters' readings", readings, max(len(points), 1))
    if len(points) < 3 or not len(samples):
        raise InputError("Weighing takes at least three contacts, and a reading from each.")
    forces = samples.mean(axis=0)
    variances = np.full(len(points), lifter.force_accuracy**2)
    if len(samples) > 1:
        variances += samples.var(axis=0, ddof=1) / len(samples)
    weight, doubt = float(forces.sum()), math.sqrt(variances.sum())
    if weight <= SIGMAS * doubt:
        raise RefusedError(
            f"the lifters read {weight:.2f} N in all, which is within their error of nothing. "
            "The payload has slipped, or is too light for them to weigh."
        )
    centre = forces @ points / weight
    levers = (points - centre) / weight
    spread = np.linalg.eigvalsh(levers.T * variances @ levers)[-1]
    spread += positive("position_sigma", position_sigma, or_zero=True) ** 2 * (
        forces @ forces / weight**2
    )
    return Load(weight / GRAVITY, centre, doubt / GRAVITY, math.sqrt(spread))
