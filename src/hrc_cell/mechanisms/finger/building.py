"""A finger scenario as bodies, joints and solids of the contact solver."""

from functools import partial

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.contact import Surface, World
from hrc_cell.mechanisms.contact.solids import inertial_of
from hrc_cell.mechanisms.finger.anatomy import BALL, GROUND, PALM, Anatomy, Boxes
from hrc_cell.mechanisms.finger.distances import gaps
from hrc_cell.mechanisms.finger.loads import Places, rise
from hrc_cell.robot.frames import transform
from hrc_cell.robot.tree import Inertial, Shape

WEB = " web"
_PALM_MASS = 0.2
"""kg. Its path is enforced, so this changes nothing."""
_TOUCHING = 1e-12
"""m"""


def check_start(anatomy: Anatomy) -> None:
    """Refuse parts that overlap before anything has moved."""
    (first, second), gap = min(gaps(anatomy, anatomy.start).items(), key=lambda pair: pair[1][0])
    if gap[0] < -_TOUCHING:
        fix = "the ball's 'at' or 'radius'" if second == BALL else "the finger's size"
        if anatomy.scenario.palm:
            fix += ", or the palm's 'height', 'radius' or 'splay'"
        raise InputError(
            f"'{first}' and '{second}' overlap by {-1e3 * gap[0]:.3g} mm at the start. "
            f"Change {fix}."
        )


def build(anatomy: Anatomy) -> tuple[World, Places]:
    """A solid has the name of its part, and a web that of its phalanx with `WEB`."""
    scenario = anatomy.scenario
    skin, floor, bounce = scenario.finger.friction, scenario.ground_friction, scenario.restitution
    world = World(gravity=(0, 0, -scenario.gravity))
    world.add_solid(GROUND, 0, Shape("plane", (1.0, 1.0), np.eye(4)), Surface(floor, bounce))
    root = 0
    if scenario.palm:
        plate = Shape("box", tuple(anatomy.palm_sides), transform(anatomy.palm_centre))
        inertial = inertial_of(plate, _PALM_MASS)
        root = world.add_joint(PALM, 0, np.eye(4), (0, 0, 1), inertial, kind="prismatic")
        world.add_drive(root, partial(rise, scenario.palm.lift))
        world.add_solid(PALM, root, plate, Surface(skin, bounce))
    hinges = [
        _add_finger(world, anatomy, finger, root, Surface(skin, bounce))
        for finger in range(scenario.fingers)
    ]
    # Only its travel matters, so it runs level and gravity leaves it alone.
    lump = Inertial(scenario.cable.slider_mass, np.zeros(3), np.zeros((3, 3)))
    slider = world.add_joint(
        "slider", 0, np.eye(4), (1, 0, 0), lump, kind="prismatic", limits=(0.0, np.inf)
    )
    others = [solid.name for solid in world.solids]
    sphere = Shape("sphere", (scenario.ball.radius,), np.eye(4))
    ball = world.add_body(
        BALL, inertial_of(sphere, scenario.ball.mass), transform(anatomy.ball_start)
    )
    world.add_solid(BALL, ball, sphere, Surface(max(skin, floor), bounce))
    for web in (name for name in others if name.endswith(WEB)):
        for other in others:
            if other != web:
                world.set_collision(web, other, False)
    if not scenario.palm:  # The limit of its hinge is this contact.
        world.set_collision(GROUND, anatomy.names[0], False)
    at = [joint.idx_v for joint in world.model.joints]
    return world, Places(np.array(at)[hinges], at[slider], at[root] if root else None, at[ball])


def _add_finger(
    world: World, anatomy: Anatomy, finger: int, parent: int, surface: Surface
) -> list[int]:
    count, joints = anatomy.shape[1], []
    parent_T_hinge = anatomy.world_T_mounts[finger]
    for index, name in enumerate(anatomy.names[finger * count : (finger + 1) * count]):
        block, limit = box_shape(anatomy.blocks, index), float(anatomy.limits[index])
        inertial = inertial_of(block, float(anatomy.masses[index]))
        joint = world.add_joint(
            name, parent, parent_T_hinge, (0, 1, 0), inertial, limits=(-limit, limit)
        )
        world.add_solid(name, joint, block, surface)
        world.add_solid(name + WEB, joint, box_shape(anatomy.webs, index), surface)
        joints.append(joint)
        parent, parent_T_hinge = joint, transform((0, 0, anatomy.pitches[index]))
    return joints


def box_shape(boxes: Boxes, index: int, rgba: tuple[float, ...] | None = None) -> Shape:
    """In the frame of its phalanx."""
    sides = tuple(map(float, boxes.sides[index]))
    return Shape("box", sides, transform((0, 0, boxes.centres[index])), rgba=rgba)
