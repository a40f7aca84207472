"""A serial chain as Modern Robotics writes it, and the checks on it.

Here alone the angular part of a screw or an inertia comes first, as it does in the book.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array, cross_matrix

MAX_JOINTS = 40
LARGEST = 1e9
"""No number that is given may be larger."""
_TOLERANCE = 1e-6


class Chain(NamedTuple):
    """Of n joints, at the configuration in which each is at 0."""

    Mlist: Array
    """(n + 1, 4, 4): each link's frame in the one before, from the base {s} to the tool's {b}."""
    Slist: Array
    """(6, n): each column is a joint's screw axis (omega, v) in {s}."""
    Glist: Array
    """(n, 6, 6): each link's spatial inertia in its own frame."""


def numbers(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    """A copy, as floats. A vector may be given as a row or a column."""
    try:
        if np.iscomplexobj(values):
            raise TypeError
        array = np.array(values, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must hold real numbers, in rows of one length.") from None
    if shape is not None and array.shape != shape:
        if len(shape) > 1 or np.atleast_1d(array.squeeze()).shape != (shape or (1,)):
            wanted = " x ".join(map(str, shape)) or "1"
            found = " x ".join(map(str, array.shape)) or "1"
            raise InputError(f"{name} must have {wanted} numbers, and has {found}.")
        array = array.reshape(shape)
    if not (np.abs(array) <= LARGEST).all():
        raise InputError(f"{name} must be finite, and within \N{PLUS-MINUS SIGN}{LARGEST:g}.")
    return array


def checked_chain(Mlist: ArrayLike, Slist: ArrayLike, Glist: ArrayLike) -> Chain:
    """Raises `InputError` unless these are rigid transforms, unit screws and rigid bodies."""
    screws = numbers("Slist", Slist)
    screws = screws[:, None] if screws.shape == (6,) else screws
    if screws.ndim != 2 or len(screws) != 6 or not 1 <= screws.shape[1] <= MAX_JOINTS:
        raise InputError(
            f"Slist has the shape {screws.shape}. Give 6 rows, and a column for each of 1 to "
            f"{MAX_JOINTS} joints."
        )
    count = screws.shape[1]
    frames = numbers("Mlist", Mlist, (count + 1, 4, 4))
    inertias = numbers("Glist", Glist, (count, 6, 6))
    turns = frames[:, :3, :3]
    skew = np.abs(turns @ turns.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
    skew += np.abs(frames[:, 3] - (0, 0, 0, 1)).max(axis=1)
    for index in np.flatnonzero((skew > 10 * _TOLERANCE) | (np.linalg.det(turns) < 0))[:1]:
        raise InputError(
            f"Mlist[{index}] is no rigid transform. Give right-handed, orthonormal axes to six "
            "decimals, and the last row 0, 0, 0, 1."
        )
    turning, sliding = np.linalg.norm(screws.reshape(2, 3, -1), axis=1)
    lengths = np.where(turning > _TOLERANCE, turning, sliding)
    for index in np.flatnonzero(np.abs(lengths - 1) > 10 * _TOLERANCE)[:1]:
        raise InputError(
            f"column {index} of Slist is no unit screw. Give each joint a column (omega, v) with "
            "omega of length 1 to six decimals, or with omega 0 and v of length 1."
        )
    for index, inertia in enumerate(inertias):
        mass, centre, about_centre = mass_properties(inertia)
        error = np.abs(spatial_inertia(mass, centre, about_centre) - inertia).max()
        error = max(error, -mass, -np.linalg.eigvalsh(about_centre)[0])
        if error > _TOLERANCE * np.abs(inertia).max():
            raise InputError(
                f"Glist[{index}] is no rigid body's inertia. At the centre of mass, give the "
                "rotational inertia at the top left, and the mass times I at the bottom right."
            )
    return Chain(frames, screws, inertias)


def spatial_inertia(mass: float, centre: Array, about_centre: Array) -> Array:
    """At the origin of the frame in which the centre of mass and the inertia are given."""
    arm, inertia = cross_matrix(centre), mass * np.eye(6)
    inertia[:3, :3] = about_centre - mass * arm @ arm
    inertia[:3, 3:], inertia[3:, :3] = mass * arm, -mass * arm
    return inertia


def mass_properties(inertia: Array) -> tuple[float, Array, Array]:
    """The arguments of `spatial_inertia`."""
    mass = float(inertia[3, 3])
    centre = np.array([inertia[2, 4], inertia[0, 5], inertia[1, 3]]) / (mass or 1.0)
    arm, rotational = cross_matrix(centre), inertia[:3, :3]
    return mass, centre, (rotational + rotational.T) / 2 + mass * arm @ arm
