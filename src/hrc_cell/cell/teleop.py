"""The `teleop` group of the cell file. A pair of values is along the axes, and about them."""

import zlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from hrc_cell.cell.common import TOPIC, Angle, Coordinate, Pose
from hrc_cell.cell.hand import VirtualHand
from hrc_cell.cell.haptics import MOST_REGIONS, Haptics, Region
from hrc_cell.errors import InputError
from hrc_cell.settings import Count, Number, Settings, setting

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell, Limb
    from hrc_cell.cell.schema import CellFile

ROLES = ("leader", "follower")
LEAST_SILENCE = 0.1
"""s: with `jitter`, the silence on the link that ends a session."""
Vector = tuple[Coordinate, Coordinate, Coordinate]
Mass = tuple[Annotated[Number, Field(ge=1, le=100)], Annotated[Number, Field(ge=0.01, le=10)]]
Damping = tuple[Annotated[Number, Field(ge=20, le=2000)], Annotated[Number, Field(ge=0.3, le=100)]]
Stiffness = tuple[Annotated[Number, Field(ge=50, le=5000)], Annotated[Number, Field(ge=1, le=100)]]
Drag = Annotated[Number, Field(gt=0, le=200)]
Axis = Annotated[Count, Field(ge=-1, le=63)]
Sign = Literal[-1, 1]


class Side(Settings):
    """An arm that leads or follows."""

    arm: str = setting("", max_length=100, doc="The name of an arm of this cell.")
    control: Literal["auto", "admittance", "torque"] = setting(
        "auto", doc="`auto` is by torque if the robot and its driver take torques."
    )
    mass: Mass = setting((4.0, 0.1), unit="kg, kg m^2", doc="Virtual; 1 to 100, and 0.01 to 10.")
    damping: Damping = setting(
        (80.0, 2.0), unit="N s/m, N m s/rad", doc="Of that mass; 20 to 2000, and 0.3 to 100."
    )
    max_force: Number = setting(
        30.0, unit="N", ge=1, le=200, doc="The most that the coupling puts on this side."
    )
    max_torque: Number = setting(3.0, unit="N m", ge=0.1, le=30, doc="Likewise.")
    stop_force: Number = setting(
        120.0, unit="N", ge=2, le=1000, doc="A greater measured force ends the session."
    )
    stop_torque: Number = setting(15.0, unit="N m", ge=0.2, le=200, doc="Likewise.")
    max_speed: Number = setting(
        0.05, unit="m/s", ge=0.001, le=0.25, doc="Of the tool. The first blow grows with it."
    )
    max_turn_rate: Number = setting(0.5, unit="rad/s", ge=0.01, le=1.5, doc="Of the tool.")
    max_travel: Number = setting(
        0.5, unit="m", ge=0.001, le=5, doc="Further from where the session began ends it."
    )
    may_touch: list[str] = setting(
        [], max_length=100, doc="Fixtures, or `floor`, that tool and held part may touch."
    )

    @model_validator(mode="after")
    def _stops_above_its_limits(self) -> Self:
        if self.stop_force <= self.max_force or self.stop_torque <= self.max_torque:
            raise ValueError("'stop_force' and 'stop_torque' must be above the 'max_' ones")
        return self


class LeaderSide(Side):
    """An arm, or a device."""

    max_speed: Number = setting(0.1, unit="m/s", ge=0.001, le=0.25, doc="Of the tool.")
    device: Literal["", "haptic", "gamepad", "browser"] = setting("", doc="In place of an arm.")
    device_rate: Count = setting(
        200, unit="Hz", ge=100, le=1000, doc="At which the teleop node steps a device's side."
    )
    origin: Pose = setting(
        Pose(), doc="A haptic device's frame in the world; where another device's point starts."
    )
    push: Number = setting(
        15.0, unit="N", ge=1, le=100, doc="The most that a gamepad or the handle pushes with."
    )

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if bool(self.arm) == bool(self.device):
            raise ValueError("give the leader either an 'arm' or a 'device'")
        return self


class Coupling(Settings):
    """What joins the two sides. Both sides' files must have the same."""

    method: Literal["tdpa", "waves"] = setting(
        "tdpa", doc="Time-domain passivity observers and controllers, or wave variables."
    )
    stiffness: Stiffness = setting(
        (1000.0, 20.0), unit="N/m, N m/rad", doc="At the follower; 50 to 5000, and 1 to 100."
    )
    damping: Damping = setting(
        (50.0, 1.0), unit="N s/m, N m s/rad", doc="Likewise; 20 to 2000, and 0.3 to 100."
    )
    leader_damping: tuple[Drag, Drag] = setting(
        (15.0, 0.3),
        unit="N s/m, N m s/rad",
        doc="Its work pays for the follower's motion; up to 5 times this while energy is short. "
        "Each above 0, and at most 200.",
    )
    motion_scale: Number = setting(
        1.0, ge=0.05, le=5, doc="Follower's way over leader's. Not turns."
    )
    force_scale: Number = setting(1.0, ge=0.05, le=5, doc="Leader's force over follower's force.")
    rpy: tuple[Angle, Angle, Angle] = setting(
        (0, 0, 0), unit="rad", doc="Turns a direction in the leader's world into the follower's."
    )


class Gamepad(Settings):
    """The defaults are for an Xbox pad under the `joy` package's `joy_node`."""

    topic: str = setting("joy", pattern=TOPIC, doc="Of its sensor_msgs/Joy.")
    axes: tuple[Axis, Axis, Axis, Axis, Axis, Axis] = setting(
        (1, 0, 4, 6, 7, 3), doc="The index of the axis for x, y, z, rx, ry and rz; -1 for none."
    )
    signs: tuple[Sign, Sign, Sign, Sign, Sign, Sign] = setting(
        (1, 1, 1, 1, 1, 1), doc="-1 turns one round."
    )
    dead_zone: Number = setting(0.1, ge=0, le=0.9, doc="An axis counts from here.")
    deadman_button: Count = setting(4, ge=0, le=63, doc="Held for as long as anything may move.")
    clutch_button: Count = setting(5, ge=0, le=63, doc="Held to move the leader alone.")
    engage_button: Count = setting(0, ge=0, le=63, doc="Pressed to engage.")

    @model_validator(mode="after")
    def _buttons_differ(self) -> Self:
        if len({self.deadman_button, self.clutch_button, self.engage_button}) < 3:
            raise ValueError("give the three buttons different numbers")
        return self


class VirtualWall(Settings):
    """A plane without end."""

    point: Vector = setting(unit="m", doc="On it, in the world.")
    normal: Vector = setting((0, 0, 1), doc="Points to its free side.")
    stiffness: Number = setting(3000.0, unit="N/m", ge=10, le=2e4, doc="Along the normal.")


class VirtualSoftObject(Settings):
    """A ball with a soft skin, tied to its place by a spring and a damper."""

    centre: Vector = setting(unit="m", doc="In the world.")
    radius: Number = setting(0.08, unit="m", ge=0.005, le=1, doc="Of the ball.")
    stiffness: Number = setting(2500.0, unit="N/m", ge=10, le=2e4, doc="Of its skin.")
    mass: Number = setting(10.0, unit="kg", ge=0.1, le=1000, doc="Of the ball.")
    tether: Number = setting(40.0, unit="N/m", ge=1, le=2e4, doc="The spring.")
    damping: Number = setting(50.0, unit="N s/m", ge=0, le=1000, doc="The damper.")


class VirtualWorld(Settings):
    """What the leader touches in place of a follower."""

    walls: list[VirtualWall] = setting([], max_length=8, doc="Walls.")
    soft_objects: list[VirtualSoftObject] = setting([], max_length=8, doc="Soft objects.")
    hand: VirtualHand | None = setting(
        None, doc="A hand that the leader carries, and what its fingertips touch."
    )

    @property
    def has_things(self) -> bool:
        """Whether it has walls or soft objects."""
        return bool(self.walls or self.soft_objects)

    @model_validator(mode="after")
    def _has_something(self) -> Self:
        if not (self.has_things or self.hand):
            raise ValueError("give the world 'walls' or 'soft_objects', or a 'hand'")
        return self


class Teleop(Settings):
    """One teleoperation. A side that is left out is in another cell."""

    leader: LeaderSide | None = setting(None, doc="What the operator holds.")
    follower: Side | None = setting(None, doc="The arm that follows.")
    world: VirtualWorld | None = setting(None, doc="In place of a follower.")
    haptics: Haptics | None = setting(
        None, doc="Recorded touch, cues or a lesson: beside a follower, or in its place."
    )
    coupling: Coupling = setting(Coupling(), doc="What joins the two sides.")
    deadman: Literal["auto", "enabling_switch", "topic", "gamepad", "browser"] = setting(
        "auto",
        doc="`auto` is the enabling switch for an arm, the topic for a haptic device, and else "
        "the device itself.",
    )
    input_timeout: Number = setting(
        0.15, unit="s", ge=0.02, le=0.5, doc="A longer pause in one of the operator's inputs."
    )
    jitter: Number = setting(
        0.05, unit="s", ge=0, le=1, doc="A link that is silent for 0.1 s plus this ends a session."
    )
    max_round_trip: Number = setting(
        1.5, unit="s", ge=0.05, le=5, doc="A link that is slower than this carries no session."
    )
    fade_time: Number = setting(
        0.3, unit="s", ge=0.02, le=2, doc="In which the leader's force fades when a session ends."
    )
    link: str = setting(
        "teleop/link", pattern=TOPIC, doc="The start of the two topics that join two cells."
    )
    gamepad: Gamepad = setting(Gamepad(), doc="If one leads, or is the dead-man switch.")

    @property
    def virtual(self) -> bool:
        """Whether the leader feels only what is computed beside it, and so has no link."""
        return bool(self.world or (self.haptics and not self.follower))

    @property
    def silence(self) -> float:
        """S of it on the link that end a session."""
        return LEAST_SILENCE + self.jitter

    @property
    def agreement(self) -> int:
        """A checksum of what both sides must share."""
        written = Coupling.model_validate(self.coupling.model_dump())  # So that 0 is 0.0.
        blended = b"haptics" * bool(self.haptics)  # The follower must then say where it began.
        return zlib.crc32(written.model_dump_json().encode() + blended)

    @property
    def deadman_source(self) -> str:
        """`deadman` with `auto` resolved; empty if the leader is elsewhere."""
        if self.leader is None or self.deadman != "auto":
            return self.deadman if self.leader else ""
        usual = {"": "enabling_switch", "haptic": "topic"}
        return usual.get(self.leader.device, self.leader.device)

    def side(self, role: str) -> Side:
        """One of `ROLES`, which is in this cell."""
        side: Side = getattr(self, role)
        return side

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.leader or self.follower):
            raise ValueError("give 'leader', 'follower' or both")
        if self.world and (self.follower or not self.leader):
            raise ValueError("a 'world' takes the place of 'follower', and needs a 'leader'")
        if self.haptics and not self.leader:
            raise ValueError("'haptics' is what a 'leader' feels; give one in this file")
        if self.haptics and self.haptics.lesson and self.follower:
            raise ValueError("a lesson moves the leader, so it takes no 'follower'; leave one out")
        if not self.leader and self.deadman != "auto":
            raise ValueError("'deadman' counts only in the leader's cell file; set it there")
        if self.follower and not self.follower.arm:
            raise ValueError("give the follower an 'arm'")
        if self.leader and self.follower and self.leader.arm == self.follower.arm:
            raise ValueError("an arm cannot follow itself; name two arms")
        return self


def check_teleop(cell: "Cell", source: str) -> None:
    """Raises `InputError` if the group names what the cell lacks."""
    if (settings := cell.settings.teleop) is None:
        return
    names = [limb.name for limb in cell.all_limbs]
    for role in ROLES:
        if (side := getattr(settings, role)) and side.arm not in ("", *names):
            raise InputError(
                f"{source}: 'teleop.{role}.arm': the cell has no arm '{side.arm}'. "
                f"Choose from {', '.join(names)}."
            )
    if settings.deadman_source == "enabling_switch" and not cell.settings.safety.enabling_switches:
        raise InputError(
            f"{source}: 'teleop.deadman' is an enabling switch, and 'safety' lists none. "
            "Add one, or choose topic, gamepad or browser."
        )
    if settings.haptics:
        _check_cues(settings.haptics, [station.name for station in cell.settings.stations], source)


def _check_cues(settings: Haptics, stations: list[str], source: str) -> None:
    cues, where = settings.cues, f"{source}: 'teleop.haptics.cues"
    if cues.closed_stations and not stations:
        raise InputError(f"{where}.closed_stations': the cell has no 'stations'. Leave it out.")
    if len(cues.forbidden) + len(stations) * cues.closed_stations > MOST_REGIONS:
        raise InputError(f"{where}' has over {MOST_REGIONS} regions and stations. Give fewer.")
    for region in cues.forbidden:
        if region.station not in ("", *stations):
            raise InputError(
                f"{where}.forbidden': {region.name} names the unknown station '{region.station}'. "
                f"The cell has {', '.join(stations) or 'none'}."
            )


def with_stations(cell: "CellFile") -> Teleop | None:
    """The cell's group, with `closed_stations` written out as regions: a servo gets only this."""
    settings = cell.teleop
    if not (settings and settings.haptics and (cues := settings.haptics.cues).closed_stations):
        return settings
    regions = [
        Region(name=one.name, area=one.area, margin=cues.station_margin, station=one.name)
        for one in cell.stations
    ]
    cues = cues.model_copy(update={"forbidden": cues.forbidden + regions, "closed_stations": False})
    haptics = settings.haptics.model_copy(update={"cues": cues})
    return settings.model_copy(update={"haptics": haptics})


def roles_of(settings: Teleop | None, limbs: "Iterable[Limb]") -> dict[str, str]:
    """The roles that these arms have, each with the arm's name."""
    names = {limb.name for limb in limbs}
    sides = {role: getattr(settings, role, None) for role in ROLES}
    return {role: side.arm for role, side in sides.items() if side and side.arm in names}
