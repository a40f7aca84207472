"""Guidance that fades, and what it is compared with, after section 6.3 of ImmerSence's D4.2.1.

Every method is one spring between the trainee and a guide. They differ in where the guide is, and
in when the spring counts. A trial begins only on a new request, and first leads to the start.
"""

import math

import numpy as np

from hrc_cell.control.state import Stateful
from hrc_cell.haptics.tasks import Course, Task, beyond
from hrc_cell.haptics.terms import (
    COMPLETED,
    FADE,
    METHODS,
    RESTING,
    RETURNING,
    RUNNING,
    TIMED_OUT,
    towards,
)
from hrc_cell.robot.frames import Array

_GAINS = {"driven": 1.0, "pulled": 0.4, "when_lost": 0.5, "fixture": 1.0, "correction": 0.25}
"""Shares of the lesson's stiffness."""
_LEAD = 0.3
"""Of `max_force`: the pull ahead on a trainee who stands."""
_FOUND, _FIXTURE, _WINDOW = 1 / 3, 0.5, 3.0
"""In tolerances: where the lost are found, the fixture's radius, and the search on the path."""
_DAMPING, _SETTLING, _CHORD, _PARTNER_WAITS = 4.0, 0.5, 5e-4, 0.02


class Tutor(Stateful):
    """For one session, whose first point is the course's start."""

    def __init__(self, course: Course, dt: float) -> None:
        self._course, self._dt, self._task = course, dt, Task(course, dt)
        self._origin, self._guide, self._counted = np.zeros(3), np.zeros(3), np.zeros(3)
        self._begun, self._lost, self._asked = False, False, False
        self._seen, self.trial, self._method, self.phase = -1, 0, "none", RESTING
        self._gain = self._presence = self._settled = self._clock = self._ahead = self._place = 0.0
        self.time = self.distance = self.impulse = self._squares = 0.0
        self.energy = self.supplied = 0.0

    @property
    def error(self) -> float:
        """From the path, as a root mean square over the trial."""
        return math.sqrt(self._squares / self.time) if self.time else 0.0

    def places(self) -> list[float]:
        """The start, the guide and the load, in the world."""
        points = np.array([np.zeros(3), self._guide, self._task.body])
        return list((points @ self._course.world_R_course.T + self._origin).ravel().tolist())

    def ask(self, trial: int, method: int) -> None:
        """In every order. A request that stood when the session began starts nothing."""
        if trial != self._seen:
            self._asked = bool(trial) and self._seen >= 0 and 0 <= method < len(METHODS)
            self._seen, self._method = trial, METHODS[method] if self._asked else "none"
            if self._asked or self.phase in (RETURNING, RUNNING):
                self.phase = RESTING

    def step(self, position: Array, velocity: Array, felt: float) -> Array:
        """The force, in the world. `felt` is the size of all that the leader last got."""
        settings, track, _, rotation = self._course
        if not self._begun:
            self._origin, self._begun = position.copy(), True
        point, before = (position - self._origin) @ rotation, (self._guide, self._gain)
        if self._asked and not (self._gain or self._presence):
            self._asked, self.trial, self.phase, self._settled = False, self._seen, RETURNING, 0.0
            self._guide, self.time, self.distance, self.impulse = point.copy(), 0.0, 0.0, 0.0
        gain, force = 0.0, np.zeros(3)
        if self.phase == RUNNING or self._presence:
            self._follow(point)
        if self.phase == RETURNING:
            gain = self._return(point)
        elif self.phase == RUNNING:
            gain = self._help(point)
            self._measure(point, felt)
        self._gain = towards(self._gain, gain, self._dt / FADE)
        self.energy = self._stored(point, self._guide, self._gain)
        self.supplied = self.energy - self._stored(point, *before)
        presence = towards(self._presence, self.phase == RUNNING, self._dt / FADE)
        if presence:
            force = presence * self._task.step(point, track.at(self._place), self._recorded())
            self.energy += self._task.energy
            self.supplied += self._task.supplied + (presence - self._presence) * self._task.energy
        self._presence, self.supplied = presence, max(self.supplied, 0.0)
        way = self._guide - point
        pull = settings.stiffness * way - _DAMPING * (velocity @ rotation) * way.any()
        force += self._gain * (pull - beyond(pull, settings.max_force / max(self._gain, 1e-9)))
        return np.asarray(rotation @ force)

    def _stored(self, point: Array, guide: Array, gain: float) -> float:
        settings, stretch = self._course.settings, math.dist(point, guide)
        force = min(gain * settings.stiffness * stretch, settings.max_force)
        return force * (stretch - force / (2 * gain * settings.stiffness)) if force else 0.0

    def _recorded(self) -> float:
        track = self._course.track
        return float(np.interp(self._clock, track.times, track.places))

    def _return(self, point: Array) -> float:
        """Straight to the start, with the walls away. The guide waits for a trainee who resists."""
        settings = self._course.settings
        guide = beyond(self._guide, settings.speed * self._dt)
        if self._may_go(point, guide):
            self._guide = guide
        there = not self._guide.any() and math.hypot(*point) < settings.tolerance
        self._settled = (self._settled + self._dt) * there
        if self._settled >= _SETTLING:
            self.phase, self._lost, self._counted = RUNNING, False, point.copy()
            self._clock = self._ahead = self._place = self._squares = 0.0
            self._task.begin(point)
        return 1.0

    def _may_go(self, point: Array, guide: Array) -> bool:
        """So that nothing is left to catch up with."""
        settings = self._course.settings
        most = max(settings.max_force / settings.stiffness, math.dist(point, self._guide))
        return math.dist(point, guide) <= most

    def _follow(self, point: Array) -> None:
        """Near the last place, so that a path may cross itself. A maze has other ways to a room."""
        settings, track, maze, _ = self._course
        self._place = track.nearest(point, self._place, _WINDOW * settings.tolerance)
        if maze and math.dist(point, track.at(self._place)) > maze.tile:
            place = track.nearest(point, 0.0, track.length)
            if math.dist(point, track.at(place)) < maze.tile / 2:
                self._place = place

    def _help(self, point: Array) -> float:
        """Place the guide. Returns the gain that its spring is to have."""
        settings, track, method = self._course.settings, self._course.track, self._method
        on_path, recorded = track.at(self._place), self._recorded()
        gap, gain = math.dist(point, on_path), _GAINS.get(method, 0.0)
        if method == "driven":
            self._clock += self._dt * (
                self._place > recorded or self._may_go(point, track.at(recorded + 1e-4))
            )
            guide = track.at(self._recorded())
        else:
            self._clock += self._dt * (recorded - self._place < _PARTNER_WAITS)
            guide = on_path
        if method == "pulled":
            lead = _LEAD * settings.max_force / (gain * settings.stiffness)
            self._ahead = min(self._ahead + settings.speed * self._dt, self._place + lead)
            guide = track.at(self._ahead)
        elif method == "fixture":
            guide = point + beyond(on_path - point, _FIXTURE * settings.tolerance)
        elif method == "when_lost":
            self._lost = gap > settings.tolerance * (_FOUND if self._lost else 1.0)
            gain *= self._lost
        self._guide = guide
        return gain

    def _measure(self, point: Array, felt: float) -> None:
        settings, track = self._course.settings, self._course.track
        self.time += self._dt
        self.impulse += felt * self._dt
        self._squares += math.dist(point, track.at(self._place)) ** 2 * self._dt
        if (chord := math.dist(point, self._counted)) >= _CHORD:  # A sensor's noise is no way.
            self.distance, self._counted = self.distance + chord, point.copy()
        near = max(track.length - self._place, math.dist(point, track.points[-1]))
        if near < settings.tolerance:
            self.phase = COMPLETED
        elif self.time >= settings.time_limit:
            self.phase = TIMED_OUT
