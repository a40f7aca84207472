"""A scripted trainee. It exercises the lessons, and says nothing of how people learn.

It knows only where its hand is and what it feels, and learns by one rule whatever the help: it
keeps a share of the way that its hand went in each trial.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from hrc_cell.cell.teleop import LeaderSide, Teleop
from hrc_cell.errors import HrcError
from hrc_cell.haptics.maze import WAYS, Room
from hrc_cell.haptics.tasks import Course, beyond
from hrc_cell.haptics.terms import COMPLETED, RUNNING, Result, result_of
from hrc_cell.robot.frames import Array
from hrc_cell.sim.haptics_rig import DeviceRig
from hrc_cell.teleop.scenes import stock_for

_RECALL = 0.6
"""The share that one trial teaches."""
_LEASH, _RELAXING = 0.008, 0.05
"""m by which it means to be ahead of its hand at most, and s in which it goes limp."""
_STUCK, _HINT, _MISJUDGED = 0.35, 1.0, 1.0
"""s without headway that mean a wall; N that it takes for a hint; tolerances by which it errs."""
_LONGEST_RETURN = 60.0


class Trainee:
    """Offsets are from the lesson's start, in the world's axes."""

    def __init__(self, course: Course, seed: int) -> None:
        self._course, self._random = course, np.random.default_rng(seed)
        self._aim, self._running = np.zeros(3), False

    def aim(self, offset: Array, force: Array, phase: float, dt: float) -> Array:
        """Where its hand means to be. Between trials it lets itself be led."""
        rotation = self._course.world_R_course
        hand, running = offset @ rotation, phase == RUNNING
        if running != self._running:
            self._begin() if running else self._learn()
            self._running = running
        if running:
            way = self._goal(hand, force @ rotation, dt) - self._aim
            self._aim += way - beyond(way, 1.5 * self._course.settings.speed * dt)
            self._aim -= beyond(self._aim - hand, _LEASH)
        else:
            self._aim += (hand - self._aim) * min(dt / _RELAXING, 1.0)
        return np.asarray(rotation @ self._aim)

    def _begin(self) -> None:
        raise NotImplementedError

    def _goal(self, hand: Array, force: Array, dt: float) -> Array:
        raise NotImplementedError

    def _learn(self) -> None:
        raise NotImplementedError


class Explorer(Trainee):
    """It knows the rooms' spacing. It takes a remembered way, a hint, or the least tried one."""

    def __init__(self, course: Course, seed: int) -> None:
        super().__init__(course, seed)
        self._pitch = 2 * course.settings.corridor
        self._known: dict[Room, int] = {}
        self._begin()

    def _begin(self) -> None:
        self._tries, self._left = Counter[tuple[Room, int]](), dict[Room, int]()
        self._room, self._way, self._waited, self._furthest = (0, 0), -1, 0.0, 0.0

    def _learn(self) -> None:
        for room, way in self._left.items():
            if self._random.random() < _RECALL:
                self._known[room] = way

    def _goal(self, hand: Array, force: Array, dt: float) -> Array:
        here = hand[:2] / self._pitch - self._room
        if abs(here).max() > 0.75:
            way = int((WAYS @ here).argmax())
            self._left[self._room], self._way, self._waited = way, -1, 0.0
            self._room = self._room[0] + WAYS[way][0], self._room[1] + WAYS[way][1]
            self._tries[self._room, (way + 2) % 4] += 1
            here -= WAYS[way]
        self._waited += dt
        if self._way >= 0 and (reached := float(here @ WAYS[self._way])) > self._furthest + 0.02:
            self._waited, self._furthest = 0.0, reached
        elif self._way >= 0 and self._waited > _STUCK:
            self._tries[self._room, self._way] += 1
            self._way, self._waited = -1, 0.0
        elif self._way < 0 and (math.hypot(*here) < 0.12 or self._waited > _STUCK):
            self._way, self._waited, self._furthest = self._choice(force), 0.0, -1.0
            self._tries[self._room, self._way] += 1
        room = np.add(self._room, WAYS[self._way] if self._way >= 0 else 0)
        return np.append(room * self._pitch, 0.0)

    def _choice(self, force: Array) -> int:
        hints = WAYS @ force[:2] > _HINT
        costs = [
            self._tries[self._room, way] - 0.5 * (self._known.get(self._room) == way) - 0.7 * hint
            for way, hint in enumerate(hints)
        ]
        return int(np.argmin(costs + 0.1 * self._random.random(4)))


class Tracer(Trainee):
    """It sees the path, and misjudges it by a smooth error."""

    def __init__(self, course: Course, seed: int) -> None:
        super().__init__(course, seed)
        track = course.track
        waves = np.sin(np.outer(track.places / track.length * math.pi, (1, 2, 3)))
        error = waves @ self._random.normal(size=(3, 3))
        error *= _MISJUDGED * course.settings.tolerance / np.sqrt((error**2).sum(axis=1).mean())
        self._believed = track._replace(points=track.points + error)
        self._begin()

    def _begin(self) -> None:
        self._place, self._went = 0.0, list[list[float]]()

    def _learn(self) -> None:
        believed, went = self._believed, np.array(self._went or [[0.0] * 4])
        went = went[np.unique(went[:, 0], return_index=True)[1]]
        offs = [np.interp(believed.places, went[:, 0], axis, 0, 0) for axis in went[:, 1:].T]
        self._believed = believed._replace(points=believed.points + _RECALL * np.transpose(offs))

    def _goal(self, hand: Array, _force: Array, dt: float) -> Array:
        believed = self._believed
        reached = believed.nearest(hand, self._place, 2 * _LEASH)
        self._went.append([reached, *(hand - believed.at(reached))])
        ahead = min(self._place + self._course.settings.speed * dt, reached + _LEASH)
        self._place = max(ahead, reached)
        return believed.at(self._place)


def trainee_for(course: Course, seed: int) -> Trainee:
    """One who has not had this lesson."""
    return (Explorer if course.maze else Tracer)(course, seed)


def simulated_trials(
    settings: Teleop,
    methods: Sequence[str],
    seed: int,
    ways: Sequence[list[Array]] = (),
) -> Iterator[Result]:
    """On a simulated haptic device, whatever leads. Each of `ways` gets its trial's offsets."""
    if not (settings.leader and settings.leader.device == "haptic"):
        settings = settings.model_copy(update={"leader": LeaderSide(device="haptic")})
    rig = DeviceRig(settings)
    assert settings.haptics and rig.panel  # noqa: S101, PT018
    course = stock_for(settings.haptics).course
    assert course  # noqa: S101
    trainee, _ = trainee_for(course, seed), rig.engage()
    for index, method in enumerate(methods):
        end = rig.now + _LONGEST_RETURN + course.settings.time_limit
        while (now := rig.readout).trial != index + 1 or now.phase < COMPLETED:
            if not rig.leader.session or rig.now > end:
                raise HrcError(f"the trial was cut short: {rig.leader.reason or 'it never began'}.")
            rig.panel.ask(rig.now, index + 1, method)
            rig.step(trainee.aim(rig.offset, rig.force, now.phase, rig.dt))
            if ways and now.phase == RUNNING:
                ways[index].append(rig.offset)
        yield result_of(method, now)
