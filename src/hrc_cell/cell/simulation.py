"""The `sim` group of the cell file: the simulated world. Only the simulator reads it."""

from typing import Literal, Self

from pydantic import model_validator

from hrc_cell.cell.boards import SimBoard
from hrc_cell.cell.cameras import SimCameraFlaws
from hrc_cell.cell.common import Extent, FilePath, Point, Pose
from hrc_cell.cell.force import Lever
from hrc_cell.cell.sim_parts import KindsOrFile, SimPart
from hrc_cell.settings import Count, Number, Settings, nearest, setting


class SimWire(Settings):
    """The simulated wire: from a mask, else traced from a photo, else random from `sim.seed`."""

    mask: FilePath | None = setting(None, doc="An image that is not zero where the wire is.")
    photo: FilePath | None = setting(None, doc="A photo of the wire.")
    mm_per_px: Number | None = setting(
        None, unit="mm/px", gt=0, le=100, doc="Scale of that image, which is centred on the board."
    )

    @model_validator(mode="after")
    def _has_a_scale(self) -> Self:
        if (self.mask or self.photo) and self.mm_per_px is None:
            raise ValueError("give mm_per_px with a mask or a photo")
        return self


class SimVisitor(Settings):
    """A person who walks in when `sim/walk_in` is called, stays, and walks back."""

    route: list[Point] = setting(
        unit="m", min_length=2, max_length=200, doc="World x and y, from outside the cell inwards."
    )
    speed: Number = setting(1.2, unit="m/s", ge=0.1, le=3, doc="Walking speed.")
    stay: Number = setting(1.5, unit="s", ge=0, le=3600, doc="Time spent at the end of the route.")


class SimStop(Settings):
    """One tray on the round of the person who fills them in `hrc demo pick-place`."""

    tray: str = setting(doc="One of `pick_place.trays`.")
    outside: list[Point] = setting(
        unit="m",
        min_length=1,
        max_length=50,
        doc="The way there from outside the stop before, clear of every safety device.",
    )
    place: Point = setting(unit="m", doc="Where the person then stands to work.")


class SimScanner(Settings):
    """How the simulated laser scanners behave, beyond what `safety.scanners` says."""

    beams: Count = setting(1080, ge=16, le=8192, doc="Beams in one scan.")
    noise: Number = setting(0.008, unit="m", ge=0, le=0.1, doc="Standard deviation of a range.")
    dropouts: Number = setting(0.002, ge=0, le=1, doc="Share of beams that read NaN.")


class SimForceSensor(Settings):
    """The flaws of force sensing. Those of a flange's torques are its forces' times 0.05 m."""

    noise: Number = setting(0.2, unit="N", ge=0, le=10, doc="Standard deviation of each force.")
    bias: Number = setting(1.0, unit="N", ge=0, le=100, doc="Standard deviation of its bias.")
    drift: Number = setting(0.2, unit="N/min", ge=0, le=100, doc="How fast that bias moves.")
    torque_noise: Number = setting(
        0.0003, ge=0, le=0.1, doc="Of a joint's torque sensor, as a share of its effort limit."
    )
    motor_noise: Number = setting(0.003, ge=0, le=0.1, doc="Likewise, of a motor's torque.")


class SimPayload(Settings):
    """What the first tool really weighs, if not what the cell says."""

    mass: Number = setting(unit="kg", gt=0, le=100, doc="Its mass.")
    centre: tuple[Lever, Lever, Lever] = setting(unit="m", doc="Of mass, in the flange's frame.")


class SimWaves(Settings):
    """Waves along a workpiece's x axis, with a crest at its centre."""

    amplitude: Number = setting(0.005, unit="m", ge=0, le=0.05, doc="Half from trough to crest.")
    wavelength: Number = setting(0.1, unit="m", ge=0.005, le=10, doc="From crest to crest.")
    seed: Count | None = setting(
        None,
        ge=0,
        le=2**32 - 1,
        doc="Makes them random: from half to twice that length, and as steep in the mean.",
    )


class SimPadding(Settings):
    """A soft layer on a workpiece, such as tissue on bone. Ribs under it run along y."""

    thickness: Number = setting(0.012, unit="m", gt=0, le=0.08, doc="Between the ribs.")
    stiffness: Number = setting(1e3, unit="N/m", ge=100, le=1e5, doc="Of the layer.")
    stiffens: bool = setting(
        False,
        doc="True: ever harder as it is squeezed, like tissue. False: it bottoms out at once.",
    )
    rib_height: Number = setting(0.0, unit="m", ge=0, le=0.08, doc="How far they rise into it.")
    rib_spacing: Number = setting(0.06, unit="m", ge=0.005, le=1, doc="From one to the next.")


class SimHole(Settings):
    """A hole at the centre of a flat workpiece, for a peg whose tip is the tool point."""

    clearance: Number = setting(1e-4, unit="m", gt=0, le=0.01, doc="Its radius less the peg's.")
    chamfer: Number = setting(5e-4, unit="m", ge=0, le=0.01, doc="Width of its 45 degree edge.")
    depth: Number = setting(0.02, unit="m", gt=0, le=0.2, doc="To its bottom.")


class SimWorkpiece(Settings):
    """A surface that tool points can touch. No node knows of it."""

    pose: Pose = setting(doc="The centre of its surface in the world frame; z points out of it.")
    from_tool: bool = setting(
        False, doc="If true, that position counts from where the first tool point starts."
    )
    size: tuple[Extent, Extent] = setting((0.3, 0.3), unit="m", doc="Along its x and y.")
    stiffness: Number = setting(2e4, unit="N/m", ge=100, le=1e6, doc="Along the normal.")
    friction: Number = setting(0.2, ge=0, le=1.5, doc="Coulomb's coefficient.")
    waves: SimWaves | None = setting(None, doc="Without them it is flat.")
    padding: SimPadding | None = setting(None, doc="A soft layer on top.")
    hole: SimHole | None = setting(None, doc="A hole.")

    @model_validator(mode="after")
    def _a_hole_is_in_a_bare_plate(self) -> Self:
        if self.hole and (self.waves or self.padding):
            raise ValueError("a workpiece with a hole has no waves and no padding")
        return self


class Sim(Settings):
    """What makes the simulated cell as hard as a real one."""

    seed: Count = setting(0, ge=0, le=2**32 - 1, doc="Seed of the noise and of the random wire.")
    delay: Number = setting(
        0.008, unit="s", ge=0, le=0.1, doc="Time before the controller acts on a command."
    )
    servo_lag: Number = setting(
        0.03, unit="s", ge=0.005, le=0.2, doc="Time constant with which the joints follow it."
    )
    joint_servo: Literal["model_based", "cascade"] = setting(
        "model_based", doc="Computed torque, or nested loops of position, speed and current."
    )
    friction: Number = setting(
        0.02, ge=0, le=0.2, doc="Dry friction of each joint, as a share of its effort limit."
    )
    viscous_friction: Number = setting(
        0.0, unit="s/rad", ge=0, le=0.2, doc="Likewise, for each rad/s of its speed."
    )
    mass_error: Number = setting(
        0.0,
        ge=0,
        le=0.5,
        doc="Each link and rotor is this share heavier or lighter than described.",
    )
    payload: SimPayload | None = setting(None, doc="What the first tool really weighs.")
    force_sensor: SimForceSensor = setting(SimForceSensor(), doc="The flaws of force sensing.")
    workpieces: list[SimWorkpiece] = setting([], max_length=16, doc="Surfaces to touch.")
    part_kinds: KindsOrFile = setting(
        [],
        max_length=32,
        doc="What loose parts look like; or a file with `version: 1` and this key; or "
        "`assemblies`, the shipped ones.",
    )
    parts: list[SimPart] = setting([], max_length=64, doc="The loose parts at the start.")
    joint_noise: Number = setting(
        1e-5, unit="rad", ge=0, le=1e-3, doc="Standard deviation of a measured joint position."
    )
    collision_force: Number = setting(
        100.0, unit="N", gt=0, le=1000, doc="A cobot stops by itself on a harder contact."
    )
    leave_out: list[str] = setting(
        [], max_length=128, doc="Safety devices that are not simulated, because you publish them."
    )
    scanner: SimScanner = setting(SimScanner(), doc="The simulated laser scanners.")
    camera: SimCameraFlaws = setting(SimCameraFlaws(), doc="The simulated camera.")
    board: SimBoard | None = setting(None, doc="A calibration board for it to see.")
    visitor: SimVisitor | None = setting(None, doc="A person who walks in on request.")
    round: list[SimStop] = setting([], max_length=16, doc="Where that person fills trays, in turn.")
    wire: SimWire = setting(SimWire(), doc="The simulated wire, if the cell has a board.")

    @model_validator(mode="after")
    def _parts_have_kinds(self) -> Self:
        names = [kind.name for kind in self.part_kinds]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two part kinds are called '{twice[0]}'; give each its own name")
        for part in self.parts:
            if part.kind not in names:
                hint = f"the nearest is '{nearest(part.kind, names)}'" if names else "list it"
                raise ValueError(f"'part_kinds' has no '{part.kind}'; {hint}")
        return self
