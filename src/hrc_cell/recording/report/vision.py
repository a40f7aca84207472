"""What the vision node saw: a few of its annotated pictures."""

from typing import Any

from hrc_cell.recording.report import drawing
from hrc_cell.recording.report.markup import tag
from hrc_cell.recording.report.photos import data_url
from hrc_cell.recording.report.sheet import Reader, Section, Sheet

ANNOTATED = "vision/annotated/compressed"
_SHOWN = 4


class Looks(Reader):
    """The first picture, and the last one in each quarter of the bag."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        super().__init__(sheet, topic)
        self._kept: dict[int, tuple[int, float, bytes]] = {}
        self._count = 0

    def take(self, time: float, _received: int, message: Any) -> None:
        """One CompressedImage."""
        slot = min(max(int(_SHOWN * time / self.sheet.duration), 0), _SHOWN - 1)
        self._count += 1
        self._kept[slot if self._kept else -1] = self._count, time, message.data.tobytes()

    def finish(self) -> None:
        """Add them."""
        for number, time, file in sorted(self._kept.values()):
            if not (url := data_url(file)):
                self.sheet.warn(f"{self.topic}: a picture is too large, or is not PNG or JPEG")
                continue
            title = f"Look {number} of {self._count}"
            figure = drawing.caption(title, self.topic, f"at {time:.1f} s")
            figure += tag("img", src=url, alt=title, style="max-width:100%").removesuffix("</img>")
            self.sheet.blocks.append((Section.VISION, tag("figure", figure)))
