"""The `teleop.haptics` group of the cell file. No validator reads a file: the servo runs them."""

from typing import Literal, Self

from pydantic import field_validator, model_validator

from hrc_cell.cell.common import NAME, Angle, ConvexPolygon, Extent, FilePath, Pose, Share
from hrc_cell.settings import Count, Number, Settings, setting

MOST_REGIONS = 32


class HapticObject(Settings):
    """A box or a mesh that stands still, and that the leader feels."""

    name: str = setting(pattern=NAME, doc="For the commands' `--object`.")
    size: tuple[Extent, Extent, Extent] | None = setting(
        None, unit="m", doc="For a box: the length of its edges."
    )
    mesh: FilePath | None = setting(None, doc="Or an STL or OBJ file, with `scale`.")
    scale: Number | None = setting(
        None, unit="m", gt=0, le=1000, doc="One unit of the mesh: 0.001 if it is drawn in mm."
    )
    pose: Pose = setting(
        doc="A box's centre, or a mesh's origin, in the world. `hrc haptics register` finds it."
    )
    touch: FilePath | None = setting(None, doc="Its recorded forces, from `hrc haptics import`.")
    method: Literal["simplex", "rbf"] = setting(
        "simplex", doc="Between the samples: linear in simplices, or radial basis functions."
    )
    texture: Number = setting(1.0, ge=0, le=3, doc="The gain of the recorded texture track.")
    stiffness: Number = setting(
        1000.0, unit="N/m", ge=10, le=2e4, doc="With no `touch`, it is this frictionless spring."
    )

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if (self.size is None) == (self.mesh is None):
            raise ValueError("give either 'size', for a box, or 'mesh'")
        if self.mesh and self.scale is None:
            raise ValueError("a mesh file has no unit; give 'scale': 0.001 for mm, or 1 for m")
        if self.scale and not self.mesh:
            raise ValueError("'scale' is for a 'mesh'; leave it out")
        return self


class Region(Settings):
    """A box, or an area at every height, out of which the leader is pushed."""

    name: str = setting(pattern=NAME, doc="Named in warnings.")
    size: tuple[Extent, Extent, Extent] | None = setting(None, unit="m", doc="For a box.")
    pose: Pose = setting(Pose(), doc="The box's centre, in the world.")
    area: ConvexPolygon | None = setting(None, unit="m", doc="Or corners, as world x and y.")
    margin: Number = setting(0.0, unit="m", ge=0, le=1, doc="Moves each face outwards.")
    station: str = setting("", max_length=100, doc="It counts only while this station is closed.")

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if (self.size is None) == (self.area is None):
            raise ValueError("give either 'size', for a box, or 'area'")
        if self.area and self.pose.matrix.tolist() != Pose().matrix.tolist():
            raise ValueError("an 'area' is given in the world; leave 'pose' out")
        return self


class Cues(Settings):
    """Forces that tell the operator something. They are no safety function."""

    forbidden: list[Region] = setting([], max_length=MOST_REGIONS, doc="Regions to stay out of.")
    closed_stations: bool = setting(False, doc="True adds each station, while it is closed.")
    station_margin: Number = setting(0.1, unit="m", ge=0, le=1, doc="The `margin` of those.")
    stiffness: Number = setting(1500.0, unit="N/m", ge=10, le=2e4, doc="Of a region's faces.")
    warning_distance: Number = setting(
        0.02, unit="m", ge=0, le=1, doc="From here on, the two warnings grow; 0 for none."
    )
    warning_force: Number = setting(0.5, unit="N", ge=0, le=2, doc="Of a buzz at 30 Hz.")
    warning_damping: Number = setting(
        15.0, unit="N s/m", ge=0, le=200, doc="Against motion towards the region."
    )


class Lesson(Settings):
    """A way to learn. It starts where the leader is when it engages."""

    kind: Literal["maze", "path", "carry"] = setting(
        doc="A blind maze; following `path`; or carrying a load with a partner who follows it."
    )
    path: FilePath | None = setting(
        None, doc="A CSV file from `hrc haptics record` or `hrc wire plan`."
    )
    rpy: tuple[Angle, Angle, Angle] = setting(
        (0, 0, 0), unit="rad", doc="Turns the path, or the maze, which lies in x and y."
    )
    speed: Number = setting(
        0.03, unit="m/s", ge=0.005, le=0.1, doc="The guide keeps the recorded pace, up to this."
    )
    stiffness: Number = setting(800.0, unit="N/m", ge=50, le=5000, doc="Of the guide.")
    max_force: Number = setting(8.0, unit="N", ge=1, le=30, doc="The most that it pulls with.")
    tolerance: Number = setting(
        0.006, unit="m", ge=0.001, le=0.05, doc="Further from the path, the trainee is lost."
    )
    time_limit: Number = setting(120.0, unit="s", ge=1, le=3600, doc="Of one trial.")
    rooms: Count = setting(4, ge=2, le=10, doc="Along each side of the maze.")
    corridor: Number = setting(
        0.012, unit="m", ge=0.005, le=0.05, doc="The width of its corridors and walls."
    )
    seed: Count = setting(0, ge=0, le=2**32 - 1, doc="Chooses the maze.")
    clearance: Number | None = setting(
        None, unit="m", ge=0.001, le=0.1, doc="For `path`: further off, a ring feels its wire."
    )
    wall_stiffness: Number = setting(
        1500.0, unit="N/m", ge=50, le=2e4, doc="Of the maze's walls, and of that wire."
    )
    mass: Number = setting(0.5, unit="kg", ge=0.2, le=3, doc="Of the load. Each bears half.")
    emphasis: Number = setting(
        1.0, ge=1, le=3, doc="Multiplies the partner's force in the direction of travel."
    )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.kind == "maze") == bool(self.path):
            raise ValueError("a maze has no 'path', and the other kinds need one")
        if self.kind == "maze" and self.tolerance > self.corridor / 2:
            raise ValueError("a maze's 'tolerance' must be at most half its 'corridor'")
        return self


class Haptics(Settings):
    """What the leader feels beside the follower, or in its place."""

    objects: list[HapticObject] = setting([], max_length=8, doc="Virtual objects.")
    alpha: tuple[Share, Share, Share] = setting(
        (0.5, 0.5, 0.5),
        doc="With a follower: 0 is its force alone, and 1 the objects'. One number, or one for "
        "each of the world's x, y and z.",
    )
    alpha_time: Number = setting(
        1.0, unit="s", ge=0.2, le=10, doc="In which alpha can go from 0 to 1."
    )
    cues: Cues = setting(Cues(), doc="Forbidden regions and warnings.")
    lesson: Lesson | None = setting(None, doc="For `hrc haptics lesson`.")

    @field_validator("alpha", mode="before")
    @classmethod
    def _one_for_all(cls, given: object) -> object:
        return (given,) * 3 if isinstance(given, int | float) else given

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.objects or self.cues.forbidden or self.cues.closed_stations or self.lesson):
            raise ValueError("give 'objects', 'cues' or a 'lesson'")
        names = [thing.name for thing in self.objects]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two objects are called '{twice[0]}'; give each its own name")
        return self
