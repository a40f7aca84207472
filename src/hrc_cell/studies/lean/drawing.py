"""A plan as sketches: the robot, the forces that the verifier found, and the centre of mass."""

import numpy as np

from hrc_cell.mechanisms.lean.balance import Balance
from hrc_cell.mechanisms.lean.scene import Contact
from hrc_cell.mechanisms.lean.witness import Witness
from hrc_cell.recording.motion import Motion
from hrc_cell.robot import sketch
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.robot.sketch import Body, Lines, Sketch
from hrc_cell.robot.tree import Shape, Tree
from hrc_cell.robot.triangles import coarsened
from hrc_cell.studies.lean.trial import Trial

_SPEED = 0.5
"""Of the fastest point, in the robot's heights a second. A plan itself has no timing."""
_SHORTEST = 0.02
_MOST_TRIANGLES, _FEWEST_TRIANGLES = 100_000, 100
"""Of the whole robot, and of one part."""


def motion_of(trial: Trial, title: str) -> Motion:
    """With a sketch for each sample."""
    scene, plan, samples = trial.scene, trial.plan, trial.verdict.samples
    witness, events = Witness(scene), plan.events()
    links = _looks(scene.tree)
    still = {f"world/{name}": Body((shape,), np.eye(4)) for name, shape in scene.solids.items()}
    feet = np.mean([contact.world_T_contact[:3, 3] for contact in plan.stages[0].contacts], axis=0)
    size = max(float(np.linalg.norm(samples[0].centre_of_mass - feet)), 0.05)
    goal = scene.scenario.goal
    target = goal.reach.target if goal.reach else goal.stand.xyz if goal.stand else ()
    still["goal"] = Body((sketch.ball(size / 40, sketch.GREEN),), transform(target))
    outlines = {
        (c.patch, c.world_T_contact.tobytes()): _outline(
            scene.patches[c.patch].corners, c.world_T_contact, size / 40
        )
        for stage in plan.stages
        for c in stage.contacts
    }
    places = Lines(np.concatenate([*outlines.values()]), sketch.BLUE, size / 200)
    sketches = []
    for row, sample in zip(np.vstack([one.path for one in plan.stages]), samples, strict=True):
        witness.move(row)
        bodies = {f"robot/{n}": Body(parts, witness.pose(n)) for n, parts in links.items() if parts}
        contacts, centre = plan.stages[sample.stage].contacts, sample.centre_of_mass
        lowest = min(contact.world_T_contact[2, 3] for contact in contacts)
        plumb = Lines(np.array([[centre, (*centre[:2], lowest)]]), sketch.YELLOW, size / 120)
        lines = {"contacts": places, "plumb": plumb}
        if forces := sample.balance:
            centres, totals = np.array([_resultant(forces, one) for one in contacts]).swapaxes(0, 1)
            arrows = sketch.arrows(centres, size * totals / scene.weight)
            lines["forces"] = Lines(arrows, sketch.RED, size / 120)
        carried = ", ".join(contact.patch for contact in contacts)
        caption = f"On {carried}\nNext: {events[sample.stage + 1]}"
        sketches.append(Sketch(still | bodies, lines, caption))
    steps = [max(sample.step / (2 * _SPEED * size), _SHORTEST) for sample in samples]
    return Motion(title, np.cumsum(steps) - steps[0], sketches, azimuth=-2.0, elevation=0.35)


def _looks(tree: Tree) -> dict[str, tuple[Shape | MeshPart, ...]]:
    """Each link's parts. A maker's meshes are often too fine for a picture, and are coarsened."""
    looks = {name: sketch.plain(one.visuals or one.collisions) for name, one in tree.links.items()}
    faces = sum(len(p.faces) for parts in looks.values() for p in parts if isinstance(p, MeshPart))

    def drawn(part: Shape | MeshPart) -> Shape | MeshPart:
        if isinstance(part, Shape) or faces <= _MOST_TRIANGLES:
            return part
        coarse = coarsened(part, max(len(part.faces) * _MOST_TRIANGLES // faces, _FEWEST_TRIANGLES))
        return coarse if len(coarse.faces) else part

    return {name: tuple(map(drawn, parts)) for name, parts in looks.items()}


def _resultant(forces: Balance, contact: Contact) -> tuple[Array, Array]:
    """The centre of pressure, and the force. How the corners share that is arbitrary."""
    own = np.array(forces.patches) == contact.patch
    pressures = np.abs(forces.forces[own] @ contact.world_T_contact[:3, 2]) + 1e-9
    return np.average(forces.points[own], 0, pressures), forces.forces[own].sum(axis=0)


def _outline(corners: Array, pose: Array, smallest: float) -> Array:
    if len(corners) == 1:
        corners = smallest * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
    return sketch.polyline(corners @ pose[:3, :3].T + pose[:3, 3] + 1e-3 * pose[:3, 2], closed=True)
