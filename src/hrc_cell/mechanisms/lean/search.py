"""The best-first tree over sets of contacts.

A node is a set of contacts. An edge adds or removes one, and is witnessed by a posture that is
balanced on the smaller set while it touches the larger, and by a motion to that posture. Edges
wait in a queue under the cost that they promise, and are worked out only when their turn comes.
"""

import heapq
import math
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from hrc_cell.mechanisms.lean.constraints import Demand
from hrc_cell.mechanisms.lean.ends import FAR, settle
from hrc_cell.mechanisms.lean.footholds import Footholds
from hrc_cell.mechanisms.lean.motions import Motion
from hrc_cell.mechanisms.lean.node import Node
from hrc_cell.mechanisms.lean.plan import Effort, NoPlanError, Plan, Stage
from hrc_cell.mechanisms.lean.postures import Generator, StoppedError
from hrc_cell.mechanisms.lean.scene import Contact, Scene
from hrc_cell.mechanisms.lean.skeleton import configurations

# Costs and lengths are in strides, so that they suit a robot of any size.
_CHANGE, _PROP, _LIFTED = 0.01, 0.1, 0.3
"""The costs of a change of contact, of a contact that is no foot, and of a second foot lifted."""
_CELL = 0.12
"""Two contacts in one cell are the same."""
_PROGRESS = 0.02
_STRAINED = 5
_HARDER = "Move the goal, or give the robot more to lean on."


def find_plan(
    scene: Scene, *, collisions: bool = True, stop: Callable[[], bool] = lambda: False
) -> Plan:
    """Search until there is a plan, or raise `NoPlanError`. The same scene gives the same plan.

    `stop` is asked before each iteration of the posture generator, once the robot stands at the
    start. Leaving out the `collisions` is for comparison only.
    """
    return _Search(Generator(scene, collisions=collisions)).run(stop)


class _Search:
    def __init__(self, generator: Generator) -> None:
        self._generator, self._scene = generator, generator.scene
        self._root, self._ends = settle(generator)
        self._route, self._reach = self._ends.route, self._ends.reach
        self._stride = self._route.stride
        self._footholds = Footholds(self._scene, generator.skeleton, self._route)
        self._queue: list[tuple[float, int, Node, Contact]] = []
        self._order, self._attempts = count(), 0
        self._seen: dict[frozenset[object], Node] = {}
        self._nodes: list[Node] = []

    def run(self, stop: Callable[[], bool]) -> Plan:
        self._generator.stop = stop
        try:
            outcome = self._explore()
        except StoppedError:
            outcome = "its time ran out. Raise 'planner.seconds', or bring the goal nearer."
        if isinstance(outcome, str):
            self._generator.stop = lambda: False
            raise self._refusal(outcome, stop)
        return outcome

    def _explore(self) -> Plan | str:
        """A plan, or else why the search has ended."""
        settings, best, improved = self._scene.scenario.planner, math.inf, 0
        child: Node | None = self._root
        while True:
            if child:
                self._nodes.append(child)
                if plan := self._finish(child):
                    return plan
                cost = self._cost(child)
                if not child.alive:  # What was best has proved out of reach.
                    best = min(self._cost(one) for one in self._nodes if one.alive)
                elif cost < best - _PROGRESS:
                    best, improved = cost, self._attempts
                self._seen[self._key(child.stance)] = child
                for promise, contact in self._changes(child, cost):
                    heapq.heappush(self._queue, (promise, next(self._order), child, contact))
            if not self._queue:
                return f"it had no change of contact left to try. {_HARDER}"
            if self._attempts - improved >= settings.patience:
                return f"it came no nearer ('planner.patience'). {_HARDER}"
            if self._attempts >= settings.attempts:
                return "its attempts ran out. Raise 'planner.attempts', or bring the goal nearer."
            *_, node, contact = heapq.heappop(self._queue)
            child = self._change(node, contact) if node.alive else None

    def _cost(self, node: Node) -> float:
        way = np.mean([self._route.locate(foot)[1] for foot in node.feet.values()])
        miss = min(node.miss / self._stride, FAR) if self._reach else 0.0
        props, changes = len(node.stance.keys() - node.feet.keys()), len(list(node.lineage()))
        return float(way / self._stride + miss + _PROP * props + _CHANGE * changes)

    def _changes(self, node: Node, cost: float) -> Iterator[tuple[float, Contact]]:
        """Each contact that could be removed or added, with the cost that this promises."""
        q, near = node.posture.q, bool(self._reach) and node.miss < FAR * self._stride
        places = {name: self._route.locate(foot) for name, foot in node.feet.items()}
        lifted = len(node.feet.keys() - node.stance.keys())
        for name, (station, way) in places.items():
            others = [place[0] for other, place in places.items() if other != name] or [station]
            steps = {
                self._cell(step): ((way - self._route.locate(step)[1]) / self._stride, step)
                for step in self._footholds.steps(name, q, station, float(np.mean(others)))
            }.values()
            share = (1 + near) / len(places)
            if name in node.stance:
                gain = max((gain for gain, _ in steps), default=0.0)
                yield cost - share * gain + (_LIFTED + gain) * lifted, node.stance[name]
            else:
                yield from ((cost - share * gain - _CHANGE, step) for gain, step in steps)
        for name in self._scene.patches:
            if name in node.stance and name not in places:
                yield cost + _PROP, node.stance[name]
            elif name not in places and not self._reaches(name):
                promise = cost - 2 * _PROP if near else cost + _PROP
                yield from ((promise + _LIFTED * lifted, p) for p in self._footholds.props(name, q))

    def _reaches(self, patch: str) -> bool:
        """Whether a patch is on the body that is wanted elsewhere, and there is another one."""
        body = self._generator.skeleton.patches[patch][0]
        spare = len(self._scene.patches) - len(self._scene.feet) > 1
        return bool(self._reach and self._reach.body == body and spare)

    def _change(self, node: Node, contact: Contact) -> Node | None:
        """The child that lacks this contact if the node has it, and else has it."""
        generator, name, removing = self._generator, contact.patch, contact.patch in node.stance
        smaller = {other: one for other, one in node.stance.items() if other != name}
        stance = smaller if removing else smaller | {name: contact}
        if not self._scene.can_stand_on(smaller) or self._is_known(stance):
            return None
        self._attempts += 1
        feet = node.feet | {name: contact} if name in node.feet else node.feet
        demand = Demand([*smaller.values()], [contact], frozenset([] if removing else [name]))
        limb = generator.skeleton.limb(generator.skeleton.patches[name][0])
        aim = self._ends.aim(feet)._replace(ghosts=() if removing else limb)
        if not (posture := generator.solve(generator.constraints(demand), node.posture, aim)):
            return None
        if not removing:
            stance[name] = contact = generator.landed(posture, contact)
            feet = feet | {name: contact} if name in feet else feet
            if self._is_known(stance):
                return None
        passing, ends = (node.left, None if removing else contact), (node.posture, posture)
        motion = Motion(generator, self._stride, [*node.stance.values()], ends, passing)
        if not motion.sketch():
            return None
        return Node(stance, posture, feet, node, motion, contact if removing else None)

    def _cell(self, contact: Contact) -> tuple[object, ...]:
        pose, flat = contact.world_T_contact, self._scene.patches[contact.patch].flat
        place = np.append(pose[:3, 3] / (_CELL * self._stride), 4 * flat * pose[:3, 0])
        return contact.patch, contact.surface, *np.rint(place).astype(int).tolist()

    def _key(self, stance: dict[str, Contact]) -> frozenset[object]:
        return frozenset(map(self._cell, stance.values()))

    def _is_known(self, stance: dict[str, Contact]) -> bool:
        """A stance that is at the goal is new, even in the cell of one that is not."""
        known = self._seen.get(self._key(stance))
        return bool(known and known.alive and not self._ends.has_arrived(stance))

    def _finish(self, node: Node) -> Plan | None:
        """If the goal can be met from here. A motion that fails when filled in ends its branch."""
        if not (posture := self._ends.last_posture(node)):
            return None
        stance, ends = [*node.stance.values()], (node.posture, posture)
        last = Motion(self._generator, self._stride, stance, ends, [node.left], self._reach)
        if not (last.sketch() and last.refine()):
            return None
        motions = [last]
        for step in node.lineage():
            if step.motion:
                step.failed = not step.motion.refine()
                motions.append(step.motion)
        if not node.alive:
            return None
        stages = [
            Stage(motion.stance, configurations(np.array([one.q for one in motion.postures])))
            for motion in reversed(motions)
        ]
        return Plan(self._scene.joints, tuple(stages), self._effort())

    def _effort(self) -> Effort:
        generator = self._generator
        return Effort(self._attempts, len(self._nodes), generator.solved, generator.iterations)

    def _refusal(self, why: str, stop: Callable[[], bool]) -> NoPlanError:
        alive = [node for node in self._nodes if node.alive]
        for node in sorted(alive, key=lambda node: (node.miss, self._cost(node)))[:_STRAINED]:
            self._ends.strain(node)
            if stop():
                break
        node = min(alive, key=lambda node: node.miss)
        contacts = ", ".join(f"{one.patch} on {one.surface}" for one in node.stance.values())
        return NoPlanError(
            f"no plan was found. The nearest posture is {node.miss:.3f} m from the goal, with "
            f"{contacts}. The search ended after {self._attempts} attempts, since {why}",
            node.miss,
            tuple(node.stance.values()),
            self._effort(),
        )
