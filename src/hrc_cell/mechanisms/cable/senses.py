"""What the controller knows, and whether it can be trusted."""

import math

import numpy as np

from hrc_cell.mechanisms.cable.dynamics import POSITION
from hrc_cell.mechanisms.cable.law import PERIOD
from hrc_cell.mechanisms.cable.observer import Observer
from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.mechanisms.cable.signals import Pose, Winches
from hrc_cell.robot.frames import Array, from_quaternion

_DOUBT = 0.5
"""s for which one bad message is held against the sensors. The estimate settles meanwhile."""


class Senses:
    """The observer behind the checks on its inputs."""

    def __init__(self, rig: Rig) -> None:
        self._rig, self._settings = rig, rig.settings
        self.observer = Observer(rig)
        self.lead = PERIOD + rig.settings.winch_lag
        """s until a command acts: its way to the drives, half its own period, and their lag."""
        self.winches: Winches | None = None
        self._pose: Array | None = None
        self._complaint, self._doubt, self._doubted_until = "", "", -math.inf

    @property
    def world_T_platform(self) -> Array | None:
        """As last measured."""
        return None if self._pose is None else from_quaternion(self._pose[:3], self._pose[3:])

    @property
    def position(self) -> Array:
        """As estimated."""
        return self.observer.state[POSITION].copy()

    def balls(self) -> Array:
        """For a heartbeat: none before the first pose."""
        if (pose := self.world_T_platform) is None:
            return np.zeros((0, 4))
        return self._rig.few_balls(pose[:3, 3], pose[:3, :3]).round(4)

    def complain(self, reason: str) -> None:
        """Of a message that could not be read."""
        self._complaint = reason

    def take_pose(self, pose: Pose) -> None:
        """Older ones than the last are passed over."""
        values = pose.values.tolist()
        if not (math.hypot(*values[:3]) < 1e3 and abs(math.hypot(*values[3:]) - 1) < 0.01):
            self.complain("a pose is not finite, or its quaternion is not of length 1")
            return
        self._pose = pose.values
        if not self.observer.take_pose(pose.time, pose.values, self._settings.following_error):
            self.complain("the pose has jumped")

    def take_winches(self, winches: Winches) -> None:
        """Likewise."""
        if not math.hypot(*winches.lengths.tolist(), *winches.tensions.tolist()) < 1e7:
            self.complain("a winch's length or tension is not finite")
        elif self.winches is None or winches.time > self.winches.time:
            self.winches = winches
            self.observer.take_tensions(winches.time, winches.tensions)

    def update(self, now: float, command: Array) -> str:
        """Predict the state for the next command. Returns why it is not to be trusted, if so."""
        settings, observer, winches = self._settings, self.observer, self.winches
        if self._complaint:
            self._doubt, self._complaint, self._doubted_until = self._complaint, "", now + _DOUBT
        if now < self._doubted_until:
            return self._doubt
        if winches is None or now - winches.time > settings.timeout:
            return f"cable/winches has had no state younger than {settings.timeout:g} s"
        if now - observer.time > settings.timeout:
            return f"cable/pose has had no pose younger than {settings.timeout:g} s"
        observer.predict(winches.time, now + self.lead, command)
        lengths = zip(observer.lengths.tolist(), winches.lengths.tolist(), strict=True)
        for cable, (implied, measured) in enumerate(lengths, 1):
            if not (misfit := abs(implied - measured)) <= settings.length_error:
                return (
                    f"cable {cable} is {1e3 * misfit:.0f} mm longer or shorter than the pose "
                    "implies; check the tracker, the winch's zero and 'cable.anchors'"
                )
        return ""
