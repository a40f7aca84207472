"""A small motion with one of everything that a sketch can hold."""

import numpy as np

from hrc_cell.recording.motion import Motion
from hrc_cell.robot import sketch as draw
from hrc_cell.robot.frames import transform
from hrc_cell.robot.sketch import Body, Lines, Sketch

ELL = np.array([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]) * 0.2


def toy(size=1.0, moments=21):
    """A blue arm swings over an orange L, and a red ball is there for the first half."""
    arm = draw.capsule((0, 0, 0), (0.6 * size, 0, 0), 0.05 * size, draw.BLUE)
    ball = (draw.ball(0.08 * size, draw.RED),)
    gem = size * (np.vstack([np.eye(3), -np.eye(3)]) * 0.12 + (-0.5, -0.4, 0.12))
    scenery = (
        draw.prism(size * ELL, 0.0, 0.15 * size, draw.ORANGE),
        draw.hull(gem, draw.GREEN),
        draw.cylinder(0.03 * size, 0.6 * size, at=(0, 0, 0.3 * size)),
        draw.box(
            np.full(3, 0.4 * size), draw.faint(draw.YELLOW), size * np.array([-0.5, 0.4, 0.2])
        ),
    )
    times, sketches, tips = np.linspace(0, 2, moments), [], []
    for time in times:
        pose = transform((0, 0, 0.6 * size), (0, 0.2 * time, 2.0 * time))
        tips.append((pose @ (0.6 * size, 0, 0, 1))[:3])
        bodies = {"scenery": Body(scenery, np.eye(4)), "an/arm": Body(arm, pose)}
        bodies |= (
            {"ball": Body(ball, transform((0.5 * size, -0.4 * size, 0.08 * size)))}
            if time < 1
            else {}
        )
        lines = {
            "trail": Lines(draw.polyline(tips), draw.DARK, 0.002 * size),
            "force": Lines(draw.arrows(tips[-1], (0, 0, 0.3 * size)), draw.RED, 0.01 * size),
        }
        sketches.append(Sketch(bodies, lines, f"t = {time:.1f} s\n<i id=own>text</i>"))
    return Motion("A <b id=own>toy</b>", times, sketches)
