"""The records of a packet and of a side.

Every field is a float. Of a pair, index 0 is travel and index 1 turning: these are two power ports,
each with its own ledger.
"""

from pathlib import Path

import numpy as np

from hrc_cell.compiling import compiler, layout
from hrc_cell.passivity import connectors

compiled = compiler(Path(__file__).parent, Path(connectors.__file__))

VERSION = 1
IDLE, WAITING, ENGAGED, ENDED = range(4)
RELEASED, SILENT, PEER_ENDED, BAD_READING, OTHER_TERMS = range(1, 6)

PACKET = layout(
    "version leader terms session peer_session sequence phase ready clock echo",
    pose=7,
    twist=(2, 3),
    effort=(2, 3),
    sent=2,
    received=2,
    reserve=2,
    shortage=2,
    loose=2,
)
"""`pose` is the displacement since engaging, as xyz and xyzw. `effort` is the side's wrench, or
the integral of the outgoing wave. `sent` and `received` are joules since engaging. `loose` is the
share of its stiffness that the follower's spring would lack if the leader backed off. `echo` gives
the receiver its own `clock` back, plus the time that it was kept here."""
PACKET_SIZE = PACKET.itemsize // 8

GAINS = layout("stiffness damping leader_damping impedance motion force limit unfelt reserve jolt")
PORT = layout(
    "work sent received reserve line shortage brake slack spring loose unrest",
    moved=3,
    velocity=3,
    wrench=3,
    easing=3,
    felt=3,
    usual=3,
    sideways=3,
    wave_in=3,
    wave_out=3,
    bend=3,
    report=3,
    offset=3,
)
"""All in the follower's units. `work` came in at the physical port, and `line` is energy that
has arrived and is not in the reserve yet."""

_FIXED = layout("leader guarded waves terms smoothing buffer timeout fade matching wave_filter")
_CHANGING = layout(
    "phase reason session sequence clock sent_at silence behind round_trip refused "
    "placed held live presence",
    now=7,
    last=7,
    shown=7,
    goal=7,
    easing=7,
    target=7,
    wrench=6,
)
SIDE = np.dtype(
    [
        *_FIXED.descr,
        ("gains", GAINS, 2),
        *_CHANGING.descr,
        ("peer", PACKET),
        ("ports", PORT, 2),
        ("pcdcs", connectors.PCDC, 6),
        ("holds", connectors.HOLD, 6),
    ]
)
STATE_FROM = (_FIXED.itemsize + 2 * GAINS.itemsize) // 8
"""The floats of a side before this one follow from its settings."""
