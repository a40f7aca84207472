"""The finger at rest, worked out with none of the solver's code and none of its forces' code."""

import math
from typing import NamedTuple

import numpy as np

from hrc_cell.mechanisms.finger.anatomy import BALL, GROUND, Anatomy, Postures, centres_of
from hrc_cell.mechanisms.finger.simulation import Run
from hrc_cell.robot.frames import Array


class Pinch(NamedTuple):
    """A ball between two phalanges and the ground, with the notch between them closed."""

    first_hinge_rad: float
    second_hinge_rad: float
    ball_x_m: float
    first_phalanx_n: float
    second_phalanx_n: float
    ground_n: float
    notch_nm: float


def solve_pinch(anatomy: Anatomy) -> Pinch | None:
    """In closed form, from the scenario alone. None if that is no rest of this scenario."""
    scenario = anatomy.scenario
    if anatomy.shape != (1, 2) or scenario.finger.friction or scenario.ground_friction:
        return None
    radius, bend, pitch = scenario.ball.radius, float(anatomy.limits[1]), float(anatomy.pitches[0])
    clear = radius + scenario.finger.thickness / 2
    past = clear * math.tan(bend / 2)  # From the second hinge to the ball, along either phalanx.
    along = pitch - past
    tilt = math.acos(radius / math.hypot(along, clear)) - math.atan2(clear, along)
    angles, tip = np.array([tilt, bend]), tilt + bend
    on_faces = np.abs([along, past] - anatomy.blocks.centres) < anatomy.blocks.sides[:, 2] / 2
    if not on_faces.all() or not 0 < tilt < anatomy.limits[0] or tip <= math.pi / 2:
        return None
    posture = Postures(angles[None, None], np.zeros(1), np.zeros((1, 3)))
    driving = _driving_torques(anatomy, posture, np.array([scenario.cable.pull[-1][1]]))[0]
    first, second, ground, notch = np.linalg.solve(
        [
            [math.cos(tilt), math.cos(tip), 0, 0],  # On the ball, along x and z.
            [-math.sin(tilt), -math.sin(tip), 1, 0],
            [along, past + pitch * math.cos(bend), 0, 0],  # About each hinge.
            [0, past, 0, 1],
        ],
        [0, scenario.ball.mass * scenario.gravity, *driving],
    ).tolist()
    if min(first, second, ground, notch) <= 0:
        return None
    ball_x = along * math.sin(tilt) + clear * math.cos(tilt)
    return Pinch(tilt, bend, ball_x, first, second, ground, notch)


def simulated_pinch(run: Run) -> Pinch | None:
    """The same quantities at the end of a run. None if it ends with other contacts."""
    forces = {(one.first, one.second): float(one.force @ one.normal) for one in run.touches[-1]}
    pairs = [(name, BALL) for name in (*run.anatomy.names, GROUND)]
    if run.anatomy.shape != (1, 2) or set(forces) != set(pairs):
        return None
    tilt, bend = run.postures.angles[-1, 0].tolist()
    first, second, ground = (forces[pair] for pair in pairs)
    x, notch = float(run.postures.ball[-1, 0]), -float(run.stops[-1, 0, 1])
    return Pinch(tilt, bend, x, first, second, ground, notch)


def imbalance(run: Run) -> float:
    """The greatest force that the last step's contacts leave over, in N, if nothing accelerates.

    It is taken over the ball, the slider and each hinge. A torque counts as a force at the ball's
    radius or at the phalanx's length.
    """
    anatomy, scenario = run.anatomy, run.anatomy.scenario
    posture = Postures(*(part[-1:] for part in run.postures))
    frames = anatomy.frames(posture)[0]
    torques = _driving_torques(anatomy, posture, run.tension[-1]) + run.stops[-1]
    places = dict(zip(anatomy.names, np.ndindex(anatomy.shape), strict=True))
    on_ball = np.array([0, 0, -scenario.ball.mass * scenario.gravity, 0, 0, 0])
    for touch in run.touches[-1]:
        for name, force in ((touch.first, -touch.force), (touch.second, touch.force)):
            if name == BALL:
                lever = (touch.point - posture.ball[0]) / scenario.ball.radius
                on_ball += [*force, *np.cross(lever, force)]
            elif name in places:
                finger, last = places[name]
                torques[finger, : last + 1] += _about(
                    frames[finger, : last + 1], touch.point, force
                )
    on_slider = run.pull[-1] - run.tension[-1].sum()
    if run.slider[-1] < 1e-9:  # Its stop takes any push.
        on_slider = max(on_slider, 0.0)
    on_hinges = np.abs(torques / anatomy.pitches).max()
    return float(max(on_hinges, np.abs(on_ball).max(), abs(on_slider)))


def _driving_torques(anatomy: Anatomy, posture: Postures, tension: Array) -> Array:
    """Of cable, springs and weight, on all that lies beyond each hinge, cut free there."""
    frames, guides = anatomy.frames(posture)[0], anatomy.guides(posture)[0]
    back = guides[..., 0, :] - guides[..., 1, :]
    pulls = tension[:, None, None] * back / np.linalg.norm(back, axis=-1, keepdims=True)
    torques = _about(frames, guides[..., 1, :], pulls) - anatomy.stiffness * posture.angles[0]
    centres = centres_of(anatomy.blocks, frames)
    for index, mass in enumerate(anatomy.masses):
        weight = np.array([0, 0, -mass * anatomy.scenario.gravity])
        torques[:, : index + 1] += _about(frames[:, : index + 1], centres[:, index, None], weight)
    return np.asarray(torques)


def _about(hinges: Array, points: Array, forces: Array) -> Array:
    moments = np.cross(points - hinges[..., :3, 3], forces)
    return np.asarray((moments * hinges[..., :3, 1]).sum(axis=-1))
