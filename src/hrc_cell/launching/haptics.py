"""The checks of a cell's `teleop.haptics` group, for the launch and the commands."""

from hrc_cell.cell.haptics import HapticObject, Haptics
from hrc_cell.cell.load import Cell
from hrc_cell.cell.teleop import with_stations
from hrc_cell.errors import InputError


def haptics_of(cell: Cell) -> Haptics:
    """The cell's group."""
    if (teleop := with_stations(cell.settings)) is None or teleop.haptics is None:
        raise InputError(
            "the cell file has no 'teleop.haptics' group. Add one, as in haptics or haptics_maze."
        )
    return teleop.haptics


def object_of(cell: Cell, name: str) -> tuple[int, HapticObject]:
    """The one of that name, or the only one, with its index."""
    objects = haptics_of(cell).objects
    names = [thing.name for thing in objects]
    if name not in names and (name or len(names) != 1):
        advice = f"Give --object {' or '.join(names)}" if names else "Add one to the cell file"
        what = f"no object '{name[:80]}'" if name else f"{len(names)} objects"
        raise InputError(f"'teleop.haptics.objects' has {what}. {advice}.")
    index = names.index(name) if name else 0
    return index, objects[index]
