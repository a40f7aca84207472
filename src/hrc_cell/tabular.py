"""Users' CSV files of numbers, as people and spreadsheets write them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hrc_cell.errors import InputError
from hrc_cell.files import read_text, write_atomic

MAX_BYTES = 16 * 2**20
_DELIMITERS = ",;\t| "
_LINES_BEFORE_HEADER = 50
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

Columns = Mapping[str, Sequence[str]]
"""The name of each column, with the other names that it may go by."""
_Found = tuple[Columns, Iterator[tuple[int, list[str]]], list[str], list[int]]
_Form = Literal["NFC", "NFKC"]
"""NFKC makes odd digits and spaces plain, and NFC keeps text as it was written."""


class NoHeaderError(InputError):
    """The file does not have the columns that were asked for."""


def read_numbers(path: Path, columns: Columns, what: str) -> NDArray[np.float64]:
    """The named columns of a CSV file, one row of finite numbers a line; `what` is for errors.

    The header may follow a title, and its case and punctuation do not matter ("X (mm)" is x_mm).
    Other columns, empty rows and # comments are skipped. Decimals take a point or a comma; a value
    that could also be thousands is refused unless the file settles it.
    """
    return _read(path, what, lambda text: (columns, *_find_header(text, columns, path, what)))[1]


def read_table(
    path: Path, layouts: Sequence[Columns], what: str
) -> tuple[Columns, NDArray[np.float64]]:
    """Like `read_numbers`, with the first of several layouts that the header has.

    With no header, it is the first that has as many columns as the file, in that order.
    """

    def find(text: str) -> _Found:
        for columns in layouts:
            with suppress(NoHeaderError):
                return columns, *_find_header(text, columns, path, what)
        return _find_bare(text, layouts, path, what)

    return _read(path, what, find)


def read_cells(
    path: Path, layouts: Sequence[Columns], what: str
) -> list[tuple[int, dict[str, str]]]:
    """Each row's line and text, by the first layout that the header has; errors name the last."""
    text = read_text(path, MAX_BYTES, what)
    try:
        for columns in layouts:
            try:
                rows, header, positions = _find_header(text, columns, path, what, "NFC")
                break
            except NoHeaderError:
                if columns is layouts[-1]:
                    raise
        return [
            (line, {name: row[at] for name, at in zip(columns, positions, strict=True)})
            for line, row in _body(rows, header, path)
        ]
    except csv.Error as error:
        raise InputError(f"{path}: the {what} is not valid CSV: {error}.") from error


def row_numbers(path: Path, line: int, cells: Mapping[str, str]) -> list[float]:
    """The finite number in each cell, or an error that names the line and the column."""
    plain = [(line, name, unicodedata.normalize("NFKC", cell)) for name, cell in cells.items()]
    return _numbers(plain, path)


def _read(
    path: Path, what: str, find: Callable[[str], _Found]
) -> tuple[Columns, NDArray[np.float64]]:
    text = read_text(path, MAX_BYTES, what)
    try:
        columns, rows, header, positions = find(text)
        cells = [
            (line, name, row[at])
            for line, row in _body(rows, header, path)
            for name, at in zip(columns, positions, strict=True)
        ]
    except csv.Error as error:
        raise InputError(f"{path}: the {what} is not valid CSV: {error}.") from error
    if not cells:
        raise InputError(f"{path}: the {what} has a header and no rows. Add them below it.")
    return columns, np.array(_numbers(cells, path)).reshape(-1, len(columns))


def _body(
    rows: Iterator[tuple[int, list[str]]], header: list[str], path: Path
) -> Iterator[tuple[int, list[str]]]:
    """The rows of data, padded to the header's length."""
    for line, row in rows:
        if _is_comment(row) or [_plain(cell) for cell in row] == header:
            continue
        if any(row[len(header) :]):
            raise InputError(
                f"{path}:{line}: {len(row)} values under {len(header)} headings. "
                "With decimal commas, separate the values by semicolons."
            )
        yield line, row + [""] * len(header)


def write_numbers(path: Path, header: Sequence[str], rows: NDArray[np.float64]) -> None:
    """Replace `path` in one step with a header and rows of numbers to six decimals."""
    text = io.StringIO()
    np.savetxt(text, rows, fmt="%.6f", delimiter=",", header=",".join(header), comments="")
    write_atomic(path, text.getvalue().encode())


def _is_comment(row: list[str]) -> bool:
    """A spreadsheet's #N/A, or a label such as #1, starts a row of data and not a comment."""
    return row[0].partition(" ")[0] == "#" or (row[0].startswith("#") and not any(row[1:]))


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _rows(text: str, delimiter: str, form: _Form = "NFKC") -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [unicodedata.normalize(form, cell).strip().strip("\u200b\ufeff") for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _find_header(
    text: str, columns: Columns, path: Path, what: str, form: _Form = "NFKC"
) -> tuple[Iterator[tuple[int, list[str]]], list[str], list[int]]:
    """The rows after the header, the header, and the position of each wanted column in it."""
    names = {name: {_plain(other) for other in (name, *others)} for name, others in columns.items()}
    missing = list(columns)
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter, form)
        for _, (line, row) in zip(range(_LINES_BEFORE_HEADER), rows, strict=False):
            header = [_plain(cell) for cell in (row[1:] if row[0] == "#" else row)]
            found = {
                name: [at for at, heading in enumerate(header) if heading in spellings]
                for name, spellings in names.items()
            }
            missing = min(missing, [name for name in found if not found[name]], key=len)
            if missing:
                continue
            for name, positions in found.items():
                if len(positions) > 1:
                    raise InputError(f"{path}:{line}: two columns stand for {name}. Keep one.")
            return rows, header, [positions[0] for positions in found.values()]
    raise NoHeaderError(
        f"{path}: the {what} has no column {', '.join(missing)}. "
        f"Start it with the line: {','.join(columns)}"
    )


def _find_bare(text: str, layouts: Sequence[Columns], path: Path, what: str) -> _Found:
    """A header that names other columns is not taken for a title."""
    by_count = {len(columns): columns for columns in reversed(layouts)}
    wanted = ",".join(layouts[0])
    for delimiter in _DELIMITERS:
        rows, headings = _rows(text, delimiter), 0
        for line, row in islice(rows, _LINES_BEFORE_HEADER):
            count = max(at for at, cell in enumerate(row, 1) if cell)
            numbers = [_NUMBER.fullmatch(cell.lstrip("\N{MINUS SIGN}")) for cell in row]
            if count not in by_count or 2 * sum(map(bool, numbers)) <= count:
                headings = sum(map(bool, row[row[0] == "#" :]))
                continue
            if headings == count:
                raise InputError(
                    f"{path}: the headings above line {line} are not known. Name the columns "
                    f"{wanted}, or put them in that order and remove the headings."
                )
            columns = by_count[count]
            return columns, chain([(line, row)], rows), list(columns), list(range(count))
    raise InputError(f"{path}: the {what} needs rows of {wanted}, with or without that header.")


def _numbers(cells: list[tuple[int, str, str]], path: Path) -> list[float]:
    texts = [cell.replace("\N{MINUS SIGN}", "-") for _, _, cell in cells]
    clear = "".join(text for text in texts if not _MAYBE_THOUSANDS.fullmatch(text))
    decimal_marks = {mark for mark in ".," if mark in clear} or {"."}
    numbers = []
    for (line, name, cell), text in zip(cells, texts, strict=True):
        where = f"{path}:{line}: {name} is {cell[:40]!r}"
        if not (_NUMBER.fullmatch(text) and math.isfinite(float(text.replace(",", ".")))):
            raise InputError(f"{where}. Give a plain number, with no unit or thousands separator.")
        if _MAYBE_THOUSANDS.fullmatch(text) and decimal_marks != {text[-4]}:
            raise InputError(
                f"{where}, which could be thousands or decimals. Use decimal points throughout, "
                "and no thousands separator."
            )
        numbers.append(float(text.replace(",", ".")))
    return numbers
