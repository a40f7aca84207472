"""The scenario file: a robot, what it may lean on, where it starts and what it is to do."""

from collections.abc import Collection, Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hrc_cell.cell.common import NAME, Angle, Coordinate, FilePath, Pose, Share
from hrc_cell.settings import Count, Number, Settings, nearest, setting

Name = Annotated[str, Field(pattern=NAME)]
UrdfName = Annotated[str, Field(min_length=1, max_length=200)]
Vector = tuple[Coordinate, Coordinate, Coordinate]
Side = Annotated[Number, Field(ge=0.001, le=100)]
_SIZES = {"box": ("x", "y", "z"), "cylinder": ("radius", "length"), "sphere": ("radius",)}


def require_known(names: Iterable[str], known: Collection[str], where: str, kind: str) -> None:
    """Raises ValueError for the first name that is not known."""
    for name in names:
        if name not in known:
            hint = f"; the nearest is '{nearest(name, known)}'" if known else ""
            raise ValueError(f"'{where}' names '{name[:80]}', which is no {kind}{hint}")


class PatchSettings(Settings):
    """A part of the robot that may bear on a surface: a rectangle, or a ball."""

    link: UrdfName = setting(doc="The link that it is on.")
    pose: Pose = setting(Pose(), doc="Of its centre in the link. A rectangle's z points inwards.")
    size: tuple[Side, Side] | None = setting(None, unit="m", doc="A rectangle's sides, x and y.")
    radius: Number | None = setting(None, unit="m", ge=0, le=1, doc="Or a ball's radius.")

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.size is None) == (self.radius is None):
            raise ValueError("give a patch either a rectangle's 'size' or a ball's 'radius'")
        return self


class RobotSettings(Settings):
    """A URDF whose root link floats."""

    urdf: FilePath = setting(doc="A URDF or xacro file, or a shipped robot's name: humanoid.")
    package_paths: list[FilePath] = setting([], max_length=20, doc="Where package:// is found.")
    rest: dict[UrdfName, Coordinate] = setting(
        {}, unit="rad, m", max_length=200, doc="The posture that it prefers. Other joints are at 0."
    )
    locked: list[UrdfName] = setting([], max_length=200, doc="Joints that are welded at rest.")
    patches: dict[Name, PatchSettings] = setting(min_length=1, max_length=12, doc="By name.")
    may_overlap: list[tuple[UrdfName, UrdfName]] = setting(
        [], max_length=1000, doc="Pairs of links, besides those that meet at a joint."
    )


class SolidSettings(Settings):
    """Something that stands still, and that the robot keeps clear of."""

    shape: Literal["box", "cylinder", "sphere"] = setting("box", doc="A cylinder's axis is z.")
    size: list[Side] = setting(
        unit="m", max_length=3, doc="A box's sides; a cylinder's radius and length; a radius."
    )
    pose: Pose = setting(Pose(), doc="Of its centre.")
    rgb: tuple[Share, Share, Share] = setting((0.72, 0.66, 0.56), doc="Its colour.")

    @model_validator(mode="after")
    def _has_its_size(self) -> Self:
        if len(self.size) != len(wanted := _SIZES[self.shape]):
            raise ValueError(f"a {self.shape} has the 'size' [{', '.join(wanted)}]")
        return self


class SurfaceSettings(Settings):
    """A face of a box that may carry the robot."""

    solid: Name = setting(doc="The box.")
    face: Literal["+x", "-x", "+y", "-y", "+z", "-z"] = setting("+z", doc="In the box's axes.")
    friction: Number = setting(0.7, ge=0.01, le=2, doc="Coulomb's coefficient.")
    patches: list[Name] | None = setting(None, max_length=12, doc="That may use it; else all.")


class Start(Settings):
    """The robot is settled on these contacts, as near to this pose and to rest as can be."""

    base: Pose = setting(doc="Of the root link, roughly.")
    contacts: dict[Name, Name] = setting(
        min_length=1, max_length=12, doc="A surface for each patch. These patches are its feet."
    )


class Reach(Settings):
    """A point of the robot is to come to a point of the world."""

    link: UrdfName = setting(doc="The link that reaches.")
    point: Vector = setting((0, 0, 0), unit="m", doc="In that link.")
    target: Vector = setting(unit="m", doc="In the world.")


class Stand(Settings):
    """The robot is to stand elsewhere, with its feet as they were at the start."""

    xyz: Vector = setting(unit="m", doc="The middle of its feet, on the ground.")
    yaw: Angle = setting(0.0, unit="rad", doc="Its heading.")
    tolerance: Number = setting(0.04, unit="m", ge=0.005, le=1, doc="For each foot.")


class Goal(Settings):
    """One of the two."""

    reach: Reach | None = setting(None, doc="To reach a point.")
    stand: Stand | None = setting(None, doc="Or to stand somewhere.")

    @model_validator(mode="after")
    def _is_one(self) -> Self:
        if (self.reach is None) == (self.stand is None):
            raise ValueError("give the goal either 'reach' or 'stand'")
        return self


class PlannerSettings(Settings):
    """Margins, and the bounds of the search."""

    clearance: Number = setting(0.01, unit="m", ge=0.002, le=0.1, doc="Between any two solids.")
    reserve: Number = setting(
        0.2, ge=0.02, le=0.8, doc="The share of friction, torque and patch size left unused."
    )
    stride: Number | None = setting(
        None, unit="m", ge=0.02, le=3, doc="A full step; else 0.35 of the base's height."
    )
    attempts: Count = setting(2000, ge=1, le=20_000, doc="Changes of contact to try in all.")
    patience: Count = setting(150, ge=1, le=20_000, doc="And in a row without coming nearer.")
    seconds: Number = setting(55.0, unit="s", gt=0, le=3600, doc="The search ends after these.")


class Scenario(Settings):
    """The whole file."""

    version: Literal[1] = setting(doc="Of the format.")
    robot: RobotSettings = setting(doc="The robot, and its patches.")
    solids: dict[Name, SolidSettings] = setting(min_length=1, max_length=100, doc="By name.")
    surfaces: dict[Name, SurfaceSettings] = setting(min_length=1, max_length=100, doc="By name.")
    start: Start = setting(doc="Where the robot stands at first.")
    goal: Goal = setting(doc="What it is to do.")
    planner: PlannerSettings = setting(PlannerSettings(), doc="Margins and bounds.")

    @model_validator(mode="after")
    def _names_what_it_has(self) -> Self:
        boxes = [name for name, solid in self.solids.items() if solid.shape == "box"]
        patches, contacts = self.robot.patches, self.start.contacts
        for name, surface in self.surfaces.items():
            require_known([surface.solid], boxes, f"surfaces.{name}.solid", "box of 'solids'")
            require_known(surface.patches or [], patches, f"surfaces.{name}.patches", "patch")
        require_known(contacts, patches, "start.contacts", "patch")
        require_known(contacts.values(), self.surfaces, "start.contacts", "surface")
        for patch, name in contacts.items():
            if (allowed := self.surfaces[name].patches) is not None and patch not in allowed:
                raise ValueError(f"{patch} starts on {name}; add it to that surface's 'patches'")
        return self
