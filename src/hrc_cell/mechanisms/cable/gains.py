"""The linear laws behind the input transformation, for one equilibrium.

With the position linearised exactly, the angles remain as internal dynamics: three undamped modes.
The classical law holds the position whatever they do, and has only the spare tension left for them,
which reaches one mode or little more. The modified law lets its second branch move the platform a
little. Then the branches act on each other, so one LQR designs the gains of both.
"""

from typing import Literal

import numpy as np
from scipy.linalg import solve_continuous_are

from hrc_cell.mechanisms.cable.rig import Rig, spare_tensions
from hrc_cell.robot.frames import Array

Kind = Literal["modified", "classical"]

_COSTLY_ERRORS = 0.01, 0.02, 0.2
"""m s, m and m/s of position that cost as much as one cable's allowance."""
_COSTLY_SWING = 0.5
"""m/s at the platform's rim, likewise."""
_OF_THE_MARGIN, _OF_THE_RATE = 0.5, 0.05
"""A cable's allowance is this share of its margin, and at most what its rate gives in this time."""
_DISCOUNT = 0.05
"""1/s: a mode that no input reaches, as yaw in the middle of the room, then has a finite cost."""


def linearised(rig: Rig, position: Array, rotation: Array, shares: Array) -> tuple[Array, ...]:
    """For the law's errors e and inputs v: A, B, C, D of de/dt = A e + B v and dT/m = C e + D v."""
    wrenches = rig.wrenches(position, rotation)
    stiffness = rig.stiffness(position, rotation, shares)
    pose = np.eye(15)[[3, 4, 5, 9, 10, 11]]
    D = np.linalg.inv(np.vstack([wrenches[:3], spare_tensions(wrenches)]))
    C = -D[:, :3] @ stiffness[:3] @ pose
    A, B = np.zeros((15, 15)), np.zeros((15, 4))
    A[0:6, 3:9], A[9:12, 12:], B[6:9, :3] = np.eye(6), np.eye(3), np.eye(3)
    A[12:] = (stiffness[3:] @ pose + wrenches[3:] @ C) / rig.inertia[:, None]
    B[12:] = wrenches[3:] @ D / rig.inertia[:, None]
    return A, B, C, D


def gains(
    rig: Rig, position: Array, rotation: Array, shares: Array, mass: float, kind: Kind
) -> Array:
    """(4, 15): K of v = -K e."""
    A, B, _, D = linearised(rig, position, rotation, shares)
    settings, tensions = rig.settings, mass * shares
    margins = np.minimum(tensions - settings.min_tension, settings.max_tension - tensions)
    allowances = np.minimum(_OF_THE_MARGIN * margins, _OF_THE_RATE * settings.tension_rate) / mass
    effort = D / allowances.clip(0.05, 2.0)[:, None]
    R = effort.T @ effort
    weights = np.repeat([*np.reciprocal(_COSTLY_ERRORS), 0.0, rig.radius / _COSTLY_SWING], 3)
    Q = np.diag(weights**2)
    if kind == "modified":
        return _lqr(A, B, Q, R)
    K = np.zeros((4, 15))
    K[:3, :9] = _lqr(A[:9, :9], B[:9, :3], Q[:9, :9], R[:3, :3])
    K[3:, 9:] = _lqr(A[9:, 9:], B[9:, 3:], Q[9:, 9:], R[3:, 3:])
    return K


def _lqr(A: Array, B: Array, Q: Array, R: Array) -> Array:
    cost = solve_continuous_are(A - _DISCOUNT * np.eye(len(A)), B, Q, R)
    return np.asarray(np.linalg.solve(R, B.T @ cost), float)
