"""From a user's request, in the cell's frames, to what the servo takes."""

import threading

import numpy as np

from hrc_cell.cell import plugins
from hrc_cell.cell.arms import MODES, TRAJECTORY_MODES
from hrc_cell.cell.load import Cell, Limb
from hrc_cell.cell.touching import checked_may_touch
from hrc_cell.control import paths, requests
from hrc_cell.control.arm import ArmSetup, arm_setup
from hrc_cell.control.spec import AXES, COMPLIANT, FORCE, POSITION, Spec
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array, inverse, wrench_transform
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.robot.urdf_reader import read_urdf
from hrc_cell.settings import nearest

_USED = {
    "admittance": ("mass", "damping", "stiffness", "fixed_axes"),
    "hand_guiding": ("mass", "damping", "fixed_axes"),
    "impedance": ("damping", "stiffness"),
    "hybrid": ("force_axes",),
}
_MASS, _LEAST_MASS = np.repeat([8.0, 0.2], 3), np.repeat([1.0, 0.01], 3)
_DAMPING, _LEAST_DAMPING = np.repeat([120.0, 3.0], 3), np.repeat([20.0, 0.3], 3)
_STIFFNESS, _STIFFEST_IMPEDANCE = np.repeat([500.0, 20.0], 3), np.repeat([3000.0, 100.0], 3)
_TASK_SPEED = 0.15


class Translator:
    """For one arm."""

    def __init__(self, cell: Cell, limb: Limb, prefix: str = "") -> None:
        """A frame may be named with the cell's TF `prefix`, or without."""
        self._prefix, self._limb = f"{prefix}/", limb
        self.setup: ArmSetup = arm_setup(cell, limb)
        self._cell, self._kinematics = cell, Kinematics(cell.urdf, cell.robot.joints)
        self._lock = threading.Lock()
        try:
            self._threshold, self._lack = self.setup.contact_force, ""
            self.setup.model()
        except InputError as error:
            self._lack = str(error)
        tree = read_urdf(cell.urdf)
        self._drivers = {link: tuple(tree.drivers_of(link)) for link in tree.links}

    def check_mode(self, mode: str) -> str:
        """Refuse a mode that is unknown too. Returns the built-in one that does its work."""
        known, kind = (*MODES, *self.setup.controllers), mode
        if mode not in known:
            raise InputError(
                f"there is no mode '{mode}'. Use {', '.join(known)}; or name a controller from "
                "another package under the arm's 'controllers' in the cell file"
            )
        if mode not in MODES:
            kind = "hybrid" if plugins.load(plugins.CONTROLLER, mode).needs_wrench else "twist"
        try:
            self.check(kind)
        except InputError as error:
            raise InputError(str(error).replace(f"{kind} needs", f"{mode} needs")) from None
        return kind

    def check(self, kind: str) -> None:
        """Refuse a mode or task that this arm cannot have."""
        robot, count = self._cell.robot, len(self.setup.joints)
        if kind != "joint_trajectory" and not self._cell.arm.cartesian:
            raise InputError(f"{kind} needs 'arms[0].cartesian: true', as in the cell force_bench")
        if kind in ("impedance", "model_based") and not robot.torque_control:
            raise InputError(f"{robot.name} takes no torque commands, which {kind} needs")
        if kind in ("impedance", "model_based") and len(self._cell.limbs) > 1:
            raise InputError(f"{kind} needs a robot with one arm, and {robot.name} has several")
        if kind in TRAJECTORY_MODES:
            return
        if count < 6:
            raise InputError(f"{kind} needs an arm of six joints or more, and this has {count}")
        if self._lack:
            raise InputError(self._lack)
        if kind in ("pose", "twist", "impedance"):
            return
        if not self._cell.arm.driver_settings.is_fast:
            raise InputError(
                f"{kind} needs a faster loop than the driver {self._cell.arm.driver} has; use "
                "trajectories, pose or twist, or a driver that streams"
            )
        if not self.setup.source:
            raise InputError(f"{kind} needs a wrench; give the cell file 'arms[0].force: {{}}'")
        if not self.setup.knows_friction:
            raise InputError(
                "motor torques give no usable wrench until friction is known; run 'hrc identify "
                "friction', and name its file as 'arms[0].force.dynamics'"
            )

    def spec(self, request: requests.Mode | requests.Task, q: Array) -> Spec:
        """For the robot at rest at `q`."""
        may_touch = checked_may_touch(self._cell, self._limb, request.may_touch)
        if isinstance(request, requests.Mode):
            return self._mode(request, q)._replace(may_touch=may_touch)
        return self._task(request, q)._replace(may_touch=may_touch)

    def target(self, kind: str, frame: str, values: Array, q: Array) -> list[float]:
        """A pose (4x4), a twist or a wrench in some frame, as `Streams` takes it."""
        if not frame:
            raise InputError(f"target_{kind} has no header.frame_id; give one, such as 'world'")
        world_T_frame, on_tool = self._frame(frame, q)
        if kind == "pose":
            if on_tool:
                raise InputError(f"'{frame}' moves with the tool; give poses in a fixed frame")
            pose = world_T_frame @ values
            return [*pose[:3, 3].tolist(), *pose[:3, :3].ravel().tolist()]
        # A wrench in a frame on the tool acts at its origin. Else a frame gives only the axes.
        world_T_frame[:3, 3] -= self.tool_pose(q)[:3, 3]
        world_T_frame[:3, 3] *= kind == "wrench" and on_tool
        six: list[float] = (wrench_transform(world_T_frame) @ values).tolist()
        return six

    def tool_pose(self, q: Array) -> Array:
        """`world_T_tcp`."""
        return self._frame(self.setup.tcp, q)[0]

    def _frame(self, name: str, q: Array) -> tuple[Array, bool]:
        """Its pose in the world, and whether it is fixed to the tool."""
        name = name.removeprefix(self._prefix)
        if name not in self._drivers:
            raise InputError(
                f"the cell has no frame '{name[:80]}'; "
                f"the nearest is '{nearest(name, self._drivers)}'"
            )
        if self._drivers[name] not in ((), self._drivers[self.setup.tcp]):
            raise InputError(f"'{name}' is neither fixed nor on this arm's tool; use one that is")
        with self._lock:
            return self._kinematics.pose(q, name), bool(self._drivers[name])

    def _mode(self, mode: requests.Mode, q: Array) -> Spec:
        kind, law = mode.mode, self.check_mode(mode.mode)
        for key in ("mass", "damping", "stiffness", "force_axes", "fixed_axes"):
            if getattr(mode, key) and key not in _USED.get(kind, ()):
                raise InputError(f"the mode {kind} has no use for '{key}'; leave it empty")
        if kind == "hybrid" and not mode.force_axes:
            raise InputError("hybrid needs 'force_axes', such as [z]")
        pose, on_tool = self._frame(mode.frame_id or self._kinematics.root_link, q)
        pose = pose @ mode.offset.matrix
        if on_tool:
            pose = inverse(self.tool_pose(q)) @ pose
        free = COMPLIANT if kind in ("admittance", "hand_guiding") else POSITION
        chosen: dict[str, str] = {}
        chosen |= dict.fromkeys(mode.fixed_axes, POSITION) | dict.fromkeys(mode.force_axes, FORCE)
        mass, damping, stiffness = self._gains(mode)
        return Spec(
            law,
            "".join(chosen.get(axis, free) for axis in AXES),
            pose[:3, :3].tolist(),
            on_tool,
            (pose[:3, 3] * on_tool).tolist(),
            mode.max_speed,
            mode.max_turn_rate,
            mode.max_force,
            mode.max_torque,
            mode.max_travel,
            mode.approach_speed,
            mass.tolist(),
            damping.tolist(),
            stiffness.tolist(),
            mode.null_stiffness,
            controller="" if kind in MODES else kind,
        )

    def _gains(self, mode: requests.Mode) -> tuple[Array, Array, Array]:
        # The sensor feels the tool's inertia, so the tool cannot be made much lighter than it is.
        tool = np.repeat([self.setup.mass, self.setup.mass * 0.01], 3)
        least_mass = np.maximum(_LEAST_MASS, tool / 2)
        mass = np.array(mode.mass or np.maximum(_MASS, tool))
        stiffness = np.array(mode.stiffness or _STIFFNESS) * (mode.mode != "hand_guiding")
        damping = np.array(mode.damping or np.maximum(2 * np.sqrt(stiffness * mass), _DAMPING))
        most = _STIFFEST_IMPEDANCE if mode.mode == "impedance" else stiffness
        for key, wrong, word, bound in (
            ("mass", mass < least_mass, "least", least_mass),
            ("damping", damping < _LEAST_DAMPING, "least", _LEAST_DAMPING),
            ("stiffness", stiffness > most, "most", most),
        ):
            if wrong.any():
                raise InputError(
                    f"'{key}' must be at {word} {bound[0]:g} along an axis and {bound[3]:g} about "
                    "one, or the arm would be unstable"
                )
        return mass, damping, stiffness

    def _task(self, task: requests.Task, q: Array) -> Spec:
        kind = _KINDS[type(task)]
        self.check(kind)
        if task.force < (least := 1.5 * self._threshold):
            raise InputError(f"'force' must be at least {least:.1f} N for this arm to feel it")
        world_T_frame = self._frame(task.frame_id or self.setup.tcp, q)[0]
        z = world_T_frame[:3, :3] @ task.direction
        z /= np.linalg.norm(z)
        x = min(world_T_frame[:3, :3].T, key=lambda axis: round(abs(axis @ z), 6))
        y = np.cross(z, x) / np.linalg.norm(np.cross(z, x))
        axes = np.column_stack([np.cross(y, z), y, z])
        start = self.tool_pose(q)[:3, 3]

        def flat(points: list[requests.Vector]) -> Array:
            world = np.array(points) @ world_T_frame[:3, :3].T + world_T_frame[:3, 3]
            return np.asarray((world - start) @ axes[:, :2])

        limits = task.max_force, task.max_torque, task.max_travel, task.approach_speed
        spec = Spec(
            kind, POSITION * 6, axes.tolist(), False, [0.0] * 3, _TASK_SPEED, 0.5, *limits
        )._replace(force=task.force)
        if isinstance(task, requests.FollowSurface):
            return spec._replace(speed=task.speed, path=paths.timed(flat(task.path), task.speed))
        if isinstance(task, requests.WipeArea):
            path = paths.timed(paths.strokes(flat(task.area), task.spacing), task.speed)
            return spec._replace(speed=task.speed, path=path, band=task.band)
        if isinstance(task, requests.InsertPeg):
            return spec._replace(
                speed=task.speed, pitch=task.pitch, radius=task.radius, depth=task.depth
            )
        return spec


_KINDS: dict[type, str] = {
    requests.MoveUntilContact: "touch",
    requests.FollowSurface: "follow",
    requests.WipeArea: "wipe",
    requests.InsertPeg: "insert",
}
