"""`hrc wire plan`."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hrc_cell import wire
from hrc_cell.cli.options import require_png
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.wire_options import (
    MmPerPxOption,
    RingInnerMmOption,
    RingThicknessMmOption,
    WireMmOption,
    whole_numbers,
)
from hrc_cell.errors import InputError
from hrc_cell.files import check_outputs, new_folder, write_atomic
from hrc_cell.wire.game import DEFAULT_MARGIN, Game, MotionLimits

if TYPE_CHECKING:
    from hrc_cell.wire.curves import Array

_SPEED_MM_S = MotionLimits().speed * 1e3
_COLUMNS = ("t_s", "x_mm", "y_mm", "heading_rad")


def plan(
    photo: Annotated[Path, typer.Argument(help="A photo of one wire.")],
    *,
    mm_per_px: MmPerPxOption = None,
    calibration: Annotated[
        Path | None, typer.Option(help="From 'hrc wire calibrate', in place of --mm-per-px.")
    ] = None,
    wire_mm: WireMmOption,
    ring_inner_mm: RingInnerMmOption,
    ring_thickness_mm: RingThicknessMmOption,
    crop: Annotated[
        str | None,
        typer.Option(metavar="LEFT,TOP,WIDTH,HEIGHT", help="Look only at these pixels."),
    ] = None,
    wire_is: Annotated[
        Literal["auto", "bright", "dark"], typer.Option(help="The wire against its board.")
    ] = "auto",
    start: Annotated[
        Literal["left", "right", "top", "bottom"], typer.Option(help="The end to begin at.")
    ] = "left",
    planner: Annotated[
        Literal["qlearning", "centreline", "paper"], typer.Option(help="How to find the path.")
    ] = "qlearning",
    table: Annotated[
        Path | None, typer.Option(help="From 'hrc wire train'. Without it, learn from nothing.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the learner.")] = 0,
    margin_mm: Annotated[
        float, typer.Option(help="The clearance to keep, on top of the trace's own error.")
    ] = DEFAULT_MARGIN * 1e3,
    lead_mm: Annotated[
        float, typer.Option(help="Begin and finish this far off the wire, to thread the ring.")
    ] = 0.0,
    speed_mm_s: Annotated[float, typer.Option(help="The ring's top speed.")] = _SPEED_MM_S,
    csv: Annotated[Path | None, typer.Option(help="Write the timed path to this file.")] = None,
    overlay: Annotated[
        Path | None, typer.Option(help="Draw path, ring and tightest point on the photo (PNG).")
    ] = None,
    debug: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write each stage as a picture, in a new subfolder."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Trace the wire in a photo, plan the ring's pass along it, and check the pass.

    x runs right and y down from the centre of the top left pixel, or as the calibration has them.
    Exit status 3 means that no safe pass was found; the message says where.
    """
    import numpy as np

    from hrc_cell.tabular import write_numbers

    game = Game(wire_mm / 1e3, ring_inner_mm / 1e3, ring_thickness_mm / 1e3)
    limits = MotionLimits(speed=speed_mm_s / 1e3)
    check_outputs([csv, overlay], [photo, calibration, table])
    require_png(overlay, "--overlay")
    scale, window = _scale(mm_per_px, calibration), _crop(crop)
    learnt = wire.Table.read(table) if table else None
    image = wire.read_photo(photo)
    folder = new_folder(debug, "stages") if debug else None
    show = _stage_writer(folder) if folder else None

    bright = {"auto": None, "bright": True, "dark": False}[wire_is]
    trace = wire.trace_wire(
        image, scale, game.wire_diameter, crop=window, bright=bright, debug=show
    )
    with progress() as report:
        result = wire.plan_wire(
            trace,
            game,
            limits=limits,
            lead=lead_mm / 1e3,
            margin=margin_mm / 1e3,
            seed=seed,
            planner=planner,
            table=learnt,
            start=start,
            progress=report,
            debug=show,
        )

    rows = np.column_stack([result.times, result.poses * (1e3, 1e3, 1)])
    if overlay or folder:
        from hrc_cell.wire import pictures

        drawn = pictures.overlay(image, trace, game, result)
        for path in filter(None, [overlay, folder / "overlay.png" if folder else None]):
            write_atomic(path, drawn)
    if csv:
        write_numbers(csv, _COLUMNS, rows)
    if as_json:
        print_json(_document(planner, trace, result, rows))
    else:
        typer.echo(
            f"The ring passes {trace.length * 1e3:.0f} mm of wire in {result.times[-1]:.1f} s.\n"
            f"Least clearance from the traced wire: {result.min_clearance * 1e3:.2f} mm "
            f"({result.margin * 1e3:.2f} mm needed), at {trace.where(np.array(result.tightest))}."
        )


def _scale(mm_per_px: float | None, calibration: Path | None) -> "float | wire.Calibration":
    if calibration is None and mm_per_px is not None:
        return mm_per_px / 1e3
    if calibration is not None and mm_per_px is None:
        return wire.Calibration.read(calibration)
    raise InputError("Give the photo's scale with either --mm-per-px or --calibration.")


def _crop(text: str | None) -> tuple[int, int, int, int] | None:
    if text is None:
        return None
    left, top, width, height = whole_numbers(text, "--crop", "40,0,560,480")
    return left, top, width, height


def _stage_writer(folder: Path) -> Callable[[str, Any], None]:
    from hrc_cell.wire.pictures import stage_picture

    say(f"The stages go to {folder}")
    numbers = count(1)
    return lambda name, stage: write_atomic(
        folder / f"{next(numbers):02}-{name}.png", stage_picture(stage)
    )


def _document(
    planner: str, trace: "wire.Trace", result: "wire.WirePlan", rows: "Array"
) -> dict[str, object]:
    return {
        "planner": planner,
        "min_clearance_mm": result.min_clearance * 1e3,
        "margin_mm": result.margin * 1e3,
        "tightest_mm": [value * 1e3 for value in result.tightest],
        "wire_length_mm": trace.length * 1e3,
        "duration_s": float(result.times[-1]),
        "training_episodes": result.episodes,
        "poses": rows.round(9).tolist(),
    }
