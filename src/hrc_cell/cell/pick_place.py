"""The `pick_place` group of the cell file."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from hrc_cell.cell import polygons
from hrc_cell.cell.arms import Arm
from hrc_cell.cell.cameras import Camera
from hrc_cell.cell.common import NAME, Pose
from hrc_cell.cell.fixtures import Fixture
from hrc_cell.cell.safety import Station
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import inverse
from hrc_cell.settings import Count, Number, Settings, nearest, setting

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell

OVERHEAD = 0.045
"""m of the tool point above a tray's height or a bin's rim, while it travels."""

Side = Annotated[Number, Field(ge=0.01, le=2)]
Label = Annotated[str, Field(min_length=1, max_length=100)]


class Bin(Settings):
    """The room inside a bin. Its floor and walls belong under `fixtures`."""

    name: str = setting(pattern=NAME, doc="Trays that share a bin each list it, alike.")
    takes: list[Label] = setting(min_length=1, max_length=32, doc="The labels that go into it.")
    pose: Pose = setting(doc="The centre of its floor in the world frame, with z up.")
    size: tuple[Side, Side, Side] = setting(unit="m", doc="Inside, along its x, y and z.")
    margin: Number = setting(
        0.05, unit="m", ge=0, le=1, doc="That the tool point keeps from its walls."
    )
    capacity: Count | None = setting(
        None,
        ge=1,
        le=100_000,
        doc="Parts are counted up to this, and let go at its rim. Without it, the camera measures "
        "the heap, and they are set down on that.",
    )

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        _require_level(self.pose)
        if 2 * self.margin > min(self.size[:2]):
            raise ValueError("'margin' leaves no room in the bin; make it half its width at most")
        return self


class Tray(Settings):
    """Where a person leaves parts: a patch of a table, or the floor of a bin."""

    name: str = setting(pattern=NAME, doc="Named in messages.")
    station: str = setting("", doc="The station that it lies in, if the cell has any.")
    pose: Pose = setting(
        doc="Its centre in the world frame, with z up. A camera on the arm looks straight down "
        "at it, with the tray's x to the right."
    )
    size: tuple[Side, Side] = setting(unit="m", doc="Along its x and y. Other parts are left.")
    height: Number = setting(0.06, unit="m", ge=0, le=1, doc="Nothing on it stands higher.")
    fixtures: list[str] = setting(
        [], max_length=8, doc="What parts lie on or lean on, and may touch as they are lifted."
    )
    wait: str | Pose = setting(
        doc="Where the tool waits outside the stations, and from where it goes in: a taught pose, "
        "or a pose in the world frame."
    )
    bins: list[Bin] = setting(min_length=1, max_length=8, doc="The first with room is filled.")

    @model_validator(mode="after")
    def _is_level(self) -> Self:
        _require_level(self.pose)
        return self

    @property
    def places(self) -> "list[Tray | Bin]":
        """Itself and its bins."""
        return [self, *self.bins]


class PickPlace(Settings):
    """Sorting what people have assembled, with the arm for which `vision` plans grasps."""

    trays: list[Tray] = setting(min_length=1, max_length=16, doc="Where it picks.")
    least_score: Number = setting(
        0.7, ge=0, le=1, doc="A part's mean over its looks, in which another label counts as 0."
    )
    looks: Count = setting(2, ge=1, le=4, doc="A part is seen this often before it is taken.")
    rearrange: bool = setting(
        False,
        doc="May set any part down elsewhere in its tray: to free another, or to lay it flat and "
        "see it better. It needs a camera with depth.",
    )
    unclear: list[Label] = setting(
        [], max_length=32, doc="Labels that say that the detector cannot tell what a part is."
    )
    view_distance: Number = setting(
        0.35, unit="m", ge=0.1, le=2, doc="From a camera on the arm to a tray, or a bin's floor."
    )
    speed: Number = setting(0.5, unit="m/s", gt=0, le=2, doc="Of the tool point, at most.")
    approach_speed: Number = setting(
        0.2, unit="m/s", gt=0, le=1, doc="Likewise, among parts and in a bin."
    )
    force: Number = setting(0.0, unit="N", ge=0, le=140, doc="Of a grip. 0: the gripper's own.")
    attempts: Count = setting(3, ge=1, le=10, doc="To take one part, before it is left.")

    @model_validator(mode="after")
    def _names_are_clear(self) -> Self:
        names = [tray.name for tray in self.trays]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two trays are called '{twice[0]}'; give each its own name")
        bins: dict[str, Bin] = {}
        for one in (one for tray in self.trays for one in tray.bins):
            if bins.setdefault(one.name, one) != one:
                raise ValueError(f"two different bins are called '{one.name}'; rename one")
        return self


def check_trays(group: PickPlace, stations: Sequence[Station], fixtures: Sequence[Fixture]) -> None:
    """Raises `ValueError` for a tray that names what the cell lacks, or the wrong station."""
    known = [fixture.name for fixture in fixtures]
    for tray in group.trays:
        if unknown := [name for name in tray.fixtures if name not in known]:
            hint = f"the nearest is '{nearest(unknown[0], known)}'" if known else "list it"
            raise ValueError(f"{tray.name} names the unknown fixture '{unknown[0]}'; {hint}")
        centre = np.array([tray.pose.xyz[:2]])
        around = [one.name for one in stations if polygons.contains(one.area, centre)[0]]
        if tray.station not in (around or [""]):
            fix = f"give it 'station: {around[0]}'" if around else "leave its 'station' out"
            raise ValueError(f"{tray.name} lies in {around[0] if around else 'no station'}; {fix}")


def check_equipment(group: PickPlace, arms: Sequence[Arm], camera: Camera | None) -> None:
    """Raises `ValueError` if a miss, a drop or a full bin would go unnoticed."""
    if camera is None:
        raise ValueError("'pick_place' needs a camera, and a 'vision' group")
    grippers = [tool.gripper for arm in arms for tool in arm.tools if tool.gripper]
    if not (grippers and all(gripper.senses for gripper in grippers)):
        raise ValueError("'pick_place' needs a gripper, and a 'sensor' on each that finds its part")
    if group.rearrange and not camera.depth:
        raise ValueError("the camera has no depth to find a free place; leave 'rearrange' out")
    for one in (one for tray in group.trays for one in tray.bins):
        if one.capacity is None and not camera.depth:
            raise ValueError(f"the camera has no depth to measure {one.name}; give it a 'capacity'")


def check_carrier(cell: "Cell", source: str) -> None:
    """Raises `InputError` if carrying the camera to a view would be wrong for the picking arm."""
    group, vision, limb = cell.settings.pick_place, cell.settings.vision, cell.camera_limb
    if not (group and vision and limb and (tool := limb.tool) and tool.camera):
        return
    picker = vision.arm or next(one.name for one in cell.all_limbs if one.tool and one.tool.gripper)
    if picker != limb.name or not tool.gripper:
        raise InputError(
            f"{source}: the camera is on '{limb.name}', and 'pick_place' needs it fixed or beside "
            "the gripper that picks. Move it, or correct 'vision.arm'."
        )
    ahead = (inverse(tool.camera.pose.matrix) @ tool.tcp.matrix)[2, 3]
    heights = [tray.height for tray in group.trays]
    heights += [one.size[2] for tray in group.trays for one in tray.bins if one.capacity is None]
    if group.view_distance < (least := ahead + max(heights) + OVERHEAD) - 1e-3:
        raise InputError(
            f"{source}: at that 'pick_place.view_distance', the tool would sweep through the "
            f"parts in a tray or a bin. Give {least:.3f} m or more."
        )


def _require_level(pose: Pose) -> None:
    if pose.matrix[2, 2] < 0.96:
        raise ValueError("'pose' is tilted by more than 16 degrees; its z axis points up")
