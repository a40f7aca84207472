"""One hand of a given size: where its links are, and the joints for a fingertip's pose."""

import math

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell.hand import HandSize
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.mechanisms.hand import anatomy, chains
from hrc_cell.mechanisms.hand.anatomy import FINGERS, LOWER, SPANS, UPPER, finger_number
from hrc_cell.passivity.checks import positive, vector
from hrc_cell.robot.frames import Array, inverse, transform
from hrc_cell.settings import validate_settings

_RELAXED = np.array([0.0, 0.2, 0.25, 0.125, *(0.0, 0.0, 0.4, 0.3, 0.2) * 4])
_EXACT, _NEAR_MISS = 1e-6, 20


class Hand:
    """`length` is from the wrist to the middle finger's end, in m.

    `sizes` are `breadth`, and the bones of any finger by its name. Postures are 24 angles in the
    order of `JOINTS`, and poses are in the palm's frame. A tip's frame is at the centre of its
    round end, with x along the finger and y out of its pad.
    """

    lower, upper = LOWER, UPPER

    def __init__(self, length: float = anatomy.LENGTH, **sizes: object) -> None:
        self.size = size = validate_settings({"length": length, **sizes}, HandSize, "the hand")
        self.scale = size.length / anatomy.LENGTH
        self.widening = size.breadth / anatomy.BREADTH if size.breadth else self.scale
        self.radii: Array = np.multiply(anatomy.RADII, self.widening)
        """Of the fingertips."""
        lengths: list[float] = []
        for finger in FINGERS:
            bones = list(getattr(size, finger) or np.multiply(anatomy.BONES[finger], self.scale))
            bones.insert(finger != "thumb", 0.0)  # An abduction shares its place with a flexion.
            lengths += bones
        self.table: Array = np.column_stack([lengths, anatomy.TWISTS, LOWER, UPPER])
        """For each joint: Denavit and Hartenberg's a and alpha, and its limits."""
        self.roots = _roots((self.scale, self.widening, self.widening))
        """`palm_T_root` of each finger's chain."""
        self._chains = [
            (inverse(root), self.table[span], _RELAXED[span])
            for root, span in zip(self.roots, SPANS, strict=True)
        ]

    def frames(self, q: ArrayLike) -> Array:
        """`palm_T_link` of the link after each joint, and then of the five tips."""
        frames = np.empty((29, 4, 4))
        chains.link_frames(self.roots, self.table, vector("A posture", q, 24), frames)
        return frames

    def tips(self, q: ArrayLike) -> Array:
        """`palm_T_tip` of each finger."""
        return self.frames(q)[24:]

    def jacobian(self, q: ArrayLike, finger: str, point: ArrayLike | None = None) -> Array:
        """6 x 24: the twist of that finger's last link, at its tip or another point."""
        number, frames, jacobian = finger_number(finger), self.frames(q), np.zeros((6, 24))
        at = frames[24 + number, :3, 3] if point is None else vector("point", point, 3)
        axes, places = frames[SPANS[number], :3, 2], frames[SPANS[number], :3, 3]
        jacobian[:, SPANS[number]] = np.hstack([np.cross(axes, at - places), axes]).T
        return jacobian

    def solve(
        self,
        finger: str,
        palm_T_tip: ArrayLike,
        near: ArrayLike | None = None,
        tolerance: float = _EXACT,
    ) -> Array:
        """That finger's joints for a pose of its tip, within their limits.

        Of several solutions it takes one close to `near`, which are joints of that finger.
        `tolerance` is in m, and ten times it is the one in rad. With more than its default, a
        near miss is refined by iteration. Raises `RefusedError` for a pose that it cannot take.
        """
        root_T_palm, table, relaxed = self._chains[finger_number(finger)]
        try:
            pose = np.array(palm_T_tip, float, order="C")
            wanted = relaxed if near is None else np.array(near, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"The pose and 'near' must be arrays of numbers: {error}") from None
        if pose.shape != (4, 4) or wanted.shape != relaxed.shape:
            raise InputError(f"Give a 4 x 4 pose, and as 'near' the {len(table)} joints, or none.")
        q, tolerance = np.empty(len(table)), positive("tolerance", tolerance)
        miss = chains.solve(root_T_palm, table, pose, wanted, tolerance, q)
        if miss == chains.NO_POSE:
            raise InputError("The pose must be a rigid transform, and it and 'near' finite.")
        if _EXACT < tolerance < miss < _NEAR_MISS * tolerance:
            q, miss = self._fitted(finger_number(finger), pose, q)
        if miss > tolerance:
            raise RefusedError(
                f"the {finger} cannot take that pose within its joints' limits: the best try is "
                f"off by {1e3 * miss:.3g} mm, where 0.01 rad counts as 1 mm."
            )
        return q

    def urdf(self) -> str:
        """With inertias, and with its fingertips as the shapes that collide."""
        from hrc_cell.mechanisms.hand.body import tree_of
        from hrc_cell.robot.urdf_writer import write_urdf

        return write_urdf(tree_of(self))

    def _fitted(self, finger: int, pose: Array, start: Array) -> tuple[Array, float]:
        """The closed form magnifies a measured pose's noise in a nearly straight finger."""
        from scipy.optimize import least_squares

        span, q = SPANS[finger], np.zeros(24)

        def errors(joints: Array) -> Array:
            q[span] = joints
            off = (self.tips(q)[finger] - pose) / _EXACT
            return np.asarray(np.append(off[:3, 3], chains.LEVER / math.sqrt(2) * off[:3, :3]))

        best = least_squares(errors, start, bounds=(LOWER[span], UPPER[span]), max_nfev=50)
        return best.x, _EXACT * max(math.hypot(*best.fun[:3]), math.hypot(*best.fun[3:]))


def hand_of(size: HandSize) -> Hand:
    """From the group of a file."""
    return Hand(**size.model_dump())


def _roots(scales: tuple[float, float, float]) -> Array:
    """Each turns about its z: a finger's z points sideways, and the thumb's the way it flexes."""
    places = np.multiply(anatomy.ROOTS, scales)
    x = np.divide(anatomy.THUMB_POINTS, math.hypot(*anatomy.THUMB_POINTS))
    y = np.cross(anatomy.THUMB_BENDS, x)
    y /= np.linalg.norm(y)
    thumb = transform(places[0])
    thumb[:3, :3] = np.column_stack([x, y, np.cross(x, y)])
    fingers = zip(places[1:], anatomy.SPLAYS, strict=True)
    return np.array([thumb, *(transform(at, (-math.pi / 2, 0, turn)) for at, turn in fingers)])
