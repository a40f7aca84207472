"""`hrc vision capture`: photos of parts, to label and to train on."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.errors import InputError

if TYPE_CHECKING:
    from hrc_cell.scripting.capture import Round
    from hrc_cell.scripting.cell import Cell
    from hrc_cell.scripting.link import Link
    from hrc_cell.vision.photo_folder import PhotoFolder

app = typer.Typer()
_RANGES = {
    "count": (1, 500),
    "distance": (0.1, 3),
    "tilt": (0, 70),
    "speed": (0.01, 0.25),
    "every": (0, 600),
    "seed": (0, 2**32 - 1),
    "at": (-100, 100),
}


@app.command()
def capture(
    folder: Annotated[Path, typer.Argument(help="For the photos. Those in it are kept.")],
    at: Annotated[
        tuple[float, float, float] | None,
        typer.Option(
            metavar="X Y Z",
            help="The point where the parts lie, in the world, in m. By default, what the camera "
            "looks at now, --distance away.",
        ),
    ] = None,
    count: Annotated[int, typer.Option(help="Photos to take.")] = 20,
    distance: Annotated[float, typer.Option(help="From the camera to the point, in m.")] = 0.35,
    tilt: Annotated[float, typer.Option(help="Most degrees from straight above.")] = 30.0,
    speed: Annotated[float, typer.Option(help="Of the tool, in m/s.")] = 0.1,
    still: Annotated[
        bool, typer.Option("--still", help="Move no arm, as with a fixed camera.")
    ] = False,
    every: Annotated[
        float, typer.Option(help="With no arm moving: a photo every so many s, and not on Enter.")
    ] = 0.0,
    seed: Annotated[
        int | None, typer.Option(help="Of the views. By default they differ as the folder fills.")
    ] = None,
    simulate: Annotated[
        str, typer.Option(metavar="CELL", help="Rehearse in a simulation of this cell.")
    ] = "",
    namespace: Annotated[str, typer.Option(help="Of the running cell.")] = "",
    yes: Annotated[bool, typer.Option("--yes", help="Move a real arm without asking.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Have the running cell's arm take photos from many angles round a point.

    With a fixed camera nothing moves, and you rearrange the parts between photos.
    """
    given = [("count", count), ("distance", distance), ("tilt", tilt), ("speed", speed)]
    given += [("every", every), ("seed", seed or 0), *(("at", value) for value in at or ())]
    for name, value in given:
        if not (limits := _RANGES[name])[0] <= value <= limits[1]:
            raise InputError(f"--{name} has {value:g}. Give {limits[0]} to {limits[1]}.")
    if simulate and namespace:
        raise InputError("--namespace is for a running cell. Leave it or --simulate out.")

    from hrc_cell.scripting.cell import Cell
    from hrc_cell.vision.photo_folder import PhotoFolder

    photos, skipped = PhotoFolder(folder), list[str]()
    with Cell(link := _link(simulate, namespace)) as cell:
        link.cell.require_camera()
        still = still or link.cell.camera_limb is None
        if at if still else every:
            raise InputError("--at is for an arm that moves, and --every for none. Leave one out.")
        cell.photograph(timeout=30.0)  # Nothing moves for a camera that does not work.
        try:
            if still:
                _as_rearranged(cell, photos, count, every)
            else:
                from hrc_cell.scripting.capture import Round

                shape = {"distance": distance, "tilt": math.radians(tilt), "speed": speed}
                seed = photos.last if seed is None else seed
                tour = Round(link, cell, at, count=count, seed=seed, **shape)
                skipped = tour.skipped
                _announce(tour, speed)
                if not (yes or link.cell.arm.simulated):
                    typer.confirm("Move the arm?", abort=True, err=True)
                with progress() as report:
                    for picture in tour.pictures():
                        photos.add(picture.rgb)
                        report("Taking photos", len(photos.added) / len(tour.legs))
        finally:
            left_out = f" {len(skipped)} views were left out." if skipped else ""
            say(f"{len(photos.added)} new photos are in {folder}.{left_out}")
    if as_json:
        print_json({"photos": [str(path) for path in photos.added], "skipped": skipped})
    raise typer.Exit(0 if photos.added else 1)


def _link(simulate: str, namespace: str) -> "Link":
    if simulate:
        from hrc_cell.scripting.offline import OfflineLink

        return OfflineLink(simulate, "", 0)
    from hrc_cell.nodes.link import LiveLink

    return LiveLink(namespace, 15.0)


def _announce(tour: "Round", speed: float) -> None:
    legs, (x, y, z) = [*tour.legs, tour.back], tour.point
    say(
        f"The arm '{tour.arm.name}' will carry the camera to {len(tour.legs)} views of the point "
        f"({x:.3f}, {y:.3f}, {z:.3f}), and come back: {sum(leg.seconds for leg in legs):.0f} s of "
        f"motion at up to {speed:g} m/s.\nThe tool point and the camera come down to z = "
        f"{min(leg.lowest for leg in legs):.3f} m. The way avoids only what the cell file has."
    )
    if tour.skipped:
        say(f"{len(tour.skipped)} more views are left out. Of the first: {tour.skipped[0]}")


def _as_rearranged(cell: "Cell", photos: "PhotoFolder", count: int, every: float) -> None:
    for number in range(1, count + 1):
        if every:
            say(f"Rearrange the parts. Photo {number} of {count} is taken in {every:g} s.")
            cell.sleep(every)
        else:
            say(f"Rearrange the parts, and press Enter for photo {number} of {count}; q ends.")
            if not (line := sys.stdin.readline()) or line.strip().lower() == "q":
                return
        say(f"Saved {photos.add(cell.photograph().rgb)}.")
