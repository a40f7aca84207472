"""The sensors of a scenario's links. Those of contacts give the mean since the last reading."""

import math
from collections.abc import Callable, Sequence

import mujoco
import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.studies.scenario.terms import Sensor


class Sensors:
    """Slip is the speed at which a link's contacts slide, in the mean weighted by their forces."""

    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        sensors: Sequence[tuple[Sensor, str]],
        seed: int,
    ) -> None:
        """Each comes with its body's name."""
        self._model, self._data = model, data
        self._patches: dict[int, list[tuple[int, Array, float]]] = {}
        """By shape: each sensor that feels it, where that is, and how far it feels."""
        self._pressed, self._sliding = [0.0] * len(sensors), [0.0] * len(sensors)
        self._steps = 0
        self._readers = [self._reader(i, sensor, body) for i, (sensor, body) in enumerate(sensors)]
        self._gains = np.array([sensor.gain for sensor, _ in sensors])
        self._noise = np.array([sensor.noise for sensor, _ in sensors])
        self._random = np.random.default_rng([seed, 1]) if self._noise.any() else None

    def feel(self) -> None:
        """After each step, since one sample in a period would miss a brief touch."""
        data, patches = self._data, self._patches
        self._steps += 1
        if not (patches and data.ncon):
            return
        contacts = data.contact
        touches = [
            (contact, patches[geom])
            for contact, pair in enumerate(contacts.geom.tolist())
            for geom in pair
            if geom in patches
        ]
        if not touches:
            return
        rows = contacts.efc_address.tolist()
        forces, speeds = data.efc_force.tolist(), data.efc_vel.tolist()
        for contact, feelers in touches:
            if (row := rows[contact]) < 0:
                continue
            force, speed = forces[row], math.hypot(speeds[row + 1], speeds[row + 2])
            for index, centre, radius in feelers:
                if radius == math.inf or math.dist(contacts.pos[contact], centre) <= radius:
                    self._pressed[index] += force
                    self._sliding[index] += force * speed

    def read(self) -> Array:
        """One number for each."""
        values = np.array([reader() for reader in self._readers])
        self._pressed, self._sliding, self._steps = [0.0] * len(values), [0.0] * len(values), 0
        if self._random:
            values += self._noise * self._random.standard_normal(len(values))
        return np.asarray(values * self._gains)

    def _reader(self, index: int, sensor: Sensor, body: str) -> Callable[[], float]:
        data, kind, axis = self._data, sensor.signal.kind, sensor.axis
        name = f"sensor/{sensor.signal.label}"
        if axis is None and kind in ("position", "speed"):
            value = data.joint(body).qpos if kind == "position" else data.joint(body).qvel
            return lambda: float(value[0])
        if axis is None and kind in ("force", "slip"):
            patch = index, data.site(name).xpos, sensor.radius
            for geom in np.flatnonzero(self._model.geom_bodyid == self._model.body(body).id):
                self._patches.setdefault(int(geom), []).append(patch)
            if kind == "force":
                return lambda: self._pressed[index] / (self._steps or 1)
            return lambda: self._sliding[index] / (self._pressed[index] or 1.0)
        vector = data.site(name).xpos if kind == "position" else data.sensor(name).data
        if axis is None:
            return lambda: math.hypot(*vector.tolist())
        # MuJoCo's force is the parent's on the link, and ours is the world's.
        along = int(np.abs(axis).argmax())
        sign = float(-axis[along] if kind == "force" else axis[along])
        return lambda: sign * float(vector[along])
