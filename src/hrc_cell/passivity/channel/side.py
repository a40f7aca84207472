"""One end of the channel, as Python sees it."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.compiling import records
from hrc_cell.errors import InputError
from hrc_cell.passivity.channel import packets, stepping
from hrc_cell.passivity.channel.layouts import (
    ENDED,
    ENGAGED,
    PACKET,
    PACKET_SIZE,
    RELEASED,
    SIDE,
    STATE_FROM,
    WAITING,
)
from hrc_cell.passivity.channel.settings import ChannelSettings
from hrc_cell.passivity.checks import one_of, whole
from hrc_cell.robot.frames import Array

PHASES = ("idle", "waiting", "engaged", "ended")
REASONS = (
    "",
    "released on this side",
    "the link went silent",
    "the other side has ended",
    "this side's pose, twist or time step was not usable",
    "the two sides differ in method, stiffness, wave impedance or reserve",
)
STATE_SIZE = SIDE.itemsize // 8 - STATE_FROM
_JOLT = (200.0, 2000.0)
"""m/s^2 and rad/s^2: the ledger keeps a margin for an unforeseen acceleration of this size."""
_JITTER_SMOOTHING = 0.1
_HOLD_REACH = 0.25
"""Below a half, the sample and hold's correction dies out when the leader is at rest."""


class Energies(NamedTuple):
    """Joules since engaging, in the follower's units, travel and turning together."""

    work: float
    """Taken in at this side's physical port. The two sides' sum stays at or above zero."""
    sent: float
    received: float
    reserve: float
    """What this side may still give out."""


class Side:
    """The leader's or the follower's end of a passive link. It knows no clock but the sum of `dt`.

    Poses, twists and wrenches are in fixed axes that mean the same to both sides, at the tool's
    point, linear part first. `jolt` bounds this side's acceleration, in m/s^2 and rad/s^2; with
    long steps, a needlessly high one holds energy back.
    """

    def __init__(
        self,
        role: Literal["leader", "follower"],
        settings: ChannelSettings | None = None,
        *,
        jolt: tuple[float, float] = _JOLT,
    ) -> None:
        self.settings = s = settings or ChannelSettings()
        leader = one_of("role", role, ("follower", "leader"))
        self.records = records(
            SIDE,
            leader=leader,
            guarded=True,
            waves=s.method == "waves",
            terms=s.terms(),
            smoothing=s.smoothing + _JITTER_SMOOTHING * s.jitter,
            buffer=2 * s.smoothing + math.sqrt(s.jitter * s.smoothing),
            timeout=s.silence + s.jitter + 1e-9,
            fade=s.fade,
            matching=0.0 if leader else s.wave_matching,
            wave_filter=s.wave_filter,
        )
        motion, force = (s.motion_scale, s.force_scale) if leader else (1.0, 1.0)
        for name, pair in {
            "stiffness": (s.stiffness, s.angular_stiffness),
            "damping": (s.damping, s.angular_damping),
            "leader_damping": (s.leader_damping, s.leader_angular_damping),
            "impedance": (s.wave_impedance, s.angular_wave_impedance),
            "motion": (motion, 1.0),
            "force": force,
            "limit": (s.force_limit / force, s.torque_limit / force),
            "unfelt": (s.unfelt_force, s.unfelt_torque),
            "reserve": s.reserve,
            "jolt": (jolt[0] * motion, jolt[1]),
        }.items():
            self.records["gains"][name] = pair
        self._own = self.records[0]
        self._state = self.records.view(float)[STATE_FROM:]
        self._wrench: Array = self._own["wrench"]
        self._numbers = np.zeros(PACKET_SIZE)
        self._packet = self._numbers.view(PACKET)
        self._clear()

    def _clear(self) -> None:
        own = self._own
        self._state[:] = 0.0
        own["pcdcs"]["reach"], own["holds"]["reach"] = 1.0, _HOLD_REACH
        for pose in (own["goal"], own["shown"], own["peer"]["pose"]):
            pose[6] = 1.0

    def engage(self, session: int) -> None:
        """Start afresh from where this side is, and wait for the other to do so.

        `session` must differ from every earlier one, also across restarts: draw it at random.
        """
        session = whole("session", session, 1, 2**53)
        self._clear()
        self._own["phase"], self._own["session"] = WAITING, session

    def release(self) -> None:
        """End the engagement. Go on stepping and sending: forces fade, and the other side hears."""
        if self._own["phase"] in (WAITING, ENGAGED):
            self._own["phase"], self._own["reason"] = ENDED, RELEASED

    def step(
        self, pose: Array, twist: Array, dt: float, *, held: bool = True, clutch: bool = False
    ) -> Array:
        """The wrench to apply to this side until the next step, from its 4x4 pose and its twist.

        While the dead-man switch of either side is not `held`, the follower stops and unloads.
        With the leader's `clutch`, the follower keeps its place and its force. In both cases the
        leader's force fades and it moves alone, and afterwards both go on from where they are.
        """
        pose, twist = np.ascontiguousarray(pose, float), np.ascontiguousarray(twist, float)
        if pose.shape != (4, 4) or twist.shape != (6,):
            shapes = f"{pose.shape} and {twist.shape}"
            raise InputError(f"a step takes a 4x4 pose and a twist of 6, not {shapes}.")
        stepping.step(self.records, pose, twist, float(dt), bool(held), bool(clutch))
        return self._wrench.copy()

    def send(self) -> Array:
        """The next packet for the other side: `PACKET_SIZE` floats. This changes the state."""
        packets.send(self.records, self._packet)
        return self._numbers.copy()

    def receive(self, packet: ArrayLike) -> bool:
        """Whether the packet was taken. Old, repeated, foreign and absurd ones are not."""
        try:
            self._numbers[:] = np.reshape(packet, PACKET_SIZE)
        except (TypeError, ValueError, OverflowError):
            self._numbers[:] = np.nan
        return packets.receive(self.records, self._packet, self._numbers)

    @property
    def phase(self) -> str:
        """idle, waiting (for the other side), engaged, or ended (until `engage`)."""
        return PHASES[int(self._own["phase"])]

    @property
    def reason(self) -> str:
        """Why it has ended, or why it is still waiting if that is known."""
        return REASONS[int(self._own["reason"])]

    @property
    def live(self) -> bool:
        """Whether this side's motion and force are coupled to the other's now."""
        return bool(self._own["live"])

    @property
    def round_trip(self) -> float:
        """s, as measured on this side's clock."""
        return float(self._own["round_trip"])

    @property
    def refused(self) -> int:
        """The number of absurd packets since engaging."""
        return int(self._own["refused"])

    @property
    def energies(self) -> Energies:
        """The observer's ledger."""
        ports = self._own["ports"]
        work, sent, received, reserve = (float(ports[name].sum()) for name in Energies._fields)
        return Energies(work, sent, received, reserve + float(ports["line"].sum()))

    @property
    def offset(self) -> Array:
        """On the follower, the translation and rotation vector to where the leader wants it."""
        return np.array(self._own["ports"]["offset"]).ravel()

    def state(self) -> Array:
        """`STATE_SIZE` floats: everything but the settings."""
        return self._state.copy()

    def restore(self, state: ArrayLike) -> None:
        """Go on from what `state` returned, bit for bit."""
        state = np.asarray(state, float)
        if state.shape != (STATE_SIZE,) or not np.isfinite(state).all():
            raise InputError(f"the state of a side is {STATE_SIZE} finite numbers.")
        self._state[:] = state
