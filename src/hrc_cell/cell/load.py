"""Reads a cell file, with its robot, into what the nodes work from."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from hrc_cell.cell import fitting, places, several
from hrc_cell.cell.arms import Arm, Tool
from hrc_cell.cell.cameras import Camera
from hrc_cell.cell.grippers import Gripper
from hrc_cell.cell.pick_place import check_carrier
from hrc_cell.cell.scene import cell_urdf
from hrc_cell.cell.schema import CellFile
from hrc_cell.cell.teleop import check_teleop
from hrc_cell.errors import InputError
from hrc_cell.files import home_expanded
from hrc_cell.resources import shipped_files
from hrc_cell.robot.description import Robot, load_robot
from hrc_cell.robot.limits import JointLimits
from hrc_cell.robot.prefixing import prefixed
from hrc_cell.settings import load_settings, nearest, validate_settings

_DEFAULT_CELL = "wire_bench"


@dataclass(frozen=True)
class Limb:
    """One chain of joints with its tool: a whole robot, or one of YuMi's two arms."""

    name: str
    joints: tuple[str, ...]
    flange: str
    tool: Tool | None


@dataclass(frozen=True)
class Cell:
    """A validated cell, as one robot sees it: `robot`, `limbs` and `urdf` are that one's."""

    settings: CellFile
    robot: Robot
    limbs: tuple[Limb, ...]
    urdf: str
    index: int = 0
    """Of this robot in `settings.arms`."""
    _all: list["Cell"] = field(default_factory=list, compare=False, repr=False)

    @property
    def arm(self) -> Arm:
        """The settings of this robot."""
        return self.settings.arms[self.index]

    @property
    def views(self) -> tuple["Cell", ...]:
        """The cell as each of its robots sees it, in the order of `arms`."""
        return (*self._all[: self.index], self, *self._all[self.index + 1 :])

    @property
    def others(self) -> tuple["Cell", ...]:
        """The views of the other robots."""
        return tuple(view for view in self.views if view is not self)

    @property
    def all_limbs(self) -> tuple[Limb, ...]:
        """Those of every robot."""
        return tuple(limb for view in self.views for limb in view.limbs)

    @property
    def joint_topic(self) -> str:
        """The topic on which every message has this robot's joints."""
        return f"{self.arm.name}/joint_states" if self.others else "joint_states"

    @property
    def description(self) -> str:
        """The URDF with every robot, as on `robot_description`."""
        if not self.others:
            return self.urdf
        views = self.views
        return several.joined_urdf([v.urdf for v in views], [v.robot.root_link for v in views])

    def view(self, name: str = "") -> "Cell":
        """As the robot of that name sees it, or the one with an arm of that name, or the first."""
        for view in self.views:
            if name in ("", view.arm.name, *(limb.name for limb in view.limbs)):
                return view
        names = [limb.name for view in self.views for limb in view.limbs]
        raise InputError(f"the cell has no arm '{name[:80]}'. Choose from {', '.join(names)}.")

    def chosen(self, name: str) -> "Cell":
        """Like `view`, for a command's --arm: among several robots, none is taken for granted."""
        if self.others and not name:
            names = " or ".join(view.arm.name for view in self.views)
            raise InputError(f"the cell has several robots. Choose one with --arm: {names}.")
        return self.view(name)

    @property
    def limits(self) -> JointLimits:
        """The robot's limits, as the cell narrows them."""
        limits = self.robot.limits
        return replace(limits, velocity=limits.velocity * self.arm.servo.speed_share)

    @property
    def wrench_source(self) -> str:
        """`force.source` with `auto` resolved, or empty for none."""
        return self.arm.wrench_source(self.robot)

    @property
    def simulated_grippers(self) -> dict[str, Gripper]:
        """By arm, this robot's grippers that can take the simulator's loose parts."""
        tools = {limb.name: limb.tool for limb in self.limbs if self.settings.sim.part_kinds}
        return {a: t.gripper for a, t in tools.items() if t and t.gripper and t.gripper.has_shape}

    def limb(self, name: str = "") -> Limb:
        """The arm of that name, or else the first."""
        names = [limb.name for limb in self.limbs]
        if name and name not in names:
            raise InputError(f"the cell has no arm '{name[:80]}'. Choose from {', '.join(names)}.")
        return self.limbs[names.index(name) if name else 0]

    def own_limb(self, name: str = "") -> Limb:
        """Like `limb`, where this robot's own name stands for its first arm."""
        return self.limb("" if name == self.arm.name else name)

    def limb_with(self, part: str) -> Limb | None:
        """The arm whose tool has a "ring" or a "camera"."""
        return next((limb for limb in self.limbs if getattr(limb.tool, part, None)), None)

    @property
    def camera(self) -> Camera | None:
        """The cell's one camera, fixed or on any robot."""
        return self.settings.the_camera

    @property
    def camera_limb(self) -> Limb | None:
        """The arm, of any robot, that carries the camera; none does if that is fixed."""
        return next(filter(None, (view.limb_with("camera") for view in self.views)), None)

    @property
    def simulates_camera(self) -> bool:
        """In a simulated cell, only a `recording` takes the place of the simulator's camera."""
        return self.arm.simulated and self.camera is not None and not self.camera.recording

    def require_camera(self) -> Camera:
        """Raises `InputError` if there is none."""
        if self.camera is None:
            raise InputError("this cell has no camera. Give a tool, or the cell file, a 'camera'.")
        return self.camera

    def indices(self, joints: tuple[str, ...]) -> list[int]:
        """Where these joints are in the robot's order."""
        return [self.robot.joints.index(joint) for joint in joints]

    def to_yaml(self) -> str:
        """A cell file with every setting written out and every path absolute."""
        data = self.settings.model_dump(mode="json", exclude_none=True)
        return yaml.safe_dump(data, sort_keys=False, default_flow_style=None)


def shipped_cells() -> dict[str, Path]:
    """Their files, by name."""
    return shipped_files("cells")


def cell_path(name_or_path: str) -> Path:
    """The file of a shipped cell, or the path itself."""
    shipped = shipped_cells()
    name = name_or_path or _DEFAULT_CELL
    path = shipped.get(name, home_expanded(name))
    if not (path.suffix or os.path.lexists(path)):
        raise InputError(
            f"there is no cell '{name}'. Give a cell file, or a shipped cell such as "
            f"'{nearest(name, shipped)}'."
        )
    return path.absolute()


def load_cell(cell: str = "", **replaced: str | bool) -> Cell:
    """Load a shipped cell or a cell file. `robot`, `driver` and the like replace each arm's own."""
    path = cell_path(cell)
    return build_with(load_settings(path, CellFile, "cell file"), str(path), replaced)


def build_with(settings: CellFile, source: str, replaced: Mapping[str, str | bool]) -> Cell:
    """Like `build_cell`, with these settings of each arm replaced unless they are empty."""
    if overrides := {key: value for key, value in replaced.items() if value != ""}:
        several.check_arguments(overrides, settings.arms)
        arms = [
            validate_settings(arm.model_dump() | overrides, Arm, "arguments")
            for arm in settings.arms
        ]
        settings = places.marked(settings) if len(arms) == 1 else settings
        settings = settings.model_copy(update={"arms": arms})
    return build_cell(settings, source)


def build_cell(settings: CellFile, source: str) -> Cell:
    """Load the robots that `settings` name, and fit them in. Returns the first one's view."""
    if len(settings.arms) == 1:
        places.check_taught(cell := _build_view(settings, source, ""), source)
        check_teleop(cell, source)
        check_carrier(cell, source)
        return cell
    alone, views = [], list[Cell]()
    for index, arm in enumerate(settings.arms):
        try:
            own = settings.model_copy(update={"arms": [arm]})
            alone.append(_build_view(own, source, f"{arm.name}_"))
        except InputError as error:
            raise InputError(str(error).replace("'arms[0]", f"'arms[{index}]")) from error
    settings = settings.model_copy(update={"arms": [one.arm for one in alone]})
    # Each view holds this very list, which is filled only once they exist.
    views += [replace(one, settings=settings, index=i, _all=views) for i, one in enumerate(alone)]
    try:
        several.check_arms(settings.arms)
        several.joined_urdf([v.urdf for v in views], [v.robot.root_link for v in views])
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    places.check_taught(views[0], source)
    check_teleop(views[0], source)
    check_carrier(views[0], source)
    return views[0]


def _build_view(settings: CellFile, source: str, prefix: str) -> Cell:
    """For settings with one robot, whose links and joints get the prefix."""
    arm = settings.arms[0]
    try:
        robot = load_robot(arm.robot)
    except InputError as error:
        raise InputError(f"{source}: 'arms[0].robot': {error}") from error
    settings, robot = fitting.for_the_driver(settings, fitting.at_home(arm, robot, source), source)
    if prefix:
        robot = prefixed(robot, prefix)
        named = several.with_joints_of(settings.arms[0], robot)
        settings = settings.model_copy(update={"arms": [named]})
    arm = settings.arms[0]
    if settings.safety.power_and_force and not robot.collaborative:
        raise InputError(
            f"{source}: 'safety.power_and_force' is for cobots, and {robot.name} is none. "
            "Leave it out."
        )
    try:
        fitting.check_force(arm, robot)
        limbs = _limbs(arm, robot)
        urdf = cell_urdf(settings, robot, {limb.name: (limb.flange, limb.tool) for limb in limbs})
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    return Cell(settings, robot, limbs, urdf)


def _limbs(arm: Arm, robot: Robot) -> tuple[Limb, ...]:
    sides = [chain.name for chain in robot.chains]
    if arm.name in sides:
        raise InputError(f"'arms[0].name' is also one arm of {robot.name}. Choose another name.")
    tools: dict[str, Tool] = {}
    for index, tool in enumerate(arm.tools):
        side = tool.side or sides[0]
        if side not in sides:
            choice = f"Use one of {', '.join(sides)}." if sides[0] else "Leave it out."
            raise InputError(
                f"'arms[0].tools[{index}].side': {robot.name} has no arm '{side}'. {choice}"
            )
        if side in tools:
            raise InputError(f"'arms[0].tools[{index}]' is a second tool on one flange. Keep one.")
        if tool.gripper and tool.gripper.kind == "yumi_hand" and side not in ("left", "right"):
            raise InputError(f"'arms[0].tools[{index}].gripper': {robot.name} has no YuMi hand.")
        tools[side] = tool
    return tuple(
        Limb(
            robot.prefix + chain.name if chain.name else arm.name,
            chain.joints,
            chain.flange,
            tools.get(chain.name),
        )
        for chain in robot.chains
    )
