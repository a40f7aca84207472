"""Input-output feedback linearisation, on two branches.

The outputs are x, y and z. With A the cables' directions at the estimated pose and n the mix of
tensions that exerts no force, the input transformation (the paper's equation 14) is

    T(v) = m E^-1 v,    E = [A; n^T],

after which the position's acceleration is v[:3] less gravity, whatever the platform's angles do.
The first branch feeds it the reference and the errors of position, and the second the errors of
orientation. Their tensions are added. `gains` says what sets the classical law apart.
"""

import math

import numpy as np

from hrc_cell.compiling import Records, layout, part, records
from hrc_cell.mechanisms.cable.compiling import compiled
from hrc_cell.mechanisms.cable.dynamics import body_of, pull, quaternion_at, turn_between
from hrc_cell.mechanisms.cable.observer import Observer
from hrc_cell.mechanisms.cable.rig import GRAVITY, Rig
from hrc_cell.robot.frames import Array

PERIOD = 0.01
"""s between two commands."""
_ERRORS, _FIRST_OF_SWING = 15, 9
"""The position's integral, the position and its rate; then the angles and their rate."""
_WAY, _QUATERNION, _TURN, _SHARES, _SPARE, _GAINS = 3, 6, 10, 13, 17, 21
_LAW = layout(
    "low high rate radius",
    reference=_GAINS + 4 * _ERRORS,
    errors=_ERRORS,
    system=(4, 6),
    demand=4,
    command=4,
)


def table_of(
    positions: Array, quaternions: Array, turns: Array, shares: Array, spare: Array, gains: Array
) -> Array:
    """A row for each of the evenly spaced points of a line. `turns` are rad for the whole way."""
    way = np.broadcast_to(positions[-1] - positions[0], positions.shape)
    columns = positions, way, quaternions, turns, shares, spare, gains.reshape(len(gains), -1)
    return np.ascontiguousarray(np.hstack(columns))


class Law:
    """In each cycle, `compare` and then `command`."""

    def __init__(self, rig: Rig) -> None:
        settings = rig.settings
        limits = {"low": settings.min_tension, "high": settings.max_tension}
        self._law = records(_LAW, 1, rate=settings.tension_rate, radius=rig.radius, **limits)
        self._body = body_of(rig)
        self.tensions: Array = self._law["command"][0]
        """N: the last command."""
        self.demand: Array = self._law["demand"][0]
        """N: what the two branches asked for, before the limits."""
        self._reference, self._errors = self._law["reference"][0], self._law["errors"][0]
        self.clipped = self.slowed = 0
        """The cycles in which the limits of tension, and the limit of its rate, have acted."""

    @property
    def reference(self) -> Array:
        """The position and quaternion with which the platform was last compared."""
        return np.concatenate([self._reference[:_WAY], self._reference[_QUATERNION:_TURN]])

    @property
    def error(self) -> float:
        """The distance from that position."""
        return math.hypot(*self._errors[3:6].tolist())

    @property
    def drift(self) -> float:
        """The speed against the reference."""
        return math.hypot(*self._errors[6:9].tolist())

    @property
    def swing(self) -> float:
        """The angular speed against the reference."""
        return math.hypot(*self._errors[12:].tolist())

    def forget(self) -> None:
        """Empty the integrator."""
        self._errors[:3] = 0.0

    def compare(self, state: Array, table: Array, fraction: float, rate: float) -> float:
        """Returns how far a point of the platform is from its place at `fraction`, at most."""
        return _compare(self._law, state, table, fraction, rate)

    def command(self, observer: Observer, acceleration: float, dt: float) -> None:
        """Set `tensions`. `acceleration` is that of the fraction."""
        state, bias, mass = observer.state, observer.bias, observer.mass
        clipped, slowed = _command(self._body, self._law, state, bias, mass, acceleration, dt)
        self.clipped += clipped
        self.slowed += slowed


@compiled
def _compare(laws: Records, state: Array, table: Array, fraction: float, rate: float) -> float:
    reference, errors = laws[0].reference, laws[0].errors
    place = min(max(fraction, 0.0), 1.0) * (len(table) - 1)
    row = min(int(place), len(table) - 2)
    for column in range(table.shape[1]):
        first = table[row, column]
        reference[column] = first + (place - row) * (table[row + 1, column] - first)
    twist = turn_between(quaternion_at(reference, _QUATERNION), quaternion_at(state, 6))
    far = angle = 0.0
    for axis in range(3):
        errors[3 + axis] = shift = state[axis] - reference[axis]
        errors[6 + axis] = state[3 + axis] - rate * reference[_WAY + axis]
        errors[9 + axis] = twist[axis]
        errors[12 + axis] = state[10 + axis] - rate * reference[_TURN + axis]
        far, angle = far + shift * shift, angle + twist[axis] * twist[axis]
    return float(math.sqrt(far) + laws[0].radius * math.sqrt(angle))


@part
def _solve(system: Array) -> None:
    """Gauss-Jordan with pivoting: [E | v1 v2] becomes [1 | E^-1 v1, E^-1 v2]."""
    for column in range(4):
        best = column
        for row in range(column, 4):
            if abs(system[row, column]) > abs(system[best, column]):
                best = row
        pivot = system[best, column]
        for entry in range(6):
            scaled = system[best, entry] / pivot
            system[best, entry] = system[column, entry]
            system[column, entry] = scaled
        for row in range(4):
            factor = system[row, column] if row != column else 0.0
            for entry in range(6):
                system[row, entry] -= factor * system[column, entry]


@compiled
def _command(
    bodies: Records,
    laws: Records,
    state: Array,
    bias: Array,
    mass: float,
    acceleration: float,
    dt: float,
) -> tuple[bool, bool]:
    law = laws[0]
    reference, errors, system = law.reference, law.errors, law.system
    system[3, 4] = 0.0
    for cable in range(4):
        system[0, cable], system[1, cable], system[2, cable] = pull(bodies[0], state, cable)[0]
        system[3, cable] = reference[_SPARE + cable]
        system[3, 4] += reference[_SPARE + cable] * reference[_SHARES + cable]
    for axis in range(3):
        system[axis, 4] = acceleration * reference[_WAY + axis] - bias[axis]
    system[2, 4] += GRAVITY
    for row in range(4):
        system[row, 5] = 0.0
        for index in range(_ERRORS):
            branch = 4 if index < _FIRST_OF_SWING else 5
            system[row, branch] -= reference[_GAINS + row * _ERRORS + index] * errors[index]
    _solve(system)

    clipped, largest = False, 0.0
    for cable in range(4):
        law.demand[cable] = demand = mass * (system[cable, 4] + system[cable, 5])
        clipped |= not law.low <= demand <= law.high
        within = (
            min(max(demand, law.low), law.high) if math.isfinite(demand) else law.command[cable]
        )
        system[cable, 0] = change = within - law.command[cable]
        largest = max(largest, abs(change))
    # All four are slowed alike, so that the change of the wrench keeps its direction.
    share = min(law.rate * min(dt, 2 * PERIOD) / max(largest, 1e-9), 1.0)
    for cable in range(4):
        law.command[cable] += share * system[cable, 0]
    if share == 1.0 and not clipped:
        for axis in range(3):
            errors[axis] += dt * errors[3 + axis]
    return clipped, share < 1.0
