"""The servo's goals: which one holds which joints, and which may begin."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hrc_cell.control.follower import PathFollower
from hrc_cell.control.spec import Spec
from hrc_cell.robot.trajectory import Trajectory
from hrc_cell.servo import requests as asked
from hrc_cell.servo.gate import Gate
from hrc_cell.servo.jogging import Jogging
from hrc_cell.servo.pacing import Goal
from hrc_cell.servo.reservation import Reservation

if TYPE_CHECKING:
    from hrc_cell.robot.envelope import Envelope
    from hrc_cell.safety.zones import Zones
    from hrc_cell.servo.arms import ServoArm
    from hrc_cell.servo.config import ServoConfig
    from hrc_cell.servo.motion import Motion
    from hrc_cell.servo.room.room import Room


class Roster:
    """Trajectories are in `paths`, and Cartesian modes and tasks in `motions`, both by number."""

    def __init__(
        self,
        config: "ServoConfig",
        gate: Gate,
        room: "Room",
        geometry: tuple["Envelope | None", "Zones | None"],
        report: Callable[[asked.Event], None],
    ) -> None:
        self._config, self._gate, self._room, self._report = config, gate, room, report
        self._geometry = geometry[0] and (geometry[0], geometry[1])
        self._acceleration: list[float] = config.limits.acceleration.tolist()
        self.arms = _arms(config)
        self.paths: dict[int, Goal] = {}
        self.motions: dict[int, Motion | Jogging] = {}
        self._told: dict[int, list[str]] = {}
        self.reservation = gate.reservation = config.sharing and Reservation(
            config.sharing, config.limits, gate, config.period
        )

    @property
    def busy(self) -> bool:
        """Whether there is any goal."""
        return bool(self.paths or self.motions)

    def holder(self, joint: int) -> int:
        """The goal that holds a joint, or 0."""
        return next((number for number, goal in self._goals().items() if joint in goal.joints), 0)

    def take(self, now: float, request: asked.Request) -> None:
        """Any request but a permit or a halt. The servo is not latched for a new goal."""
        if isinstance(request, asked.Start | asked.Begin | asked.Jog):
            if refusal := self._open(now, request):
                self._report(asked.GoalEnded(request.goal, refusal))
            else:
                self._room.set_out(self._gate.position)
        elif isinstance(request, asked.Hold):
            self._report(asked.Held(request.chain, self._hold(request)))
        elif isinstance(request, asked.Zero):
            sensing = self.arms[request.chain].sensing
            self._report(asked.Zeroed(request.chain, sensing.zero() if sensing else "it has none"))
        elif isinstance(request, asked.Cancel) and (goal := self._goals().get(request.goal)):
            goal.dropped = goal.dropped or "cancelled"
        elif isinstance(request, asked.Retune):
            if (motion := self.motions.get(request.goal)) and not isinstance(motion, Jogging):
                motion.retune(Spec(*request.spec))
        elif isinstance(request, asked.Target) and request.goal in self.motions:
            self.motions[request.goal].pilot.take(now, request.stream, request.values)

    def drop_all(self, reason: str, *, but_guided: bool = False) -> None:
        """Have every goal stop in its own way."""
        for number, goal in self._goals().items():
            if number in self.paths or not (but_guided and self.motions[number].guided):
                goal.dropped = goal.dropped or reason

    def end_all(self) -> None:
        """End every goal at once: the gate or the robot does the braking."""
        for number, goal in self._goals().items():
            self._report(asked.GoalEnded(number, goal.dropped))
        self.paths, self.motions, self._told = {}, {}, {}

    def state(self) -> dict[str, Any]:
        """As JSON types. Trajectories are named by their goal."""
        return {
            "paths": [[goal, *_logged(path)] for goal, path in self.paths.items()],
            "motions": [
                [goal, *self._origin(m), m.state(), self._told[goal]]
                for goal, m in self.motions.items()
            ],
            "arms": [arm.state() for arm in self.arms],
            **({"reservation": self.reservation.state()} if self.reservation else {}),
        }

    def restore(self, state: Mapping[str, Any], trajectories: Mapping[int, Trajectory]) -> None:
        """Take up what `state` returned."""
        self.paths, self.motions = {}, {}
        if self.reservation:
            self.reservation.restore(state["reservation"])
            self.reservation.parts = self._room.reaches()
        for goal, joints, time, pace, passages, dropped, slow, *peaks in state["paths"]:
            follower = self._follower(trajectories[goal], joints)
            follower.seek(time, pace)
            self.paths[goal] = Goal(joints, follower, passages, dropped, slow, peaks)
        for goal, chain, spec, kept, told in state["motions"]:
            self.motions[goal] = (
                Jogging(asked.Jog(*spec), self._config, self._geometry[0])
                if chain < 0 and self._geometry
                else self.arms[chain].motion(Spec(*spec), self._config.stream_timeout)
            )
            self.motions[goal].restore(kept)
            self._told[goal] = told
        for arm, kept in zip(self.arms, state["arms"], strict=True):
            arm.restore(kept)

    def _goals(self) -> "dict[int, Goal | Motion | Jogging]":
        return {**self.paths, **self.motions}

    def _chain(self, motion: "Motion") -> int:
        return next(i for i, arm in enumerate(self.arms) if motion.joints[0] in arm.setup.joints)

    def _origin(self, motion: "Motion | Jogging") -> tuple[int, Sequence[Any]]:
        """Its chain and spec; a jog has no chain."""
        if isinstance(motion, Jogging):
            return -1, motion.request
        return self._chain(motion), motion.spec

    def _open(self, now: float, request: asked.Start | asked.Begin | asked.Jog) -> str:
        """Returns the refusal, if there is one."""
        if isinstance(request, asked.Jog):
            return self._jog(now, request)
        return self._begin(request) if isinstance(request, asked.Begin) else self._start(request)

    def _jog(self, now: float, request: asked.Jog) -> str:
        if not self._geometry:
            return "the servo has no model of the arm"
        if self.busy or self._gate.moving:
            return "another goal holds these joints"
        self.motions[request.goal] = jog = Jogging(request, self._config, self._geometry[0])
        self._told[request.goal] = []
        jog.take(now)
        for arm in self.arms:
            arm.left_pressed = 0.0
        return ""

    def _follower(self, trajectory: Trajectory, joints: Sequence[int]) -> PathFollower:
        return PathFollower(trajectory, [self._acceleration[joint] for joint in joints])

    def _start(self, request: asked.Start) -> str:
        follower = self._follower(request.trajectory, request.joints)
        if any(map(self.holder, request.joints)):
            return "another goal holds these joints"
        if follower.position != [self._gate.position[joint] for joint in request.joints]:
            return "the trajectory does not begin where the arm stands"
        self.paths[request.goal] = Goal(
            request.joints, follower, request.passages, slow=request.slow, peaks=request.peaks
        )
        for arm in self.arms:
            if arm.setup.joints[0] in request.joints:
                arm.left_pressed = 0.0
        return ""

    def _begin(self, request: asked.Begin) -> str:
        if not self.arms:
            return "the cell file turns Cartesian control off"
        arm, spec = self.arms[request.chain], Spec(*request.spec)
        if any(map(self.holder, arm.setup.joints)):
            return "another goal holds these joints"
        if not (refusal := arm.refusal(spec)):
            self.motions[request.goal] = arm.motion(spec, self._config.stream_timeout)
            self._told[request.goal] = []
        return refusal

    def _hold(self, request: asked.Hold) -> str:
        joints = self._room.rules.hands[request.chain].joints
        if self.holder(joints[-1]) in self.paths or any(self._gate.velocity[j] for j in joints):
            return "the arm is moving; declare a part while it stands still"
        self._room.hold(request)
        if self.reservation:
            self.reservation.parts = self._room.reaches()
        return ""


def _logged(path: Goal) -> list[Any]:
    place = path.follower.time, path.follower.pace
    return [list(path.joints), *place, path.passages, path.dropped, path.slow, *path.peaks]


def _arms(config: "ServoConfig") -> "list[ServoArm]":
    """A cell with no Cartesian control does without the compiler, which is large."""
    if not config.arms:
        return []
    from hrc_cell.servo.arms import ServoArm

    return [ServoArm(setup, index) for index, setup in enumerate(config.arms)]
