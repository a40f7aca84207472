"""The report of a study or a demo: figures, words, pictures and tables on one page."""

import io
import math
from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import hrc_cell
from hrc_cell.errors import InputError
from hrc_cell.files import read_bytes, write_atomic
from hrc_cell.recording.report import markup
from hrc_cell.recording.report.markup import escape, tag
from hrc_cell.recording.report.page import whole_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LARGEST_PICTURE, _LONGEST_PARAGRAPH = 16 * 2**20, 10_000
_PNG_MARK, _DPI = b"\x89PNG", 130


class Headline(NamedTuple):
    """A figure for the top of the page."""

    label: str
    value: float | str
    unit: str = ""
    detail: str = ""
    alarming: bool = False


class Part(NamedTuple):
    """A section. A blank line in its `text` begins a paragraph."""

    heading: str
    text: str = ""
    pictures: "Sequence[Figure | Path]" = ()
    """A Figure takes the page's width, and PNG files stand side by side."""
    table: tuple[Sequence[str], Sequence[Sequence[object]]] | None = None
    """Its head and its rows. A number is given to three digits."""


def write_study(
    path: Path,
    title: str,
    lead: str,
    figures: Sequence[Headline],
    sections: Sequence[Part],
    *,
    warnings: Sequence[str] = (),
) -> None:
    """One page that runs no script and fetches nothing. All text stays text."""
    parts = [(escape(part.heading), _section(part)) for part in sections]
    body = markup.header(escape(title), _paragraphs(lead), [heading for heading, _ in parts])
    body += "".join(tag("aside", _paragraphs(text), class_="fault") for text in warnings)
    tiles = (
        markup.tile(label, _text(value), unit, [detail], alarming=alarming)
        for label, value, unit, detail, alarming in figures
    )
    body += tag("div", "".join(tiles), class_="tiles") + markup.sections(parts)
    body += tag("footer", f"Written by hrc_cell {hrc_cell.__version__}.")
    write_atomic(path, whole_page(escape(title), body).encode())


def _section(part: Part) -> str:
    about = f"Picture: {part.heading}"
    images = (
        markup.image(_png(one), about, "still" if isinstance(one, Path | str) else "")
        for one in part.pictures
    )
    content = _paragraphs(part.text)
    content += tag("div", "".join(images), class_="pictures") if part.pictures else ""
    content += tag("div", _table(*part.table), class_="wide") if part.table else ""
    return tag("figure", content, class_="study")


def _paragraphs(text: str) -> str:
    pieces = (piece.strip() for piece in text.split("\n\n"))
    return "".join(tag("p", escape(piece, _LONGEST_PARAGRAPH)) for piece in pieces if piece)


def _png(picture: "Figure | Path") -> bytes:
    if not isinstance(picture, Path | str):
        picture.savefig(file := io.BytesIO(), format="png", dpi=_DPI)
        return file.getvalue()
    if not (data := read_bytes(Path(picture), _LARGEST_PICTURE, "picture")).startswith(_PNG_MARK):
        raise InputError(f"{picture}: a report's picture is a PNG, and this is none.")
    return data


def _table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    columns = enumerate(zip(*rows, strict=True))
    numbers = [index for index, cells in columns if any(map(_is_number, cells))]
    cells = [[escape(_text(cell), _LONGEST_PARAGRAPH) for cell in row] for row in rows]
    return markup.table([escape(title) for title in head], cells, numbers)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return markup.number(int(value))
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return "\N{EN DASH}"
    return markup.number(float(value)) if isinstance(value, Real) else str(value)
