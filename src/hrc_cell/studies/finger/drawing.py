"""A run as sketches: the blocks, the cable, the ball, and the contacts' forces."""

import math

import numpy as np

from hrc_cell.mechanisms.finger.anatomy import BALL, Anatomy, Postures
from hrc_cell.mechanisms.finger.building import box_shape
from hrc_cell.mechanisms.finger.simulation import Run
from hrc_cell.recording.motion import Motion
from hrc_cell.robot import sketch
from hrc_cell.robot.frames import Array, from_quaternion, transform
from hrc_cell.robot.sketch import Body, Lines, Sketch
from hrc_cell.robot.tree import Shape
from hrc_cell.studies.finger.rating import grip_of

_PER_SECOND, _MOST_MOMENTS = 50, 1000
_CABLE_SHARE = 0.05
"""Of the finger's thickness."""
_FAINT = 0.02
"""Of the usual force. A shorter arrow would be a stray dot."""


def motion_of(run: Run, title: str) -> Motion:
    """Arrows are the forces on the ball, to one scale. A slack cable is yellow and sags."""
    anatomy, scenario = run.anatomy, run.anatomy.scenario
    count = min(len(run.times), math.ceil(_PER_SECOND * scenario.duration) + 1, _MOST_MOMENTS)
    rows = np.linspace(0, len(run.times) - 1, count).round().astype(int)
    postures = Postures(*(part[rows] for part in run.postures))
    frames, guides = anatomy.frames(postures), anatomy.guides(postures)
    phalanges = [_phalanx(anatomy, index) for index in range(anatomy.shape[1])]
    radius, width = scenario.ball.radius, _CABLE_SHARE * scenario.finger.thickness
    spots = [sketch.ball(radius / 4, sketch.DARK, at=0.765 * radius * way) for way in np.eye(3)]
    ball = (sketch.ball(radius, sketch.ORANGE), *spots)
    mount = _mount(anatomy)
    sizes = [np.linalg.norm(one.force) for row in rows for one in grip_of(run, row)]
    usual = float(np.percentile(sizes, 95)) if sizes else 1.0  # An impact's would dwarf the rest.
    sketches = []
    for moment, row in enumerate(rows):
        bodies = {
            name: Body(phalanges[p], frames[moment, f, p])
            for name, (f, p) in zip(anatomy.names, np.ndindex(anatomy.shape), strict=True)
        }
        bodies[BALL] = Body(ball, from_quaternion(postures.ball[moment], run.ball_turns[row]))
        bodies["mount"] = Body(mount, transform((0, 0, postures.lift[moment])))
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
    return Motion(title, run.times[rows], sketches, azimuth=-1.5, elevation=0.12)


def _phalanx(anatomy: Anatomy, index: int) -> tuple[Shape, ...]:
    """Nothing is drawn below the ground, since the views would lower their floor to it."""
    thickness, width, length = anatomy.webs.sides[index]
    block = box_shape(anatomy.blocks, index, sketch.BLUE)
    begin = 0.0 if index or anatomy.scenario.palm else thickness
    sides = (thickness, 0.98 * width, 0.999 * length - begin)
    web = sketch.box(sides, sketch.GREY, at=(0, 0, begin + sides[2] / 2))
    axle = np.array([0, 0.52 * width, 0])
    return (block, web) if begin else (block, web, sketch.rod(-axle, axle, thickness, sketch.GREY))


def _mount(anatomy: Anatomy) -> tuple[Shape]:
    if anatomy.scenario.palm:
        return (sketch.box(anatomy.palm_sides, sketch.GREY, at=anatomy.palm_centre),)
    thickness, width, _ = anatomy.webs.sides[0]
    sides = (2.6 * thickness, 1.04 * width, 1.1 * thickness)
    return (sketch.box(sides, sketch.GREY, at=(0, 0, sides[2] / 2)),)


def _cable(guides: Array, frames: Array, slack: float) -> Array:
    """Only across the notches, since the rest runs inside the blocks."""
    starts, ends = guides[..., 0, :], guides[..., 1, :]
    buried = np.maximum(-starts[..., 2:], 0.0)
    starts = starts + (ends - starts) * buried / np.maximum(ends[..., 2:] + buried, 1e-9)
    spans = np.linalg.norm(ends - starts, axis=-1, keepdims=True)
    sags = np.minimum(np.sqrt((spans + slack / guides.shape[1]) ** 2 - spans**2), spans) / 2
    middles = (starts + ends) / 2 + sags * frames[..., :3, 0]
    return np.stack([starts, middles, middles, ends], axis=-2).reshape(-1, 2, 3)


def _forces(run: Run, row: int, usual: float) -> Array:
    """Where nothing hides them: before a single finger, and behind each finger of a gripper."""
    scenario = run.anatomy.scenario
    touches = [one for one in grip_of(run, row) if np.linalg.norm(one.force) > _FAINT * usual]
    if not touches:
        return np.zeros((0, 2, 3))
    points, normals, forces = np.array([one[2:] for one in touches]).swapaxes(0, 1)
    sizes = np.maximum(np.linalg.norm(forces, axis=1, keepdims=True) / 1.2, usual)
    vectors = 0.8 * scenario.ball.radius * forces / sizes
    if scenario.palm:
        return sketch.arrows(points - 1.05 * scenario.finger.thickness * normals - vectors, vectors)
    points[:, 1] -= 0.52 * max(scenario.finger.width, 2 * scenario.ball.radius)
    return sketch.arrows(points, vectors)
