"""The `arms` group of the cell file."""

from pathlib import Path
from typing import Self

from pydantic import JsonValue, ValidationInfo, field_validator, model_validator

from hrc_cell.cell import plugins
from hrc_cell.cell.cameras import Camera
from hrc_cell.cell.common import NAME, Pose, beside_the_file
from hrc_cell.cell.drivers.base import Address, DriverSettings
from hrc_cell.cell.drivers.egm import Egm
from hrc_cell.cell.drivers.fri import Fri
from hrc_cell.cell.drivers.rapid import Rapid
from hrc_cell.cell.drivers.ros2_control import Ros2Control
from hrc_cell.cell.drivers.rsi import Rsi
from hrc_cell.cell.drivers.rtde import Rtde
from hrc_cell.cell.fixtures import ToolShape
from hrc_cell.cell.force import FlangeSensor, Force, Lever, PayloadOrFile
from hrc_cell.cell.grippers import Gripper
from hrc_cell.cell.taught import Joints
from hrc_cell.robot.description import ROBOTS, Robot
from hrc_cell.settings import Number, Settings, setting

DRIVERS = ("sim", "rtde", "rsi", "fri", "egm", "rapid", "ros2_control")
TRAJECTORY_MODES = ("joint_trajectory", "model_based")
MODES = (*TRAJECTORY_MODES, "pose", "twist", "admittance", "impedance", "hybrid", "hand_guiding")
Groups = dict[str, dict[str, JsonValue]]


class Ring(Settings):
    """The wire game's ring. Its stem runs along the flange's z axis; its own axis is x."""

    inner_diameter: Number = setting(0.018, unit="m", ge=0.001, le=0.2, doc="The bore.")
    thickness: Number = setting(
        0.002, unit="m", ge=0.0002, le=0.03, doc="Diameter of the ring's section and of its stem."
    )

    @property
    def outer_radius(self) -> float:
        """In m."""
        return self.inner_diameter / 2 + self.thickness


class Tool(Settings):
    """What a flange carries."""

    side: str = setting("", doc="On a robot with several arms, which one. Empty: the first.")
    tcp: Pose = setting(Pose(), doc="The tool point in the flange's frame.")
    mass: Number = setting(0.2, unit="kg", gt=0, le=100, doc="Mass of the tool and camera.")
    centre: tuple[Lever, Lever, Lever] | None = setting(
        None, unit="m", doc="Of mass, in the flange's frame. By default, a quarter of `tcp`."
    )
    shapes: list[ToolShape] = setting([], max_length=16, doc="What it looks like and collides as.")
    radius: Number = setting(
        0.025,
        unit="m",
        gt=0,
        le=2,
        doc="Without `shapes` or a ring, it is a cylinder of this radius up to the tool point.",
    )
    ring: Ring | None = setting(None, doc="A ring, centred on the tool point.")
    camera: Camera | None = setting(None, doc="A camera.")
    gripper: Gripper | None = setting(None, doc="A gripper.")
    payload: PayloadOrFile = setting(
        None, doc="A file from `hrc identify payload`, or its content."
    )
    sensor: FlangeSensor = setting(FlangeSensor(), doc="If the wrench comes from the flange.")

    @property
    def load(self) -> tuple[float, tuple[float, ...]]:
        """Its mass and centre of mass: as identified, else as declared."""
        if self.payload:
            return self.payload.mass, self.payload.centre
        return self.mass, self.centre or tuple(length / 4 for length in self.tcp.xyz)

    @model_validator(mode="after")
    def _ring_is_on_the_flange_axis(self) -> Self:
        x, y, z = self.tcp.xyz
        if self.ring and (x or y or any(self.tcp.rpy) or z <= 2 * self.ring.outer_radius):
            raise ValueError(
                "a ring's stem lies along the flange axis; give tcp as xyz: [0, 0, length] with "
                f"a length above {2 * self.ring.outer_radius:g} m, and no rpy"
            )
        return self


class Servo(Settings):
    """Limits that the servo enforces."""

    speed_share: Number = setting(
        1.0, gt=0, le=1, doc="Share of the robot's joint speed limits that may be used."
    )
    longest_gap: Number = setting(
        0.06, unit="s", ge=0.015, le=0.1, doc="A longer pause between two cycles latches a stop."
    )
    driver_delay: Number = setting(
        0.12, unit="s", ge=0, le=1, doc="From the last moving command until the arm is at rest."
    )
    stopping_time: Number | None = setting(
        None,
        unit="s",
        gt=0,
        le=10,
        doc="From full speed, as 'hrc safety stop-test' measured it. Distances use it where it is "
        "longer than the time that follows from the limits and 'driver_delay'.",
    )
    following_error: Number = setting(
        0.02, unit="rad", ge=0.001, le=0.5, doc="How far a joint at rest may be from its command."
    )
    following_lag: Number = setting(
        0.1, unit="s", ge=0.005, le=0.5, doc="In motion, it may also trail by this much time."
    )
    clearance: Number = setting(
        0.002,
        unit="m",
        ge=0.0005,
        le=0.1,
        doc="What links, tools and held parts keep from fixtures, the floor and the robot itself. "
        "The gate stops a motion that leaves less than half of it.",
    )
    stream_timeout: Number = setting(
        0.1, unit="s", ge=0.02, le=0.5, doc="A longer pause in a stream of targets ends its mode."
    )


class Arm(Settings):
    """One robot, with one controller node and one servo process."""

    name: str = setting("arm", pattern=NAME, doc="The first part of its topics.")
    robot: str = setting(
        "ur10e", doc=f"One of {', '.join(ROBOTS)}, or a robot file, URDF or xacro of your own."
    )
    driver: str = setting(
        "sim", doc=f"What the servo talks to: {', '.join(DRIVERS)}, or one from another package."
    )
    robot_ip: Address = setting("", doc="The address of a real robot's controller.")
    host_ip: Address = setting(
        "", doc="This machine's address for the robot. Empty: the one that leads to `robot_ip`."
    )
    stand_in: bool = setting(False, doc="Simulate the cell, behind the driver's own protocol.")
    full_speed: bool = setting(
        False, doc="Until this is true, no point of a real arm moves faster than 250 mm/s."
    )
    base: Pose = setting(Pose(), doc="The robot's base in the world; `rpy` is its mounting.")
    home: Joints | None = setting(
        None, unit="rad or m", doc="Where a simulated robot starts, if not at its own home pose."
    )
    tools: list[Tool] = setting([], max_length=4, doc="At most one for each flange.")
    servo: Servo = setting(Servo(), doc="Limits that the servo enforces.")
    cartesian: bool = setting(
        True, doc="False leaves only joint trajectories, and saves memory and time at start-up."
    )
    force: Force | None = setting(None, doc="Force sensing; `{}` takes what the robot has.")
    rtde: Rtde = setting(Rtde(), doc="For that driver.")
    rsi: Rsi = setting(Rsi(), doc="For that driver.")
    fri: Fri = setting(Fri(), doc="For that driver.")
    egm: Egm = setting(Egm(), doc="For that driver.")
    rapid: Rapid = setting(Rapid(), doc="For that driver.")
    ros2_control: Ros2Control = setting(Ros2Control(), doc="For that driver.")
    drivers: Groups = setting(
        {}, max_length=8, doc="For drivers from other packages: the settings of each, by its name."
    )
    controllers: Groups = setting(
        {}, max_length=8, doc="Modes from other packages: the settings of each, by its name."
    )

    @property
    def driver_settings(self) -> DriverSettings:
        """The group of the driver in use."""
        if self.driver not in DRIVERS:
            return _plugged_driver(self.driver, self.drivers)
        group: DriverSettings = getattr(self, self.driver, DriverSettings())
        return group

    @property
    def simulated(self) -> bool:
        """Whether no real arm is behind the driver."""
        return self.driver == "sim" or self.stand_in

    @property
    def reduced_speed(self) -> bool:
        """Whether this is a real arm that has not been given its full speed."""
        return not (self.simulated or self.full_speed)

    def wrench_source(self, robot: Robot) -> str:
        """`force.source` with `auto` resolved, or empty for none."""
        if self.force is None:
            return ""
        return robot.senses if self.force.source == "auto" else self.force.source

    @field_validator("driver")
    @classmethod
    def _driver_exists(cls, driver: str) -> str:
        if driver not in DRIVERS:
            plugins.load(plugins.DRIVER, driver, DRIVERS)
        return driver

    @model_validator(mode="after")
    def _plugins_fit(self) -> Self:
        if taken := (self.drivers.keys() & DRIVERS) | (self.controllers.keys() & MODES):
            raise ValueError(f"'{min(taken)}' is built in, and not from another package")
        for name in {self.driver, *self.drivers} - set(DRIVERS):
            _plugged_driver(name, self.drivers)
        if self.stand_in and self.driver not in DRIVERS and not plugins.has_stand_in(self.driver):
            raise ValueError(f"the driver {self.driver} has no stand-in. Use the driver sim")
        for name, given in self.controllers.items():
            plugins.settings_of(plugins.load(plugins.CONTROLLER, name), Settings, given, name)
        if self.controllers and not self.cartesian:
            raise ValueError("'controllers' needs 'cartesian: true'")
        return self

    @field_validator("robot")
    @classmethod
    def _find_the_file(cls, robot: str, info: ValidationInfo) -> str:
        return str(beside_the_file(Path(robot), info)) if Path(robot).suffix else robot


def _plugged_driver(name: str, groups: Groups) -> DriverSettings:
    found = plugins.load(plugins.DRIVER, name, DRIVERS)
    return plugins.settings_of(found, DriverSettings, groups.get(name, {}), name)


def usual_robot(driver: str) -> str:
    """The shipped robot that a command takes for a driver when it is told of none."""
    if driver not in DRIVERS:
        found = plugins.load(plugins.DRIVER, driver, DRIVERS)
        return str(getattr(found, "Settings", DriverSettings).usual_robot)
    return Arm.model_validate({"driver": driver}).driver_settings.usual_robot
