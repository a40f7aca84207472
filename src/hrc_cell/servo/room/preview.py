"""Looks along a trajectory before it starts, outside the servo."""

from collections.abc import Sequence

import numpy as np

from hrc_cell.errors import RefusedError
from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import Trajectory
from hrc_cell.servo.requests import Hold
from hrc_cell.servo.room.layout import Mask
from hrc_cell.servo.room.lookout import Lookout
from hrc_cell.servo.room.room import Room
from hrc_cell.servo.room.rules import LAW, NOT_ALLOWED, PACE, Rules
from hrc_cell.servo.room.stops import Stops

_LEAST_TURN, _LEAST_TIME = 0.002, 0.012
"""Samples are at least this many rad and s apart."""
_MOST_SAMPLES, _MOST_STRETCHES = 200_000, 200
_PACES = (1.0, 0.8, 0.6, 0.45, 0.3, 0.2, 0.12, 0.06, 0.03)
_RESERVE = 1.15
"""Speeds are taken as this many times as high, for what lies between the samples."""


class Preview:
    """It holds scratch data, so one thread may use it at a time."""

    def __init__(self, rules: Rules) -> None:
        self._room = room = Room(rules)
        self._path = Lookout(room.sweep, LAW, room.watched())
        self._braking = Stops(rules, room.sweep, PACE)

    def hold(self, request: Hold) -> None:
        """As the servo has taken it."""
        if request == self._room.holds[request.chain]:
            return
        self._room.hold(request)
        for lookout in (self._path, self._braking):
            lookout.watch(self._room.watched(), np.ones(len(self._room.layout.first), bool))

    def slow_stretches(
        self,
        trajectory: Trajectory,
        joints: Sequence[int],
        command: Array,
        busy: Sequence[int] = (),
        *,
        by_torque: bool = False,
    ) -> list[list[float]]:
        """Rows of begin, end and the pace at which the gate has room to brake between the two.

        Raises `RefusedError` if the path itself comes too close to anything. Other joints stand
        at `command`; what the `busy` ones move is left to the gate.
        """
        room, layout = self._room, self._room.layout
        watched: Mask = room.watched() & layout.moved_by(joints) & ~layout.moved_by(busy)
        room.set_out(command.tolist())
        times = _times(trajectory)
        path, speeds = _sample(trajectory, times, joints, command)
        self._path.watch(watched)
        points = path.tolist()
        for time, start, end in zip(times[1:].tolist(), points, points[1:], strict=False):
            if (pair := self._path.look(start, end)[1]) >= 0:
                first, second = layout.names(pair)
                raise RefusedError(
                    f"{time:.2f} s into the trajectory, {first} would come within "
                    f"{1e3 * room.rules.margin:g} mm of {second}"
                    + NOT_ALLOWED * bool(layout.excusable[pair])
                    + "; give a path that keeps clear"
                )
            self._path.prepare()
        self._braking.watch(watched)
        lag = room.rules.lag
        paces, left = np.zeros(len(times)), np.arange(len(times))
        for pace in _PACES:
            paces[left] = pace
            behind = (times[left] - _RESERVE * lag * pace * (not by_torque)).clip(0.0)
            tails = _sample(trajectory, behind, joints, command)[0]
            states = tails, path[left], _RESERVE * pace * speeds[left]
            blocked = []
            for tail, position, velocity in zip(*(rows.tolist() for rows in states), strict=True):
                blocked.append(
                    self._braking.blocked(tail, position, velocity, lag * by_torque) >= 0
                )
                self._braking.prepare()
            if not len(left := left[blocked]):
                break
        return _stretches(times, paces, lag)


def _times(trajectory: Trajectory) -> Array:
    times, probes = trajectory.probe_times(), trajectory.probe(0)
    turns = np.abs(np.diff(probes.reshape(len(times), -1), axis=0)).max(axis=1)
    # A step counts as far as it has both the time and the turn.
    along = np.append(0.0, np.cumsum(np.minimum(turns / _LEAST_TURN, np.diff(times) / _LEAST_TIME)))
    count = min(int(along[-1]) + 2, _MOST_SAMPLES)
    inner = np.interp(np.linspace(0, along[-1], count), along, times)
    return np.unique([0.0, *inner, trajectory.duration])


def _sample(
    trajectory: Trajectory, times: Array, joints: Sequence[int], command: Array
) -> tuple[Array, Array]:
    """The whole robot's positions and speeds."""
    path, speeds = np.tile(command, (len(times), 1)), np.zeros((len(times), len(command)))
    path[:, joints], speeds[:, joints] = trajectory.samples(times)
    return path, speeds


def _stretches(times: Array, paces: Array, lag: float) -> list[list[float]]:
    rows: list[list[float]] = []
    for at in np.flatnonzero(paces < 1.0).tolist():
        pace = float(paces[at])
        begin = float(times[max(at - 1, 0)]) - 2 * lag * pace
        end = float(times[min(at + 1, len(times) - 1)])
        if rows and rows[-1][2] == pace and begin <= rows[-1][1]:
            rows[-1][1] = end
        else:
            rows.append([begin, end, pace])
    while len(rows) > _MOST_STRETCHES:
        twos = (rows[at : at + 2] for at in range(0, len(rows), 2))
        rows = [[min(r[0] for r in two), two[-1][1], min(r[2] for r in two)] for two in twos]
    return rows
