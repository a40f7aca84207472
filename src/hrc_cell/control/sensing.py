"""One arm's wrench, from whichever source, with the tool's weight and the bias taken out."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hrc_cell.control.algebra import inner, into, out_of, put, size, take
from hrc_cell.control.arm import LEVER, ArmSetup
from hrc_cell.control.compiling import Records, compiled, layout, records
from hrc_cell.control.observers import LAGS, TORQUE, TorqueObserver
from hrc_cell.control.state import Stateful
from hrc_cell.robot.dynamics import GRAVITY, ArmModel
from hrc_cell.robot.frames import Array, cross_matrix, inverse, wrench_transform

_CALM_TIME = 0.1
"""s: the time constant of the wrench that decides on contact, limits at rest, and zeroing."""
_SETTLED = 0.6
"""s at rest before that wrench is the resting one."""
_FASTEST_DRIFT = 0.05
"""N/s: a slower change at rest is taken for drift, and a faster one for contact."""
_LEAST_CONFIDENCE = 0.25
_FROZEN = 0.1
"""s for which a sensor may repeat every digit."""
_MOUNT = layout(
    "threshold by_joints",
    bias=6,
    to_tcp=(6, 6),
    to_raw=(6, 6),  # From the sensor's signals, or from a wrench in the tool point's frame.
    weight=(6, 3),  # From the world's z, in the tool point's axes, to the flange's wrench.
)
_KEPT = layout("age rested", zeroed=6, calm=6, baseline=6)


def size_of(wrench: Sequence[float]) -> float:
    """The greater of the force, and the force that stands for the torque."""
    return max(math.hypot(*wrench[:3]), math.hypot(*wrench[3:]) / LEVER)


class _ExternalTorques(TorqueObserver):
    """The robot has taken out its own dynamics and its tool's weight, which leaves the noise."""

    def __init__(self, setup: ArmSetup, model: ArmModel) -> None:
        super().__init__(replace(setup, source="joint_torque"), model)

    def step(self, q: Array, velocity: Array, measured: Array, dt: float) -> None:  # noqa: ARG002
        """`measured` is what the world does to each joint."""
        share = dt / (self._lag + dt) if self._running else 1.0
        self._kept[TORQUE] += share * (measured - self._kept[TORQUE])
        self._running = True


class Sensing(Stateful):
    """Call `step` in each cycle."""

    def __init__(self, setup: ArmSetup) -> None:
        self._setup, self._model, sensor = setup, setup.model(), setup.sensor
        external = setup.source == "external_torque"
        self.lag = LAGS.get("joint_torque" if external else setup.source, 0.0)
        observer = _ExternalTorques if external else TorqueObserver
        self._observer = observer(setup, self._model) if self.lag else None
        self._to_flange = wrench_transform(setup.flange_T_tcp)
        gauges = np.array(sensor.coupling.matrix) if sensor.coupling else np.eye(6)
        gauges *= 1 if sensor.reads == "on_tool" else -1
        weight = 0.0 if sensor.compensated and not self.lag else -GRAVITY * setup.mass
        levers = np.vstack([np.eye(3), cross_matrix(np.array(setup.centre))])
        self._mount = records(
            _MOUNT,
            threshold=setup.contact_force,
            by_joints=bool(self.lag),
            bias=setup.bias,
            to_tcp=wrench_transform(inverse(setup.flange_T_tcp)),
            to_raw=self._to_flange if self.lag else wrench_transform(sensor.pose.matrix) @ gauges,
            weight=weight * levers @ setup.flange_T_tcp[:3, :3],
        )
        self._kept, self.values = records(_KEPT), np.zeros((3, 6))
        """Rows of `wrench`, `raw` and `world`."""
        self.force = 0.0
        self.confidence, self.trusted = 0.0, setup.knows_friction
        self.fault = "no force has been read yet"
        self._signals: list[float] = []
        self._repeated = 0.0

    @property
    def wrench(self) -> Array:
        """What the world does to the tool: at the tool point, and in that frame's axes."""
        return np.array(self.values[0])

    @property
    def raw(self) -> Array:
        """At the flange and in its axes, with the weight and the bias still in it."""
        return np.array(self.values[1])

    @property
    def world(self) -> Array:
        """The force and the torque of `wrench`, in the world's axes."""
        return np.array(self.values[2]).reshape(2, 3)

    def step(
        self, q: Array, velocity: Array, signals: Sequence[float], dt: float, *, moving: bool
    ) -> None:
        """`signals` are the sensor's six, or the joints' torques."""
        was_faulty = bool(self.fault)
        if not self._accept(list(signals), len(q) if self.lag else 6, dt):
            return
        _, rotation, jacobian = self._model.locate(q)
        felt, self.confidence = np.array(signals, float), 1.0
        if self._observer:
            if was_faulty:
                self._observer.restart()
            self._observer.step(q, velocity, felt, dt)
            felt = self._observer.wrench(jacobian)
            self.confidence = self._observer.confidence * self.trusted
        self.force = _compensate(self._mount, self._kept, rotation, felt, self.values, dt, moving)

    @property
    def resting(self) -> float:
        """The size of the wrench without its noise, in N."""
        return size_of(self._kept["calm"][0].tolist())

    @property
    def resting_force(self) -> float:
        """Likewise, of the force alone."""
        return math.hypot(*self._kept["calm"][0, :3].tolist())

    @property
    def telling(self) -> bool:
        """Whether the wrench is good enough to act on."""
        return self.confidence >= _LEAST_CONFIDENCE

    def zero(self) -> str:
        """Take the present wrench for bias. Returns the reason if that is refused."""
        if self.fault:
            return self.fault
        kept = self._kept[0]
        if kept["rested"] < _SETTLED:
            return f"the arm must have been at rest, with no goal, for {_SETTLED:g} s"
        # What friction hides at rest changes with every move, so motor torques get more room.
        room = self._setup.contact_force * (2 if self._setup.source == "motor_torque" else 1)
        if (change := size_of((kept["calm"] - kept["baseline"]).tolist())) > room:
            return (
                f"the wrench has changed by {change:.1f} N, faster than a sensor drifts. Move the "
                "tool clear; if it touches nothing, run 'hrc identify payload'"
            )
        kept["zeroed"] += self._to_flange @ kept["calm"]
        kept["calm"] = kept["baseline"] = 0.0
        return ""

    def _accept(self, signals: list[float], count: int, dt: float) -> bool:
        self._repeated = self._repeated + dt if signals == self._signals else 0.0
        if len(signals) != count or not math.isfinite(sum(signals)):
            self.fault = "the force signals are missing or not finite"
        else:
            self.fault = "the force signals are frozen" if self._repeated > _FROZEN else ""
            self._signals = signals
        if self.fault:
            self.confidence = 0.0
        return not self.fault


@compiled
def _compensate(
    mounts: Records,
    states: Records,
    rotation: Array,
    felt: Array,
    values: Array,
    dt: float,
    moving: bool,
) -> float:
    """Set `values` from the signals, or from the joints' wrench. Returns the size of the force."""
    mount, kept, wrench, net = mounts[0], states[0], values[0], np.empty(6)
    for at in (0, 3):
        put(felt, at, into(rotation, take(felt, at)) if mount.by_joints else take(felt, at))
    for row in range(6):
        weight = inner(mount.weight, row, rotation[2])
        values[1, row] = inner(mount.to_raw, row, felt) + weight * mount.by_joints
        net[row] = values[1, row] - weight - mount.bias[row] - kept.zeroed[row]
    kept.age, kept.rested = kept.age + dt, 0.0 if moving else kept.rested + dt
    for row in range(6):
        wrench[row] = inner(mount.to_tcp, row, net)
        kept.calm[row] += (wrench[row] - kept.calm[row]) * dt / min(kept.age, _CALM_TIME)
    for row in range(6):
        net[row] = kept.calm[row] - kept.baseline[row]
    change = max(size(net, 0), size(net, 3) / LEVER, _FASTEST_DRIFT * dt)
    share = (
        1.0 if kept.age < _SETTLED else (change < mount.threshold) * _FASTEST_DRIFT * dt / change
    )
    for row in range(6):
        kept.baseline[row] += share * net[row]
    for at in (0, 3):
        put(values[2], at, out_of(rotation, take(wrench, at)))
    return size(wrench, 0)
