"""The report's measures in the shipped maze. The trainees are scripts, and no people."""

from typing import Any

from hrc_cell.cell.load import load_cell
from hrc_cell.cli.haptics_lesson import document, simulated
from hrc_cell.haptics.terms import CURRICULA

TRAINEES = 5


def measure() -> dict[str, Any]:
    """Means over the trainees, for each way to teach."""
    runs, _ = simulated(load_cell("haptics_maze"), list(CURRICULA), 1, range(TRAINEES), _quiet)
    means = {
        name: {key: value for key, value in measures.items() if key != "trials"}
        for name, measures in document(runs).items()
    }
    return {"guidance_simulated": means}


def _quiet(*_: object) -> None:
    pass
