"""A scenario as plain data, in SI units."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hrc_cell.robot.description import Robot
from hrc_cell.robot.frames import Array


class Signal(NamedTuple):
    """One number in each period. `kind` is a sensor's type, "demand" or "toy"."""

    label: str
    unit: str
    kind: str


class Shape(NamedTuple):
    """`size` is a box's half sides, a radius, or a radius and half a length."""

    kind: str
    size: tuple[float, ...]
    part_T_shape: Array
    mass: float
    friction: float
    colour: tuple[float, ...] | None


class Limit(NamedTuple):
    """A spring and a damper that begin at `at`."""

    at: float
    stiffness: float
    damping: float


class Motor(NamedTuple):
    """`mode` says what a demand is: a "speed", a "position" or a "force"."""

    signal: Signal
    mode: str
    most_force: float
    most_speed: float


class Joint(NamedTuple):
    """Between a part and the one before it. `axis` and `anchor` are in the part's frame."""

    label: str
    linear: bool
    axis: Array
    anchor: Array
    start: float
    damping: float
    lower: Limit | None
    upper: Limit | None
    motor: Motor | None
    follows: str


class Sensor(NamedTuple):
    """`axis` is None for a joint's value, a contact's, or a magnitude."""

    signal: Signal
    part_T_sensor: Array
    axis: Array | None
    radius: float
    gain: float
    noise: float
    logged: bool


@dataclass(frozen=True, eq=False)
class Part:
    """A rigid body: a link, a fixture or a toy. Each of its `chains` hangs from it."""

    label: str
    parent_T_part: Array
    shapes: tuple[Shape, ...]
    joint: Joint | None = None
    sensors: tuple[Sensor, ...] = ()
    chains: tuple[tuple["Part", ...], ...] = ()
    bounce: float = 0.0
    touchable: bool = False

    def parts(self) -> Iterator["Part"]:
        """Itself and its links, in the order of the file."""
        yield self
        for chain in self.chains:
            yield from chain


class Floor(NamedTuple):
    """The plane z = 0."""

    friction: float
    touchable: bool


@dataclass(frozen=True, eq=False)
class Manipulator:
    """With a `robot`, `arm` is only the place of its base, and `side` the arm with the hand."""

    arm: Part | None
    hand: Part | None
    robot: Robot | None
    side: str

    def parts(self) -> list[Part]:
        """The arm's, then the hand's."""
        return [part for root in (self.arm, self.hand) if root for part in root.parts()]

    def motors(self) -> list[Signal]:
        """All that can be an input: a named robot's joints first."""
        named = [Signal(name, "rad", "demand") for name in self._robot_joints()]
        return named + [p.joint.motor.signal for p in self.parts() if p.joint and p.joint.motor]

    def sensors(self) -> list[Signal]:
        """All that can be an output: a named robot's encoders first."""
        named = [
            Signal(f"{name}.{kind}", unit, kind)
            for kind, unit in (("position", "rad"), ("speed", "rad/s"))
            for name in self._robot_joints()
        ]
        return named + [sensor.signal for part in self.parts() for sensor in part.sensors]

    def _robot_joints(self) -> tuple[str, ...]:
        return self.robot.joints if self.robot else ()


@dataclass(frozen=True, eq=False)
class Scenario:
    """A checked test file. `path`, `settings`, `inputs` and `outputs` stay supported."""

    path: Path
    text: str
    """The file, with the overrides in it."""
    settings: Mapping[str, str]
    """By dotted name, as the file spells them. One with no value and no default is empty."""
    units: Mapping[str, str]
    states_units: bool
    inputs: tuple[Signal, ...]
    """The demands that the controller sends, in the patchbox's order."""
    outputs: tuple[Signal, ...]
    """The readings that it is sent."""
    steps: int
    period: float
    substeps: int
    gravity: float
    seed: int
    program: str
    timeout: float
    parameters: Mapping[str, float]
    floor: Floor | None
    fixtures: tuple[Part, ...]
    toys: tuple[Part, ...]
    manipulator: Manipulator
