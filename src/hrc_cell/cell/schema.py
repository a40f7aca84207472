"""The cell file. Lengths are in metres and angles in radians; the floor is the world's z = 0."""

from typing import Literal, Self

from pydantic import model_validator

from hrc_cell.cell.arms import Arm
from hrc_cell.cell.cable import CableRobot
from hrc_cell.cell.cameras import Camera
from hrc_cell.cell.common import Extent, Pose
from hrc_cell.cell.feeders import FEEDERS, Feeder
from hrc_cell.cell.fixtures import Block, Fixture
from hrc_cell.cell.pick_place import PickPlace, check_equipment, check_trays
from hrc_cell.cell.polygons import overlap
from hrc_cell.cell.safety import Safety, Station
from hrc_cell.cell.simulation import Sim
from hrc_cell.cell.taught import Frame, NamedPath, NamedPose
from hrc_cell.cell.teleop import Teleop
from hrc_cell.cell.transport import Transport
from hrc_cell.cell.vision import Vision
from hrc_cell.settings import Number, Settings, nearest, setting


class WireGame(Settings):
    """A wire that lies in one plane, in front of a plain board."""

    pose: Pose = setting(
        doc="Centre of the wire's plane in the world frame. Seen from the arm's side, x points "
        "right and y up; z points away from the board."
    )
    size: tuple[Extent, Extent] = setting((0.4, 0.28), unit="m", doc="Width and height.")
    gap: Number = setting(0.04, unit="m", ge=0.005, le=1, doc="From the wire back to the board.")
    diameter: Number = setting(0.005, unit="m", ge=0.0002, le=0.1, doc="Of the wire.")
    speed: Number = setting(0.05, unit="m/s", ge=0.001, le=0.25, doc="Top speed along the wire.")
    margin: Number = setting(
        0.001,
        unit="m",
        ge=0,
        le=0.05,
        doc="Least clearance that a plan must keep: the error of calibration and of tracking.",
    )


class CellFile(Settings):
    """One work cell."""

    version: Literal[1] = setting(doc="Version of the file format: 1.")
    arms: list[Arm] = setting(min_length=1, max_length=4, doc="The robots.")
    fixtures: list[Fixture] = setting([], max_length=500, doc="Benches, fences and the like.")
    frames: list[Frame] = setting([], max_length=200, doc="Work frames.")
    poses: list[NamedPose] = setting([], max_length=1000, doc="As `hrc teach` stores them.")
    paths: list[NamedPath] = setting([], max_length=100, doc="Likewise.")
    stations: list[Station] = setting([], max_length=16, doc="Where people and arm take turns.")
    teleop: Teleop | None = setting(None, doc="Teleoperation, if the cell takes part in one.")
    safety: Safety = setting(doc="The interlock. It is not a certified safety function.")
    camera: Camera | None = setting(None, doc="A fixed camera, if no tool has one.")
    vision: Vision | None = setting(None, doc="Finding parts and grasps with the camera.")
    wire: WireGame | None = setting(None, doc="The wire game, if the cell has one.")
    pick_place: PickPlace | None = setting(None, doc="Pick and place, if the cell does it.")
    cable: CableRobot | None = setting(None, doc="A cable robot that feeds the cell.")
    transport: Transport | None = setting(None, doc="Mobile robots that feed the cell.")
    sim: Sim = setting(Sim(), doc="The simulated world. Only the simulator reads it.")

    @property
    def blocks(self) -> list[Block]:
        """The fixtures as boxes. A mesh gives several, which all have its name."""
        return [block for fixture in self.fixtures for block in fixture.blocks()]

    @property
    def feeders(self) -> dict[str, Feeder]:
        """Those that the cell has, by name."""
        return {name: group for name in FEEDERS if (group := getattr(self, name, None))}

    @property
    def the_camera(self) -> Camera | None:
        """The fixed one, or a tool's."""
        carried = (tool.camera for arm in self.arms for tool in arm.tools if tool.camera)
        return self.camera or next(carried, None)

    def with_camera(self, camera: Camera) -> Self:
        """With that in the place of the one that it has."""
        if self.camera:
            return self.model_copy(update={"camera": camera})
        arms = []
        for arm in self.arms:
            tools = [t.model_copy(update={"camera": t.camera and camera}) for t in arm.tools]
            arms.append(arm.model_copy(update={"tools": tools}))
        return self.model_copy(update={"arms": arms})

    @model_validator(mode="after")
    def _has_one_camera(self) -> Self:
        if self.camera and any(tool.camera for arm in self.arms for tool in arm.tools):
            raise ValueError("a cell has one camera; keep 'camera' or the tool's")
        if camera := self.the_camera:
            camera.require_size_of(self.sim.camera.intrinsics, "'sim.camera.intrinsics'")
        return self

    @model_validator(mode="after")
    def _feeders_keep_their_names(self) -> Self:
        for arm in self.arms:
            if arm.name in self.feeders:
                raise ValueError(f"'{arm.name}' is a feeder's name; give the arm another")
        return self

    @model_validator(mode="after")
    def _feeders_keep_apart(self) -> Self:
        if self.cable and self.transport and overlap(self.cable.floor, self.transport.floor):
            raise ValueError(
                "the floors of 'cable' and 'transport' overlap, and neither avoids the other; "
                "give each its own"
            )
        return self

    @model_validator(mode="after")
    def _vision_has_a_camera(self) -> Self:
        if self.vision is None:
            return self
        if (camera := self.the_camera) is None:
            raise ValueError("'vision' needs a 'camera', fixed or on a tool")
        if not (camera.depth or self.vision.plane or self.vision.table_height is not None):
            raise ValueError(
                "the camera has no depth; give it 'depth: true', or give 'vision' a "
                "'table_height' or a 'plane'"
            )
        return self

    @model_validator(mode="after")
    def _stations_are_guarded(self) -> Self:
        names = [station.name for station in self.stations]
        named = [(guard.name, guard.station) for guard in self.safety.guards]
        named += [("'transport'", self.transport.station)] if self.transport else []
        for who, station in named:
            if station and station not in names:
                hint = f"the nearest is '{nearest(station, names)}'" if names else "list it"
                raise ValueError(f"{who} names the unknown station '{station}'; {hint}")
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two stations are called '{name}'; give each its own name")
            if not any(guard.station == name for guard in self.safety.guards):
                raise ValueError(f"no curtain or mat has 'station: {name}', so nothing closes it")
        return self

    @model_validator(mode="after")
    def _trays_are_in_the_cell(self) -> Self:
        if self.pick_place:
            check_trays(self.pick_place, self.stations, self.fixtures)
            names = [tray.name for tray in self.pick_place.trays]
            if unknown := [stop.tray for stop in self.sim.round if stop.tray not in names]:
                raise ValueError(f"'sim.round' has the unknown tray '{unknown[0]}'")
            check_equipment(self.pick_place, self.arms, self.the_camera if self.vision else None)
        return self

    @model_validator(mode="after")
    def _left_out_devices_exist(self) -> Self:
        names = [s.name for s in self.safety.scanners] + [s.name for s in self.safety.switches]
        for name in self.sim.leave_out:
            if name not in names:
                raise ValueError(
                    f"'sim.leave_out' has the unknown device '{name}'; "
                    f"the nearest is '{nearest(name, names)}'"
                )
        return self

    @model_validator(mode="after")
    def _wire_game_is_whole(self) -> Self:
        if self.wire is None:
            return self
        rings = [tool.ring for arm in self.arms for tool in arm.tools if tool.ring]
        if len(rings) != 1:
            raise ValueError("'wire' needs exactly one tool with a 'ring' under 'arms'")
        if rings[0].inner_diameter <= self.wire.diameter:
            raise ValueError(
                f"the ring's 'inner_diameter' ({rings[0].inner_diameter:g} m) must be larger than "
                f"'wire.diameter' ({self.wire.diameter:g} m)"
            )
        if self.wire.gap <= rings[0].outer_radius + self.wire.margin:
            raise ValueError(
                f"'wire.gap' ({self.wire.gap:g} m) must be larger than the ring's outer radius and "
                f"the margin ({rings[0].outer_radius + self.wire.margin:g} m), or the ring hits "
                "the board"
            )
        return self
