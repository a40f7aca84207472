"""`hrc plan economics`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.options import RUNS, check_page
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.errors import InputError
from hrc_cell.files import check_outputs, new_file, write_all, write_atomic
from hrc_cell.text import printable

if TYPE_CHECKING:
    from hrc_cell.studies.economics.comparison import Comparison


def economics(
    worksheet: Annotated[
        str, typer.Argument(help="A worksheet, or a shipped one: packing or packing_simulated.")
    ],
    *,
    new: Annotated[
        bool, typer.Option("--new", help="Write an empty, commented worksheet to that file.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="The page. Without it, a new economics_NAME.html in runs/.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Also write the sensitivity plot.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that exist.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Compare manual work, a fenceless industrial robot and a cobot by net present value.

    A worksheet that is not complete is no error: the report says what each phase still lacks.
    """
    if new:
        if out or plot:
            raise InputError("--new writes only the worksheet. Leave --out and --plot out.")
        _start(Path(worksheet), overwrite=overwrite, as_json=as_json)
        return
    from hrc_cell.studies.examples import file_or_example

    path = file_or_example(worksheet, "economics", "worksheet")
    check_page(out, plot, path, overwrite=overwrite)

    from hrc_cell.studies.economics.comparison import compare
    from hrc_cell.studies.economics.document import document
    from hrc_cell.studies.economics.page import report
    from hrc_cell.studies.economics.picture import sensitivity_picture

    comparison = compare(path, say)
    picture = sensitivity_picture(comparison)
    page = report(comparison, path.name, picture).encode()
    write_all({file: data for file, data in ((out, page), (plot, picture)) if file and data})
    out = out or new_file(RUNS, f"economics_{path.stem[:50]}", ".html", page)
    if as_json:
        written = {"report": str(out), "plot": str(plot) if plot and picture else None}
        print_json(document(comparison) | written)
    else:
        typer.echo("\n".join(map(printable, (*_formulas(comparison), *_summary(comparison)))))
    say(f"Report: {out}")
    if plot:
        say(f"Plot: {plot}" if picture else "There is no plot, since no robot can be worked out.")


def _start(path: Path, *, overwrite: bool, as_json: bool) -> None:
    from hrc_cell.studies.economics.blank import blank_worksheet

    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError("--new writes YAML. Give a name that ends in .yaml.")
    check_outputs([path], overwrite=overwrite)
    write_atomic(path, blank_worksheet().encode())
    say(f"Wrote {path}. Fill in what you know, and run this again without --new.")
    if as_json:
        print_json({"worksheet": str(path)})


def _formulas(comparison: "Comparison") -> Iterator[str]:
    from hrc_cell.studies.economics.formulas import ORIGINS, SYMBOLS
    from hrc_cell.studies.economics.options import LABELS
    from hrc_cell.studies.economics.words import result_of

    used = set()
    for name, formulas in comparison.formulas.items():
        yield LABELS[name]
        for one in formulas:
            used.add(one.origin)
            yield f"  {one.meaning} [{one.origin}]: {one.symbol} = {one.symbols}"
            yield f"      = {one.numbers} = {result_of(one, comparison.worksheet.currency)}"
        yield ""
    yield from (f"{symbols}: {meaning}." for symbols, meaning in SYMBOLS.items() if used)
    yield from (f"[{origin}] {meaning}." for origin, meaning in ORIGINS.items() if origin in used)
    yield from [""] * bool(used)


def _summary(comparison: "Comparison") -> Iterator[str]:
    from hrc_cell.studies.economics import words
    from hrc_cell.studies.economics.gaps import PHASES
    from hrc_cell.studies.economics.options import LABELS

    if rows := words.table(comparison):
        rows.insert(0, ["", *LABELS.values()])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for label, *cells in rows:
            padded = (cell.rjust(width + 3) for cell, width in zip(cells, widths[1:], strict=True))
            yield (label.ljust(widths[0]) + "".join(padded)).rstrip()
        yield ""
    for phase in PHASES:
        gaps = [gap for gap in comparison.gaps if gap.phase == phase]
        yield f"{phase.capitalize()}: {'still missing' if gaps else 'nothing is missing.'}"
        yield from (f"  {gap.key}{' (needed)' * gap.needed}: {gap.about}" for gap in gaps)
    yield ""
    yield from (f"Note: {note}" for note in comparison.notes)
    yield from map(words.break_even, comparison.break_evens)
    yield from filter(None, [words.flag(comparison), words.verdict(comparison)])
