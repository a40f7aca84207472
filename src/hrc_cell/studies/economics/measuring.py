"""Simulates the robots' shifts side by side, each in a process that can reach no real arm."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hrc_cell.cell.load import Cell
from hrc_cell.errors import HrcError, InputError, RefusedError
from hrc_cell.studies.isolation import DONE, Runners
from hrc_cell.studies.shift.settings import Shift
from hrc_cell.studies.shift.tally import Measured

_TIMEOUT = 24 * 3600.0
_ERRORS: Mapping[int, type[HrcError]] = {2: InputError, 3: RefusedError}


@dataclass(frozen=True)
class _Shifts:
    cell_files: Mapping[str, str]
    shift: Shift

    def prepare(self) -> None:
        """Each server has one run, so nothing is gained."""

    def run(self, values: Mapping[str, Any], _scratch: Path) -> dict[str, Any]:
        from hrc_cell.studies.shift.simulated import simulate_shift

        worked = simulate_shift(self.cell_files[values["option"]], self.shift)
        if worked.collisions:
            raise RefusedError("the arm has hit something. Keep its poses and the route apart.")
        return worked.measured._asdict()


def simulate_all(cells: Mapping[str, Cell], shift: Shift) -> dict[str, Measured]:
    """By the option's name."""
    runners = Runners(_Shifts({n: cell.to_yaml() for n, cell in cells.items()}, shift), _TIMEOUT)
    with ThreadPoolExecutor() as pool:
        try:
            outcomes = list(pool.map(runners.perform, [{"option": name} for name in cells]))
        finally:
            runners.close()
    for name, outcome in zip(cells, outcomes, strict=True):
        if outcome.status != DONE:
            error = _ERRORS.get(outcome.exit_status, HrcError)
            raise error(f"the simulated shift of 'planning.{name}': {outcome.message}")
    return {name: Measured(**o.result) for name, o in zip(cells, outcomes, strict=True)}
