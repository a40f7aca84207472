"""`hrc calibrate board`, `intrinsics` and `plane`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli.output import JsonOption, print_json, progress
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import check_outputs, home_expanded, write_atomic

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell
    from hrc_cell.vision.calibration.albums import Album, Notes

_BOARDS = "KIND:COLUMNSxROWS:MM, with charuco, chessboard or dots. Default: charuco:9x7:25."
BoardOption = Annotated[str, typer.Option("--board", help=_BOARDS, show_default=False)]
SaveOption = Annotated[bool, typer.Option("--save", help="Store a good result in --cell.")]
_Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace that file if it exists.")]


def board(
    output: Annotated[Path, typer.Argument(help="A .pdf or a .png.")] = Path("board.pdf"),
    *,
    name: BoardOption = "",
    paper: Annotated[str, typer.Option(help="a4, letter, a3, a2 or a1.")] = "a4",
    overwrite: _Overwrite = False,
) -> None:
    """Write a board for a camera's calibration, to be printed at its true size."""
    from hrc_cell.cell.boards import DEFAULT_BOARD, Board
    from hrc_cell.vision.calibration.printing import PAPERS, page

    chosen = Board.named(name or DEFAULT_BOARD)
    if paper.lower() not in PAPERS:
        raise InputError(f"--paper is one of {', '.join(PAPERS)}.")
    if (kind := output.suffix[1:].upper()) not in ("PDF", "PNG"):
        raise InputError(f"{output}: give a name that ends in .pdf or .png.")
    check_outputs([output], overwrite=overwrite)
    write_atomic(output, page(chosen, paper.lower(), kind))
    typer.echo(
        f"Wrote {output}: {chosen.name}. Print it at 100 %, measure the line on it, and glue it "
        "to something flat and stiff."
    )


def intrinsics(
    photos: Annotated[Path, typer.Argument(help="A folder of photos of the board.")],
    *,
    name: BoardOption = "",
    cell: Annotated[str, typer.Option(help="The cell file, for --save.")] = "",
    save: SaveOption = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a camera_info YAML file.")
    ] = None,
    overwrite: _Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Find a camera's focal length, centre and distortion from eight or more photos of a board.

    Exit status 3 means that the photos are refused.
    """
    from hrc_cell.cli.calibrate_camera_report import lens_document, lens_text
    from hrc_cell.vision.calibration.albums import NOTES, read_notes
    from hrc_cell.vision.calibration.lens import fit_lens
    from hrc_cell.vision.calibration.lens_files import plain, write_camera_info

    target, notes = Target(cell, save=save), read_notes(photos)
    target.require_alike(notes)
    check_outputs([output], [home_expanded(cell), photos / NOTES], overwrite=overwrite)
    album = opened(photos, name, notes)
    target.require_size(album.size)
    fit = fit_lens(album.views, album.size)
    result = lens_document(fit, album)
    lines = lens_text(result)
    if output:
        write_camera_info(output, fit.lens)
        lines.append(f"Wrote {output}.")
    target.finish(result, lines, {"intrinsics": plain(fit.lens)}, as_json=as_json)


def plane(
    cell: Annotated[str, typer.Argument(help="The cell file, in which the result is saved.")],
    *,
    csv: Annotated[Path | None, typer.Option(help="Take the points from this table.")] = None,
    seen_from: Annotated[
        str, typer.Option(help="For a camera on a flange: the taught pose of the photo.")
    ] = "",
    arm: Annotated[str, typer.Option(help="Of several arms, which touches the points.")] = "",
    namespace: Annotated[str, typer.Option(help="Of the running cell.")] = "",
    tolerance_mm: Annotated[float, typer.Option(help="The greatest residual accepted.")] = 2.0,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Save nothing.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Map the camera's pixels to one plane, from four or more points that the tool touches.

    It takes a photo in the running cell and asks for each point, unless given a --csv with column
    and row in px and the world's x, y and z in m. Exit status 3 means that they are refused.
    """
    from hrc_cell.cli.calibrate_camera_report import plane_document, plane_text
    from hrc_cell.cli.calibrate_prompts import marks
    from hrc_cell.commissioning.calibration import Probe, read_marks
    from hrc_cell.vision.calibration.plane import fit_plane

    target, tolerance = Target(cell, save=not dry_run), checked_tolerance(tolerance_mm)
    layout = target.require_cell()
    camera, carrier, flange = layout.require_camera(), layout.camera_limb, None
    if bool(carrier) != bool(seen_from):
        raise InputError(
            "the map of a camera on a flange holds in one pose of the arm. Teach that pose, and "
            "give its name as --seen-from."
            if carrier
            else "the camera is fixed. Leave out --seen-from."
        )
    if carrier:
        eye = Probe(layout, carrier.name)
        flange = eye.flanges(eye.taught([seen_from]).rows)[0]
    size = camera.width, camera.height
    if csv:
        rows = read_marks(csv)
    else:
        rows, size = marks(
            Probe(layout, arm or (carrier.name if carrier else "")), flange, namespace
        )
    fit = fit_plane(rows[:, :2], rows[:, 2:], size, tolerance, flange)
    result = plane_document(fit)
    target.finish(result, plane_text(result), {"plane": result["plane"]}, as_json=as_json)


def checked_tolerance(tolerance_mm: float) -> float:
    """In m."""
    if not 0.001 <= tolerance_mm <= 100:
        raise InputError("--tolerance-mm is from 0.001 to 100.")
    return tolerance_mm / 1e3


def opened(folder: Path, name: str, notes: "Notes | None") -> "Album":
    """With the board of that name, or else the one in the folder's notes."""
    from hrc_cell.cell.boards import DEFAULT_BOARD, Board
    from hrc_cell.vision.calibration.albums import read_album

    chosen = Board.named(name or (notes.board if notes else DEFAULT_BOARD))
    with progress() as report:
        return read_album(folder, chosen, lambda done: report("Finding the board", done))


class Target:
    """The cell file, if there is one, and whether a result goes into it."""

    def __init__(self, cell: str, *, save: bool) -> None:
        self.cell: Cell | None = None
        self.save = save
        if save and not cell:
            raise InputError("--save needs --cell, the cell file that has the camera.")
        if cell:
            from hrc_cell.cell.load import cell_path, load_cell
            from hrc_cell.commissioning.editing import require_editable

            self._path, self.cell = cell_path(cell), load_cell(cell)
            self.cell.require_camera()
            if save:
                require_editable(self._path)

    def require_cell(self) -> "Cell":
        """For what cannot do without."""
        if self.cell is None:
            raise InputError("give the cell file that has the camera.")
        return self.cell

    def require_alike(self, notes: "Notes | None" = None, *, simulated: bool = False) -> None:
        """Simulated photos say nothing of a real camera."""
        simulated |= bool(notes and notes.simulated)
        if self.save and simulated and not self.require_cell().arm.simulated:
            raise RefusedError("the photos are simulated, and the cell is real. Leave out --save.")

    def require_size(self, size: tuple[int, int]) -> None:
        """Of the photos, if intrinsics are to be saved."""
        camera = self.cell.camera if self.cell else None
        if self.save and camera and size != (camera.width, camera.height):
            raise InputError(
                f"the photos have {size[0]} x {size[1]} pixels, and the cell's camera has "
                f"{camera.width} x {camera.height}. Set its 'width' and 'height', or take others."
            )

    def finish(
        self, result: dict[str, Any], lines: list[str], values: dict[str, Any], *, as_json: bool
    ) -> None:
        """Store the camera's `values` if that was asked for, and print the result."""
        if self.save:
            from hrc_cell.commissioning.camera_store import store, store_plane

            try:
                if "plane" in values:
                    store_plane(self._path, self.require_cell(), values["plane"])
                else:
                    store(self._path, self.require_cell(), values)
            except InputError as error:
                raise InputError("\n".join([str(error), *lines])) from error
        if as_json:
            print_json(result | {"saved_in": str(self._path) if self.save else None})
        elif self.save:
            saved = f"Saved in {self._path}. A running cell takes it up when it is launched again."
            typer.echo("\n".join([*lines, saved]))
        else:
            typer.echo("\n".join([*lines, "No cell file was changed."]))
