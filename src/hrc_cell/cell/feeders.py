"""What the interlock needs to know of a robot that feeds the cell, whatever its kind."""

from abc import abstractmethod
from typing import Literal

from hrc_cell.cell.polygons import Array
from hrc_cell.settings import Settings, setting

FEEDERS = ("cable", "transport")
"""The groups of the cell file that describe one. Each is also its name in topics and reasons."""


class Feeder(Settings):
    """A robot that is no arm, and moves under the cell's permit."""

    driver: Literal["sim", "topics"] = setting(
        "sim", doc="sim launches its simulator. With topics, real drives serve the same topics."
    )

    @property
    def simulated(self) -> bool:
        """Whether no real drive is behind its topics."""
        return self.driver == "sim"

    @property
    @abstractmethod
    def floor(self) -> Array:
        """World x and y of the corners of the floor over which any part of it may move."""

    @property
    @abstractmethod
    def height(self) -> float:
        """M above the floor that no moving part of it exceeds."""

    @property
    @abstractmethod
    def stopping_time(self) -> float:
        """S from a permit that stops it until it is at rest, from its top speed, at most."""
