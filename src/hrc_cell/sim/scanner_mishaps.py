"""What a person can do to a simulated scanner, to see that the interlock notices."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.devices import Scanner

_COVERED, _PULLED = "covered", "pulled"


class ScannerMishaps:
    """Each is named `SCANNER/covered` or `SCANNER/pulled`, and lasts until `mend`."""

    def __init__(self, scanners: Sequence[Scanner]) -> None:
        self.names = [f"{one.name}/{what}" for one in scanners for what in (_COVERED, _PULLED)]
        self._present: set[str] = set()

    def cause(self, name: str) -> None:
        """One of `names`."""
        self._present.add(name)

    def mend(self) -> None:
        """All of them."""
        self._present.clear()

    def is_pulled(self, scanner: Scanner) -> bool:
        """Whether its cable is out, so that it sends nothing."""
        return f"{scanner.name}/{_PULLED}" in self._present

    def seen(self, scanner: Scanner, ranges: NDArray[np.float32]) -> NDArray[np.float32]:
        """A cover on the window is too close to measure, which REP 117 marks as -inf."""
        covered = f"{scanner.name}/{_COVERED}" in self._present
        return np.full_like(ranges, -np.inf) if covered else ranges
