"""What a lesson's trainee feels whatever the help: a maze's walls, a wire, or a shared load."""

import math
from typing import NamedTuple

import numpy as np

from hrc_cell.cell.haptics import Lesson
from hrc_cell.control.state import Stateful
from hrc_cell.haptics.maze import Maze, maze_of
from hrc_cell.haptics.track import Track, read_track, track_of
from hrc_cell.robot.frames import Array, transform

_GRIP, _PARTNER, _GRAVITY = 400.0, 150.0, 9.81
"""N/m between the load and the trainee's hand, and between it and the partner's recorded way."""
_LOAD_DAMPING = 10.0


class Course(NamedTuple):
    """A lesson with its file read. Points are in its own frame, from its start."""

    settings: Lesson
    track: Track
    maze: Maze | None
    world_R_course: Array


def course_of(settings: Lesson) -> Course:
    """Raises `InputError` or `RefusedError` for a bad path."""
    rotation = transform(rpy=settings.rpy)[:3, :3]
    if settings.path:
        return Course(settings, read_track(settings.path, settings.speed), None, rotation)
    maze = maze_of(settings.rooms, settings.corridor, settings.seed)
    track = track_of(np.zeros(len(maze.solution)), maze.solution, settings.speed)
    return Course(settings, track, maze, rotation)


class Task(Stateful):
    """In the course's frame."""

    def __init__(self, course: Course, dt: float) -> None:
        self._course, self._dt = course, dt
        self.body, self._velocity, self._last = np.zeros(3), np.zeros(3), np.zeros(3)
        """The maze's proxy, or the load."""
        self.energy = self.supplied = 0.0

    def begin(self, point: Array) -> None:
        """At the start of a trial."""
        self.body = np.zeros(3) if self._course.maze else point.copy()
        self._velocity, self._last = np.zeros(3), point.copy()

    def step(self, point: Array, on_path: Array, partner: float) -> Array:
        """The force on the trainee. `partner` is the place that the recording has reached."""
        settings, maze = self._course.settings, self._course.maze
        if settings.kind == "carry":
            return self._carry(point, partner)
        if maze:
            maze.move(self.body, point)
            way = self.body - point
        else:
            way = beyond(on_path - point, settings.clearance or math.inf)
        self.energy = settings.wall_stiffness * float(way @ way) / 2
        return settings.wall_stiffness * way

    def _carry(self, point: Array, partner: float) -> Array:
        settings, track, _, rotation = self._course
        ahead = track.at(partner + 0.002) - track.at(partner - 0.002)
        ahead /= math.hypot(*ahead) + 1e-12
        pull = _PARTNER * (track.at(partner) - self.body)
        pull += (settings.emphasis - 1) * max(float(pull @ ahead), 0.0) * ahead
        push = pull + _GRIP * (point - self.body)
        mass, dt = settings.mass, self._dt
        self._velocity = (mass * self._velocity + dt * push) / (mass + dt * _LOAD_DAMPING)
        self.body = self.body + dt * self._velocity
        way, weight = self.body - point, -_GRAVITY * mass / 2 * rotation[2]
        self.energy = (_GRIP * float(way @ way) + mass * float(self._velocity @ self._velocity)) / 2
        self.supplied = float(pull @ self._velocity) * dt + float(weight @ (point - self._last))
        self._last = point.copy()
        return np.asarray(_GRIP * way + weight)


def beyond(way: Array, radius: float) -> Array:
    """The part of a way that is longer than the radius."""
    size = math.hypot(*way.tolist())
    return way * (1 - radius / size) if size > radius else np.zeros(3)
