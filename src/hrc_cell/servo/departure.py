"""All that is worked out for a trajectory before it starts, outside the servo."""

from collections.abc import Sequence

import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import Trajectory
from hrc_cell.servo.config import ServoConfig
from hrc_cell.servo.requests import Start
from hrc_cell.servo.room.preview import Preview

_SLOWEST, _FASTEST = 0.02, 0.5
"""m/s: a link's peak is taken as at least the first, and is not worked out above the second."""
_ALLOWANCE = 1.05
"""What lies between two samples may be this many times as fast as the fastest of them."""


class Departures:
    """It holds scratch data, so one thread may use it at a time."""

    def __init__(self, config: ServoConfig) -> None:
        self.preview = Preview(config.room)
        self._envelope, self._zones = config.geometry()
        self._speeds = config.limits.velocity

    def request(
        self, bare: Start, command: Array, busy: Sequence[int], *, by_torque: bool
    ) -> Start:
        """That request with its stations, slow stretches and peaks, or else `RefusedError`.

        The robot stands at `command`, but for the `busy` joints, which other goals move.
        """
        path, joints, zones = bare.trajectory, bare.joints, self._zones
        return bare._replace(
            passages=zones.passages(path, joints, command, self._speeds) if zones else [],
            slow=self.preview.slow_stretches(path, joints, command, busy, by_torque=by_torque),
            # By torque the gate judges the measured speeds, which need the wider margin.
            peaks=[] if by_torque else self._peaks(path, list(joints), command),
        )

    def _peaks(self, path: Trajectory, joints: list[int], command: Array) -> list[float]:
        """It steps by as much as no link can pass the allowance unseen."""
        if (envelope := self._envelope) is None:
            return []
        levers, times = np.array(envelope.joint_levers)[joints], path.probe_times()
        places, slopes = (path.probe(order).reshape(len(times), -1) for order in (0, 1))
        speeds, turns = np.abs(slopes), np.abs(np.diff(places, axis=0))
        rough = speeds @ levers
        # A link's speed changes with the joints' speeds, and with their axes and levers.
        changes = np.abs(np.diff(slopes, axis=0)) @ levers
        changes += rough[1:] * turns.sum(axis=1) + speeds[1:].sum(axis=1) * (turns @ levers)
        changed = np.append(0.0, np.cumsum(changes + 1e-12))
        q, velocity = command.copy(), np.zeros(len(command))

        def speed_at(time: float) -> float:
            q[joints], velocity[joints] = path.sample(time)
            return envelope.fastest(q.tolist(), velocity.tolist())

        along, peak = 0.0, max(speed_at(float(times[rough.argmax()])), _SLOWEST)
        while along < changed[-1] and peak <= _FASTEST:
            speed = speed_at(float(np.interp(along, changed, times)))
            peak = max(peak, speed)
            along += _ALLOWANCE * peak - speed
        share = max(float((speeds / self._speeds[joints]).max()), 1e-6)
        return [share, _ALLOWANCE * peak] if peak <= _FASTEST else []
