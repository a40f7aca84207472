"""The file of a contact scenario. Every place and direction in it is in the world, at the start."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hrc_cell.cell.common import NAME, FilePath, Pose, Share
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.contact import Surface
from hrc_cell.mechanisms.contact.solids import check_shape
from hrc_cell.resources import shipped_files
from hrc_cell.robot.tree import Shape
from hrc_cell.settings import Number, Settings, load_settings, nearest, setting

MAX_STEPS = 100_000
_Part = Annotated[Number, Field(ge=-1e5, le=1e5)]
_Vector = tuple[_Part, _Part, _Part]
_Size = Annotated[Number, Field(ge=1e-4, le=1000)]
_Name = Annotated[str, Field(max_length=200)]


class SurfaceSettings(Settings):
    """A pair takes the smaller friction, and the larger of each of the rest."""

    friction: Number = setting(0.5, ge=0, le=10, doc="Coulomb's coefficient.")
    restitution: Number = setting(0, ge=0, le=1, doc="Newton's coefficient.")
    rolling: Number = setting(0, unit="m", ge=0, le=1, doc="Torque against rolling, per newton.")
    torsion: Number = setting(0, unit="m", ge=0, le=1, doc="Torque against twisting, per newton.")

    @property
    def value(self) -> Surface:
        """As the solver takes it."""
        return Surface(self.friction, self.restitution, self.rolling, self.torsion)


_PLAIN, _HERE = SurfaceSettings.model_validate({}), Pose.model_validate({})


class SolidSettings(Settings):
    """A convex solid."""

    name: str = setting(pattern=NAME, doc="Its own.")
    shape: Literal["plane", "box", "sphere", "capsule", "cylinder", "prism"] = setting(
        doc="An axis, or a plane's normal, is z."
    )
    size: list[_Size] = setting(unit="m", max_length=3, doc="Sides; or radius, length and edges.")
    pose: Pose = setting(_HERE, doc="Of its centre.")
    surface: SurfaceSettings = setting(_PLAIN, doc="Its friction and restitution.")
    colour: tuple[Share, Share, Share] | None = setting(None, doc="Red, green and blue.")

    @property
    def placed(self) -> Shape:
        """In the world."""
        rgba = (*self.colour, 1.0) if self.colour else None
        return Shape(self.shape, tuple(self.size), self.pose.matrix, rgba=rgba)

    @model_validator(mode="after")
    def _is_solid(self) -> Self:
        check_shape(self.placed)
        return self


class JointSettings(Settings):
    """A hinge or a slide, which is at 0 at the start."""

    parent: str = setting("world", pattern=NAME, doc="The body that carries it.")
    kind: Literal["revolute", "prismatic"] = setting("revolute", doc="A hinge or a slide.")
    at: _Vector = setting(unit="m", doc="A point of its axis.")
    axis: _Vector = setting(doc="Its direction.")
    limits: tuple[_Part, _Part] | None = setting(None, unit="rad or m", doc="Lower and upper.")
    stiffness: Number = setting(0, unit="N m/rad or N/m", ge=0, le=1e9, doc="Towards 0.")
    damping: Number = setting(0, unit="N m s/rad or N s/m", ge=0, le=1e9, doc="Viscous.")
    speed: Number | None = setting(
        None, unit="rad/s or m/s", ge=-1000, le=1000, doc="It is driven at this speed."
    )

    @model_validator(mode="after")
    def _can_move(self) -> Self:
        if self.limits and not self.limits[0] <= 0 <= self.limits[1]:
            raise ValueError("a joint starts at 0, so its limits must be [at most 0, at least 0]")
        if self.limits and self.speed:
            raise ValueError("a driven joint would run into its limits; give 'speed' or 'limits'")
        return self


class BodySettings(SolidSettings):
    """A uniform solid that moves."""

    mass: Number = setting(unit="kg", ge=1e-6, le=1e5, doc="Spread evenly.")
    velocity: _Vector = setting((0, 0, 0), unit="m/s", doc="Of a free body's centre.")
    spin: _Vector = setting((0, 0, 0), unit="rad/s", doc="Of a free body.")
    joint: JointSettings | None = setting(None, doc="Without one it is free.")

    @model_validator(mode="after")
    def _starts_freely(self) -> Self:
        if self.joint and any((*self.velocity, *self.spin)):
            raise ValueError(
                "only a free body takes 'velocity' and 'spin'; give its joint a 'speed'"
            )
        return self


class RobotSettings(Settings):
    """A URDF, whose joints are pulled to a posture. Its links are called NAME/LINK."""

    name: str = setting(pattern=NAME, doc="Its own.")
    urdf: FilePath = setting(doc="A URDF or xacro file, counted from this one.")
    pose: Pose = setting(_HERE, doc="Of its root link.")
    floating: bool = setting(True, doc="Whether the root is free.")
    surface: SurfaceSettings = setting(_PLAIN, doc="Of all its collision shapes.")
    self_collision: bool = setting(True, doc="Whether links that are no neighbours touch.")
    posture: dict[_Name, _Part] = setting({}, unit="rad or m", doc="By joint; the rest are at 0.")
    stiffness: Number = setting(0, unit="N m/rad or N/m", ge=0, le=1e9, doc="Of each joint.")
    damping: Number = setting(0, unit="N m s/rad or N s/m", ge=0, le=1e9, doc="Of each joint.")


class LoopSettings(Settings):
    """A ball joint that closes a loop."""

    between: tuple[_Name, _Name] = setting(doc="Bodies, links, or world.")
    at: _Vector = setting(unit="m", doc="Where they are joined.")


class PushSettings(Settings):
    """A steady force on a body's centre, or on a link's origin."""

    body: _Name = setting(doc="A body or a link.")
    force: _Vector = setting(unit="N", doc="It keeps its direction in the world.")
    start: Number = setting(0, unit="s", ge=0, doc="When it begins.")
    duration: Number = setting(1e6, unit="s", gt=0, doc="How long it lasts.")


class Scenario(Settings):
    """What `hrc demo contact` runs."""

    version: Literal[1] = setting(doc="Of this format.")
    title: str = setting("Contact", max_length=100, doc="For the report.")
    about: str = setting("", max_length=2000, doc="Likewise.")
    duration: Number = setting(unit="s", gt=0, le=3600, doc="Simulated time.")
    step: Number = setting(0.001, unit="s", ge=1e-6, le=0.1, doc="Of time.")
    scheme: Literal["alpha", "moreau"] = setting("alpha", doc="Of time stepping.")
    tolerance: Number = setting(1e-10, unit="m/s", ge=1e-14, le=0.01, doc="On the contact laws.")
    gravity: _Vector = setting((0, 0, -9.81), unit="m/s^2", doc="Its acceleration.")
    fixed: list[SolidSettings] = setting([], max_length=200, doc="What stands still.")
    bodies: list[BodySettings] = setting([], max_length=50, doc="What moves.")
    robots: list[RobotSettings] = setting([], max_length=8, doc="What a URDF describes.")
    loops: list[LoopSettings] = setting([], max_length=50, doc="Joints that close loops.")
    pushes: list[PushSettings] = setting([], max_length=50, doc="Forces from outside.")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not 1 <= round(self.duration / self.step) <= MAX_STEPS:
            raise ValueError(f"'duration' must be from 1 to {MAX_STEPS} times 'step'")
        if not (self.bodies or self.robots):
            raise ValueError("nothing moves; add 'bodies' or 'robots'")
        names = [
            "world",
            *(x.name for group in (self.fixed, self.bodies, self.robots) for x in group),
        ]
        if taken := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the name '{taken[0]}' is taken; give each thing its own")
        return self


def scenario_path(name_or_path: str | Path) -> Path:
    """Of a shipped scenario, or of a file."""
    shipped, path = shipped_files("contact"), Path(name_or_path)
    if str(name_or_path) in shipped:
        return shipped[str(name_or_path)]
    if not path.suffix and len(path.parts) <= 1:
        raise InputError(
            f"There is no scenario '{path.name[:80]}'; the nearest is "
            f"'{nearest(path.name, shipped)}'. Give one of {', '.join(shipped)}, or a .yaml file."
        )
    return path


def load_scenario(name_or_path: str | Path) -> Scenario:
    """Read and check one."""
    return load_settings(scenario_path(name_or_path), Scenario, "contact scenario")
