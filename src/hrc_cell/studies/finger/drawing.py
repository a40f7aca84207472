"""A run as sketches: the blocks, the cable, the ball, and the contacts' forces."""

import math

import numpy as np

from hrc_cell.mechanisms.finger.anatomy import BALL, PALM, Anatomy, Postures
from hrc_cell.mechanisms.finger.simulation import Run, box_shape
from hrc_cell.recording.motion import Motion
from hrc_cell.robot import sketch
from hrc_cell.robot.frames import Array, from_quaternion, transform
from hrc_cell.robot.sketch import Body, Lines, Sketch
from hrc_cell.robot.tree import Shape

_PER_SECOND, _MOST_MOMENTS = 50, 1000
_CABLE_SHARE = 0.05
"""Of the finger's thickness."""


def motion_of(run: Run, title: str) -> Motion:
    """Arrows are the forces on the ball, to one scale. A slack cable is yellow and sags."""
    anatomy, scenario = run.anatomy, run.anatomy.scenario
    count = min(len(run.times), math.ceil(_PER_SECOND * scenario.duration) + 1, _MOST_MOMENTS)
    rows = np.linspace(0, len(run.times) - 1, count).round().astype(int)
    postures = Postures(*(part[rows] for part in run.postures))
    frames, guides = anatomy.frames(postures), anatomy.guides(postures)
    phalanges = [_phalanx(anatomy, index) for index in range(anatomy.shape[1])]
    radius, width = scenario.ball.radius, _CABLE_SHARE * scenario.finger.thickness
    spots = [sketch.ball(radius / 4, sketch.DARK, at=0.79 * radius * way) for way in np.eye(3)]
    ball = (sketch.ball(radius, sketch.ORANGE), *spots)
    palm = scenario.palm and (sketch.box(anatomy.palm_sides, sketch.GREY, at=anatomy.palm_centre),)
    sizes = [np.linalg.norm(one.force) for row in rows for one in run.touches[row]]
    usual = float(np.percentile(sizes, 95)) if sizes else 1.0  # An impact's would dwarf the rest.
    sketches = []
    for moment, row in enumerate(rows):
        bodies = {
            name: Body(phalanges[p], frames[moment, f, p])
            for name, (f, p) in zip(anatomy.names, np.ndindex(anatomy.shape), strict=True)
        }
        bodies[BALL] = Body(ball, from_quaternion(postures.ball[moment], run.ball_turns[row]))
        if palm:
            bodies[PALM] = Body(palm, transform((0, 0, postures.lift[moment])))
        slack = float(run.slack[row].max())
        lines = {
            "cable": Lines(
                _cable(guides[moment], frames[moment], slack),
                sketch.YELLOW if slack > width / 10 else sketch.DARK,
                width,
            ),
            "forces": Lines(_forces(run, row, usual), sketch.RED, width),
        }
        caption = f"t = {run.times[row]:.2f} s, pull {run.pull[row]:.0f} N"
        sketches.append(Sketch(bodies, lines, caption))
    if scenario.palm:
        return Motion(title, run.times[rows], sketches, azimuth=-1.3, elevation=0.25)
    return Motion(title, run.times[rows], sketches, azimuth=-1.45, elevation=0.15)


def _phalanx(anatomy: Anatomy, index: int) -> tuple[Shape, ...]:
    web = anatomy.webs.sides[index]
    axle = np.array([0, 0.52 * web[1], 0])
    block = box_shape(anatomy.blocks, index, sketch.BLUE)
    inside = sketch.box(web * [1, 0.98, 0.999], sketch.GREY, at=(0, 0, web[2] / 2))
    return block, inside, sketch.rod(-axle, axle, 0.7 * web[0], sketch.GREY)


def _cable(guides: Array, frames: Array, slack: float) -> Array:
    """Only across the notches, since the rest runs inside the blocks."""
    starts, ends = guides[..., 0, :], guides[..., 1, :]
    spans = np.linalg.norm(ends - starts, axis=-1, keepdims=True)
    sags = np.minimum(np.sqrt((spans + slack / guides.shape[1]) ** 2 - spans**2), spans) / 2
    middles = (starts + ends) / 2 + sags * frames[..., :3, 0]
    return np.stack([starts, middles, middles, ends], axis=-2).reshape(-1, 2, 3)


def _forces(run: Run, row: int, usual: float) -> Array:
    """Beside the finger, where the ball does not hide them; a gripper's point at the ball."""
    scenario = run.anatomy.scenario
    touches = [one for one in run.touches[row] if one.second == BALL]
    if not touches:
        return np.zeros((0, 2, 3))
    points, forces = np.array([(one.point, one.force) for one in touches]).swapaxes(0, 1)
    sizes = np.maximum(np.linalg.norm(forces, axis=1, keepdims=True) / 1.5, usual)
    vectors = 1.6 * max(scenario.ball.radius, scenario.finger.thickness / 2) * forces / sizes
    if not scenario.palm:
        points[:, 1] -= 0.55 * max(scenario.finger.width, 2 * scenario.ball.radius)
    return sketch.arrows(points - vectors, vectors)
