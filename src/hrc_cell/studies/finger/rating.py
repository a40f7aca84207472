"""The solver's contacts on the ball, rated by the grasp analysis."""

from typing import NamedTuple

import numpy as np

from hrc_cell.errors import RefusedError
from hrc_cell.grasping import Contact, Grasp, quality
from hrc_cell.grasping.grasp import MOST_CONTACTS
from hrc_cell.grasping.measures import Quality
from hrc_cell.mechanisms.finger.anatomy import BALL, GROUND
from hrc_cell.mechanisms.finger.scenario import Scenario
from hrc_cell.mechanisms.finger.simulation import Run, Touch

_RISEN = 1e-9
"""m"""
_SLIDING = 0.999
"""The share of its friction from which a contact counts as sliding."""


class Rating(NamedTuple):
    """A gripper's grasp is its own contacts. A single finger's includes the ground."""

    row: int
    moment: str
    """Which one that is, in words."""
    contacts: int
    quality: Quality
    squeeze: float
    """The greatest normal force, N."""
    needed: float | None
    """The least squeeze that can carry the ball's weight. None if none can."""


def rate(run: Run, held: bool) -> Rating | None:
    """At the end if the ball is held, else as it begins to slip or at the firmest grip."""
    scenario = run.anatomy.scenario
    grips = [grip_of(run, row) for row in range(len(run.times))]
    firmness = [sum(pressure(one) for one in grip if not on_ground(one)) for grip in grips]
    if not max(firmness) > 0:
        return None
    slipping = (
        row
        for row, grip in enumerate(grips)
        if grip
        and run.postures.lift[row] > _RISEN
        and all(friction_used(one) >= _SLIDING * friction_of(scenario, one) for one in grip)
    )
    if held:
        row, moment = len(grips) - 1, "at the end"
    elif row := next(slipping, 0):
        moment = "as the ball begins to slip"
    else:
        row, moment = int(np.argmax(firmness)), "at its firmest"
    grip = sorted(grips[row], key=pressure, reverse=True)[:MOST_CONTACTS]
    contacts = [Contact(one.point, one.normal, friction_of(scenario, one)) for one in grip]
    grasp = Grasp(contacts, run.postures.ball[row], length=scenario.ball.radius)
    try:
        forces = grasp.forces([0, 0, -scenario.ball.mass * scenario.gravity, 0, 0, 0])
        needed = max(float(force[-1]) for force in forces)
    except RefusedError:
        needed = None
    return Rating(row, moment, len(grip), quality(grasp), pressure(grip[0]), needed)


def grip_of(run: Run, row: int) -> list[Touch]:
    """The contacts that make up the grasp at that moment."""
    palm = run.anatomy.scenario.palm
    return [one for one in run.touches[row] if one.second == BALL and not (palm and on_ground(one))]


def on_ground(touch: Touch) -> bool:
    """Whether the ground is one of the two."""
    return touch.first == GROUND


def pressure(touch: Touch) -> float:
    """Its normal force, N."""
    return float(touch.force @ touch.normal)


def friction_used(touch: Touch) -> float:
    """Its tangential force over its normal force."""
    normal = pressure(touch)
    return float(np.linalg.norm(touch.force - normal * touch.normal)) / max(normal, 1e-300)


def friction_of(scenario: Scenario, touch: Touch) -> float:
    """Its coefficient."""
    if not on_ground(touch):
        return scenario.finger.friction
    if touch.second == BALL:
        return scenario.ground_friction
    return min(scenario.ground_friction, scenario.finger.friction)
