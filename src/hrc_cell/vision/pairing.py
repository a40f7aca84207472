"""Puts colour, depth and camera info together by their stamps, and says why it cannot."""

from collections import deque
from collections.abc import Mapping

from hrc_cell.cell.cameras import Camera
from hrc_cell.errors import InputError
from hrc_cell.vision.decoding import RawImage, RawInfo, picture_of, same_moment
from hrc_cell.vision.images import Picture

SILENCE = 1.5
"""s with no message, or with no whole picture, after which that is reported."""
_KEPT, _INFOS_KEPT = 6, 60
_CLOCK_ERROR = 0.1


def streams_of(camera: Camera) -> dict[str, str]:
    """The topics that a picture needs, by "colour", "depth" and "info"."""
    needed = {"colour": True, "depth": camera.depth, "info": camera.intrinsics is None}
    return {stream: getattr(camera.topics, stream) for stream, on in needed.items() if on}


class Pairing:
    """`now` is on a steady clock throughout, and stamps are on the clock of ROS."""

    def __init__(
        self, camera: Camera, topics: Mapping[str, str], now: float, *, needs_intrinsics: bool
    ) -> None:
        """`topics` has the resolved names of `streams_of(camera)`."""
        self._lens, self._topics, self._strict = camera.intrinsics, topics, needs_intrinsics
        self._images = {stream: deque[RawImage](maxlen=_KEPT) for stream in ("colour", "depth")}
        self._infos = deque[RawInfo](maxlen=_INFOS_KEPT)
        self._heard = dict.fromkeys(topics, now)
        self._whole: tuple[RawImage, RawImage | None, RawInfo | None] | None = None
        self._whole_at = now
        self._checked: Picture | InputError | None = None
        self.delay = 0.0
        """s from the stamp of the last whole picture to its coming."""

    def add(self, stream: str, message: RawImage | RawInfo, now: float, ros_time: float) -> bool:
        """Returns whether that makes a picture whole."""
        self._heard[stream] = now
        if isinstance(message, RawInfo):
            self._infos.append(message)
        else:
            self._images[stream].append(message)
        colours = self._images["colour"]
        for age, colour in enumerate(reversed(colours)):
            depth = next((d for d in self._images["depth"] if same_moment(colour, d)), None)
            info = next((i for i in reversed(self._infos) if same_moment(colour, i)), None)
            if (depth or "depth" not in self._topics) and (info or self._lens):
                for _ in range(len(colours) - age):
                    colours.popleft()
                if not self._whole or self._whole[0].stamp != colour.stamp:
                    self._whole, self._whole_at, self._checked = (colour, depth, info), now, None
                    self.delay = ros_time - colour.stamp
                    return True
                break
        return False

    def newest(self) -> Picture | None:
        """The last whole picture. Raises `InputError` if that is wrong."""
        if self._whole and self._checked is None:
            try:
                self._checked = self._check(*self._whole)
            except InputError as error:
                self._checked = error
        if isinstance(self._checked, InputError):
            raise InputError(str(self._checked))
        return self._checked

    def holdup(self, now: float) -> str:
        """Why no whole picture comes, or else an empty string."""
        silent = [self._topics[s] for s, heard in self._heard.items() if now - heard > SILENCE]
        if silent:
            return (
                f"nothing comes on {' or '.join(silent)}. Is the camera plugged in, and its driver "
                "running with these topics?"
            )
        if now - self._whole_at <= SILENCE or not (colours := self._images["colour"]):
            if now - self._whole_at > SILENCE and self._whole:
                return f"{self._topics['colour']} repeats one stamp. Restart its driver"
            return ""
        for stream, others in (("depth", self._images["depth"]), ("info", self._infos)):
            gaps = [abs(one.stamp - colour.stamp) for one in others for colour in colours]
            if gaps and not any(same_moment(c, one) for one in others for c in colours):
                return (
                    f"the stamps of {self._topics['colour']} and {self._topics[stream]} are "
                    f"{min(gaps):.3f} s apart or more. Have the driver synchronise them"
                )
        return f"of each picture, a part is lost on {' or '.join(self._topics.values())}"

    def _check(self, colour: RawImage, depth: RawImage | None, info: RawInfo | None) -> Picture:
        if self.delay < -_CLOCK_ERROR:
            raise InputError(
                f"the stamps of {colour.topic} are {-self.delay:.2f} s in the future. Synchronise "
                "the clocks of its computer and this one"
            )
        lens = self._lens or info
        assert lens is not None  # noqa: S101 (`add` has seen to it)
        return picture_of(colour, depth, lens, needs_intrinsics=self._strict)
