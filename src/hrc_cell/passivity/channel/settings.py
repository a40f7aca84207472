"""What can be set on one side of the channel."""

import zlib
from typing import Literal

from hrc_cell.settings import Number, Settings, setting


class ChannelSettings(Settings):
    """Gains are in the follower's units: the leader scales its own motion and force.

    Both sides must have the same method, stiffnesses, wave impedances and reserve.
    """

    method: Literal["tdpa", "waves"] = setting(
        "tdpa", doc="Time-domain passivity observers and controllers, or wave variables."
    )
    stiffness: Number = setting(1000.0, unit="N/m", gt=0, le=1e5, doc="Of the coupling.")
    damping: Number = setting(50.0, unit="N s/m", gt=0, le=1e4, doc="Of the coupling.")
    angular_stiffness: Number = setting(20.0, unit="N m/rad", gt=0, le=1e4, doc="Of the coupling.")
    angular_damping: Number = setting(1.0, unit="N m s/rad", gt=0, le=1e3, doc="Of the coupling.")
    leader_damping: Number = setting(
        3.0,
        unit="N s/m",
        gt=0,
        le=1e4,
        doc="On the leader. It fills the reserve, and is up to five times this while that is low.",
    )
    leader_angular_damping: Number = setting(
        0.06, unit="N m s/rad", gt=0, le=1e3, doc="Likewise, for turning."
    )
    wave_impedance: Number = setting(100.0, unit="N s/m", gt=0, le=1e5, doc="For `waves` only.")
    angular_wave_impedance: Number = setting(
        2.0, unit="N m s/rad", gt=0, le=1e4, doc="For `waves` only."
    )
    wave_matching: Number = setting(
        1.0,
        ge=0,
        le=2,
        doc="For `waves` only: a damper on the follower's side, as a share of the impedance. At 1 "
        "free motion reflects no wave, and drags by the impedance.",
    )
    wave_filter: Number = setting(
        0.5, ge=0, le=2, doc="For `waves` only: damps reflections. A share of the round trip."
    )
    motion_scale: Number = setting(
        1.0, ge=0.01, le=10, doc="The follower's travel over the leader's. Turns are not scaled."
    )
    force_scale: Number = setting(
        1.0, ge=0.01, le=10, doc="The leader's force and torque over the follower's."
    )
    force_limit: Number = setting(40.0, unit="N", gt=0, le=1e4, doc="The most on this side.")
    torque_limit: Number = setting(5.0, unit="N m", gt=0, le=1e3, doc="The most on this side.")
    unfelt_force: Number = setting(
        10.0,
        unit="N",
        gt=0,
        le=1e4,
        doc="The follower's spring rises to this, plus twice what the operator is known to feel.",
    )
    unfelt_torque: Number = setting(1.0, unit="N m", gt=0, le=1e3, doc="Likewise, for turning.")
    reserve: Number = setting(
        0.2,
        unit="J",
        gt=0,
        le=100,
        doc="Energy that the follower may keep, for travel and again for turning, to act before "
        "the operator has felt the load.",
    )
    smoothing: Number = setting(
        0.01, unit="s", ge=0.001, le=1, doc="Evens out the packets. About their period."
    )
    silence: Number = setting(
        0.1, unit="s", gt=0, le=1, doc="With no new packet for this plus `jitter`, the side stops."
    )
    jitter: Number = setting(
        0.0, unit="s", ge=0, le=2, doc="The link's longest one-way delay less its shortest."
    )
    fade: Number = setting(
        0.2, unit="s", gt=0, le=2, doc="For the leader's force to come on, or to go."
    )

    def terms(self) -> int:
        """A checksum of what both sides must have alike."""
        shared = (self.stiffness, self.angular_stiffness, self.reserve)
        waves = (self.wave_impedance, self.angular_wave_impedance) if self.method == "waves" else ()
        return zlib.crc32(repr((self.method, *map(float, shared + waves))).encode())
