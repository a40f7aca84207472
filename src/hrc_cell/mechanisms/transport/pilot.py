"""The control loop's side of the group: news of the robots in, and their commands out."""

import math
from functools import lru_cache

import numpy as np

from hrc_cell.cell.polygons import Array
from hrc_cell.cell.transport import Transport
from hrc_cell.compiling import records
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.lifter import design_lifter
from hrc_cell.mechanisms.payload import Scan
from hrc_cell.mechanisms.transport import control, lookout, state
from hrc_cell.mechanisms.transport.legs import Leg

PERIOD = 0.02
"""s between two cycles."""
_LONGEST_CYCLE, _SMEARING, _MOST_STRAYS = 0.06, 0.6, 400
"""s that a late cycle counts for; rad/s from which a carrier's scan is not trusted; echoes."""
_JAMMED = 0.01
"""The share of its swing by which a lifter at rest may miss its command."""
_IDLE = Leg(state.REST)
_FRESH = dict.fromkeys(
    ["outcome", "clock", "idle", "rate", "ramp", "segment", "share", "steering"], 0
)
_FRESH_ROBOT = ("active", "arrived", "progress", "sent", "sent_turn")


@lru_cache(maxsize=32)
def beams(first: float, step: float, count: int) -> tuple[Array, Array]:
    """The angles of a scan, and their unit vectors."""
    angles = first + step * np.arange(count)
    return angles, np.column_stack([np.cos(angles), np.sin(angles)])


class Pilot:
    """Fill `sensed`, call `step` in each cycle, and send `command`. It drives one leg at a time."""

    def __init__(self, settings: Transport) -> None:
        self.settings, self.design = settings, design_lifter(settings.lifter)
        count, design = len(settings.robots), self.design
        if settings.driving.plate_stiffness < (least := 4 * design.push / design.landing):
            raise InputError(
                f"'transport.driving.plate_stiffness' must be at least {math.ceil(least)} N/m, or "
                "the squeeze takes the robots too far under the payload."
            )
        self.sensed, self.command = np.zeros((count, state.SENSED)), np.zeros((count, 3))
        self.sensed[:, :3] = [(*robot.home, robot.heading) for robot in settings.robots]
        self.sensed[:, state.POSE_TIME :], self.sensed[:, state.LIFT] = -math.inf, 1.0
        self.command[:, state.RAISE] = 1.0
        self._group = records(
            state.GROUP,
            **settings.driving.model_dump(),
            radius=settings.lifter.radius,
            track=settings.lifter.track,
            silence=settings.links.silence,
            bar=design.bar,
            start_angle=design.angle(0),
            swing=design.angle(1) - design.angle(0),
            outcome=state.DONE,
        )
        self._robots = records(state.ROBOT, count, present=1)
        self.present = self._robots["present"]
        """1 for each robot that is in service."""
        self.leg, self.ended = _IDLE, True
        self.scans: dict[int, Scan] = {}
        """The latest of each robot in the last rest."""
        self._rested: list[Array] = []
        self._strays, self._ways = np.zeros((_MOST_STRAYS, 2)), np.zeros(count)
        self._now = 0.0

    def begin(self, leg: Leg) -> None:
        """Once the last one has `ended`."""
        group, robots, chosen = self._group, self._robots, list(leg.robots)
        fresh = {"mark": -math.inf, "free": math.inf, "travelled": 0, "culprit": -1, "error": 0}
        for name, value in {**_FRESH, **fresh, "kind": leg.kind, **leg.group}.items():
            group[name] = value
        for name in _FRESH_ROBOT:
            robots[name] = 0
        robots["free"], robots["active"][chosen], self._ways[:] = math.inf, 1, math.inf
        for name, values in leg.each.items():
            robots[name][chosen] = values
        if chosen:
            lifts = self.command[chosen, state.RAISE]
            group["lift"] = lifts[np.abs(lifts - group["goal"]).argmax()]
        if leg.chart:
            group["field_x"], group["field_y"] = leg.chart.field[1:]
        if leg.kind == state.REST:
            self.scans, self._rested = {}, []
        self.leg, self.ended = leg, False

    def abort(self) -> None:
        """Brake on the path, with the load and the formation kept."""
        if not self.ended:
            self._group["outcome"] = state.ABORTED

    def step(self, now: float, dt: float, allowed: float) -> None:
        """`now` is on the clock of `sensed`. `allowed` is the permit's share of `top_speed`."""
        self._now, leg = now, self.leg
        arrays = self._group, self._robots, leg.plan, self.sensed, self.command
        ended = control.step(*arrays, now, min(dt, _LONGEST_CYCLE), allowed)
        if leg.kind == state.REST and not self.ended:
            self._rested.append(self.sensed.copy())
            seen = all(k in self.scans for k in np.flatnonzero(self.present))
            ended = ended and (seen or self.outcome != state.DONE)
        if ended and not self.ended and leg.kind in (state.SWING, state.HOIST):
            lags = np.abs(self.sensed[:, state.LIFT] - self.command[:, state.RAISE])
            for robot in leg.robots:
                if lags[robot] > _JAMMED:  # It would else move on as soon as somebody frees it.
                    self.hold_lifter(robot)
        self.ended = self.ended or ended

    def warm_up(self, field: Array) -> None:
        """Run each kernel once, to no effect."""
        both, rays = (self._group, self._robots), beams(0.0, 1.0, 1)[1]
        self.step(0.0, PERIOD, 0.0)
        lookout.strays(*both, field, 0, rays, np.zeros(1), 0.0, self._strays)
        lookout.free_way(*both, 0, _IDLE.plan, _IDLE.body, self._strays[:1], 0.0)

    def hold_lifter(self, robot: int) -> None:
        """Take a lifter's command from where it is, so that none moves when a link comes up."""
        self.command[robot, state.RAISE] = min(max(self.sensed[robot, state.LIFT], 0.0), 1.0)

    def listens(self, robot: int) -> bool:
        """Whether that robot's next scan would be used."""
        leg = self.leg
        return not self.ended and (
            leg.kind == state.REST or bool(leg.chart and robot in leg.robots)
        )

    def see(self, robot: int, first: float, step: float, ranges: Array, farthest: float) -> None:
        """Take a scan from the robot's centre. Its ranges are as in `payload.Scan`."""
        leg, (angles, rays) = self.leg, beams(first, step, len(ranges))
        if leg.kind == state.REST:
            self.scans[robot] = Scan((), angles, ranges, farthest)
            return
        carrying = leg.kind == state.CARRY
        if not leg.chart or (carrying and abs(self.command[robot, state.TURN]) > _SMEARING):
            return
        settings, both = self.settings, (self._group, self._robots)
        ahead = 0.25 + settings.driving.speed * (
            settings.stopping_time + 2 * settings.links.silence
        )
        sight = ahead + (6 if carrying else 1.5) * settings.lifter.radius
        count = lookout.strays(
            *both, leg.chart.field.values, robot, rays, ranges, sight, self._strays
        )
        free = math.inf
        if count:
            free = lookout.free_way(*both, robot, leg.plan, leg.body, self._strays[:count], ahead)
        if carrying:
            self._ways[robot] = free
            self._group["free"] = self._ways.min()
        else:
            self._robots["free"][robot] = free

    def rested(self) -> Array:
        """The mean of what was sensed in the last rest."""
        samples = np.array(self._rested)[..., : state.POSE_TIME]
        samples[..., state.HEADING] = np.unwrap(samples[..., state.HEADING], axis=0)
        return np.asarray(samples.mean(axis=0))

    @property
    def top_speed(self) -> float:
        """m/s of its fastest point."""
        driving, lifter = self.settings.driving, self.settings.lifter
        return 2 * max(driving.speed, driving.carry_speed) * max(1, lifter.radius / lifter.track)

    @property
    def moving(self) -> bool:
        """Whether any command is not at rest."""
        return bool(self._group["moving"][0])

    @property
    def outcome(self) -> int:
        """How the leg has ended, if it has."""
        return int(self._group["outcome"][0])

    @property
    def culprit(self) -> str:
        """The robot because of which it has."""
        index = int(self._group["culprit"][0])
        return self.settings.robots[index].name if index >= 0 else "a robot"

    @property
    def silent(self) -> list[int]:
        """The robots of which some news is overdue, whether in service or not."""
        limits = self.settings.links.silence * np.array([1, 2, control.SCAN_SILENCES])
        late = self._now - self.sensed[:, state.POSE_TIME :] > limits
        return [int(k) for k in np.flatnonzero(late.any(axis=1))]

    def trouble(self) -> str:
        """What must latch a stop, and bar a reset."""
        if (late := int(self._group["late"][0])) >= 0:
            ages = (self._now - self.sensed[late, state.POSE_TIME :]) / [
                1,
                2,
                control.SCAN_SILENCES,
            ]
            name, topic = self.settings.robots[late].name, ("odom", "joint_states", "scan")
            return f"{name} is silent on {topic[int(ages.argmax())]}"
        if not self.ended and self.outcome == state.BROKEN:
            limit = 1e3 * self.settings.driving.formation_limit
            return f"{self.culprit} is more than {limit:g} mm from its place under the payload"
        return ""

    def wanted(self) -> list[int]:
        """The stations that the next stretch of motion enters."""
        gone = [*self._robots["progress"].tolist(), float(self._group["travelled"][0])]
        doors = () if self.ended else self.leg.doors
        return [door.station for door in doors if door.start <= gone[door.robot] <= door.end]
