"""What a camera's driver does."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from hrc_cell.errors import HrcError, InputError
from hrc_cell.vision.images import Picture

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell

FROZEN = 1.0
"""s with no new frame, after which a driver gives up."""
WAKING = 5.0
"""Likewise, for the first frame."""


class Source(Protocol):
    """Making one opens the camera. That and `read` raise `HrcError` with the cause and the fix."""

    name: str

    def read(self) -> Picture:
        """A new picture, whose stamp is the `time.monotonic` at which it was taken, or earlier."""

    def close(self) -> None:
        """Let go of the camera, even if it has gone."""


def refuse_recording(cell: "Cell") -> None:
    """A real arm would reach for what is no longer there."""
    if cell.require_camera().recording and not cell.arm.simulated:
        raise InputError(
            "a real arm takes no recorded pictures. Leave the camera's 'recording' out."
        )


def require_recording(path: Path) -> str:
    """Its name, for a library that would also take a device or an address."""
    if not path.is_file():
        raise HrcError(f"there is no file {path}. Check the camera's 'recording'")
    return str(path)
