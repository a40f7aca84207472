"""A mechanism over time: simulated from its efforts, or the efforts that a motion needs.

A step is backward Euler, linearised once. So stiff beams and light fingers do not limit its length,
and the price is a damping ratio of half the step times a vibration's angular frequency.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pinocchio as pin
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline, PchipInterpolator

from hrc_cell.errors import HrcError, InputError
from hrc_cell.grasping import Contact, Grasp, Transmission
from hrc_cell.mechanisms.hand.anatomy import FINGERS, LOWER, PALM, UPPER
from hrc_cell.mechanisms.hand.constraints import reconstruct
from hrc_cell.mechanisms.hand.dynamics import Mechanism
from hrc_cell.mechanisms.hand.elements import moved_to
from hrc_cell.mechanisms.hand.hand_file import LONGEST_RUN, HandFile
from hrc_cell.robot.frames import Array

SAMPLE = 0.01
"""s between two rows of a simulation."""
SHORTEST_STEP, MOST_STEPS = 1e-5, 1_000_000
_STOP = 200.0
"""N m/rad, beyond a joint's range."""
_SERVO_LAG = 0.01
"""s: the servos' damping over their stiffness."""
_FASTEST, _MOST_TRIES = 1e4, 10


class Series(NamedTuple):
    """A row of values for each of some rising times."""

    times: Array
    values: Array

    def at(self, times: Array) -> Array:
        """Smooth, with no overshoot. Before the first and after the last, they stand."""
        if len(self.times) == 1:
            return np.repeat(self.values, len(times), axis=0)
        return np.asarray(PchipInterpolator(*self)(times.clip(self.times[0], self.times[-1])))


class Run(NamedTuple):
    """A row for each time. Poses and forces are in the world."""

    times: Array
    q: Array
    torques: Array
    """Those that drive the hand's joints."""
    forces: Array
    """On each fingertip."""
    palm: Array
    poses: Array
    """Of each body."""
    efforts: Array
    """Of each body's actuator."""


def motion_of(file: HandFile) -> Series | None:
    """The hand's own, if the file has one."""
    if not file.motion:
        return None
    postures = reconstruct([key.posture for key in file.motion], 2)
    return Series(np.array([key.time for key in file.motion]), postures)


def needed(mechanism: Mechanism, motion: Series) -> Run:
    """Inverse dynamics along a spline through the postures. The bodies stay where they start."""
    if len(motion.times) > 1:
        spline = CubicSpline(*motion)
        speeds, accelerations = spline(motion.times, 1), spline(motion.times, 2)
    else:
        speeds = accelerations = np.zeros((1, 24))
    q, (v, a), rows = mechanism.start.copy(), np.zeros((2, mechanism.model.nv)), []
    for index, time in enumerate(motion.times.tolist()):
        q[mechanism.hand_q] = motion.values[index]
        v[mechanism.hand_v], a[mechanism.hand_v] = speeds[index], accelerations[index]
        rows.append(_row(mechanism, time, q, mechanism.inverse(q, v, a)))
    return Run(*map(np.array, zip(*rows, strict=True)))


def simulate(
    mechanism: Mechanism,
    duration: float,
    motion: Series | None = None,
    torques: Series | None = None,
    dt: float = 0.001,
    progress: Callable[[float], None] = lambda _: None,
) -> Run:
    """From rest. Servos pull the joints towards `motion`, and `torques` are added to theirs."""
    each = steps_per_sample(duration, dt)
    dt, steps = SAMPLE / each, each * math.ceil(duration / SAMPLE - 1e-9)
    times: Array = np.arange(steps + 2, dtype=np.float64) * dt
    file, places = mechanism.file, mechanism.places
    wanted = motion.at(times) if motion else np.zeros((len(times), 1))
    added = torques.at(times) if torques else np.zeros((len(times), 1))
    gain = file.stiffness if motion else 0.0
    q, v, constant = mechanism.start.copy(), *np.zeros((2, mechanism.model.nv))
    paths = []
    for body in file.bodies:
        constant[places[body.name].speeds] = body.effort
        if body.motion:
            paths.append((places[body.name], Series(*np.array(body.motion).T).at(times)))
    driven = [place.speeds[0] for place, _ in paths]
    free, joints, rows = np.setdiff1d(range(len(v)), driven), mechanism.hand_v, []
    among_free = np.searchsorted(free, joints)
    for step in range(steps + 1):
        at, change = q[mechanism.hand_q], np.zeros(len(v))
        matrix, push = _linearised(mechanism, q, v, dt)
        drive, hold = constant.copy(), gain * (dt + _SERVO_LAG)
        lead = wanted[step + 1] + _SERVO_LAG * (wanted[step + 1] - wanted[step]) / dt
        drive[joints] = added[step] + gain * (lead - at) - hold * v[joints]
        push += drive
        matrix[joints, joints] += hold
        change[driven] = [(path[step + 1] - q[place.position]) / dt for place, path in paths]
        change[driven] -= v[driven]
        system = matrix[free][:, free], (push - matrix @ change)[free]
        change[free] = _with_stops(*system, among_free, at, v[joints], dt)
        if step % each == 0:
            drive[joints] -= hold * change[joints]
            drive[driven] = (matrix @ change - push)[driven]
            rows.append(_row(mechanism, times[step], q, drive))
            progress(step / steps)
        v = v + change
        if not np.abs(v).max() < _FASTEST:
            raise HrcError(
                f"the simulation ran away after {times[step]:.3f} s. Shorten the step, or give the "
                "bodies damping, more mass or smaller efforts."
            )
        mechanism.drag(v, dt)
        q = pin.integrate(mechanism.model, q, dt * v)
    return Run(*map(np.array, zip(*rows, strict=True)))


def grasps(mechanism: Mechanism) -> dict[str, tuple[Grasp, Transmission]]:
    """Of each body that two fingertips or more touched at the end of a simulation."""
    held = {}
    for index, body in enumerate(mechanism.file.bodies):
        touches = [touch for touch in mechanism.touches if touch.body == index]
        if len(touches) > 1 and body.solid:
            contacts = [Contact(touch.point, -touch.normal, body.friction) for touch in touches]
            grasp = Grasp(contacts, mechanism.pose(body.name)[:3] @ [*body.solid.pose.xyz, 1.0])
            jacobians = []
            for touch in touches:
                pose, whole = mechanism.locate(f"{FINGERS[touch.finger]}_tip")
                there = np.vstack([moved_to(touch.point, pose, whole), whole[3:]])
                jacobians.append(there[:, mechanism.hand_v])
            held[body.name] = grasp, Transmission(grasp, jacobians)
    return held


def steps_per_sample(duration: float, dt: float) -> int:
    """Raises `InputError` for a simulation that is too long, or a step that is not of use."""
    if not SAMPLE <= duration <= LONGEST_RUN:
        raise InputError(f"a simulation lasts {SAMPLE:g} to {LONGEST_RUN:g} s, not {duration:g}.")
    if not SHORTEST_STEP <= dt <= SAMPLE:
        raise InputError(f"a step is {SHORTEST_STEP:g} to {SAMPLE:g} s, not {dt:g}.")
    if duration / dt > MOST_STEPS:
        raise InputError(f"that is over {MOST_STEPS} steps. Shorten the run, or lengthen the step.")
    return math.ceil(SAMPLE / dt - 1e-9)


def _linearised(mechanism: Mechanism, q: Array, v: Array, dt: float) -> tuple[Array, Array]:
    """The matrix that takes a step's change of speed to efforts, and the efforts with no change."""
    mass, bias = mechanism.inertia(q, v)
    matrix, push = mass / dt + np.diag(mechanism.damping), -bias - mechanism.damping * v
    for jacobian, force, stiffness, damping in mechanism.loads(q, v):
        matrix += jacobian.T @ (damping + dt * stiffness) @ jacobian
        push += (force - dt * stiffness @ (jacobian @ v)) @ jacobian
    return matrix, push


def _with_stops(
    matrix: Array, push: Array, joints: NDArray[np.intp], at: Array, speeds: Array, dt: float
) -> Array:
    """The change of speed, with a stop on just those of the hand's joints that end beyond one."""
    ends = at
    for _ in range(_MOST_TRIES):
        limits = ends.clip(LOWER, UPPER)
        stops, stiffer, pushed = _STOP * (ends != limits), matrix.copy(), push.copy()
        stiffer[joints, joints] += dt * stops
        pushed[joints] -= stops * (at + dt * speeds - limits)
        change: Array = np.linalg.solve(stiffer, pushed).astype(float)
        ends = at + dt * (speeds + change[joints])
        if np.array_equal((ends < LOWER) | (ends > UPPER), stops > 0):
            break
    return change


def _row(mechanism: Mechanism, time: float, q: Array, efforts: Array) -> tuple[object, ...]:
    bodies = mechanism.file.bodies
    speeds = [mechanism.places[body.name].speeds for body in bodies]
    return (
        time,
        q[mechanism.hand_q],
        efforts[mechanism.hand_v],
        mechanism.fingertip_forces(),
        mechanism.pose(PALM),
        np.reshape([mechanism.pose(body.name) for body in bodies], (-1, 4, 4)),
        [efforts[own[0]] if len(own) == 1 else 0.0 for own in speeds],
    )
