"""`hrc hand gestures`: learn gestures from postures, and recognise them."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from hrc_cell.cli.hand_options import (
    OutOption,
    OverwriteOption,
    PosturesArgument,
    check_files,
    finish,
)
from hrc_cell.cli.options import require_png
from hrc_cell.cli.output import JsonOption
from hrc_cell.errors import InputError
from hrc_cell.files import write_atomic
from hrc_cell.text import as_text

app = typer.Typer(no_args_is_help=True, help="Gestures, by principal component analysis.")


@app.command()
def simulate(
    out: OutOption,
    each: Annotated[int, typer.Option(min=1, max=10_000, help="Examples of each gesture.")] = 100,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For their scatter.")] = 0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write simulated examples of eight gestures, to try the other commands with."""
    from hrc_cell.mechanisms.hand import JOINTS
    from hrc_cell.mechanisms.hand.signing import simulated_examples

    check_files([out], overwrite=overwrite)
    q, labels = simulated_examples(each, seed)
    rows = ([label, 1, *row] for label, row in zip(labels, q.round(6).tolist(), strict=True))
    _write_csv(out, ["gesture", "simulated", *JOINTS], rows)
    result = {"examples": len(q), "simulated": True}
    finish(f"{len(q)} simulated examples are in {out}.", result, as_json=as_json)


@app.command()
def train(
    examples: Annotated[Path, typer.Argument(help="Postures in CSV, with a column 'gesture'.")],
    out: OutOption,
    components: Annotated[
        int | None, typer.Option(min=2, max=24, help="By default, those for 98 % of the variance.")
    ] = None,
    picture: Annotated[Path | None, typer.Option(help="Plot the first two in this PNG.")] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn a model, and say how well it does on examples that it has not seen."""
    from hrc_cell.mechanisms.hand import gestures
    from hrc_cell.mechanisms.hand.tables import read_labels, read_postures

    require_png(picture, "--picture")
    check_files([out, picture], examples, overwrite=overwrite)
    (_, q), _ = read_postures(examples)
    labels, simulated = read_labels(examples)
    if not labels:
        raise InputError(
            f"{examples}: there is no column 'gesture'. Name each row's gesture in it."
        )
    model = gestures.train(q, labels, components or 0, simulated=simulated)
    accuracy = gestures.held_out_accuracy(q, labels, components or 0)
    model.save(out)
    if picture:
        from hrc_cell.view.hand_plots import gesture_plot

        write_atomic(picture, gesture_plot(model, q, labels))
    count = len(model.components)
    finish(
        f"{count} components explain {model.explained:.1%} of {len(q)} "
        f"{'simulated ' * simulated}examples of {len(model.names)} gestures. Held out, "
        f"{accuracy:.1%} of them are recognised. The model is in {out}.",
        {"gestures": model.names, "examples": len(q), "simulated": simulated, "components": count}
        | {"explained": model.explained, "held_out_accuracy": accuracy},
        as_json=as_json,
    )


@app.command()
def recognise(
    model: Annotated[Path, typer.Argument(help="From 'hrc hand gestures train'.")],
    postures: PosturesArgument,
    out: OutOption,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write each posture's gesture. It is left empty for a posture that is like none."""
    from hrc_cell.mechanisms.hand.gestures import UNKNOWN, Gestures
    from hrc_cell.mechanisms.hand.tables import TIME, read_postures

    check_files([out], model, postures, overwrite=overwrite)
    known = Gestures.load(model)
    (times, q), _ = read_postures(postures)
    names, distances = known.recognise(q)
    x, y = known.project(q)[:, :2].round(6).T.tolist()
    columns = {} if times is None else {TIME: times.tolist()}
    columns |= {"gesture": names, "distance": distances.round(3).tolist(), "x": x, "y": y}
    _write_csv(out, list(columns), zip(*columns.values(), strict=True))
    counts = Counter(names)
    unknown = counts.pop(UNKNOWN, 0)
    found = "".join(f"{count} {name}, " for name, count in counts.most_common())
    finish(
        f"{found}{unknown} unknown. They are in {out}."
        + " The model has learnt from simulated examples." * known.simulated,
        {"counts": counts, "unknown": unknown, "model_simulated": known.simulated},
        as_json=as_json,
    )


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    for row in (header, *rows):
        writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in row)
    write_atomic(path, text.getvalue().encode())
