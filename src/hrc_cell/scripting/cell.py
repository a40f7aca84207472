"""The client of a whole cell."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import ParamSpec, Self, TypeVar

from hrc_cell.cell.scene import WORLD
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError, TimedOutError
from hrc_cell.files import read_bytes
from hrc_cell.photo import MAX_SENT_BYTES
from hrc_cell.scripting.arm import Arm
from hrc_cell.scripting.jobs import Job
from hrc_cell.scripting.link import Link, Look, WireOrder
from hrc_cell.scripting.session import Session
from hrc_cell.scripting.terms import Detection, Pose, Safety, Sighting, WireResult
from hrc_cell.settings import nearest
from hrc_cell.vision.images import Picture, Rgb

P = ParamSpec("P")
T = TypeVar("T")
_LONGEST_LOOK = 60.0


class Cell:
    """A running cell or a simulated one. Closing it stops all that it has set going."""

    def __init__(self, link: Link) -> None:
        self._session = Session(link)
        self._arms = {limb.name: Arm(self._session, limb.name) for limb in link.cell.all_limbs}
        self._began = link.clock.now()
        self._look: Look | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        _error: BaseException | None,
        _at: TracebackType | None,
    ) -> None:
        """Raises the failure of a job whose result nobody has asked for."""
        self.close()
        for job in list(self._session.clock.jobs) if kind is None else ():
            job.result()

    @property
    def arms(self) -> tuple[str, ...]:
        """Their names."""
        return tuple(self._arms)

    @property
    def settings(self) -> CellFile:
        """The cell file as it was launched, with its keys as attributes."""
        return self._session.link.cell.settings

    @property
    def time(self) -> float:
        """Seconds since this client was made; in a simulation, simulated ones."""
        return self._session.clock.now() - self._began

    def arm(self, name: str = "") -> Arm:
        """The arm of that name, or else the first."""
        view = self._session.link.cell.view(name)
        return self._arms[name if name in self._arms else view.limbs[0].name]

    def safety(self) -> Safety:
        """The state of the interlock."""
        with self._session.call() as link:
            return link.safety()

    def express(self, pose: Pose, frame: str = WORLD) -> Pose:
        """The same pose in another frame, as the arms stand now."""
        with self._session.call():
            return self._session.places().express(pose, frame)

    def start(self, call: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Job[T]:
        """Run any call of this client in the background, or a function that makes several."""
        if not callable(call):
            raise InputError("give the call and then its arguments, as in start(arm.move, 'home')")
        with self._session.call() as link:
            return Job(link.clock, partial(call, *args, **kwargs), self._session.end_own_modes)

    def stop(self) -> None:
        """Cancel every job and end every mode of this client. It latches nothing."""
        with self._session.call():
            self._session.stop()

    def sleep(self, seconds: float) -> None:
        """In place of `time.sleep`, during which a simulation would stand still."""
        with self._session.call() as link:
            link.clock.wait(lambda: False, seconds)

    def wait_until(self, condition: Callable[[], object], timeout: float = math.inf) -> None:
        """Until the condition holds."""
        self._wait(condition, timeout, lambda: "the condition does not hold")

    def wait_for_station(self, name: str, timeout: float = math.inf) -> None:
        """Until nobody is in it, and it is open to the arms."""
        link = self._session.link
        if name not in (names := [station.name for station in link.cell.settings.stations]):
            hint = f"The nearest is '{nearest(str(name), names)}'" if names else "It has none"
            raise InputError(f"the cell has no station '{name!s:.80}'. {hint}")

        def is_open() -> bool:
            link.require_no_stop()
            return name not in link.safety().closed_stations

        self._wait(is_open, timeout, lambda: f"{name} is still occupied")

    def require_no_stop(self) -> None:
        """Raises `StoppedError` as a move would, for a loop that only watches."""
        with self._session.call() as link:
            link.require_no_stop()

    def wait_for_reset(self, timeout: float = math.inf) -> None:
        """Until a person has reset the cell. The calls after it can move the arms at once."""
        link = self._session.link
        self._wait(lambda: not link.latched(), timeout, lambda: f"no reset ({link.latched()})")
        link.clock.caller.stops_known = link.stops

    def detect(self, label: str = "", frame: str = WORLD, timeout: float = 5.0) -> list[Detection]:
        """What the camera finds from now on, with that label or with any; the surest first."""
        with self._session.call() as link:
            if link.detects_by_looking:
                seen = self.look(min(timeout, _LONGEST_LOOK))
                found = [Detection(s.label, s.pose, s.size, s.score) for s in seen if s.pose]
            else:
                found = link.detections(timeout)
            places = self._session.places()
            return [
                one._replace(pose=places.express(one.pose, frame))
                for one in sorted(found, key=lambda one: -one.score)
                if label in ("", one.label)
            ]

    def look(self, timeout: float = 5.0) -> list[Sighting]:
        """The parts in a new picture, with their grasps; the topmost and least covered first.

        It waits for the camera to stand still. A fault of the camera raises `NoAnswerError`.
        """
        with self._session.call() as link:
            if link.cell.settings.vision is None:
                raise InputError("this cell cannot look. Give the cell file a 'vision' group")
            if not 0 < timeout <= _LONGEST_LOOK:
                raise InputError(f"the timeout is {timeout:g} s. Give up to {_LONGEST_LOOK:g}")
            self._look = look = link.look(timeout)
            return look.sightings

    def annotated(self) -> Rgb:
        """The picture of this client's last `look`, with what was found drawn on it."""
        if self._look is None:
            raise InputError("there is no annotated picture yet. Call look first")
        return self._look.annotated()

    def photograph(self, timeout: float = 5.0) -> Picture:
        """A picture that the camera takes after this call began. Nothing moves."""
        with self._session.call() as link:
            return link.picture(timeout)

    def play_wire(
        self,
        photo: Path | str | None = None,
        mm_per_px: float = 0.0,
        *,
        ends_at_border: bool = False,
        preview_only: bool = False,
        seed: int = 0,
    ) -> WireResult:
        """Carry the ring along the wire. Without a photo, the arm takes one."""
        session, cell = self._session, self._session.link.cell
        limb = next(filter(None, (view.limb_with("ring") for view in cell.views)), None)
        if cell.settings.wire is None or limb is None:
            raise InputError("this cell has no wire game. Give the cell file a 'wire' group")
        if not (isinstance(seed, int) and 0 <= seed < 2**32):
            raise InputError(f"the seed is {seed!r:.80}. Give 0 to {2**32 - 1}")
        if (photo is None) != (mm_per_px == 0) or (preview_only and photo is None):
            raise InputError("a photo and its mm_per_px go together, and a preview needs them")
        data = b"" if photo is None else read_bytes(Path(photo), MAX_SENT_BYTES, "photo")
        if photo is not None and not data:
            raise InputError(f"{photo}: the photo is empty")
        order = WireOrder(data, float(mm_per_px), bool(ends_at_border), bool(preview_only), seed)
        with session.call() if preview_only else session.command(limb.name) as link:
            if not preview_only:
                session.end_mode(limb.name)
            return link.play_wire(order)

    def close(self) -> None:
        """Stop, and let go of the cell. A held part stays declared."""
        if not self._session.closed:
            try:
                self._session.stop()
            finally:
                self._session.closed = True
                self._session.link.close()

    def _wait(self, until: Callable[[], object], timeout: float, what: Callable[[], str]) -> None:
        with self._session.call() as link:
            if not link.clock.wait(until, timeout):
                raise TimedOutError(f"{what()} after {timeout:g} s")
