"""The grasp file: contacts on an object, and the load that they are to bear."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from hrc_cell.cell.common import Coordinate
from hrc_cell.errors import InputError
from hrc_cell.grasping.contacts import Contact
from hrc_cell.grasping.grasp import MOST_CONTACTS, Grasp
from hrc_cell.settings import Number, Settings, load_settings, setting

_Vector = Annotated[list[Coordinate], Field(min_length=2, max_length=3)]


class ContactEntry(Settings):
    """Two coordinates in the plane, and three in space."""

    position: _Vector = setting(unit="m", doc="On the object.")
    normal: _Vector = setting(doc="Points into the object.")
    friction: Number = setting(0.5, ge=0, le=10, doc="Coulomb's coefficient.")
    torsion: Number = setting(0.0, unit="m", ge=0, le=1, doc="Torque over normal force, if soft.")


class GraspFile(Settings):
    """All in one frame."""

    version: Literal[1] = setting(doc="Of the format.")
    contacts: list[ContactEntry] = setting(min_length=1, max_length=MOST_CONTACTS, doc="Contacts.")
    centre: _Vector | None = setting(None, unit="m", doc="Of mass. By default the origin.")
    length: Number | None = setting(None, unit="m", ge=1e-6, le=100, doc="Divides the torques.")
    load: list[Annotated[Number, Field(ge=-1e9, le=1e9)]] = setting(
        [], unit="N, N m", max_length=6, doc="A wrench on the object, at its centre."
    )


def read_grasp(path: Path) -> tuple[Grasp, list[float]]:
    """With its load, which may be empty."""
    file, contacts = load_settings(path, GraspFile, "grasp file"), []
    for index, entry in enumerate(file.contacts):
        try:
            contacts.append(Contact(**entry.model_dump()))
        except InputError as error:
            raise InputError(f"{path}: 'contacts[{index}]': {error}") from None
    try:
        grasp = Grasp(contacts, file.centre, length=file.length)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if len(file.load) not in (0, len(grasp.map)):
        raise InputError(f"{path}: 'load' needs {len(grasp.map)} numbers: the force, then torque.")
    return grasp, file.load
