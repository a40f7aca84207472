"""Q-tables, and their files: a line of JSON, then the keys and the values, compressed by zlib."""

import json
import zlib
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from hrc_cell.errors import InputError
from hrc_cell.files import read_bytes, write_atomic
from hrc_cell.settings import Count, Settings, setting
from hrc_cell.wire.course import ACTIONS, PLACES, VIEWS
from hrc_cell.wire.game import Game
from hrc_cell.wire.header import parse_header

_FORMAT = "hrc_cell wire table"
_MAX_BYTES = 64 * 2**20
_ROW_SHAPES = {"qlearning": (PLACES, len(ACTIONS)), "paper": (6,)}
_MOST_ROWS = {"qlearning": VIEWS, "paper": 2**18}
_KEY_RANGES = {"qlearning": (0, VIEWS), "paper": (1, 2**53)}


class _Header(Settings):
    version: Literal[1] = setting(doc="Changes with the states, the actions or the rewards.")
    planner: Literal["qlearning", "paper"] = setting(doc="The planner that the table is for.")
    game: Game | None = setting(doc="The sizes that the table is for.", unit="m")
    rows: Count = setting(doc="How many keys follow.", ge=0)


@dataclass(frozen=True, eq=False)
class Table:
    """What a planner has learnt. Planning reads a table and never changes it.

    `values[i]` belongs to `keys[i]`. The paper's learner knows no sizes, so its `game` is None.
    """

    planner: str
    game: Game | None
    keys: NDArray[np.int64]
    values: NDArray[np.float32]

    @property
    def states(self) -> int:
        """How many states have been met."""
        return int(np.count_nonzero(self.values.any(axis=-1)))

    def require_for(self, planner: str, game: Game) -> None:
        """Raise InputError unless the table was trained for this planner and these sizes."""
        if planner != self.planner:
            raise InputError(
                f"The table is for the planner {self.planner}, not {planner}. "
                "Choose that planner, or leave the table out."
            )
        if self.game and not np.allclose(astuple(self.game), astuple(game), rtol=1e-6, atol=0):
            raise InputError(
                f"The table is for {self.game}, not {game}. Make another with 'hrc wire train'."
            )

    def write(self, path: Path | str) -> None:
        """Replace the file in one step."""
        game = asdict(self.game) if self.game else None
        header = {"version": 1, "planner": self.planner, "game": game, "rows": len(self.keys)}
        body = self.keys.astype("<i8").tobytes() + self.values.astype("<f4").tobytes()
        line = json.dumps({"format": _FORMAT, **header}).encode()
        write_atomic(Path(path), line + b"\n" + zlib.compress(body))

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """Raises InputError for a file that is damaged, or is no table of this version."""
        line, _, packed = read_bytes(Path(path), _MAX_BYTES, "table").partition(b"\n")
        header = parse_header(
            line.decode(errors="replace"), _FORMAT, _Header, str(path), "hrc wire train"
        )
        damaged = InputError(f"{path}: the table is damaged. Make it again with 'hrc wire train'.")
        needs_game = header.planner == "qlearning"
        if header.rows > _MOST_ROWS[header.planner] or needs_game != bool(header.game):
            raise damaged
        shape = (header.rows, *_ROW_SHAPES[header.planner])
        size = 8 * header.rows + 4 * int(np.prod(shape))
        unpacker = zlib.decompressobj()
        try:
            body = unpacker.decompress(packed, size + 1)
        except zlib.error as error:
            raise damaged from error
        if len(body) != size or not unpacker.eof:
            raise damaged
        keys = np.frombuffer(body, "<i8", header.rows).astype(np.int64)
        values = np.frombuffer(body, "<f4", offset=8 * header.rows).astype(np.float32)
        low, high = _KEY_RANGES[header.planner]
        if not (np.isfinite(values).all() and ((keys >= low) & (keys < high)).all()):
            raise damaged
        return cls(header.planner, header.game, keys, values.reshape(shape))
