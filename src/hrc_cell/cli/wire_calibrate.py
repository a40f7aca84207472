"""`hrc wire calibrate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from hrc_cell.cli.output import JsonOption, print_json
from hrc_cell.cli.wire_options import whole_numbers
from hrc_cell.files import check_outputs


def calibrate(
    points: Annotated[Path, typer.Argument(help="A CSV file: column_px,row_px,x_mm,y_mm.")],
    *,
    size: Annotated[str, typer.Option(metavar="WIDTHxHEIGHT", help="Of the photos, in pixels.")],
    out: Annotated[Path | None, typer.Option(help="The calibration file to write.")] = None,
    model: Annotated[
        Literal["best", "affine", "homography", "lens"],
        typer.Option(help="What to fit; best goes by the held-out error."),
    ] = "best",
    as_json: JsonOption = False,
) -> None:
    """Fit the map from pixels to the robot's coordinates, for 'hrc wire plan --calibration'."""
    from hrc_cell.wire.fitting import choose, fit_models, read_points

    width, height = whole_numbers(size, "--size", "640x480")
    check_outputs([out], [points])
    pixels, places = read_points(points)
    fits = fit_models(pixels, places, (width, height), model)
    chosen = choose(fits)
    if out:
        chosen.calibration.write(out)
    errors = {
        fit.calibration.model: {
            "fitted_mean_mm": float(fit.fitted.mean() * 1e3),
            "held_out_mean_mm": float(fit.held_out.mean() * 1e3),
            "held_out_max_mm": float(fit.held_out.max() * 1e3),
        }
        for fit in fits
    }
    column, row = pixels[chosen.held_out.argmax()].tolist()
    if as_json:
        print_json(
            {
                "model": chosen.calibration.model,
                "error_mm": chosen.calibration.error * 1e3,
                "worst_pixel": [column, row],
                "points": len(pixels),
                "models": errors,
            }
        )
        return
    typer.echo("Error in mm   fitted mean  held-out mean   held-out max")
    for name, figures in errors.items():
        typer.echo(f"{name:<10}" + "".join(f"{value:15.3f}" for value in figures.values()))
    typer.echo(
        f"Chose {chosen.calibration.model}, from {len(pixels)} points. Plans will keep an extra "
        f"{chosen.calibration.error * 1e3:.3f} mm; the worst point is pixel {column:g}, {row:g}."
    )
    typer.echo(f"Wrote {out}" if out else "Add --out FILE to keep it.")
