"""Loading a robot: one that is shipped, a robot file, or a bare URDF or xacro."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.resources import config_dir
from hrc_cell.robot.estimates import needed_effort, with_inertias
from hrc_cell.robot.expansion import expand
from hrc_cell.robot.frames import Array
from hrc_cell.robot.limits import JointLimits
from hrc_cell.robot.meshes import load_mesh
from hrc_cell.robot.packages import Packages
from hrc_cell.robot.robot_file import JointSettings, RobotFile
from hrc_cell.robot.tree import WORLD, Shape, Tree
from hrc_cell.robot.urdf_reader import read_urdf
from hrc_cell.robot.urdf_writer import write_urdf
from hrc_cell.settings import load_settings, nearest

ROBOTS = ("ur10e", "ur5", "kr6", "iiwa14", "yumi")

_DEFAULT_VELOCITY = {"revolute": 1.0, "prismatic": 0.25}
_TIME_TO_FULL_SPEED = 0.5
_MAX_SHAPE_SIZE = 20.0
"""Metres. A larger mesh is taken to be in millimetres by mistake."""


@dataclass(frozen=True)
class Chain:
    """One arm: its joints from the base outwards, and the link whose z points out of its flange."""

    name: str
    joints: tuple[str, ...]
    flange: str


@dataclass(frozen=True, eq=False)
class Robot:
    """A robot, complete and checked. `limits` and `home` are in the order of `joints`.

    In `urdf` only `joints` and their mimics move, every moving link has an inertia, the limits are
    those of `limits`, and meshes have absolute file:// URIs. `period` is the controller's cycle
    in seconds. `estimates` says, in sentences, which figures are not the maker's.
    """

    name: str
    urdf: str
    root_link: str
    joints: tuple[str, ...]
    limits: JointLimits
    home: Array
    period: float
    chains: tuple[Chain, ...]
    estimates: tuple[str, ...]
    collaborative: bool = False
    senses: str = "motor_torque"
    torque_control: bool = False
    prefix: str = ""
    """Of its links and joints, in a cell with several robots."""
    original: "Robot | None" = None

    @property
    def unprefixed(self) -> "Robot":
        """Under the names that its maker and its robot file use."""
        return self.original or self


def load_robot(name_or_path: str | Path) -> Robot:
    """Load one of `ROBOTS`, a robot file (.yaml), or a bare .urdf or .xacro file."""
    path = Path(name_or_path)
    if name_or_path in ROBOTS:
        path = config_dir() / "robots" / f"{name_or_path}.yaml"
    if path.suffix.lower() in (".yaml", ".yml"):
        settings = load_settings(path, RobotFile, "robot file")
        package_paths = [path.parent / folder for folder in settings.package_paths]
        try:
            source = Packages(path, package_paths).resolve(settings.urdf)
        except InputError as error:
            raise InputError(f"{path}: 'urdf': {error}") from error
    elif path.suffix.lower() in (".urdf", ".xacro", ".xml"):
        settings = RobotFile.model_validate({"version": 1, "urdf": str(path)})
        source, package_paths = path, []
    else:
        raise InputError(
            f"Unknown robot '{name_or_path}'; the nearest is '{nearest(path.name, ROBOTS)}'. "
            f"Give one of {', '.join(ROBOTS)}, or the path of a .yaml, .urdf or .xacro file."
        )
    tree = load_tree(source, settings.arguments, package_paths, floating=False)
    try:
        return _complete(tree, settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def load_tree(
    source: Path,
    arguments: dict[str, str] | None = None,
    package_paths: Iterable[Path] = (),
    *,
    floating: bool = True,
) -> Tree:
    """The links and joints of any URDF or xacro file, with its meshes found and checked."""
    packages = Packages(source, list(package_paths))
    text = expand(source, arguments or {}, packages)
    try:
        return _with_meshes(_without_world(read_urdf(text, floating=floating)), packages)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def _without_world(tree: Tree) -> Tree:
    """The cell says where a robot stands, so a bare `world` link and its joint are dropped."""
    if WORLD not in tree.links:
        return tree
    if tree.root != WORLD:
        raise InputError(f"the link '{WORLD}' is not the root. Rename it: the cell uses that name.")
    links = dict(tree.links)
    world = links.pop(WORLD)
    mounts = [joint for joint in tree.joints.values() if joint.parent == WORLD]
    if len(mounts) == 1 and not (mounts[0].moves or world.visuals or world.collisions):
        joints = {name: joint for name, joint in tree.joints.items() if joint is not mounts[0]}
        return Tree(tree.name, mounts[0].child, links, joints)
    root = "mount"
    while root in links:
        root += "_link"
    joints = tree.joints | {joint.name: replace(joint, parent=root) for joint in mounts}
    return Tree(tree.name, root, {root: replace(world, name=root)} | links, joints)


def _with_meshes(tree: Tree, packages: Packages) -> Tree:
    """Resolve every mesh and read it once, so that a bad one is found now."""

    def resolved(shape: Shape) -> Shape:
        if shape.kind != "mesh":
            return shape
        found = replace(shape, uri=packages.resolve(shape.uri).as_uri())
        size = max(np.ptp(part.vertices, axis=0).max() for part in load_mesh(found))
        if size > _MAX_SHAPE_SIZE:
            raise InputError(
                f"the mesh '{shape.uri}' is {size:.0f} m across. If it is in millimetres, "
                "add scale='0.001 0.001 0.001'."
            )
        return found

    links = {}
    for name, link in tree.links.items():
        try:
            visuals, collisions = (tuple(map(resolved, s)) for s in (link.visuals, link.collisions))
        except InputError as error:
            raise InputError(f"link '{name}': {error}") from error
        links[name] = replace(link, visuals=visuals, collisions=collisions)
    return replace(tree, links=links)


def _complete(tree: Tree, settings: RobotFile) -> Robot:
    chains = _chains(tree, settings)
    joints = tuple(dict.fromkeys(joint for chain in chains for joint in chain.joints))
    _check_names("joints", settings.joints, joints)
    _check_names("home", settings.home, joints)
    _check_names("estimated_masses", settings.estimated_masses, tree.links)

    tree, weighed = with_inertias(tree.keeping(joints), settings.estimated_masses)
    tree, limits, guessed = _limits(tree, joints, settings)
    estimates = list(settings.estimates)
    for what, names in {"Masses and inertias, from the shapes": weighed, **guessed}.items():
        if names:
            estimates.append(f"{what}, are estimates for {', '.join(names)}.")
    urdf = write_urdf(tree)
    return Robot(
        name=settings.name or tree.name,
        urdf=urdf,
        root_link=tree.root,
        joints=joints,
        limits=limits,
        home=_home(urdf, chains, limits, settings.home),
        period=settings.period,
        chains=chains,
        estimates=tuple(estimates),
        collaborative=settings.collaborative,
        senses=settings.senses,
        torque_control=settings.torque_control,
    )


def _check_names(key: str, names: Iterable[str], valid: Collection[str]) -> None:
    for name in names:
        if name not in valid:
            raise InputError(
                f"'{key}' has the unknown name '{name}'. The nearest is '{nearest(name, valid)}'."
            )


def _chains(tree: Tree, settings: RobotFile) -> tuple[Chain, ...]:
    named = [(chain.name, chain.flange) for chain in settings.chains] or [("", _find_flange(tree))]
    _check_names("chains", (flange for _, flange in named), tree.links)
    if len(named) > 1 and len({name for name, _ in named} - {""}) < len(named):
        raise InputError("'chains' lists several arms. Give each a name of its own.")
    chains = tuple(Chain(name, tuple(tree.drivers_of(flange)), flange) for name, flange in named)
    for chain in chains:
        if not chain.joints:
            raise InputError(
                f"no joint moves the flange '{chain.flange}'. "
                "In a robot file, name the link at the end of the arm as the flange in 'chains'."
            )
    return chains


def _find_flange(tree: Tree) -> str:
    """`tool0`, with any prefix; else the last link of the one serial chain, before any fingers."""
    ends = [name for name in tree.links if name == "tool0"]
    ends = ends or [name for name in tree.links if name.endswith("tool0")]
    if len(ends) == 1:
        return ends[0]
    if not ends:
        parents = {joint.parent for joint in tree.joints.values()}
        paths = [tree.path_to(name) for name in tree.links if name not in parents]
        # Side branches that only mimic the arm (pistons, parallel bars) do not end it.
        deepest = max(len(tree.drivers_of(path[-1].child)) if path else 0 for path in paths)
        if deepest == 0:
            raise InputError("no joint moves. Give a robot with a revolute or prismatic joint.")
        paths = [p for p in paths if len(tree.drivers_of(p[-1].child)) == deepest]
        moving = [{joint.name for joint in path if joint.moves} for path in paths]
        if all(joints == moving[0] for joints in moving):
            return max(paths, key=len)[-1].child
        trunk = [joint for joint in paths[0] if all(joint in path for path in paths)]
        if trunk and 2 * len(tree.drivers_of(trunk[-1].child)) > deepest:
            return trunk[-1].child
        ends = [path[-1].child for path in paths]
    raise InputError(
        f"there are several arms, ending at {', '.join(ends)}. "
        "In a robot file, list them under 'chains', each with a name and a flange."
    )


def _limits(
    tree: Tree, names: tuple[str, ...], settings: RobotFile
) -> tuple[Tree, JointLimits, dict[str, list[str]]]:
    """The tree with its final limits, those limits, and the joints for each kind of estimate."""
    joints, rows = dict(tree.joints), []
    ends: list[str] = []
    speeds: list[str] = []
    accelerations: list[str] = []
    efforts: list[str] = []
    for name in names:
        given = settings.joints.get(name) or JointSettings.model_validate({})
        joint = replace(
            joints[name], **given.model_dump(exclude={"acceleration"}, exclude_none=True)
        )
        if math.isinf(joint.lower) or math.isinf(joint.upper):
            ends.append(name)
            lower = joint.lower if math.isfinite(joint.lower) else -math.tau
            upper = joint.upper if math.isfinite(joint.upper) else math.tau
            joint = replace(joint, lower=lower, upper=upper)
        if joint.lower >= joint.upper:
            raise InputError(
                f"joint '{name}' has no range: from {joint.lower:g} to {joint.upper:g}. "
                "Give a lower limit below the upper one, or make the joint fixed."
            )
        if not joint.velocity:
            speeds.append(name)
            joint = replace(joint, velocity=_DEFAULT_VELOCITY[joint.kind])
        if not given.acceleration:
            accelerations.append(name)
        acceleration = given.acceleration or joint.velocity / _TIME_TO_FULL_SPEED
        if not joint.effort:
            efforts.append(name)
            joint = replace(joint, effort=needed_effort(tree, joint, acceleration))
        joints[name] = joint
        rows.append((joint.lower, joint.upper, joint.velocity, acceleration, joint.effort))
    guessed = {
        "Position limits, one turn each way": ends,
        "Speed limits, 1 rad/s or 0.25 m/s": speeds,
        "Acceleration limits, full speed in 0.5 s": accelerations,
        "Effort limits, from the masses": efforts,
    }
    return replace(tree, joints=joints), JointLimits(names, *np.array(rows).T), guessed


def _home(
    urdf: str, chains: tuple[Chain, ...], limits: JointLimits, given: dict[str, float]
) -> Array:
    if not given:
        from hrc_cell.robot.home import find_home

        return find_home(urdf, [chain.flange for chain in chains], limits)
    for name, lower, upper in zip(limits.names, limits.lower, limits.upper, strict=True):
        if name not in given:
            raise InputError(f"'home' lacks the joint '{name}'. Give every joint, or no 'home'.")
        if not lower <= given[name] <= upper:
            raise InputError(
                f"'home.{name}' (unit: rad or m) is {given[name]:g}. "
                f"Give a position from {lower:g} to {upper:g}."
            )
    return np.array([given[name] for name in limits.names])
