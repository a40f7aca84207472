"""Users' CSV files of numbers, as people and spreadsheets write them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.errors import InputError
from hrc_cell.files import read_text, write_atomic
from hrc_cell.text import as_text

MAX_BYTES, MAX_LINES, MAX_LINE_LENGTH = 64 * 2**20, 2_000_000, 2**20
_DELIMITERS = ",;\t| "
_ROWS_BEFORE_HEADER, _LINES_BEFORE_HEADER = 50, 1000
_LINE = re.compile(r"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "median"})

Columns = Mapping[str, Sequence[str]]
"""The name of each column, with the other names that it may go by."""
_Row = tuple[int, list[str]]
"""The number of a row's last line, and its cells."""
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
    table = _Table(path, what)
    return table.numbers(table.header([columns]))


def read_table(
    path: Path, layouts: Sequence[Columns], what: str
) -> tuple[Columns, NDArray[np.float64]]:
    """Like `read_numbers`, with the first of several layouts that the header has.

    With no header, it is the first that has as many columns as the file, in that order.
    """
    table = _Table(path, what)
    try:
        header = table.header(layouts)
    except NoHeaderError:
        header = table.implied_header(layouts)
    return header.columns, table.numbers(header)


def read_cells(
    path: Path, layouts: Sequence[Columns], what: str
) -> list[tuple[int, dict[str, str]]]:
    """Each row's line and text, by the first layout that the header has; errors name the last."""
    table = _Table(path, what, "NFC")
    header = table.header(layouts)
    return [
        (line, {name: row[at] for name, at in header.positions.items()})
        for line, row in table.body(header)
    ]


def columns_in(path: Path, columns: Columns, what: str) -> list[str]:
    """For a file that may leave columns out: those in the row near the top that names the most."""
    spellings = {name: set(map(_plain, (name, *others))) for name, others in columns.items()}
    rows = _Table(path, what).possible_headers()
    found = ([name for name in columns if spellings[name] & row] for row in rows)
    return max(found, key=len, default=[])


def row_numbers(path: Path, line: int, cells: Mapping[str, str]) -> list[float]:
    """The finite number in each cell, or an error that names the line and the column."""
    plain = [(line, name, unicodedata.normalize("NFKC", cell)) for name, cell in cells.items()]
    return list(_numbers(plain, path))


def write_numbers(path: Path, header: Sequence[str], rows: NDArray[np.float64]) -> None:
    """Replace `path` in one step with a header and rows of numbers to six decimals."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(map(as_text, header))
    np.savetxt(text, rows, fmt="%.6f", delimiter=",")
    write_atomic(path, text.getvalue().encode())


class _Header(NamedTuple):
    columns: Columns
    positions: dict[str, int]
    headings: list[str]
    """All that the file has, as `_plain` gives them."""
    delimiter: str
    line: int
    """The last line above the data."""


class _Table:
    def __init__(self, path: Path, what: str, form: _Form = "NFKC") -> None:
        self._path, self._what, self._form = path, what, form
        self._text = text = read_text(path, MAX_BYTES, what)
        if max(text.count("\n"), text.count("\r")) > MAX_LINES:
            raise InputError(f"{path}: the {what} has more than the limit of {MAX_LINES} lines.")
        self._tops: dict[str, list[_Row]] = {}

    def header(self, layouts: Sequence[Columns]) -> _Header:
        """For the first layout that a row near the top names in full."""
        for columns in layouts:
            names = {name: set(map(_plain, (name, *others))) for name, others in columns.items()}
            missing = list(columns)
            for delimiter, line, row in ((d, *row) for d in _DELIMITERS for row in self._top(d)):
                headings = [_plain(cell) for cell in (row[1:] if row[0] == "#" else row)]
                found = {
                    name: [at for at, heading in enumerate(headings) if heading in spellings]
                    for name, spellings in names.items()
                }
                missing = min(missing, [name for name in found if not found[name]], key=len)
                if missing:
                    continue
                if twice := [name for name in found if len(found[name]) > 1]:
                    raise InputError(
                        f"{self._path}:{line}: two columns stand for {twice[0]}. Keep one."
                    )
                positions = {name: at for name, (at,) in found.items()}
                return _Header(columns, positions, headings, delimiter, line)
        raise NoHeaderError(
            f"{self._path}: the {self._what} has no column {', '.join(missing)}. "
            f"Start it with the line: {','.join(columns)}"
        )

    def possible_headers(self) -> list[set[str]]:
        """The cells of each row near the top, by each delimiter, as `_plain` gives them."""
        return [set(map(_plain, row)) for each in _DELIMITERS for _, row in self._top(each)]

    def implied_header(self, layouts: Sequence[Columns]) -> _Header:
        """By the number of columns. A header that names others is not taken for a title."""
        by_count = {len(columns): columns for columns in reversed(layouts)}
        wanted = ",".join(layouts[0])
        for delimiter in _DELIMITERS:
            headings = 0
            for line, row in self._top(delimiter):
                count = max(at for at, cell in enumerate(row, 1) if cell)
                numbers = [_NUMBER.fullmatch(cell.lstrip("\N{MINUS SIGN}")) for cell in row]
                if count not in by_count or 2 * sum(map(bool, numbers)) <= count:
                    headings = sum(map(bool, row[row[0] == "#" :]))
                    continue
                if headings == count:
                    raise InputError(
                        f"{self._path}: the headings above line {line} are not known. Name the "
                        f"columns {wanted}, or put them in that order and remove the headings."
                    )
                positions = {name: at for at, name in enumerate(by_count[count])}
                return _Header(by_count[count], positions, list(positions), delimiter, line - 1)
        raise InputError(
            f"{self._path}: the {self._what} needs rows of {wanted}, with or without that header."
        )

    def body(self, header: _Header) -> Iterator[_Row]:
        """The rows of data, padded to the header's length."""
        headings, width = header.headings, len(header.headings)
        for line, row in self._rows(header.delimiter, header.line):
            if _is_comment(row) or (
                _plain(row[0]) == headings[0] and list(map(_plain, row)) == headings
            ):
                continue
            if any(row[width:]):
                raise InputError(
                    f"{self._path}:{line}: {len(row)} values under {width} headings. "
                    "With decimal commas, separate the values by semicolons."
                )
            yield line, row + [""] * (width - len(row))

    def numbers(self, header: _Header) -> NDArray[np.float64]:
        """One row for each in the body."""

        def cells() -> Iterator[tuple[int, str, str]]:
            for line, row in self.body(header):
                if row[0].casefold().rstrip(":") in _SUMMARIES:
                    raise InputError(
                        f"{self._path}:{line}: the row '{row[0]}' is no sample. Remove it."
                    )
                yield from ((line, name, row[at]) for name, at in header.positions.items())

        if not len(numbers := np.fromiter(_numbers(cells(), self._path), float)):
            raise InputError(
                f"{self._path}: the {self._what} has a header and no rows. Add them below it."
            )
        return numbers.reshape(-1, len(header.columns))

    def _top(self, delimiter: str) -> list[_Row]:
        """The rows among which the header is looked for."""
        if delimiter not in self._tops:
            self._tops[delimiter] = list(islice(self._rows(delimiter), _ROWS_BEFORE_HEADER))
        return self._tops[delimiter]

    def _rows(self, delimiter: str, header_line: int | None = None) -> Iterator[_Row]:
        """Those that are not empty: at the top, or else below the header."""
        above, stop = (0, _LINES_BEFORE_HEADER) if header_line is None else (header_line, None)
        lines = islice(self._lines(), above, stop)
        reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), above
        try:
            for row in reader:
                first, last = line + 1, above + reader.line_num
                if header_line is not None and last > first and _has_swallowed_rows(row, delimiter):
                    raise csv.Error("a quotation mark is not closed on its line")
                line = last
                if any(cells := [self._tidy(cell) for cell in row]):
                    yield line, cells
        except csv.Error as error:
            if header_line is not None:  # At the top, the delimiter may be the wrong one.
                raise InputError(f"{self._path}:{line + 1}: not valid CSV: {error}.") from error

    def _lines(self) -> Iterator[str]:
        for number, found in enumerate(_LINE.finditer(self._text), 1):
            if found.end() - found.start() > MAX_LINE_LENGTH:
                raise InputError(
                    f"{self._path}:{number}: this line is longer than the limit of "
                    f"{MAX_LINE_LENGTH >> 20} MiB. Give each row a line of its own."
                )
            yield found[0]

    def _tidy(self, cell: str) -> str:
        if cell.isascii():
            return cell.strip()
        return unicodedata.normalize(self._form, cell).strip().strip("\u200b\ufeff")


def _has_swallowed_rows(row: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines is the rows after a stray quote, such as a ditto mark."""
    wide = (cell for cell in row if cell.count(delimiter) >= len(row) - 1)
    return any(re.search(r"[\r\n][^\r\n\d]*\d", cell) for cell in wide)


def _is_comment(row: list[str]) -> bool:
    """A spreadsheet's #N/A, or a label such as #1, starts a row of data and not a comment."""
    return row[0].partition(" ")[0] == "#" or (row[0].startswith("#") and not any(row[1:]))


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _numbers(cells: Iterable[tuple[int, str, str]], path: Path) -> Iterator[float]:
    """From each cell's line, column and text. What is ambiguous is refused only at the end."""
    decimal_marks: set[str] = set()
    doubtful: dict[str, tuple[int, str, str]] = {}

    def where(line: int, name: str, cell: str) -> str:
        return f"{path}:{line}: {name} is {cell[:40]!r}"

    for cell in cells:
        text = cell[2].replace("\N{MINUS SIGN}", "-")
        if not (_NUMBER.fullmatch(text) and math.isfinite(number := float(text.replace(",", ".")))):
            raise InputError(
                f"{where(*cell)}. Give a plain number, with no unit or thousands separator."
            )
        if _MAYBE_THOUSANDS.fullmatch(text):
            doubtful.setdefault(text[-4], cell)
        elif "." in text or "," in text:
            decimal_marks.add("." if "." in text else ",")
        yield number
    for mark, cell in doubtful.items():
        if (decimal_marks or {"."}) != {mark}:
            raise InputError(
                f"{where(*cell)}, which could be thousands or decimals. Use decimal points "
                "throughout, and no thousands separator."
            )
