"""The grasps of two fingers that close across a part."""

import math
from collections.abc import Iterator

import numpy as np

from hrc_cell.cell.grippers import Fingers
from hrc_cell.cell.vision import Vision
from hrc_cell.robot.frames import Array, inverse
from hrc_cell.vision.grasping.hand import Hand
from hrc_cell.vision.grasping.planes import frame_on
from hrc_cell.vision.grasping.room import Room
from hrc_cell.vision.grasping.terms import Body, Hold, UnfitError

DOWN = np.diag([1.0, -1.0, -1.0, 1.0])
"""From a frame whose z is out of the part to the tool point's."""
_WANTED_GAP = 0.006
_RIM = 0.002
"""m by which a part reaches beyond the points that can be trusted."""
_LEAST_BITE, _WANTED_SHARE, _BITES = 0.004, 0.65, 5
_OFFSETS = (0.0, -0.3, 0.3, -0.6, 0.6)
"""Shares of half the part's length."""
_LEANS = (-0.35, 0.35, -0.7, 0.7)
"""rad about the axis on which the jaws close, so that they still lie flat on the part."""
_SAME_WAY, _MOST_SKEW = math.radians(4), math.radians(50)


class Jaws:
    """For one part."""

    def __init__(
        self, body: Body, room: Room, hand: Hand, fingers: Fingers, settings: Vision
    ) -> None:
        self._body, self._room, self._fingers, self._settings = body, room, fingers, settings
        self._gripper, self._under = hand.gripper, hand.clearance + settings.tip_margin
        self._depth = room.without(body)

    def holds(self, *, leaning: bool) -> list[Hold]:
        """Those at which the fingers have room. Raises `UnfitError` if there is none.

        They are upright or square to the part, or else `leaning` as away from a wall.
        """
        body, stroke, settings = self._body, self._gripper.stroke, self._settings
        if body.width + 2 * settings.margin > stroke:
            raise UnfitError(
                f"it is too wide: {body.width * 1e3:.0f} mm, and the gripper opens "
                f"to {stroke * 1e3:g} mm"
            )
        least = min(_LEAST_BITE, body.below / 3)
        if body.below - self._under < least:
            raise UnfitError(
                f"it is too low: {body.below * 1e3:.1f} mm, and the finger tips stay "
                f"{self._under * 1e3:g} mm above what it lies on"
            )
        wanted = min(_WANTED_SHARE * body.below, self._fingers.length - body.above - self._under)
        if wanted < least:
            raise UnfitError("the fingers are too short to reach past what stands on it")
        if not (ways := list(self._ways(leaning=leaning))):
            raise UnfitError(too_steep(body, settings))
        wanted = min(wanted, body.below - self._under)
        bites = np.linspace(wanted, least, _BITES)
        if holds := [hold for way in ways for hold in self._across(*way, bites)]:
            return holds
        raise UnfitError("there is no room for the fingers, or no depth where they would go")

    def _ways(self, *, leaning: bool) -> Iterator[tuple[Array, float, float]]:
        """Frames whose y closes on two of its sides, with its length and width in each."""
        body, face = self._body, self._body.world_T_face
        lowest = math.cos(self._settings.max_tilt) - 1e-9
        for along, length, width in (0, body.length, body.width), (1, body.width, body.length):
            closing = face[:3, 1 - along]
            upright = np.array([0, 0, 1.0]) - closing * closing[2]
            upright /= np.linalg.norm(upright)
            if width + 2 * self._settings.margin > self._gripper.stroke or upright[2] < lowest:
                continue
            aside, most = np.cross(closing, upright), math.acos(lowest / upright[2])
            square = math.atan2(aside @ face[:3, 2], upright @ face[:3, 2])
            nearest, tried = min(max(square, -most), most), list[float]()
            for turn in np.clip(_LEANS, -most, most).tolist() if leaning else (nearest, 0.0):
                if abs(turn - square) < _MOST_SKEW and all(
                    abs(turn - t) > _SAME_WAY for t in tried
                ):
                    tried.append(turn)
                    up = math.cos(turn) * upright + math.sin(turn) * aside
                    yield frame_on(face[:3, 3], up, face[:3, along]), length, width

    def _across(self, frame: Array, length: float, width: float, bites: Array) -> Iterator[Hold]:
        fingers, margin = self._fingers, self._settings.margin
        frame_T_face = inverse(frame) @ self._body.world_T_face
        normal, points = frame_T_face[:3, 2], self._body.points @ frame_T_face[:3, :3].T
        step = max(0.001, (self._gripper.stroke + length) / 200)
        reach = (self._gripper.stroke + width) / 2 + fingers.thickness
        x = _both_ways(length / 2 + fingers.width / 2 + margin, 1.5 * step)
        y = _both_ways(min(reach, self._gripper.stroke / 2 + fingers.thickness + 0.008), step)
        slope = -normal[0] / normal[2]
        rise = abs(slope) * length / 2
        # Bites count from the face's middle, so a sloping part needs deeper and shallower ones.
        tips = -np.linspace(bites[0] + rise / 2, bites[-1] - rise / 2, _BITES + round(rise / 0.003))
        top = min(self._room.top - frame[2, 3] + reach * np.abs(frame[2, :2]).sum(), fingers.length)
        near, far = tips - margin, np.arange(tips[-1], top / frame[2, 2], 5 * step)
        blocked = self._room.blocked(self._depth, frame, (x, y, near), unseen=True)
        blocked[-1] |= self._room.blocked(self._depth, frame, (x, y, far), unseen=False).any(axis=0)
        blocked = np.logical_or.accumulate(blocked[::-1])[::-1]
        for share in _OFFSETS:
            at = share * length / 2
            if share and abs(at) + fingers.width / 4 > length / 2:
                continue
            between = points[np.abs(points[:, 0] - at) < fingers.width / 2]
            low, high = self._sides(between, width)
            contacts = (share, low / (length / 2)), (share, high / (length / 2))
            slants = self._slants(between)
            out = np.maximum(y - high, low - y)
            taken = blocked[:, :, np.abs(x - at) <= fingers.width / 2 + margin].any(axis=2)
            rooms = np.where(taken & (out > margin), out, out[[0, -1]].min()).min(axis=1) - step / 2
            before = -math.inf
            for tip, room in zip(tips.tolist(), rooms.tolist(), strict=True):
                bite = slope * at - tip
                if room <= before or not bites[-1] - 1e-6 <= bite <= bites[0] + 0.002:
                    continue
                if fit := self._opening(high - low, room):
                    pose = frame.copy()
                    pose[:3, 3] += frame[:3, :3] @ (at, (low + high) / 2, tip)
                    if not self._is_off_the_floor(pose, fit[0]):
                        continue
                    before = room  # A shallower one is of use only if it has more.
                    grip = width if self._body.boxy else high - low
                    skew = math.acos(min(normal[2], 1.0))
                    depth = min(bite / bites[0], 1.0)
                    yield Hold(
                        pose @ DOWN, fit[0], grip, fit[1], depth, abs(share), contacts, skew, slants
                    )

    def _is_off_the_floor(self, pose: Array, opening: float) -> bool:
        half = self._fingers.width / 2, opening / 2 + self._fingers.thickness
        return bool(pose[2, 3] - np.abs(pose[2, :2]) @ half >= self._body.floor + self._under)

    def _sides(self, between: Array, width: float) -> tuple[float, float]:
        """What the fingers must pass, given the part's points between them."""
        if len(between) < 10:
            return (-width / 2, width / 2) if self._body.boxy else (-0.5, 0.5)
        low, high = np.quantile(between[:, 1], (0.01, 0.99)).tolist()
        if not self._body.boxy:
            return low - _RIM, high + _RIM
        half = max(width / 2, -low, high)
        return -half, half

    def _slants(self, between: Array) -> tuple[float, float]:
        """Of the part's two sides, from one half of the fingers' width to the other."""
        if self._body.boxy or len(between) < 20:
            return 0.0, 0.0
        back, front = np.array_split(between[between[:, 0].argsort()], 2)
        rises = np.quantile(front[:, 1], (0.01, 0.99)) - np.quantile(back[:, 1], (0.01, 0.99))
        low, high = np.arctan2(rises, np.ptp(between[:, 0]) / 2).tolist()
        return low, high

    def _opening(self, width: float, room: float) -> tuple[float, float] | None:
        """With what it leaves to spare, given the room on each side of the part."""
        margin, room = self._settings.margin, room - self._fingers.thickness
        if room < 2 * margin:
            return None
        gap = min(max(room / 2, margin), _WANTED_GAP)
        openings = {
            self._gripper.opening(width + 2 * one) for one in (gap, (gap + margin) / 2, margin)
        }
        spare, opening = max((min((o - width) / 2, room - (o - width) / 2), o) for o in openings)
        return (opening, spare) if spare >= margin - 1e-9 else None


def too_steep(body: Body, settings: Vision) -> str:
    """The reason."""
    tilt = math.degrees(math.acos(min(body.world_T_face[2, 2], 1.0)))
    most = math.degrees(settings.max_tilt)
    return f"it is tilted by {tilt:.0f} degrees, and 'vision.max_tilt' allows {most:.0f}"


def _both_ways(reach: float, step: float) -> Array:
    count = math.ceil(reach / step)
    return np.arange(-count, count + 1, dtype=np.float64) * step
