"""A scenario's physics, one period at a time. It knows no socket, clock or file."""

from typing import TYPE_CHECKING

import mujoco
import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.studies.scenario.building import Built, build
from hrc_cell.studies.scenario.contacts import keep_sliding_contacts_down, overlaps
from hrc_cell.studies.scenario.motors import Motors
from hrc_cell.studies.scenario.sensors import Sensors
from hrc_cell.studies.scenario.terms import Scenario

if TYPE_CHECKING:
    from hrc_cell.studies.scenario.named import GatedRobot

SETTLING = 0.25
"""s for which an arm is followed after the gate has brought its command to rest."""


def model_of(scenario: Scenario) -> Built:
    """With a named robot too."""
    if scenario.manipulator.robot is None:
        return build(scenario)
    from hrc_cell.studies.scenario.named import build_with_robot

    return build_with_robot(scenario)[0]


class Rig:
    """Demands are in the order of `Manipulator.motors`, and readings in that of its `sensors`."""

    def __init__(self, scenario: Scenario) -> None:
        self.robot: GatedRobot | None = None
        if scenario.manipulator.robot:
            from hrc_cell.studies.scenario import named

            built, cell = named.build_with_robot(scenario)
            self.robot = named.GatedRobot(scenario, built, cell)
        else:
            built = build(scenario)
        self.model = model = built.model
        self.data = data = self.robot.controller.data if self.robot else mujoco.MjData(model)
        parts, names = scenario.manipulator.parts(), built.bodies
        for part in parts:
            if part.joint:
                data.joint(names[part]).qpos = part.joint.start
        mujoco.mj_forward(model, data)
        motors = [(p.joint.motor, names[p]) for p in parts if p.joint and p.joint.motor]
        self._motors = Motors(model, data, motors)
        sensors = [(sensor, names[part]) for part in parts for sensor in part.sensors]
        self._sensors = Sensors(model, data, sensors, scenario.seed)
        if self.robot:
            self.robot.controller.loads.append(self._before_solving)
        home = self.robot.home if self.robot else np.zeros(0)
        self._joints, self._substeps = len(home), scenario.substeps
        self.demands: Array = np.concatenate([home, self._motors.idle])
        """Those of the next period. One that is never set holds its joint, or leaves it limp."""
        self.toys = [int(model.joint(names[toy]).qposadr[0]) for toy in scenario.toys]
        """Where each one's position is in `data.qpos`."""
        self.steps, self.refusal = 0, ""
        self._warnings = data.warning.number
        labels = {name: part.label or "a link" for part, name in names.items()}
        labels["world"] = "the floor"
        self.overlaps = [
            (labels.get(first, first), labels.get(second, second), depth)
            for (first, second), depth in overlaps(model, data).items()
        ]
        """What begins inside what, and how deep in m."""

    def read(self) -> Array:
        """A named robot's first reading is exact, since its demands must start from there."""
        readings = self._sensors.read()
        if self.robot is None:
            return readings
        joints = self.robot.controller
        encoders = joints.measure() if self.steps else (joints.position, joints.velocity)
        return np.concatenate([*encoders, readings])

    def advance(self) -> None:
        """Once there is a `refusal`, the arm brakes and the hand keeps its load."""
        self.steps += 1
        own = self.demands[self._joints :]
        if self.robot is None:
            self._motors.demand(own)
            model, data, apply = self.model, self.data, self._before_solving
            for _ in range(self._substeps):
                mujoco.mj_step1(model, data)
                apply()
                mujoco.mj_step2(model, data)
                self._sensors.feel()
            return
        violation = self.robot.command(None if self.refusal else self.demands[: self._joints])
        self.refusal = self.refusal or violation
        self._motors.demand(np.where(self._motors.moves_on, 0.0, own) if self.refusal else own)
        self.robot.advance(self._sensors.feel)

    def _before_solving(self, _step: float = 0.0) -> None:
        self._motors.apply()
        keep_sliding_contacts_down(self.model, self.data)

    @property
    def trouble(self) -> str:
        """Why the state is no longer to be trusted, if it is not."""
        if not self._warnings.any():
            return ""
        kinds = mujoco.mjtWarning
        if self._warnings[[int(kinds.mjWARN_CONTACTFULL), int(kinds.mjWARN_CNSTRFULL)]].any():
            return "the physics has more contacts than it has room for. Use fewer shapes"
        return (
            "the physics has diverged. Shorten the step of <SIMULATION>, or look for a force that "
            "is far too large for its link"
        )
