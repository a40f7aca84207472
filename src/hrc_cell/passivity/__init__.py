"""Blocks that make no energy when they are sampled, after Borghesan's thesis of 2008."""

from hrc_cell.passivity.blocks import Block, Device
from hrc_cell.passivity.channel.link import Link, LinkSettings
from hrc_cell.passivity.channel.settings import ChannelSettings
from hrc_cell.passivity.channel.side import Side
from hrc_cell.passivity.connectors import Pcdc, SampleAndHold
from hrc_cell.passivity.hamiltonians import Hamiltonian, Quadratic
from hrc_cell.passivity.network import Network
from hrc_cell.passivity.systems import PortHamiltonian, UnilateralSpring
from hrc_cell.passivity.worlds import SoftObject, Wall, World

__all__ = [
    "Block",
    "ChannelSettings",
    "Device",
    "Hamiltonian",
    "Link",
    "LinkSettings",
    "Network",
    "Pcdc",
    "PortHamiltonian",
    "Quadratic",
    "SampleAndHold",
    "Side",
    "SoftObject",
    "UnilateralSpring",
    "Wall",
    "World",
]
