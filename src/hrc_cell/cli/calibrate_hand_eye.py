"""`hrc calibrate hand-eye`: from poses, from photos with poses, or by moving the arm."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli.calibrate_camera import BoardOption, SaveOption, Target, checked_tolerance, opened
from hrc_cell.cli.output import JsonOption, progress, say
from hrc_cell.errors import InputError, RefusedError

if TYPE_CHECKING:
    from hrc_cell.vision.calibration.albums import Album
    from hrc_cell.vision.calibration.from_photos import PhotoFit

_FAR = 0.15, math.radians(20)
"""From the cell file's pose. A camera that is further off was most likely found in other frames."""


def hand_eye(
    *,
    hand: Annotated[Path | None, typer.Option(help="The hand's poses in the base's frame.")] = None,
    camera: Annotated[
        Path | None, typer.Option(help="The camera's poses in the target's frame.")
    ] = None,
    photos: Annotated[Path | None, typer.Option(help="Or a folder of photos of a board.")] = None,
    running: Annotated[
        bool, typer.Option("--running", help="Or move the running --cell round a board.")
    ] = False,
    fixed: Annotated[
        bool, typer.Option("--fixed", help="The camera is fixed, and the hand has the target.")
    ] = False,
    name: BoardOption = "",
    intrinsics: Annotated[Path | None, typer.Option(help="A camera_info YAML file.")] = None,
    fit_intrinsics: Annotated[
        bool, typer.Option("--fit-intrinsics", help="Find them from the same photos.")
    ] = False,
    cell: Annotated[str, typer.Option(help="The cell file that has the camera.")] = "",
    save: SaveOption = False,
    tolerance_mm: Annotated[float, typer.Option(help="The most held-out error to save.")] = 3.0,
    arm: Annotated[str, typer.Option(help="Of several arms, which carries the board.")] = "",
    namespace: Annotated[str, typer.Option(help="Of the running cell.")] = "",
    views: Annotated[int, typer.Option(min=8, max=100, help="How many it moves to.")] = 20,
    tilt_deg: Annotated[float, typer.Option(help="How far the views lean, 10 to 40.")] = 25.0,
    speed: Annotated[float, typer.Option(help="Of the tool point, 0.01 to 0.25 m/s.")] = 0.1,
    yes: Annotated[bool, typer.Option("--yes", help="Move without asking.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Find a camera's pose on the flange or, if it is fixed, in the base's frame.

    Tables have rows of t, x, y, z, qx, qy, qz, qw in s and m, and need not share a clock. With
    --photos, --hand has one pose for each photo. Only --running moves the arm. Exit status 3 means
    that the poses are refused.
    """
    from hrc_cell.cli import calibrate_camera_report as reports
    from hrc_cell.vision.calibration.hand_eye import from_streams
    from hrc_cell.vision.calibration.lens_files import plain, read_camera_info
    from hrc_cell.vision.calibration.pose_files import read_stream

    if bool(camera) + bool(photos) + running != 1 or (hand and running) or (camera and not hand):
        raise InputError("give --hand with --camera, or --photos, or --running with --cell.")
    if bool(camera) + bool(intrinsics) + fit_intrinsics > 1:
        raise InputError("give only one of --camera, --intrinsics and --fit-intrinsics.")
    target, tolerance = Target(cell, save=save), checked_tolerance(tolerance_mm)
    lens = read_camera_info(intrinsics) if intrinsics else None
    if target.cell:
        if fixed and target.cell.camera_limb:
            raise InputError("the cell file has the camera on a tool. Leave out --fixed.")
        fixed = target.cell.camera_limb is None
    if running:
        if not (10 <= tilt_deg <= 40 and 0.01 <= speed <= 0.25):
            raise InputError("--tilt-deg is from 10 to 40, and --speed from 0.01 to 0.25 m/s.")
        way = {"arm": arm, "views": views, "tilt": math.radians(tilt_deg), "speed": speed}
        photos = _tour(target, cell, name, namespace, way, yes=yes)
    values: dict[str, Any] = {}
    if photos:
        album, fit = _solved(target, photos, hand, name, lens, fixed=fixed, fit=fit_intrinsics)
        result = reports.photos_document(fit, album, tolerance) | {"photos": str(photos)}
        if lens or result["intrinsics_fitted"]:
            target.require_size(album.size)
            values["intrinsics"] = plain(fit.lens)
        found = fit.found
    elif hand and camera:
        found = from_streams(read_stream(hand), read_stream(camera), fixed=fixed)
        result = reports.hand_eye_document(found, tolerance)
    if target.cell:
        _compare(target, found.solution.camera, result, own_poses=hand is None)
    lines = reports.hand_eye_text(result)
    if save and result["doubts"]:
        raise RefusedError("\n".join(["the result is in doubt, so it was not saved.", *lines]))
    target.finish(result, lines, values | {"pose": result["pose"]}, as_json=as_json)


def _compare(target: Target, pose: Any, result: dict[str, Any], *, own_poses: bool) -> None:
    from hrc_cell.commissioning.camera_store import change

    shift, turn = change(target.require_cell(), pose)
    result |= {"moved_mm": shift * 1e3, "turned_deg": math.degrees(turn)}
    if not own_poses and (shift > _FAR[0] or turn > _FAR[1]):
        result["doubts"].append(
            "It is far from the cell file's camera. For a cell, the hand is the flange and the "
            "base is the world. If they are, correct the camera's 'pose' roughly first."
        )


def _solved(
    target: Target, folder: Path, hand: Path | None, name: str, lens: Any, *, fixed: bool, fit: bool
) -> tuple["Album", "PhotoFit"]:
    """The lens is the given one, the cell's, the one that the photos came with, or their own."""
    from hrc_cell.vision.calibration.albums import POSES, read_notes
    from hrc_cell.vision.calibration.from_photos import from_album
    from hrc_cell.vision.optics import from_lens

    notes = read_notes(folder)
    target.require_alike(notes)
    if not (hand or (folder / POSES).exists()):
        raise InputError(f"{folder} has no {POSES}. Give each photo's pose with --hand.")
    if notes and notes.fixed != fixed and (fixed or target.cell):
        mounting = "a fixed camera" if notes.fixed else "a camera on a flange"
        raise InputError(f"the photos in {folder} are from {mounting}. Check --cell and --fixed.")
    known = target.cell.require_camera().intrinsics if target.cell else None
    if (known := known or (notes.intrinsics if notes else None)) and not (lens or fit):
        lens = from_lens(known)
    album = opened(folder, name, notes)
    hands = album.hands(hand or folder / POSES)
    return album, from_album(album, hands, lens, fixed=notes.fixed if notes else fixed)


def _tour(
    target: Target, cell: str, name: str, namespace: str, way: dict[str, Any], *, yes: bool
) -> Path:
    """Move the running cell, and return the folder of its photos."""
    from hrc_cell.cell.boards import DEFAULT_BOARD, Board
    from hrc_cell.client import connect
    from hrc_cell.files import new_folder
    from hrc_cell.launching.plan import checked_namespace
    from hrc_cell.nodes.client import running_cell
    from hrc_cell.scripting.board_tour import BoardTour
    from hrc_cell.vision.calibration.albums import Recorder

    layout, board = target.require_cell(), Board.named(name or DEFAULT_BOARD)
    if carrier := layout.camera_limb:
        arm = carrier.name
    elif not (arm := way["arm"]) and len(layout.all_limbs) > 1:
        raise InputError("the cell has several arms. Name the one with the board with --arm.")
    namespace = checked_namespace(namespace)
    simulated = running_cell(namespace, cell, "", arm).arm.simulated
    target.require_alike(simulated=simulated)
    with connect(namespace) as client:
        tour = BoardTour(client, layout, board, **way)
        say("\n".join(tour.announcement()))
        if not yes:
            typer.confirm("Move the arm?", abort=True, err=True)
        folder = new_folder(Path("runs"), "calibrate_camera")
        recorder = Recorder(folder, board, fixed=tour.fixed, simulated=simulated)
        try:
            with progress() as report:
                tour.run(recorder.add, lambda done: report("Taking photos", done))
        finally:
            for reason in tour.skipped:
                say(f"Skipped {reason}")
            say(f"The photos and poses are in {folder}, which --photos reads.")
    return folder
