"""The platform's state and mass, from late and noisy poses and the winches' load cells.

The model is run with the measured tensions from one pose's time to the next, and each axis is
corrected by an alpha-beta-gamma filter. Its third state is the acceleration that the model lacks.
Upwards, that is put down to the mass. For the law, the state is then run on to the time at which a
new command will act.
"""

import math

import numpy as np

from hrc_cell.compiling import Record, Records, layout, part, records
from hrc_cell.mechanisms.cable.compiling import compiled
from hrc_cell.mechanisms.cable.dynamics import (
    POSITION,
    QUATERNION,
    body_of,
    drift,
    kick,
    pull,
    quaternion_at,
    turn,
    turn_between,
)
from hrc_cell.mechanisms.cable.rig import GRAVITY, Rig
from hrc_cell.robot.frames import Array

LONGEST_GAP = 0.6
"""s over which the model is run at most. After a longer one, the estimate starts anew."""
_KEPT, _STEP = 256, 0.005
_MASS_POLE, _BIAS_POLE = 0.6, 0.08
"""As shares of the bandwidth."""
_MASS_RANGE = 10.0
"""The estimate stays within this factor of the model's."""
_ESTIMATE = layout(
    "time mass model_mass lag bandwidth count",
    state=13,
    bias=6,
    times=_KEPT,
    tensions=(_KEPT, 4),
    scratch=4,
)


class Observer:
    """`state` and `lengths` are those of the last `predict`."""

    def __init__(self, rig: Rig) -> None:
        settings = rig.settings
        given = {"mass": settings.mass, "model_mass": settings.mass, "lag": settings.winch_lag}
        self._estimate = records(
            _ESTIMATE, 1, time=-math.inf, bandwidth=settings.bandwidth, **given
        )
        self._body, self._radius = body_of(rig), rig.radius
        self._mass, self._time = self._estimate["mass"], self._estimate["time"]
        self._counted = self._estimate["count"]
        self.bias: Array = self._estimate["bias"][0]
        """The linear and angular acceleration that the model lacks."""
        self.state, self.lengths = np.zeros(13), np.zeros(4)
        self.state[QUATERNION] = 0, 0, 0, 1

    @property
    def mass(self) -> float:
        """The estimate, with the load."""
        return float(self._mass[0])

    @property
    def time(self) -> float:
        """Of the last pose that was taken."""
        return float(self._time[0])

    def take_tensions(self, time: float, tensions: Array) -> None:
        """Times must rise."""
        _remember(self._estimate, time, tensions)

    def take_pose(self, time: float, pose: Array, greatest_surprise: float) -> bool:
        """`pose` is a position and a quaternion. False if it is farther than that from the model.

        The estimate then starts anew from it, at rest and with the mass that it had.
        """
        if time <= self.time + 1e-4 or not self._counted[0]:
            return True
        anew = time - self.time > LONGEST_GAP
        if not anew and _correct(
            self._body, self._estimate, time, pose, self._radius, greatest_surprise
        ):
            return True
        state = self._estimate["state"][0]
        state[:], self.bias[:], self._time[0] = 0.0, 0.0, time
        state[POSITION], state[QUATERNION] = pose[:3], pose[3:]
        return anew

    def predict(self, lengths_at: float, time: float, command: Array) -> None:
        """The cables' lengths at one time, and the state at a later one, if `command` stands."""
        _predict(self._body, self._estimate, lengths_at, time, command, self.state, self.lengths)


@compiled
def _remember(estimates: Records, time: float, tensions: Array) -> None:
    estimate = estimates[0]
    slot = int(estimate.count) % _KEPT
    estimate.times[slot] = time
    estimate.count += 1
    for cable in range(4):
        estimate.tensions[slot, cable] = tensions[cable]


@part
def _tensions_at(estimate: Record, time: float, command: Array) -> None:
    """Into `scratch`: between two measurements, or after the last on their way to `command`."""
    newest = index = int(estimate.count) - 1
    while index > max(newest - _KEPT + 1, 0) and estimate.times[index % _KEPT] > time:
        index -= 1
    before, after = index % _KEPT, (index + 1) % _KEPT
    since = max(time - estimate.times[before], 0.0)
    if index == newest:
        share, towards = 1 - math.exp(-since / estimate.lag), command
    else:
        share = since / max(estimate.times[after] - estimate.times[before], 1e-9)
        towards = estimate.tensions[after]
    for cable in range(4):
        old = estimate.tensions[before, cable]
        estimate.scratch[cable] = old + share * (towards[cable] - old)


@part
def _run(
    body: Record, estimate: Record, state: Array, start: float, end: float, command: Array
) -> None:
    span = min(max(end - start, 0.0), LONGEST_GAP)
    steps = int(span / _STEP) + 1
    dt = span / steps
    for step in range(steps):
        _tensions_at(estimate, start + (step + 0.5) * dt, command)
        drift(state, dt / 2)
        kick(body, state, estimate.scratch, estimate.mass, dt)
        for axis in range(3):
            state[3 + axis] += dt * estimate.bias[axis]
            state[10 + axis] += dt * estimate.bias[3 + axis]
        drift(state, dt / 2)


@part
def _gains(bandwidth: float, third_pole: float, dt: float) -> tuple[float, float, float]:
    """For value, rate and acceleration. The error has a double pole, and a slower third one."""
    double, third = math.exp(-bandwidth * dt), math.exp(-third_pole * bandwidth * dt)
    alpha, gamma = 1 - double * double * third, (1 - double) * (1 - double) * (1 - third)
    return alpha, (3 - alpha - gamma / 2 - 2 * double - third) / dt, gamma / (dt * dt)


@compiled
def _correct(
    bodies: Records, estimates: Records, time: float, pose: Array, radius: float, limit: float
) -> bool:
    body, estimate = bodies[0], estimates[0]
    state, dt = estimate.state, time - estimate.time
    _run(
        body,
        estimate,
        state,
        estimate.time,
        time,
        estimate.tensions[int(estimate.count - 1) % _KEPT],
    )
    estimate.time = time
    shift = pose[0] - state[0], pose[1] - state[1], pose[2] - state[2]
    twist = turn_between(quaternion_at(state, 6), quaternion_at(pose, 3))
    far = math.sqrt(shift[0] * shift[0] + shift[1] * shift[1] + shift[2] * shift[2])
    angle = math.sqrt(twist[0] * twist[0] + twist[1] * twist[1] + twist[2] * twist[2])
    if not far + radius * angle <= limit:
        return False
    alpha, beta, gamma = _gains(estimate.bandwidth, _BIAS_POLE, dt)
    turn(state, (alpha * twist[0], alpha * twist[1], alpha * twist[2]))
    for axis in range(3):
        state[10 + axis] += beta * twist[axis]
        estimate.bias[3 + axis] += gamma * twist[axis]
    for axis in range(2):
        state[axis] += alpha * shift[axis]
        state[3 + axis] += beta * shift[axis]
        estimate.bias[axis] += gamma * shift[axis]
    alpha, beta, gamma = _gains(estimate.bandwidth, _MASS_POLE, dt)
    state[2] += alpha * shift[2]
    state[5] += beta * shift[2]
    lift, model = 0.0, estimate.model_mass
    for cable in range(4):
        lift += estimate.scratch[cable] * pull(body, state, cable)[0][2]
    # The acceleration is linear in 1 / mass, with the cables' lift as the factor.
    per_kg = 1 / estimate.mass + gamma * shift[2] / max(lift, model * GRAVITY / _MASS_RANGE)
    estimate.mass = 1 / min(max(per_kg, 1 / (_MASS_RANGE * model)), _MASS_RANGE / model)
    return True


@compiled
def _predict(
    bodies: Records,
    estimates: Records,
    lengths_at: float,
    time: float,
    command: Array,
    state: Array,
    lengths: Array,
) -> None:
    body, estimate = bodies[0], estimates[0]
    for index in range(13):
        state[index] = estimate.state[index]
    lengths_at = min(max(lengths_at, estimate.time), time)
    _run(body, estimate, state, estimate.time, lengths_at, command)
    for cable in range(4):
        lengths[cable] = pull(body, state, cable)[2]
    _run(body, estimate, state, lengths_at, time, command)
