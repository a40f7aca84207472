"""Simulated robots on the cell's floor, and the ground truth that judges them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell import polygons
from hrc_cell.cell.polygons import Array
from hrc_cell.cell.transport import Transport
from hrc_cell.compiling import records
from hrc_cell.mechanisms.lifter.design import GRAVITY, design_lifter
from hrc_cell.mechanisms.payload import stability_margin
from hrc_cell.mechanisms.transport import physics, scanning, state
from hrc_cell.mechanisms.transport.chart import placed
from hrc_cell.mechanisms.transport.pilot import beams
from hrc_cell.mechanisms.transport.world import BASE, WORLD

BEAMS, FARTHEST, SCAN_PERIOD = 360, 8.0, 0.2
FIRST_BEAM, BEAM_STEP = -math.pi, 2 * math.pi / BEAMS
COLUMNS = ("x", "y", "theta", "lift", "left", "right", "press", "load", "dead", "slid")
"""The pose, the lifter's share, m/s of the wheels, N on the plate, and m slid under the payload."""
_POOL, _GRIP_RESERVE, _LAG_SPREAD = 32771, 1.15, 0.15


class Verdict(NamedTuple):
    """Of all that has happened so far."""

    collisions: int
    """Separate contacts of a robot, its plate or the carried payload; two robots count as two."""
    drops: int
    least_gap: float
    """m, of those that would be collisions."""
    formation_error: float
    """m: the most that a robot has slid under the landed payload."""
    wheel_speed: float
    wheel_acceleration: float
    """The greatest of any wheel."""


class Truth(NamedTuple):
    """One moment."""

    time: float
    robots: Array
    """Rows of `COLUMNS`. The place of one that has been taken away is NaN."""
    payload: Array
    """The x, y and heading of its centre of mass, and the height of its underside."""
    verdict: Verdict

    def stands_in(self, area: Array, outline: Array) -> bool:
        """Whether that outline about its centre is on the floor, all in an area, and let go of."""
        free = not (self.payload[3] or self.robots[:, COLUMNS.index("press")].any())
        return bool(free and polygons.contains(area, placed(self.payload, outline)).all())


class Simulator:
    """Write `command` and `commanded`, call `advance`, and read `sensed` and `scan`."""

    def __init__(
        self, settings: Transport, fixtures: Sequence[Array], sensed: Array | None = None
    ) -> None:
        """The edge of the settings' `area` is a wall too."""
        sim, lifter, design = settings.sim, settings.lifter, design_lifter(settings.lifter)
        rng, count = np.random.default_rng(sim.seed), len(settings.robots)
        self.settings, self.time = settings, 0.0
        self.sensed = np.zeros((count, state.SENSED)) if sensed is None else sensed
        self.command, self.commanded = np.tile([0.0, 0.0, 1.0], (count, 1)), np.zeros(count)
        """Each robot's latest, and the `time` at which it came."""
        self.world = records(
            WORLD,
            radius=lifter.radius,
            track=lifter.track,
            platform=lifter.height,
            stiffness=settings.driving.plate_stiffness,
            friction=lifter.plate_friction,
            traction=_GRIP_RESERVE * design.push,
            braking=settings.driving.wheel_acceleration,
            watchdog=settings.links.watchdog,
            pivot=design.centre[0],
            bar=design.bar,
            start_angle=design.angle(0),
            swing=design.angle(1) - design.angle(0),
            force_error=lifter.force_accuracy,
            least_gap=lifter.radius,
            **sim.model_dump(include={"slip", "position_error", "heading_error", "range_error"}),
        )
        homes = np.array([(*robot.home, robot.heading) for robot in settings.robots])
        self.bases = records(
            BASE,
            count,
            **dict(zip(("x", "y", "theta"), homes.T, strict=True)),
            lift=1,
            want_lift=1,
            lag=sim.lag * (1 + _LAG_SPREAD * rng.uniform(-1, 1, count)),
            gain_left=rng.normal(1, sim.slip, count),
            gain_right=rng.normal(1, sim.slip, count),
            load_error=rng.normal(0, lifter.force_accuracy, count),
        )
        self.local = np.zeros((0, 2))
        """The payload's outline about its centre of mass, as it first stood."""
        if sim.payload:
            self.local = _wound(sim.payload.outline, 1) - sim.payload.centre
            self.world["x"], self.world["y"] = sim.payload.centre
            self.world["weight"], self.world["exists"] = GRAVITY * sim.payload.mass, 1
        self.outline = np.add(self.local, (self.world["x"][0], self.world["y"][0]))
        solids = [_wound(corners, -1) for corners in (*fixtures, *map(np.array, sim.unmapped))]
        walls = [np.hstack(polygons.edges(one)) for one in (_wound(settings.area, 1), *solids)]
        self._shapes = np.vstack(walls), self.local, self.outline, rng.standard_normal(_POOL)

    def advance(self, dt: float) -> None:
        """A command takes effect in the step after it came."""
        physics.advance(self.world, self.bases, self._shapes, self.sensed, dt)
        physics.obey(self.world, self.bases, self.command, self.commanded)
        self.time += dt

    def scan(self, robot: int) -> Array:
        """Its ranges, from `FIRST_BEAM` on."""
        ranges, rays = np.empty(BEAMS), beams(FIRST_BEAM, BEAM_STEP, BEAMS)[1]
        scanning.scan(self.world, self.bases, self._shapes, robot, rays, ranges, FARTHEST)
        return ranges

    def fail(self, robot: int, *, failed: bool = True) -> None:
        """It falls silent and its brakes close; or it works again."""
        self.bases["dead"][robot] = self.bases["mute"][robot] = failed

    def take_away(self, robot: int) -> None:
        """People carry a robot off. A payload that needed it falls."""
        self.fail(robot)
        bases, world = self.bases, self.world
        bases["gone"][robot], bases["bears"][robot], bases["press"][robot] = 1, 0, 0
        if world["landed"][0]:
            under = np.column_stack([bases["x"], bases["y"]])[bases["bears"] > 0]
            world["drops"] += stability_margin(under, self.truth().payload[:2]) <= 0

    def unload(self) -> None:
        """People take the payload away."""
        for name in ("exists", "landed", "z"):
            self.world[name] = 0

    def truth(self) -> Truth:
        """As it is now."""
        bases, world = self.bases, self.world[0]
        payload = np.array([world[name] for name in ("x", "y", "theta", "z")])
        robots = np.column_stack([bases[name] for name in COLUMNS[:-1]] + [np.zeros(len(bases))])
        seats = placed(payload, np.column_stack([bases["offset_x"], bases["offset_y"]]))
        robots[:, -1] = np.hypot(*(robots[:, :2] - seats).T) * bases["bears"] * world["landed"]
        robots[bases["gone"] > 0, :2] = np.nan
        payload[:2] = (world["x"], world["y"]) if world["exists"] else np.nan
        collisions, drops, *figures = (float(world[name]) for name in Verdict._fields)
        return Truth(self.time, robots, payload, Verdict(int(collisions), int(drops), *figures))


def _wound(corners: ArrayLike, sense: int) -> Array:
    """Anticlockwise for 1, and clockwise for -1."""
    points = np.array(corners, float)
    return points if sense * polygons.signed_area(points) > 0 else points[::-1].copy()
