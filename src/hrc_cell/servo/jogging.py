"""One press of a jog key in progress: a joint or the tool moves for as long as it is held.

It never resumes. It needs no Cartesian law, and so no compiler.
"""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hrc_cell.cell.jog import TOP_SPEED, TURN_PER_METRE
from hrc_cell.control.spec import ENDING, POSITION, Spec
from hrc_cell.robot.frames import Array
from hrc_cell.servo.requests import Jog

if TYPE_CHECKING:
    from hrc_cell.robot.envelope import Envelope
    from hrc_cell.servo.config import ServoConfig

_RAMP = 0.25
"""s from rest to the wanted speed, so that a short press makes a small step."""
_JOINT_SHARE, _BELOW_THE_GATE = 0.5, 0.89
_LIMIT_MARGIN, _LIMIT_TIME = 0.02, 0.25
"""A joint stays this many rad from its limit, and nears that point with this time constant."""
_SINGULAR, _NEARLY_SINGULAR, _SINGULAR_TIME = 0.03, 0.2, 0.4
"""As for the Cartesian modes: on the Jacobian's least singular value."""
_PROBE, _OFF_COURSE = 1e-4, 0.01
_STANDING = 1e-3
"""Of the wanted speed: less is none."""


class Jogging:
    """To the rest of the servo it is a `Motion`, and its own pilot.

    It holds every joint of the robot, because the gate's limit on speed is for all of them.
    """

    spec = Spec("jog", POSITION * 6, np.eye(3).tolist(), False, [0.0] * 3, 1, 1, 1, 1, 1, 1)
    by_torque = unloading = done = guided = False
    torque, fault, progress, contact = None, "", 0.0, (0.0, 0.0)

    def __init__(self, request: Jog, config: "ServoConfig", envelope: "Envelope") -> None:
        limits, dt = config.limits, config.period
        self.request, self.joints = request, tuple(range(len(limits.names)))
        self.until, self._timeout = 0.0, config.stream_timeout
        """When it stops, unless it is held on."""
        self.resting = False
        """Whether it has stopped for good."""
        self.dropped, self.note = "", ""
        self.pace, self._ramp = 0.0, 0.0
        self._limits, self._envelope, self._dt = limits, envelope, dt
        self._speed = math.copysign(min(abs(request.speed), TOP_SPEED), request.speed)
        length = float(envelope.reaches.max()) / 2
        self._weights = np.repeat([1 / length, 1.0], 3)

    @property
    def pilot(self) -> Self:
        """What takes its stream."""
        return self

    @property
    def news(self) -> list[str]:
        """Its stage, and why it is slowed."""
        return [ENDING, ""] if self.dropped else ["following", self.note]

    def take(self, now: float, *_: object) -> None:
        """The key is still held."""
        self.until = now + self._timeout

    def state(self) -> list[Any]:
        """As JSON types."""
        return [self.until, self.dropped, self.resting, self.note, self.pace, self._ramp]

    def restore(self, state: Sequence[Any]) -> None:
        """Take up what `state` returned."""
        self.until, self.dropped, self.resting, self.note, self.pace, self._ramp = state

    def step(
        self,
        now: float,
        last: tuple[Sequence[float], Sequence[float]],
        scale: float,
        restraint: Callable[[list[float]], tuple[float, str]] | None,
    ) -> list[float]:
        """The next command, after the `last` one and its speeds. `scale` is the permit's."""
        q, velocity = np.array(last[0]), np.array(last[1])
        if not scale:
            self.dropped = self.dropped or "the arm was paused; press again"
        elif now > self.until:
            self.dropped = self.dropped or "the jog's messages stopped coming; press again"
        wanted, self.pace = np.zeros(len(q)), 0.0
        if not self.dropped:
            self._ramp = min(self._ramp + self._dt / _RAMP, 1.0)
            speeds = self._speeds(q)
            share = self._within_limits(q, speeds, scale) * self._ramp
            allowed, why = restraint((share * speeds).tolist()) if restraint else (1.0, "")
            self.note = why if allowed < 1.0 else self.note
            if speeds.any() and share * allowed > _STANDING:
                self.pace = share * allowed
                wanted = self.pace * speeds
        change = wanted - velocity
        cycles = (np.abs(change) / self._limits.acceleration).max() / self._dt
        velocity = velocity + change / cycles if cycles > 1 else wanted
        self.resting = bool(self.dropped) and not velocity.any()
        command: list[float] = (q + self._dt * velocity).tolist()
        return command

    def _speeds(self, q: Array) -> Array:
        request, self.note = self.request, ""
        if request.twist:
            twist = self._speed * np.array(request.twist) * np.repeat([1.0, TURN_PER_METRE], 3)
            speeds = self._resolve(q, twist * self._weights)
            if any(request.twist[:3]):
                return self._no_faster(_BELOW_THE_GATE * TOP_SPEED, q, speeds)
        else:
            speeds = np.zeros(len(q))
            speeds[request.joint] = self._speed * TURN_PER_METRE
        return self._no_faster(min(abs(self._speed), _BELOW_THE_GATE * TOP_SPEED), q, speeds)

    def _no_faster(self, most: float, q: Array, speeds: Array) -> Array:
        fastest = self._envelope.fastest_above(most, q.tolist(), speeds.tolist())
        return speeds * most / max(fastest, most)

    def _jacobian(self, q: Array) -> Array:
        return np.asarray(self._weights[:, None] * self._envelope.jacobian(q, self.request.frame))

    def _resolve(self, q: Array, twist: Array) -> Array:
        """The tool goes the way that was asked, or not at all."""
        jacobian = self._jacobian(q)
        moving = jacobian.any(axis=0)
        speeds: Array = np.zeros(len(q))
        speeds[moving], _, _, values = np.linalg.lstsq(jacobian[:, moving], twist, rcond=1e-3)
        if np.linalg.norm(jacobian @ speeds - twist) > _OFF_COURSE * np.linalg.norm(twist):
            self.note = "the tool cannot go that way from here; jog a joint"
            return np.zeros(len(q))
        if (least := values[-1]) < _NEARLY_SINGULAR:
            ahead = self._jacobian(q + _PROBE * speeds)[:, moving]
            falling = (least - np.linalg.svd(ahead, compute_uv=False)[-1]) / _PROBE
            allowed = max(least - _SINGULAR, 0.0) / _SINGULAR_TIME
            if falling > allowed:
                self.note = "the arm is near a singularity; go back, or jog a joint"
                speeds *= allowed / falling if allowed > _STANDING * falling else 0.0
        return speeds

    def _within_limits(self, q: Array, speeds: Array, scale: float) -> float:
        """A joint that is at its limit, or beyond it, may come back."""
        limits = self._limits
        room = (np.where(speeds > 0, limits.upper - q, q - limits.lower) - _LIMIT_MARGIN).clip(0)
        near = np.minimum(room / _LIMIT_TIME, np.sqrt(room * limits.acceleration))
        top = min(_JOINT_SHARE, 0.95 * scale) * limits.velocity
        share = 1.0
        for allowed, cause in ((top, "is at its top speed"), (near, "is near its limit")):
            shares = np.divide(allowed, np.abs(speeds), out=np.ones(len(q)), where=speeds != 0)
            if shares[joint := int(shares.argmin())] < share:
                share, self.note = float(shares[joint]), f"{limits.names[joint]} {cause}"
        return share
