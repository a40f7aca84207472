"""The hand as what a teleoperation's leader feels.

It begins each session at its own pose, and from there shifts and turns as the leader does. The
leader gets the sum of the fingertips' forces, and their torque about the middle of the grip.

A glove feels nothing, so its wearer closes it straight through a solid. A finger therefore stops
where it would press harder, unless `finger_force` allows that.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from hrc_cell.cell.hand import VirtualHand
from hrc_cell.control.state import Stateful
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.hand import distances
from hrc_cell.mechanisms.hand.anatomy import FINGERS, FIRSTS, LOWER, UPPER
from hrc_cell.mechanisms.hand.body import hand_shapes, shape_of
from hrc_cell.mechanisms.hand.constraints import reconstruct
from hrc_cell.mechanisms.hand.model import Hand, hand_of
from hrc_cell.mechanisms.hand.touching import Surroundings, bones
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.tree import Shape

PLACES = 15
_FINGER_OF = np.repeat(range(5), np.diff(FIRSTS))
_GRIP = 0.11, 0.0, -0.04
"""In the palm's frame, on a hand of the usual length: the point that stands for the leader's."""
_BEAD, _BEAD_RADIUS, _METRES_PER_NEWTON = (0.94, 0.31, 0.82, 1.0), 0.6, 0.008


class HandState(NamedTuple):
    """What `places` stands for."""

    world_T_palm: Array
    q: Array
    forces: Array
    """On each fingertip, in the world's axes."""

    @classmethod
    def of(cls, places: Sequence[float] | Sequence[Sequence[float]]) -> "HandState | None":
        """From the last of a leader's places. None if they are too few, or not finite."""
        values = np.ravel(places)[-3 * PLACES :].astype(float)
        if len(values) < 3 * PLACES or not np.isfinite(values).all():
            return None
        pose = transform(values[:3])
        pose[:3, :3] = pin.exp3(values[3:6])
        return cls(pose, values[6:30], values[30:].reshape(5, 3))


class Setup(NamedTuple):
    """All that follows from the settings."""

    hand: Hand
    surroundings: Surroundings
    start: HandState
    grip: Array


def setup_of(settings: VirtualHand) -> Setup:
    """Raises `InputError` for a hand that would begin in a solid."""
    return _setup(settings.model_dump_json())


@lru_cache(maxsize=8)
def _setup(written: str) -> Setup:
    settings = VirtualHand.model_validate_json(written)
    hand, pose = hand_of(settings.size), settings.pose.matrix
    surroundings, q = Surroundings(hand, settings.solids), reconstruct(settings.posture, 2)
    found = surroundings.touch(bones(pose @ hand.frames(q)), surroundings.planes())
    depths = found[..., distances.DEPTH]
    if depths.max() > 0:
        finger, solid = np.unravel_index(depths.argmax(), depths.shape)
        raise InputError(
            f"the hand's {FINGERS[finger]} would begin {1e3 * depths.max():.1f} mm deep in "
            f"'solids[{solid}]'. Move the hand's 'pose', or that solid."
        )
    start = HandState(pose, q, np.zeros((5, 3)))
    return Setup(hand, surroundings, start, hand.scale * np.array(_GRIP))


class HandPartner(Stateful):
    """For one session."""

    def __init__(self, settings: VirtualHand, dt: float) -> None:
        self._setup = setup = setup_of(settings)
        self._most, self._strength = settings.finger_speed * dt, settings.finger_force
        self._q, self._wanted = setup.start.q.copy(), setup.start.q.copy()
        self._pose, self._forces = setup.start.world_T_palm.copy(), np.zeros((5, 3))
        self._bones = bones(setup.hand.frames(self._q)) - setup.grip
        self._planes = setup.surroundings.planes()
        self._shift, self._turn = np.zeros(3), np.eye(3)
        self._begun = self._gloved = False
        self._caught_up = np.zeros(5, bool)
        self.energy = 0.0
        """J in the fingertips' springs."""
        self.supplied = 0.0
        """J that the fingers put into them in the last step."""
        self.failure = ""

    def take(self, values: Sequence[float]) -> None:
        """A glove's 24 joints, or none. Once a glove has been heard, it must go on."""
        if len(values) == 24 and np.isfinite(values).all() and not self.failure:
            self._wanted, self._gloved = np.clip(values, LOWER, UPPER), True
        elif self._gloved:
            self._wanted = self._q.copy()
            self.failure = "nothing usable comes from the glove on teleop/hand/glove"

    def step(self, position: Array, rotation: Array, _twist: Array) -> Array:
        """The wrench on the leader, at its point and in the world's axes."""
        _, around, start, grip = self._setup
        if not self._begun:
            self._shift = start.world_T_palm[:3] @ [*grip, 1.0] - position
            self._turn, self._begun = rotation.T @ start.world_T_palm[:3, :3], True
        centre, turn, wrench = position + self._shift, rotation @ self._turn, np.empty(6)
        self._pose[:3, :3], self._pose[:3, 3] = turn, centre - turn @ grip
        found, self.supplied = around.touch(self._bones @ turn.T + centre, self._planes), 0.0
        if self._gloved:
            self._follow(found, centre, turn)
        self.energy = distances.press(found, around.stiffnesses, centre, self._forces, wrench)
        return wrench

    def places(self) -> list[float]:
        """The wrist's place, the palm's rotation vector, the joints, and the fingertips' forces."""
        pose = self._pose
        parts = pose[:3, 3], pin.log3(pose[:3, :3]), self._q, self._forces.ravel()
        values: list[float] = np.concatenate(parts).tolist()
        return values

    def _follow(self, found: Array, centre: Array, turn: Array) -> None:
        """Move the fingers that may go a step towards the glove's, and update what is `found`.

        One that has yet to catch up with the glove may not press: nobody is making that motion.
        """
        hand, around, _, grip = self._setup
        way = self._wanted - self._q
        q, planes = self._q + way.clip(-self._most, self._most), self._planes.copy()
        ends = bones(hand.frames(q)) - grip
        tried = around.touch(ends @ turn.T + centre, planes)
        depths, before = (np.maximum(one[..., distances.DEPTH], 0.0) for one in (tried, found))
        rises = (depths**2 - before**2) @ around.stiffnesses / 2
        moves = (rises <= 0) | (self._caught_up & (depths @ around.stiffnesses <= self._strength))
        self._q = np.where(moves[_FINGER_OF], q, self._q)
        for kept, new in (self._bones, ends), (self._planes, planes), (found, tried):
            np.copyto(kept, new, where=moves[:, None, None])
        self._caught_up |= np.maximum.reduceat(np.abs(way), FIRSTS[:-1]) <= self._most
        self.supplied = float(np.maximum(rises, 0.0) @ moves)


def shapes(settings: VirtualHand, places: Sequence[Sequence[float]]) -> list[Shape]:
    """The solids and the hand. A bead leaves each fingertip along its force, by 8 mm a newton."""
    hand, _, start, _ = setup_of(settings)
    pose, q, forces = HandState.of(places) or start
    beads = (pose @ hand.tips(q))[:, :3, 3] + _METRES_PER_NEWTON * forces
    return [
        *map(shape_of, settings.solids),
        *hand_shapes(hand, q, pose),
        *(
            Shape("sphere", (_BEAD_RADIUS * radius,), transform(at), rgba=_BEAD)
            for at, radius in zip(beads, hand.radii.tolist(), strict=True)
        ),
    ]
