"""The posture generator: sequential quadratic programming with a Gauss-Newton Hessian.

It first improves a posture, with the constraints as stiff penalties, so that every subproblem has
a solution. Then it drops the objective and projects onto them, which converges quadratically.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hrc_cell.mechanisms.lean.constraints import Constraints, Demand, Linear, Model, Point
from hrc_cell.mechanisms.lean.least_squares import minimise
from hrc_cell.mechanisms.lean.scene import Contact, Scene
from hrc_cell.mechanisms.lean.skeleton import BASE, Skeleton
from hrc_cell.robot.frames import Array

_TOLERANCE = 1e-7
"""m, rad, and shares of the weight."""
_STIFF = 1e6
_LONGEST_STEP, _SETTLED = 0.35, 0.01
"""rad or m."""
_PROJECTIONS = 14
_LONGEST_PULL = 0.2
"""m. A target that is further pulls no harder."""
_WISH = 15.0


class Posture(NamedTuple):
    """The generator's coordinates, and the wrench that it found for each loaded patch."""

    q: Array
    wrenches: Mapping[str, Array]


class Aim(NamedTuple):
    """What makes one posture better than another."""

    q: Array
    weights: Array
    """Of each coordinate's distance from `q`."""
    pulls: Sequence[Point] = ()
    strength: float = 30.0
    """The weight of the pulls."""
    thrift: float = 0.0
    """The weight of the torques."""
    rounds: int = 12
    ghosts: Sequence[int] = ()
    """Bodies that pass through solids at first, as a foot must to get beyond a stair's edge."""


class StoppedError(Exception):
    """The generator was told to stop."""


class Generator:
    """Finds postures of one robot in one scene."""

    def __init__(self, scene: Scene, *, collisions: bool = True) -> None:
        self.scene, self.skeleton, self._collisions = scene, Skeleton(scene), collisions
        self.solved = self.iterations = 0
        self.stop: Callable[[], bool] = lambda: False
        """Asked before each iteration."""
        self.obstacle = ""
        """What stood most in the way of the last posture that was not found."""

    def constraints(self, demand: Demand) -> Constraints:
        """For any number of calls of `solve`."""
        return Constraints(self.scene, self.skeleton, demand)

    def solve(self, limits: Constraints, guess: Posture, aim: Aim | None = None) -> Posture | None:
        """A posture near `guess` within the limits, or None. With no aim it is the nearest."""
        self.solved += 1
        n, x = self.skeleton.size, np.zeros(limits.size)
        x[:n] = np.clip(guess.q, self.skeleton.lower, self.skeleton.upper)
        for name, span in limits.spans.items():
            x[span] = guess.wrenches.get(name, 0.0)
            if not guess.wrenches:
                x[span.start + 2] = 1 / len(limits.spans)
        if aim:
            self._improve(limits, x, aim)
        if not self._project(limits, x):
            return None
        return Posture(x[:n], {name: x[span] for name, span in limits.spans.items()})

    def landed(self, posture: Posture, contact: Contact) -> Contact:
        """A sliding contact, where it has come to lie."""
        body, body_T_patch = self.skeleton.patches[contact.patch]
        pose, patch = self.skeleton.place(posture.q)[0][body], self.scene.patches[contact.patch]
        pose = pose @ body_T_patch
        if not patch.flat:
            pose[:3, :3] = contact.world_T_contact[:3, :3]
            pose[:3, 3] -= patch.radius * pose[:3, 2]
        return contact._replace(world_T_contact=pose)

    def _improve(self, limits: Constraints, x: Array, aim: Aim) -> None:
        n, ghosts = self.skeleton.size, aim.ghosts
        for turn in range(aim.rounds):
            radius = _LONGEST_STEP * min(1.0, 2 * 0.08 ** (turn / max(aim.rounds, 8)))
            ghosts = ghosts if 3 * turn < aim.rounds else ()
            model = limits.linearise(x, 0.06 if self._collisions else None, ghosts)
            terms = [(limits.pull(p, model.poses, model.screws), aim.strength) for p in aim.pulls]
            terms.append((model.wishes, _WISH))
            costs, damping = [], 0.3
            for (values, rows), weight in terms:
                length = float(np.linalg.norm(values))
                held = min(length, _LONGEST_PULL)
                costs.append(Linear(weight * held / max(length, 1e-12) * values, weight * rows))
                damping += 0.3 * weight**2 * held  # For the curvature that Gauss-Newton leaves out.
            costs.append(Linear(aim.weights * (x[:n] - aim.q), np.diag(aim.weights)))
            if aim.thrift:
                costs.append(Linear(*(aim.thrift * part for part in model.torques)))
            if self._step(limits, x, model, limits.stack(costs), damping, radius) < _SETTLED:
                if not ghosts:
                    return
                ghosts = ()

    def _project(self, limits: Constraints, x: Array) -> bool:
        radius, history = _LONGEST_STEP / 2, list[float]()
        for _ in range(_PROJECTIONS):
            model = limits.linearise(x, 0.02 if self._collisions else None)
            faults = (
                np.abs(model.equal.values[:-BASE]).max(),
                max(
                    np.abs(model.equal.values[-BASE:]).max(),
                    (limits.least - limits.cones @ x).max(),
                ),
                np.abs(model.torques.values).max() - limits.share,
                -model.room.values.min(initial=0.0),
            )
            if (worst := float(max(faults))) < _TOLERANCE:
                return True
            if len(history) >= 3 and worst > 0.7 * max(history[-3:-1]):
                break
            if history and worst > history[-1]:
                radius /= 2
            history.append(worst)
            self._step(limits, x, model, None, 0.1, radius)
        self.obstacle = self._describe(model, int(np.argmax(faults)))
        return False

    def _step(
        self,
        limits: Constraints,
        x: Array,
        model: Model,
        cost: Linear | None,
        damping: float,
        radius: float,
    ) -> float:
        """Change `x`, and say by how much. Two more unknowns ease the room and the torques."""
        if self.stop():
            raise StoppedError
        self.iterations += 1
        skeleton, n, size = self.skeleton, self.skeleton.size, limits.size
        hessian, gradient = np.zeros((size + 2, size + 2)), np.zeros(size + 2)
        for term, weight in ((model.equal, _STIFF), (cost, 1.0)):
            if term:
                hessian[:size, :size] += weight * term.rows.T @ term.rows
                gradient[:size] += weight * term.values @ term.rows
        diagonal = np.full(size + 2, 0.02 if cost else 1e-3)
        error = model.equal.values[:-BASE]
        diagonal[:n] = damping + 1e-3 * _STIFF * min(float(error @ error), 0.1)
        diagonal[size:] = _STIFF, _STIFF / 100
        hessian.flat[:: size + 3] += diagonal
        high = np.abs(model.torques.values) > 0.5 * limits.share
        torques, sign = model.torques, np.sign(model.torques.values[high])
        blocks = (
            (model.room.rows, -model.room.values),
            (-sign[:, None] * torques.rows[high], sign * torques.values[high] - limits.share),
            (limits.cones, limits.least - limits.cones @ x),
            (np.eye(n, size), np.maximum(skeleton.lower - x[:n], -radius)),
            (-np.eye(n, size), np.maximum(x[:n] - skeleton.upper, -radius)),
        )
        least = np.concatenate([block[1] for block in blocks])
        rows, gaps = np.zeros((len(least), size + 2)), len(model.room.values)
        rows[:, :size] = np.concatenate([block[0] for block in blocks])
        rows[:gaps, size] = rows[gaps : gaps + len(sign), size + 1] = 1.0
        if (change := minimise(hessian, gradient, rows, least)) is None:
            return 0.0
        x += change[:size]
        x[:n] = np.clip(x[:n], skeleton.lower, skeleton.upper)
        return float(np.abs(change[:n]).max())

    def _describe(self, model: Model, fault: int) -> str:
        if fault == 2:
            joint = self.scene.joints[np.abs(model.torques.values).argmax()]
            return f"{joint} is too weak"
        if fault == 3 and (row := model.room.values.argmin()) < len(model.pairs):
            one, other = (self.skeleton.owners[i] for i in self.skeleton.pairs[model.pairs[row]])
            return f"{other} is too near to {one}"
        return (
            "a patch does not get to its surface",
            "it tips over or slips",
            "",
            "a patch does not fit on its surface",
        )[fault]


def warm_up(scene: Scene) -> None:
    """Compile or load the kernels, so that this does not count against a search's time."""
    generator = Generator(scene)
    contact = Contact(*next(iter(scene.scenario.start.contacts.items())), np.eye(4))
    limits = generator.constraints(Demand([contact]))
    limits.linearise(np.zeros(limits.size), 0.0)
