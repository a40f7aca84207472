"""The space that the interlock has reserved for this robot, in a cell that it shares with others.

The gate refuses a command from which it could not brake inside that space. So that it need not,
trajectories and Cartesian motions are slowed here, to end at its edge.
"""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from hrc_cell.robot.braking import BRAKING_FACTOR, braking_time
from hrc_cell.robot.limits import JointLimits
from hrc_cell.safety.claims.claim import Claim, width
from hrc_cell.safety.protocol import Permit
from hrc_cell.servo.gate import Gate
from hrc_cell.servo.pacing import Goal

if TYPE_CHECKING:
    from hrc_cell.servo.jogging import Jogging
    from hrc_cell.servo.motion import Motion
    from hrc_cell.servo.roster import Roster

Restraint = Callable[[list[float]], tuple[float, str]]
NEARING_TIME, NEARING_SHARE = 0.03, 0.75
"""A motion looks this many s ahead, and this share of its braking time."""
_LEAST_GAP = 1e-3
_ROUNDING = 1e-6
_HALVINGS = 6


class Sharing(NamedTuple):
    """What a servo must know of its robot to make claims."""

    levers: Sequence[float]
    """For each joint: m that it moves any link at most, for each unit of its own way."""
    chains: int


class Reservation:
    """Holds one claim or none. With none, the robot may not move."""

    def __init__(self, sharing: Sharing, limits: JointLimits, gate: Gate, dt: float) -> None:
        self.sharing, self.gate, self.dt = sharing, gate, dt
        self.measured: tuple[Sequence[float], Sequence[float]] = (), ()
        """The joints' positions and speeds in the last cycle."""
        self.accelerations: list[float] = limits.acceleration.tolist()
        self.braking_time = braking_time(limits, dt)
        self.overrun = self.braking_time / 4 * (sharing.chains > 1)
        """s: the gate brakes all arms in one line, so a slow one may run on with a fast one."""
        self.parts = [0.0] * sharing.chains
        """For each tool point: m within which its held part lies."""
        self.held: Claim | None = None
        self.answered = 0
        """The cycle of the newest permit that it has looked at."""
        self.asked: dict[int, Any] = {}
        """By goal: the pace or the joint speeds that it would have with no other robot."""

    def take(self, permit: Permit, goals: "Roster") -> None:
        """Change to a fresh permit's claim if the motion fits in it. At rest, let the old go."""
        if permit.cycle <= self.answered:
            return
        self.answered, joints = permit.cycle, len(self.accelerations)
        whole = len(permit.claim) == width(joints, self.sharing.chains)
        if whole and self._fits(claim := Claim(permit.claim, joints), goals):
            self.held = claim
        elif not (self.gate.moving or any(p.follower.pace for p in goals.paths.values())):
            self.held = None

    def judge(self, position: Sequence[float], velocity: Sequence[float]) -> str:
        """For the gate: the violation, if there is one."""
        held = self.held
        if not any(velocity) or (held and self._can_brake(held, position, velocity, _ROUNDING)):
            return ""
        return "the arm would have no room to brake in the space that is reserved for it"

    def pace(self, number: int, goal: Goal, pace: float) -> float:
        """That pace of a trajectory, or a lower one."""
        self.asked[number] = pace
        until = self.held.until.get(number, 0.0) if self.held else 0.0
        gap = until - goal.follower.time - 2 * self.dt * goal.follower.pace
        return min(pace, math.sqrt(gap / self.braking_time)) if gap > _LEAST_GAP else 0.0

    def restrain(
        self, number: int, motion: "Motion | Jogging", scale: float, other: Restraint | None
    ) -> tuple[float, Restraint]:
        """A Cartesian motion's speed scale and restraint, given those with no other robot."""
        gate, joints = self.gate, motion.joints
        if motion.spec.kind == "impedance" and not (self.held and number in self.held.until):
            scale = 0.0  # By torque, even standing takes room.

        def restrain(speeds: list[float]) -> tuple[float, str]:
            share, reason = other(speeds) if other else (1.0, "")
            wanted, now = [0.0] * len(self.accelerations), [0.0] * len(self.accelerations)
            for joint, speed in zip(joints, speeds, strict=True):
                wanted[joint], now[joint] = share * speed, gate.velocity[joint]
            self.asked[number] = wanted
            left = self._share(gate.position, now, wanted) if any(wanted) else 1.0
            return share * left, reason if left == 1.0 else ""  # The permit names the robot.

        return scale, restrain

    def stopping_time(self, velocity: Sequence[float]) -> float:
        """Of a Cartesian motion, which brakes in a straight line."""
        return max(abs(v) / a for v, a in zip(velocity, self.accelerations, strict=True))

    def state(self) -> list[Any]:
        """Everything that `restore` needs, as JSON types."""
        return [self.answered, self.held.numbers if self.held else [], self.measured]

    def restore(self, state: list[Any]) -> None:
        """Take up a logged state."""
        self.answered, numbers, self.measured = state
        self.held = Claim(numbers, len(self.accelerations)) if numbers else None

    def _can_brake(
        self, claim: Claim, q: Sequence[float], velocity: Sequence[float], tolerance: float = 0.0
    ) -> bool:
        rest = _ahead(q, velocity, self.stopping_time(velocity) / BRAKING_FACTOR / 2)
        return claim.holds(q, tolerance) and claim.holds(rest, tolerance)

    def _can_stop(self, claim: Claim, q: Sequence[float], velocity: Sequence[float]) -> bool:
        return claim.holds(_ahead(q, velocity, self.stopping_time(velocity) / 2 + self.overrun))

    def _fits(self, claim: Claim, goals: "Roster") -> bool:
        gate = self.gate
        if gate.braking or not self._can_brake(claim, gate.position, gate.velocity):
            return False
        if gate.torque and not self._can_brake(claim, *self.measured):
            return False
        for number, path in goals.paths.items():
            pace, gap = path.follower.pace, claim.until.get(number, -1.0) - path.follower.time
            if pace and pace**2 * self.braking_time > gap:
                return False
        for motion in goals.motions.values():
            own = [v * (joint in motion.joints) for joint, v in enumerate(gate.velocity)]
            if not self._can_stop(claim, gate.position, own):
                return False
        return True

    def _share(self, q: Sequence[float], now: list[float], wanted: list[float]) -> float:
        if (claim := self.held) is None:
            return 0.0
        braking, least = NEARING_SHARE * self.stopping_time(wanted), NEARING_TIME + self.overrun
        share = 1.0
        if not claim.holds(_ahead(q, wanted, braking + least)):
            share = 0.0
            for halving in range(1, _HALVINGS + 1):
                more = share + 0.5**halving
                if claim.holds(_ahead(q, wanted, more * (more * braking + least))):
                    share = more
        # Braking keeps the place of rest where it is, so this cycle only has to keep it inside.
        change = [share * w - v for w, v in zip(wanted, now, strict=True)]
        then = _ahead(now, change, self.dt / max(self.stopping_time(change), self.dt))
        there = _ahead(q, then, self.dt)
        return share if claim.holds(there) and self._can_stop(claim, there, then) else 0.0


def _ahead(q: Sequence[float], velocity: Sequence[float], time: float) -> list[float]:
    return [x + v * time for x, v in zip(q, velocity, strict=True)]
