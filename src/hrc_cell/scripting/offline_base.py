"""A cell simulated in this process: its time, what is seen of it, and what a test does to it."""

import logging
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hrc_cell.cell.load import build_cell, cell_path, load_cell
from hrc_cell.cell.scene import tcp_frame
from hrc_cell.errors import HrcError, NoAnswerError, StoppedError
from hrc_cell.robot.frames import Array
from hrc_cell.safety.machine import State
from hrc_cell.scripting.jobs import LockStep
from hrc_cell.scripting.link import Link, Look, Taught
from hrc_cell.scripting.simulation import Truth
from hrc_cell.scripting.terms import Detection, Pose, Safety
from hrc_cell.settings import load_settings
from hrc_cell.sim.offline import OfflineCell
from hrc_cell.sim.people import VISITOR, Walk
from hrc_cell.vision.images import Picture

if TYPE_CHECKING:
    from hrc_cell.scripting.offline_eye import Eye
    from hrc_cell.sim.camera import SimCamera

_TICK = 0.01
_TIME_TO_RESET, _TIME_TO_RESUME = 5.0, 10.0


class Observer(Link):
    """All of an offline link that commands nothing."""

    def __init__(self, cell: str, robot: str, seed: int) -> None:
        self._path, loaded = cell_path(cell), load_cell(cell, robot=robot, driver="sim")
        if (settings := loaded.settings).safety.plc or settings.sim.leave_out:
            played = {  # No other program can speak for a device here.
                "safety": settings.safety.model_copy(update={"plc": None}),
                "sim": settings.sim.model_copy(update={"leave_out": []}),
            }
            loaded = build_cell(settings.model_copy(update=played), str(self._path))
        self.cell, self.offline = loaded, OfflineCell(loaded, seed=seed)
        self.clock = LockStep(lambda: self.offline.time, self._step)
        self.inputs: dict[tuple[str, str], float] = {}
        self.found: list[Detection] | None = None
        self._seed = seed
        self._eye: Eye | None = None
        self._forced: dict[str, bool] = {}
        self._before: dict[str, Array] = {}
        self._speeds: dict[str, float] = {}
        self._was_latched = True
        self.reset()
        self.clock.wait(lambda: self.safety().speed_scale, _TIME_TO_RESUME)

    def latched(self) -> str:
        """Of the first arm that is, or else of the interlock."""
        decision = self.offline.interlock.decision
        reasons = [robot.servo.reason for robot in self.offline.robots if robot.servo.latched]
        return next(iter(reasons), decision.reason if decision.state == State.LATCHED else "")

    def safety(self) -> Safety:
        """The latest."""
        interlock = self.offline.interlock
        now, closed = (
            interlock.decision,
            interlock.station_names(interlock.decision.closed_stations),
        )
        return Safety(str(now.state), now.reason, now.speed_scale, tuple(closed))

    def joints(self) -> dict[str, float]:
        """Like a live reading, this takes a moment, so that a loop round it lets time pass."""
        self.clock.tick()
        return {
            name: position
            for robot in self.offline.robots
            for name, position in zip(robot.cell.robot.joints, robot.reading.position, strict=True)
        }

    def wrench(self, arm: str) -> Array:
        """Likewise."""
        self.clock.tick()
        sensing = self.offline.robot(arm).servo.movers.arms[self._chain(arm)].sensing
        if sensing is None or sensing.fault:
            raise NoAnswerError(f"{arm} has no wrench: {sensing and sensing.fault}")
        return np.array(sensing.values[0])

    def taught(self) -> Taught:
        """As the cell file has it now."""
        return load_settings(self._path, Taught, "cell file")

    def detections(self, timeout: float) -> list[Detection]:
        """Those that the test has given."""
        self.clock.tick()
        if not self.clock.wait(lambda: self.found is not None, timeout):
            raise NoAnswerError(f"nothing was detected in {timeout:g} s. Call set_detections")
        return self.found or []

    @property
    def detects_by_looking(self) -> bool:
        """Unless the test has given some."""
        return self.found is None and super().detects_by_looking

    def use_model(self, model: Path | None) -> "Eye":
        """Load the detector: this one, or else the cell's."""
        from hrc_cell.scripting.offline_eye import Eye
        from hrc_cell.sim import studio

        if model is None and studio.learns_its_parts(self.cell):
            if not studio.cached_model(self.cell).exists():
                logging.getLogger(__name__).warning("Training a detector on renders, once.")
            model = studio.trained_model(self.cell, lambda *_: None)
        self._eye = Eye(self, model)
        return self._eye

    def look(self, timeout: float) -> Look:
        """With the real detector, on a rendered picture."""
        return (self._eye or self.use_model(None)).look(timeout)

    def picture(self, timeout: float = 5.0) -> Picture:  # noqa: ARG002
        """Rendered at once. Its stamp is the simulated time."""
        camera, offline = self.camera, self.offline
        self.clock.tick()
        own = offline.physics.controller.data.qpos
        qpos = offline.together.qpos if offline.together else own
        camera.pose(qpos, offline.physics.people, offline.physics.parts)
        return camera.picture(offline.time)

    @cached_property
    def camera(self) -> "SimCamera":
        """As of the last `picture`, so that a judge can ask for the truth of that."""
        from hrc_cell.sim.camera import SimCamera

        return SimCamera(self.cell, self.offline.seen, self.cell.settings.sim.seed + self._seed)

    def close(self) -> None:
        """There is nothing to let go of, and the ground truth can still be read."""

    def truth(self, arm: str) -> Truth:
        """As of now."""
        offline, physics = self.offline, self.offline.robot(arm).physics
        body, pose = physics.controller.data.body(tcp_frame(arm)), np.eye(4)
        pose[:3, :3], pose[:3, 3] = body.xmat.reshape(3, 3), body.xpos
        all_of = [robot.physics.truth() for robot in offline.robots]
        both = offline.together
        return Truth(
            Pose.from_matrix(pose),
            self._speeds[arm],
            physics.tools[self._chain(arm)].normal_force if physics.tools else 0.0,
            sum(t.collisions for t in all_of) + (both.contacts if both else 0),
            sum(t.touches for t in all_of),
            max(t.threaded_fraction for t in all_of),
        )

    def walk(self, times: Array, points: Array) -> None:
        """Have the visitor set out."""
        self.offline.physics.walk(VISITOR, Walk(times, points))

    def set_switch(self, name: str, on: bool | None) -> None:
        """Hold a device at a level, or let go of it."""
        self._forced.pop(name, None)
        self._forced |= {} if on is None else {name: bool(on)}
        self.offline.devices.force(self._forced)

    def reset(self) -> None:
        """Whoever resets knows of the stop."""
        self._step()
        try:
            self.offline.reset(_TIME_TO_RESET)
        except HrcError as error:
            raise StoppedError(str(error)) from None
        self._step()
        self.clock.caller.stops_known = self.stops

    def _chain(self, arm: str) -> int:
        view = self.cell.view(arm)
        return view.limbs.index(view.limb(arm))

    def _step(self) -> None:
        offline, began = self.offline, self.offline.time
        offline.run(_TICK)
        reason = self.latched()
        self.last_stop = reason or self.last_stop
        self.stops += bool(reason) and not self._was_latched
        self._was_latched = bool(reason)
        for robot in offline.robots:
            for name in (limb.name for limb in robot.cell.limbs):
                at = robot.physics.controller.data.body(tcp_frame(name)).xpos.copy()
                way = float(np.linalg.norm(at - self._before.get(name, at)))
                self._before[name], self._speeds[name] = at, way / (offline.time - began)
