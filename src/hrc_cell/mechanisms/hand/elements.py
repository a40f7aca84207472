"""Forces between two bodies: a spring with a damper, and a Timoshenko beam."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.hand.hand_file import Beam, Spring
from hrc_cell.robot.frames import Array, cross_matrix

Locate = Callable[[str], tuple[Array, Array]]
"""From a body's name to its pose and its Jacobian, in the world's axes."""


class Load(NamedTuple):
    """A force along some coordinates of its own, and how it falls as they grow and move."""

    jacobian: Array
    force: Array
    stiffness: Array
    damping: Array


def moved_to(point: Array, pose: Array, jacobian: Array) -> Array:
    """The linear rows of a body's Jacobian, at a point of the world."""
    return np.asarray(jacobian[:3] - cross_matrix(point - pose[:3, 3]) @ jacobian[3:])


class _End(NamedTuple):
    point: Array
    rotation: Array
    linear: Array
    angular: Array


def _ends(element: Spring | Beam, locate: Locate) -> list[_End]:
    ends = []
    for name, local in zip(element.between, element.points, strict=True):
        pose, jacobian = locate(name)
        point = pose[:3] @ [*local, 1.0]
        ends.append(_End(point, pose[:3, :3], moved_to(point, pose, jacobian), jacobian[3:]))
    return ends


class SpringDamper:
    """Made with the bodies where they start."""

    def __init__(self, spring: Spring, locate: Locate) -> None:
        self._spring = spring
        a, b = _ends(spring, locate)
        self._length = math.dist(a.point, b.point) if spring.length is None else spring.length

    def load(self, locate: Locate, v: Array) -> Load:
        """On the way from the first end to the second."""
        spring, (a, b) = self._spring, _ends(self._spring, locate)
        way, jacobian = b.point - a.point, b.linear - a.linear
        length = max(math.hypot(*way), 1e-12)
        along, taut = np.outer(way, way) / length**2, 1 - self._length / length
        stiffness = spring.stiffness * (along + max(taut, 0.0) * (np.eye(3) - along))
        damping = spring.damping * along
        force = -spring.stiffness * taut * way - damping @ jacobian @ v
        return Load(jacobian, force, stiffness, damping)


def beam_stiffness(beam: Beam, length: float) -> Array:
    """6 x 6, from the far end's shift and turn to its wrench. x is along the beam, and y level."""
    nu = beam.poisson
    if len(beam.section) == 1:
        area = math.pi * beam.section[0] ** 2
        about_y = about_z = area * beam.section[0] ** 2 / 4
        twisting, shearing = 2 * about_y, 6 * (1 + nu) / (7 + 6 * nu)
    else:
        (width, height), (thin, thick) = beam.section, sorted(beam.section)
        area, shearing = width * height, 10 * (1 + nu) / (12 + 11 * nu)
        about_y, about_z = area * height**2 / 12, area * width**2 / 12
        twisting = area * thin**2 * (1 / 3 - 0.21 * thin / thick * (1 - (thin / thick) ** 4 / 12))
    E, G, L = beam.young, beam.young / (2 + 2 * nu), length
    compliance = np.diag([L / (E * area), 0, 0, L / (G * twisting), 0, 0])
    for shift, turn, moment, sign in ((1, 5, about_z, 1), (2, 4, about_y, -1)):
        compliance[shift, shift] = L**3 / (3 * E * moment) + L / (shearing * G * area)
        compliance[turn, turn] = L / (E * moment)
        compliance[shift, turn] = compliance[turn, shift] = sign * L**2 / (2 * E * moment)
    return np.asarray(np.linalg.inv(compliance), float)


class TimoshenkoBeam:
    """It is linear in its own frame, so it may move far, but should bend little."""

    def __init__(self, beam: Beam, locate: Locate) -> None:
        self._beam = beam
        a, b = _ends(beam, locate)
        if (length := math.dist(a.point, b.point)) < 1e-4:
            first, second = beam.between
            raise InputError(f"the beam from {first} to {second} has no length. Part its 'points'.")
        x = (b.point - a.point) / length
        y = np.array([-x[1], x[0], 0.0] if math.hypot(x[0], x[1]) > 1e-6 else [0.0, 1.0, 0.0])
        y /= np.linalg.norm(y)
        axes = np.column_stack([x, y, np.cross(x, y)])
        self._clamps = a.rotation.T @ axes, b.rotation.T @ axes
        self._straight, self._stiffness = np.array([length, 0, 0]), beam_stiffness(beam, length)

    def load(self, locate: Locate, v: Array) -> Load:
        """On the far end's shift and turn, as seen from the near end."""
        a, b = _ends(self._beam, locate)
        near, far = a.rotation @ self._clamps[0], b.rotation @ self._clamps[1]
        way, turn = b.point - a.point, near.T @ far
        bent = np.concatenate([near.T @ way - self._straight, pin.log3(turn)])
        jacobian = np.vstack(
            [
                near.T @ (b.linear - a.linear + cross_matrix(way) @ a.angular),
                pin.Jlog3(turn) @ far.T @ (b.angular - a.angular),
            ]
        )
        damping = self._beam.damping * self._stiffness
        force = -self._stiffness @ bent - damping @ jacobian @ v
        return Load(jacobian, force, self._stiffness, damping)
