"""The two ends of a search: standing at the start, and meeting the goal."""

import math

import numpy as np

from hrc_cell.errors import RefusedError
from hrc_cell.mechanisms.lean.constraints import Constraints, Demand, Point
from hrc_cell.mechanisms.lean.node import Node
from hrc_cell.mechanisms.lean.postures import Aim, Generator, Posture
from hrc_cell.mechanisms.lean.route import Route
from hrc_cell.mechanisms.lean.scene import Contact
from hrc_cell.mechanisms.lean.skeleton import BASE, YAW, coordinates
from hrc_cell.robot.frames import Array, inverse, transform

FAR = 2.0
"""Strides. A target that is further out of reach counts as this far."""
_NEARLY = 0.3
"""Strides. A target that a stretch comes this near to is tried as a constraint."""
_BASE_WEIGHTS = (0.0, 0.0, 0.0, 2.0, 3.0, 2.0)
_SETTLING = 0.25
"""Of the base's height: how far aside it may settle from where the scenario has it."""


def settle(generator: Generator) -> tuple[Node, "Ends"]:
    """The root of the tree, and the way on from it."""
    scene, skeleton, start = generator.scene, generator.skeleton, generator.scene.scenario.start
    q = coordinates(start.base.matrix, scene.rest)
    poses, wishes = skeleton.place(q)[0], []
    for patch, surface in start.contacts.items():
        body, body_T_patch = skeleton.patches[patch]
        frame = scene.surfaces[surface].world_T_surface
        local = inverse(frame) @ poses[body] @ body_T_patch
        laid = transform((*local[:2, 3], 0), (0, 0, math.atan2(local[1, 0], local[0, 0])))
        wishes.append(Contact(patch, surface, frame @ laid))
    if not scene.can_stand_on(scene.feet):
        raise _cannot_stand("that takes a rectangle, or three balls")
    rest = Aim(q, np.concatenate([_BASE_WEIGHTS, np.ones(skeleton.size - BASE)]), thrift=0.7)
    limits = generator.constraints(Demand(wishes, sliding=frozenset(scene.feet)))
    if not (posture := generator.solve(limits, Posture(q, {}), rest._replace(rounds=20))):
        raise _cannot_stand(generator.obstacle, _too_near(generator, limits, q))
    stance = {wish.patch: generator.landed(posture, wish) for wish in wishes}
    width = np.linalg.norm(skeleton.corners(posture.q)[:, :2] - posture.q[:2, None], axis=1).max()
    route = Route(scene, stance, np.append(posture.q[:YAW], q[YAW]), 1.2 * float(width))
    if (aside := math.dist(posture.q[:2], q[:2])) > _SETTLING * route.height:
        raise _cannot_stand(f"the nearest place for it is {aside:.2f} m away")
    return Node(stance, posture, stance), Ends(generator, route, rest)


def _too_near(generator: Generator, limits: Constraints, q: Array) -> str:
    """Advice on all the links that lack their clearance at rest, as those of a wrist may."""
    skeleton = generator.skeleton
    model = limits.linearise(np.pad(q, (0, limits.size - len(q))), 0.0)
    pairs = dict.fromkeys(
        f"[{skeleton.owners[a]}, {skeleton.owners[b]}]"
        for a, b in skeleton.pairs[model.pairs]
        if a >= skeleton.fixed
    )
    if not pairs:
        return ""
    return (
        " At rest, the boxes round these links are nearer than 'planner.clearance'. Part them, or "
        "leave unchecked those that are built so near, under 'robot':\n"
        f"  may_overlap: [{', '.join(pairs)}]"
    )


def _cannot_stand(why: str, advice: str = "") -> RefusedError:
    return RefusedError(
        f"the robot cannot stand at the start: {why}. Correct 'start', or the robot's 'rest', "
        f"'patches' or 'may_overlap'.{advice}"
    )


class Ends:
    """Asks of each node whether the goal can be met from it, and if not, how nearly."""

    def __init__(self, generator: Generator, route: Route, rest: Aim) -> None:
        self._generator, self._scene, self._rest = generator, generator.scene, rest
        self.route, self._goal = route, generator.scene.scenario.goal
        self.reach: Point | None = None
        if reach := self._goal.reach:
            body, body_T_link = generator.skeleton.links[reach.link]
            self.reach = Point(body, body_T_link[:3] @ (*reach.point, 1), np.array(reach.target))

    def aim(self, feet: dict[str, Contact]) -> Aim:
        """At rest, and facing the way that the feet do."""
        route, q = self.route, self._rest.q.copy()
        q[YAW] = np.mean([route.headings[route.locate(foot)[0]] for foot in feet.values()])
        return self._rest._replace(q=q)

    def _foot_miss(self, feet: dict[str, Contact]) -> float:
        """How far the worst corner of a foot is from where the goal has it."""
        if not (stand := self._goal.stand):
            return math.inf
        there, misses = transform(stand.xyz, (0, 0, stand.yaw)), []
        for name, home in self.route.homes.items():
            off = feet[name].world_T_contact - there @ home
            corners = self._scene.patches[name].corners @ off[:3, :3].T + off[:3, 3]
            misses.append(np.linalg.norm(corners, axis=1).max())
        return float(max(misses))

    def has_arrived(self, stance: dict[str, Contact]) -> bool:
        """Whether the goal is to stand somewhere, and these contacts do."""
        stand, feet = self._goal.stand, set(self._scene.feet)
        return bool(stand and stance.keys() == feet and self._foot_miss(stance) < stand.tolerance)

    def last_posture(self, node: Node) -> Posture | None:
        """One that meets the goal on a node's contacts. This notes by how much the node misses."""
        generator, stance, aim = self._generator, [*node.stance.values()], self.aim(node.feet)
        limits = generator.constraints(Demand(stance))
        if not (reach := self.reach):
            node.miss = self._foot_miss(node.feet)
            arrived = self.has_arrived(node.stance)
            return generator.solve(limits, node.posture, aim) if arrived else None
        if self._shortfall(node, reach) > FAR * self.route.stride:
            return None
        if not (stretched := self._stretch(node, reach)) or node.miss > _NEARLY * self.route.stride:
            return None
        limits = generator.constraints(Demand(stance, reach=reach))
        return generator.solve(limits, stretched, aim) or generator.solve(limits, stretched)

    def _shortfall(self, node: Node, reach: Point) -> float:
        """By which the target is missed at least, with every limb straight."""
        skeleton, short = self._generator.skeleton, -math.inf
        for name, contact in node.stance.items():
            body, body_T_patch = skeleton.patches[name]
            length = skeleton.span(body, body_T_patch[:3, 3]) + self._scene.patches[name].radius
            short = max(short, math.dist(contact.world_T_contact[:3, 3], reach.target) - length)
        return short - skeleton.span(reach.body, reach.point)

    def _stretch(self, node: Node, reach: Point) -> Posture | None:
        generator = self._generator
        limits = generator.constraints(Demand([*node.stance.values()]))
        limb = generator.skeleton.limb(reach.body)
        aim = self.aim(node.feet)._replace(pulls=[reach], thrift=0.0, rounds=20, ghosts=limb)
        posture = generator.solve(limits, node.posture, aim)
        there = generator.skeleton.locate((posture or node.posture).q, reach.body, reach.point)
        node.miss = math.dist(there, reach.target)
        return posture

    def strain(self, node: Node) -> None:
        """Stretch on with no regard for looks, so that a refusal says how near it really comes."""
        if not (reach := self.reach):
            return
        generator, posture = self._generator, self._stretch(node, reach)
        limits = generator.constraints(Demand([*node.stance.values()]))
        for _ in range(3):
            if not posture:
                return
            aim = Aim(posture.q, np.zeros_like(posture.q), [reach], rounds=20)
            if posture := generator.solve(limits, posture, aim):
                there = generator.skeleton.locate(posture.q, reach.body, reach.point)
                node.miss = min(node.miss, math.dist(there, reach.target))
