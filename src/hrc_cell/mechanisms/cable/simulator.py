"""Plays the winches' drives and the tracker. Its caller keeps the time."""

import math
from collections import deque
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from hrc_cell.compiling import records
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.mechanisms.cable import plant
from hrc_cell.mechanisms.cable.dynamics import POSITION, QUATERNION, body_of
from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.mechanisms.cable.signals import Command, Pose, Winches
from hrc_cell.mechanisms.cable.statics import equilibria
from hrc_cell.robot.frames import Array, from_quaternion

MISHAPS = ("pose_lost", "pose_frozen", "pose_jumps", "winches_lost")
_LONGEST_STEP, _JUMP = 0.001, 0.3
_CABLE_DAMPING = 0.003
"""s: a braked cable's damping over its stiffness."""


class Simulator:
    """It starts at rest and braked. `state`, `tensions` and `mass` are ground truth."""

    def __init__(self, rig: Rig, start: ArrayLike | None = None, seed: int = 0) -> None:
        """`start` replaces the settings' own."""
        settings, self._sim = rig.settings, rig.settings.sim
        sim, self._centre = self._sim, np.array(self._sim.centre, float)
        self._rig = rig = replace(
            rig,
            attachments=rig.attachments - self._centre,
            inertia=rig.inertia * (1 + sim.inertia_error),
        )
        if start is None and not (sim.start or settings.places):
            raise InputError(
                "the simulator has no start. Give 'cable.sim.start' or 'cable.places'."
            )
        start = (sim.start or settings.places[0].xyz) if start is None else start
        hanging = equilibria(rig, np.add(start, self._centre))
        if not hanging.found[0] or hanging.shares.min() <= 0:
            raise RefusedError(
                "the simulated platform cannot hang at its start. Choose 'cable.sim.start' or the "
                "first of 'cable.places' with 'hrc cable workspace'."
            )
        self._body, self._random = body_of(rig), np.random.default_rng(seed)
        self._plants = records(
            plant.PLANT,
            lag=sim.winch_lag,
            stiffness=settings.max_tension / sim.stretch,
            damping=_CABLE_DAMPING,
            slip=2 * settings.max_tension,
            low=settings.min_tension,
            high=settings.max_tension,
            least=math.inf,
            braked=True,
        )
        self._plant = own = self._plants[0]
        self.mass = sim.mass or settings.mass
        self.state: Array = own["state"]
        """As in `dynamics`, of the true centre of mass."""
        self.tensions: Array = own["tensions"]
        self.state[POSITION] = hanging.positions[0]
        self.state[QUATERNION] = Rotation.from_matrix(hanging.rotations[0]).as_quat()
        own["goal"] = own["driven"] = own["tensions"] = self.mass * hanging.shares[0]
        lengths = rig.lengths(hanging.positions[0], hanging.rotations[0])
        own["unstretched"] = lengths - self.tensions / own["stiffness"]
        self._cells = 1 + sim.tension_error * self._random.uniform(-1, 1, 4)
        self.time = 0.0
        self.mishap = ""
        """One of `MISHAPS`, or empty."""
        self._asked_open, self._armed, self._switch_at, self._heard = False, False, math.inf, 0.0
        self._poses = deque[Pose]()
        self._last_pose = self._tracked()

    @property
    def mass(self) -> float:
        """A load that is added moves as the platform does, and leaves its centre of mass."""
        return float(self._plant["mass"])

    @mass.setter
    def mass(self, mass: float) -> None:
        lightest = mass / (1 + self._rig.radius**2 / self._rig.inertia.min())
        stiffest = 4 * self._plant["stiffness"] / lightest
        step = min(_LONGEST_STEP, 1 / math.sqrt(stiffest), 1 / (_CABLE_DAMPING * stiffest))
        self._plant["mass"], self._plant["step"] = mass, step

    @property
    def braked(self) -> bool:
        """Whether the brakes hold."""
        return bool(self._plant["braked"])

    @property
    def lengths(self) -> Array:
        """What is paid out of each cable, without its stretch."""
        return np.array(self._plant["unstretched"])

    @property
    def violations(self) -> int:
        """The steps, of 1 ms at most, in which a true tension has been outside its limits."""
        return int(self._plant["violations"])

    @property
    def extremes(self) -> tuple[float, float]:
        """N: the least and the greatest true tension so far."""
        return float(self._plant["least"]), float(self._plant["greatest"])

    @property
    def world_T_platform(self) -> Array:
        """Ground truth, of the model's centre of mass."""
        pose = from_quaternion(self.state[POSITION], self.state[QUATERNION])
        pose[:3, 3] -= pose[:3, :3] @ self._centre
        return pose

    def let_go(self, turn: ArrayLike = (0, 0, 0)) -> None:
        """Open the brakes at once, with the platform turned by this roll, pitch and yaw."""
        by = Rotation.from_euler("xyz", np.asarray(turn, float))
        turned = Rotation.from_quat(self.state[QUATERNION]) * by
        self.state[QUATERNION], self._plant["braked"] = turned.as_quat(), False
        self._asked_open, self._armed, self._heard = True, True, self.time

    def take(self, command: Command) -> None:
        """After their watchdog has acted, the drives open only if they were first told to brake."""
        if not np.isfinite(command.tensions).all():
            return
        self._heard, self._armed = self.time, self._armed or command.brakes
        self._plant["goal"] = np.maximum(command.tensions, 0.0) / self._cells
        self._ask(opened=self._armed and not command.brakes)

    def advance(self, until: float) -> None:
        """To that time."""
        while self.time < until:
            barks = self._heard + self._sim.watchdog if self._armed else math.inf
            end = max(min(until, barks, self._switch_at), self.time)
            plant.advance(self._body, self._plants, end - self.time)
            self.time = end
            if end >= self._switch_at:
                self._plant["braked"], self._switch_at = not self._asked_open, math.inf
            if end >= barks:
                self._armed = False
                self._ask(opened=False)

    def winches(self) -> Winches | None:
        """What the drives report now."""
        if self.mishap == "winches_lost":
            return None
        tensions = self.tensions * self._cells + self._random.normal(0, self._sim.tension_noise, 4)
        return Winches(self.time, self.lengths, tensions, self.braked)

    def poses(self) -> list[Pose]:
        """Measure one now, and hand out those whose delay has passed."""
        if self.mishap != "pose_frozen":
            self._last_pose = self._tracked()
        if self.mishap == "pose_jumps":
            self._last_pose[0] += _JUMP
        if self.mishap != "pose_lost":
            self._poses.append(Pose(self.time, self._last_pose))
        due = []
        while self._poses and self._poses[0].time + self._sim.pose_delay <= self.time + 0.002:
            due.append(self._poses.popleft())
        return due

    def _ask(self, *, opened: bool) -> None:
        if opened != self._asked_open:
            self._asked_open, self._switch_at = opened, self.time + self._sim.brake_delay

    def _tracked(self) -> Array:
        noise, sim = self._random.standard_normal(7), self._sim
        position = self.world_T_platform[:3, 3] if self._centre.any() else self.state[POSITION]
        quaternion = self.state[QUATERNION] + sim.angle_noise / 2 * noise[3:]
        quaternion /= math.hypot(*quaternion)
        return np.concatenate([position + sim.position_noise * noise[:3], quaternion])
