"""Timed joint trajectories: piecewise polynomials that begin and end at rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.robot.limits import JointLimits

Array = NDArray[np.float64]

MAX_POINTS = 20_000
MAX_DURATION = 86_400.0
"""s"""
MIN_INTERVAL = 1e-4
"""s, between two points."""
START_TOLERANCE = 0.01
"""rad or m: how far a point at time zero may lie from the arm. MoveIt's default is the same."""
REST_SPEED = 1e-3
"""rad/s or m/s: a speed below this at either end is taken for rounding, and set to zero."""
START_SPEED = 0.05
"""Likewise at time zero, where MoveIt states the speed of a millisecond later."""
_SLIVER, _SLIVER_TIME, _SLIVER_WAY = 0.2, 0.02, 0.005
"""A last interval below this share of the one before, and these s and rad, joins that one."""
LIMIT_SLACK = 1.002
"""A plan made right at a limit may pass it by this factor through rounding."""

_ORDER, _PROBES = 6, 40
_POWERS = np.arange(_ORDER)
# Peak speed and acceleration of the quintic that moves by 1 in time 1, from rest to rest.
_QUINTIC_SPEED, _QUINTIC_ACCELERATION = 15 / 8, 10 / np.sqrt(3)


@dataclass(frozen=True)
class Waypoints:
    """A trajectory as a planner states it. Rows are points; columns follow `names`."""

    names: tuple[str, ...]
    times: Array
    positions: Array
    velocities: Array | None = None
    accelerations: Array | None = None
    delay: float = 0.0
    """s that the arm stands still before the time of the points begins."""


@dataclass(frozen=True)
class Trajectory:
    """q(t) = sum of coefficients[i, k] (t - knots[i])^k on the i-th interval."""

    knots: Array
    coefficients: Array
    """Shape (intervals, 6, joints)."""

    @property
    def duration(self) -> float:
        """In s."""
        return float(self.knots[-1])

    def sample(self, time: float) -> list[list[float]]:
        """The position and the velocity at `time`, between 0 and `duration`."""
        index = min(int(self.knots.searchsorted(time, "right")), len(self.coefficients)) - 1
        t = time - float(self.knots[index])
        t2, t3 = t * t, t * t * t
        powers = (
            (1.0, t, t2, t3, t2 * t2, t2 * t3),
            (0.0, 1.0, 2 * t, 3 * t2, 4 * t3, 5 * t2 * t2),
        )
        result: list[list[float]] = np.dot(powers, self.coefficients[index]).tolist()
        return result

    def samples(self, times: Array) -> tuple[Array, Array]:
        """Like `sample`, for an array of times, with the joints last. Past the end it stands."""
        knots, times = self.knots, np.minimum(times, self.duration)
        index = np.minimum(knots.searchsorted(times, "right"), len(knots) - 1) - 1
        powers = ((times - knots[index])[..., None] ** _POWERS)[..., None, :]
        terms = self.coefficients[index]
        slopes = (powers[..., :-1] * _POWERS[1:]) @ terms[..., 1:, :]
        return (powers @ terms)[..., 0, :], slopes[..., 0, :]

    def probe_times(self, steps: int = _PROBES) -> Array:
        """Those of `probe`, in one row."""
        shares = np.linspace(0.0, 1.0, steps + 1)
        return np.ravel(self.knots[:-1, None] + np.diff(self.knots)[:, None] * shares)

    def probe(self, derivative: int, steps: int = _PROBES) -> Array:
        """That derivative at even steps across each interval: (intervals, steps + 1, joints)."""
        powers = np.arange(derivative, _ORDER)
        factors = np.prod([powers - k for k in range(derivative)], axis=0)
        spans = np.diff(self.knots)[:, None] ** (powers - derivative) * factors
        scaled = self.coefficients[:, derivative:] * spans[:, :, None]
        probes = np.linspace(0.0, 1.0, steps + 1)
        return np.asarray(probes[:, None] ** (powers - derivative) @ scaled)

    def to_bytes(self) -> bytes:
        """Little-endian float64: the knots, then the coefficients."""
        return np.concatenate([self.knots, self.coefficients.ravel()]).astype("<f8").tobytes()

    @classmethod
    def from_buffer(cls, buffer: memoryview | bytes, joints: int) -> Self:
        """A view of what `to_bytes` wrote; nothing is copied."""
        values = np.frombuffer(buffer, "<f8")
        intervals = (len(values) - 1) // (_ORDER * joints + 1)
        return cls(values[: intervals + 1], values[intervals + 1 :].reshape(-1, _ORDER, joints))


def rest_to_rest_time(change: Array, limits: JointLimits, share: float = 1.0) -> float:
    """How long a straight quintic move by `change` takes at that share of the limits."""
    distance = np.abs(change)
    by_speed = _QUINTIC_SPEED * distance / (share * limits.velocity)
    by_acceleration = np.sqrt(_QUINTIC_ACCELERATION * distance / (share * limits.acceleration))
    return float(max(by_speed.max(), by_acceleration.max(), 0.02))


def straight_move(start: Array, end: Array, limits: JointLimits, share: float) -> Waypoints:
    """A move along the straight line in joint space, at that share of the limits."""
    time = rest_to_rest_time(end - start, limits, share)
    rest = np.zeros((2, len(start)))
    return Waypoints(limits.names, np.array([0.0, time]), np.array([start, end]), rest, rest)


def check_waypoints(waypoints: Waypoints, joints: tuple[str, ...]) -> None:
    """Raise `InputError` unless the points are well formed and name only these joints."""
    names, times = waypoints.names, waypoints.times
    if unknown := [name for name in names if name not in joints]:
        raise InputError(f"unknown joint {unknown[0][:80]!r}; the joints are {', '.join(joints)}")
    if not names or len(set(names)) != len(names):
        raise InputError("joint_names must name each joint that moves exactly once")
    if not 1 <= len(times) <= MAX_POINTS:
        raise InputError(f"a trajectory has 1 to {MAX_POINTS} points, not {len(times)}")
    for what in ("positions", "velocities", "accelerations"):
        values = getattr(waypoints, what)
        if values is None:
            continue
        if values.shape != (len(times), len(names)):
            raise InputError(f"every point needs {len(names)} {what}, one for each joint")
        if not (sane := np.abs(values) < 1e9).all():
            point, joint = np.argwhere(~sane)[0]
            raise InputError(
                f"{what} of point {point} has {values[point, joint]} for {names[joint]}; "
                "give finite numbers, in radians or metres"
            )
    if waypoints.accelerations is not None and waypoints.velocities is None:
        raise InputError("accelerations are given without velocities; give both or neither")
    _check_timing(waypoints)


def _check_timing(waypoints: Waypoints) -> None:
    times = _without_sliver(waypoints).times
    if not (times[0] >= 0 and times[-1] <= MAX_DURATION):
        raise InputError(f"time_from_start must lie between 0 and {MAX_DURATION:g} s")
    if not (rising := np.diff(times) >= MIN_INTERVAL).all():
        raise InputError(
            f"time_from_start must rise by at least {MIN_INTERVAL:g} s from point to point, "
            f"and does not at point {np.argmin(rising) + 1}"
        )
    if waypoints.velocities is not None:
        ends = {"last": -1} | ({"first": 0} if times[0] < MIN_INTERVAL else {})
        for which, row in ends.items():
            if np.abs(waypoints.velocities[row]).max() > (REST_SPEED if row else START_SPEED):
                raise InputError(
                    f"a trajectory begins and ends at rest; give the {which} point zero velocities"
                )


def _without_sliver(waypoints: Waypoints) -> Waypoints:
    """MoveIt's last interval may be microseconds long, and its speeds are not that exact."""
    times, positions = waypoints.times, waypoints.positions
    if len(times) < 3 or waypoints.velocities is None or waypoints.accelerations is None:
        return waypoints
    last = times[-1] - times[-2]
    resting = np.abs(positions[-1] - positions[-2]).max() <= _SLIVER_WAY
    if not (resting and 0 <= last < min(_SLIVER * (times[-2] - times[-3]), _SLIVER_TIME)):
        return waypoints
    arrays = times, positions, waypoints.velocities, waypoints.accelerations
    times, positions, velocities, accelerations = (np.delete(a, -2, axis=0) for a in arrays)
    return Waypoints(waypoints.names, times, positions, velocities, accelerations, waypoints.delay)


def interpolate(waypoints: Waypoints, start: Array, limits: JointLimits) -> Trajectory:
    """The motion from rest at `start` through the waypoints, for the joints of `limits`.

    Joints that the waypoints do not name stay at `start`. Given accelerations, the pieces are
    quintic; given velocities, cubic; given positions alone, cubic with speeds chosen so that no
    joint overshoots a point. Raises `RefusedError` if the motion would break a limit.
    """
    check_waypoints(waypoints, limits.names)
    waypoints = _without_sliver(waypoints)
    columns = [limits.names.index(name) for name in waypoints.names]
    state = np.zeros((3, len(waypoints.times) + 1, len(start)))
    state[0] = start
    given = (waypoints.positions, waypoints.velocities, waypoints.accelerations)
    for order, values in enumerate(given):
        if values is not None:
            state[order][1:, columns] = values
    times = np.concatenate([[0.0], waypoints.times])
    if times[1] < MIN_INTERVAL:
        # Close the small gap to the first point with a move of its own, so that nothing jumps.
        offset = state[0, 1] - start
        _check_start(offset, limits)
        times[1:] += rest_to_rest_time(offset, limits, share=0.25)
        state[1, 1] = 0.0
    state[1, -1] = 0.0
    if waypoints.velocities is None:
        state[1, 1:-1] = _monotone_speeds(times, state[0])
    if waypoints.accelerations is None:
        coefficients = _cubic(times, state[0], state[1])
    else:
        coefficients = _quintic(times, *state)
    if waypoints.times[0] < MIN_INTERVAL:
        coefficients[0] = _quintic(times[:2], state[0, :2], *np.zeros((2, 2, len(start))))[0]
    if waypoints.delay >= MIN_INTERVAL:
        standing = np.zeros_like(coefficients[:1])
        standing[0, 0] = start
        times = np.concatenate([[0.0], times + waypoints.delay])
        coefficients = np.concatenate([standing, coefficients])
    trajectory = Trajectory(times, coefficients)
    _check_limits(trajectory, start, limits)
    return trajectory


def quintics(times: Array, state: Array) -> Trajectory:
    """Through positions, velocities and accelerations, as `interpolate` goes, but unchecked."""
    return Trajectory(times, _quintic(times, *state))


def slowdown_needed(trajectory: Trajectory, limits: JointLimits) -> float:
    """The factor by which time must be stretched to meet the limits; below 1 if they are met."""
    speed = np.abs(trajectory.probe(1)).max(axis=(0, 1)) / limits.velocity
    acceleration = np.abs(trajectory.probe(2)).max(axis=(0, 1)) / limits.acceleration
    return float(max(speed.max(), np.sqrt(acceleration.max())))


def _check_start(offset: Array, limits: JointLimits) -> None:
    worst = int(np.abs(offset).argmax())
    if abs(offset[worst]) > START_TOLERANCE:
        raise RefusedError(
            f"the point at time 0 is {abs(offset[worst]):.3f} rad from where {limits.names[worst]} "
            f"stands (at most {START_TOLERANCE}); plan from the present joint_states, or give the "
            "first point a later time"
        )


def _monotone_speeds(times: Array, positions: Array) -> Array:
    """At inner points: the harmonic mean of the slopes on either side, or zero at a turn."""
    slopes = np.diff(positions, axis=0) / np.diff(times)[:, None]
    before, after = slopes[:-1], slopes[1:]
    onward = before * after > 0
    return np.where(onward, 2 * before * after / np.where(onward, before + after, 1.0), 0.0)


def _cubic(times: Array, q: Array, v: Array) -> Array:
    h = np.diff(times)[:, None]
    slope, zero = np.diff(q, axis=0) / h, np.zeros_like(q[1:])
    second = (3 * slope - 2 * v[:-1] - v[1:]) / h
    third = (v[:-1] + v[1:] - 2 * slope) / h**2
    return np.stack([q[:-1], v[:-1], second, third, zero, zero], axis=1)


def _quintic(times: Array, q: Array, v: Array, a: Array) -> Array:
    h = np.diff(times)[:, None]
    # What a constant acceleration a[i] leaves to be made up at the end of the interval.
    dq = (q[1:] - q[:-1] - v[:-1] * h - a[:-1] * h**2 / 2) / h**2
    dv = (v[1:] - v[:-1] - a[:-1] * h) / h
    da = a[1:] - a[:-1]
    third = (10 * dq - 4 * dv + da / 2) / h
    fourth = (7 * dv - 15 * dq - da) / h**2
    fifth = (6 * dq - 3 * dv + da / 2) / h**3
    return np.stack([q[:-1], v[:-1], a[:-1] / 2, third, fourth, fifth], axis=1)


def _check_limits(trajectory: Trajectory, start: Array, limits: JointLimits) -> None:
    # An arm that stands beyond a limit may come back, but not go further.
    positions = trajectory.probe(0)
    beyond = np.maximum(
        np.minimum(limits.lower, start) - positions, positions - np.maximum(limits.upper, start)
    )
    if beyond.max() > 1e-9:
        interval, probe, joint = np.unravel_index(beyond.argmax(), beyond.shape)
        raise RefusedError(
            f"{limits.names[joint]} would reach {positions[interval, probe, joint]:.3f}, outside "
            f"its range of {limits.lower[joint]:.3f} to {limits.upper[joint]:.3f} rad"
        )
    rates = ((1, limits.velocity, "rad/s"), (2, limits.acceleration, "rad/s^2"))
    for derivative, limit, unit in rates:
        peak = np.abs(trajectory.probe(derivative)).max(axis=(0, 1))
        joint = (peak / limit).argmax()
        if peak[joint] > limit[joint] * LIMIT_SLACK:
            factor = np.ceil(100 * slowdown_needed(trajectory, limits)) / 100
            raise RefusedError(
                f"{limits.names[joint]} would reach {peak[joint]:.3g} {unit}, above its limit of "
                f"{limit[joint]:.3g}; make the trajectory at least {factor:g} times as slow"
            )
