"""`hrc calibrate`: the tool point, a work frame and a scanner's pose, for which no arm moves."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli import calibrate_camera, calibrate_hand_eye
from hrc_cell.cli.output import JsonOption, print_json
from hrc_cell.errors import InputError

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell
    from hrc_cell.commissioning.calibration import Samples
    from hrc_cell.commissioning.fits import Fit
    from hrc_cell.robot.frames import Array

app = typer.Typer(
    no_args_is_help=True,
    help="Measure a tool point, a work frame, a scanner or a camera. Only 'hand-eye --running' "
    "moves the arm.",
)

_Cell = Annotated[str, typer.Argument(help="The cell file, in which the result is saved.")]
_Arm = Annotated[str, typer.Option(help="Of several arms, which. Default: the first.")]
_Poses = Annotated[str, typer.Option(help="Take these taught poses: names, with commas between.")]
_Csv = Annotated[Path | None, typer.Option(help="Take the samples from this table.")]
_Namespace = Annotated[str, typer.Option(help="Of the running cell.")]
_Tolerance = Annotated[float, typer.Option(help="The greatest residual that is accepted.")]
_DryRun = Annotated[bool, typer.Option("--dry-run", help="Report the result, and save nothing.")]


@app.command()
def tcp(
    cell: _Cell,
    *,
    arm: _Arm = "",
    poses: _Poses = "",
    csv: _Csv = None,
    namespace: _Namespace = "",
    tolerance_mm: _Tolerance = 1.0,
    dry_run: _DryRun = False,
    as_json: JsonOption = False,
) -> None:
    """Find the tool point from one fixed point, touched in four or more orientations.

    It asks for each touch in the running cell, unless given --poses, or a --csv with the joint
    positions q1, q2... in rad. Exit status 3 means that the samples are refused.
    """
    from hrc_cell.cli.calibrate_prompts import touches
    from hrc_cell.commissioning.calibration import Probe
    from hrc_cell.commissioning.fits import tool_point

    job = _Job(cell, tolerance_mm, poses, csv, dry_run=dry_run, as_json=as_json)
    probe = Probe(job.cell, arm)
    if csv:
        samples = probe.read(csv)
    else:
        samples = probe.taught(job.poses) if poses else touches(probe, "tcp", namespace)
    fit = tool_point(probe.flanges(samples.rows), samples.labels, job.tolerance)
    before = probe.limb.tool.tcp.matrix if probe.limb.tool else None
    if before is not None:
        fit.pose[:3, :3] = before[:3, :3]
    title = f"tool point of {probe.limb.name}"
    job.finish(title, fit, samples, before, lambda: probe.save_tool_point(job.path, fit.pose))


@app.command()
def frame(
    cell: _Cell,
    name: Annotated[str, typer.Argument(help="The frame, which is added or replaced.")],
    *,
    arm: _Arm = "",
    poses: _Poses = "",
    csv: _Csv = None,
    namespace: _Namespace = "",
    tolerance_mm: _Tolerance = 0.5,
    dry_run: _DryRun = False,
    as_json: JsonOption = False,
) -> None:
    """Find a work frame from its origin, a point on +x, one on the +y side, and more in its plane.

    It asks for each touch in the running cell, unless given --poses, or a --csv with the world's
    x, y and z in m. Exit status 3 means that the samples are refused.
    """
    import numpy as np

    from hrc_cell.cell.common import NAME
    from hrc_cell.cli.calibrate_prompts import touches
    from hrc_cell.commissioning.calibration import POINT, Probe, Samples, plain, read_lengths
    from hrc_cell.commissioning.editing import put_entry
    from hrc_cell.commissioning.fits import work_frame
    from hrc_cell.robot.urdf_reader import read_urdf

    job = _Job(cell, tolerance_mm, poses, csv, dry_run=dry_run, as_json=as_json)
    before = next((f.pose.matrix for f in job.cell.settings.frames if f.name == name), None)
    if not re.fullmatch(NAME, name):
        raise InputError("a frame's name has a letter first, then letters, digits and underscores.")
    if before is None and name in read_urdf(job.cell.description).links:
        raise InputError(f"a part of the cell is called '{name}'. Give the frame another name.")
    probe = Probe(job.cell, arm)
    if csv:
        samples = read_lengths(csv, POINT)
    elif poses:
        samples = Samples(np.array([*map(probe.point, probe.taught(job.poses).rows)]), job.poses)
    else:
        samples = touches(probe, "frame", namespace)
    fit = work_frame(samples.rows, samples.labels, job.tolerance)
    entry = {"name": name, "pose": plain(fit.pose)}
    if fit.pose[2, 2] < -0.5:
        job.notes.append("Its z points down. For z up, the third point is to the left of +x.")
    job.takes_effect = (
        "A running script uses it from its next move; all else when the cell is launched again."
    )
    job.finish(f"frame {name}", fit, samples, before, lambda: put_entry(job.path, "frames", entry))


@app.command()
def scanner(
    cell: _Cell,
    name: Annotated[str, typer.Argument(help="The scanner, if there are several.")] = "",
    *,
    post_mm: Annotated[float, typer.Option(help="The diameter of the round post.")] = 75.0,
    csv: _Csv = None,
    namespace: _Namespace = "",
    tolerance_mm: _Tolerance = 25.0,
    dry_run: _DryRun = False,
    as_json: JsonOption = False,
) -> None:
    """Find a scanner's x, y and yaw from a post at three or more measured places.

    It asks for each place and reads the scanner's topic, unless given a --csv with x and y in the
    world, and scan_x and scan_y in the scan, in m. Exit status 3 means that they are refused.
    """
    from hrc_cell.cli.calibrate_prompts import posts
    from hrc_cell.commissioning.calibration import POST, plain, read_lengths
    from hrc_cell.commissioning.editing import set_value
    from hrc_cell.commissioning.fits import scanner_pose

    job = _Job(cell, tolerance_mm, "", csv, dry_run=dry_run, as_json=as_json)
    scanners = job.cell.settings.safety.scanners
    names = [one.name for one in scanners]
    if not (name in names or (len(names) == 1 and not name)):
        raise InputError(f"name one of the cell's scanners: {', '.join(names) or 'it has none'}.")
    if not 20 <= post_mm <= 300:
        raise InputError("--post-mm is the post's diameter, from 20 to 300 mm.")
    index = names.index(name) if name else 0
    chosen = scanners[index]
    samples = read_lengths(csv, POST) if csv else posts(chosen.topic, post_mm / 1e3, namespace)
    before = chosen.pose.matrix
    fit = scanner_pose(samples.rows, before, samples.labels, job.tolerance)
    job.notes.append("Its height was not measured. Run 'hrc cell check' for the new layout.")
    where = ("safety", "scanners", index, "pose")
    title = f"scanner {chosen.name}"
    job.finish(title, fit, samples, before, lambda: set_value(job.path, where, plain(fit.pose)))


app.command()(calibrate_camera.board)
app.command()(calibrate_camera.intrinsics)
app.command()(calibrate_hand_eye.hand_eye)
app.command()(calibrate_camera.plane)


class _Job:
    """What every calibration checks before it begins, and how it ends."""

    def __init__(
        self,
        cell: str,
        tolerance_mm: float,
        poses: str,
        csv: Path | None,
        *,
        dry_run: bool,
        as_json: bool,
    ) -> None:
        from hrc_cell.cell.load import cell_path, load_cell
        from hrc_cell.commissioning.editing import require_editable

        if poses and csv:
            raise InputError("give --poses or --csv, not both.")
        self.tolerance = calibrate_camera.checked_tolerance(tolerance_mm)
        self.path = cell_path(cell)
        self.cell: Cell = load_cell(cell)
        self.poses = poses.replace(",", " ").split()
        self.notes: list[str] = []
        self.takes_effect = "A running cell takes it up when it is launched again."
        self._dry_run, self._as_json = dry_run, as_json
        if not dry_run:
            require_editable(self.path)

    def finish(
        self,
        title: str,
        fit: "Fit",
        samples: "Samples",
        before: "Array | None",
        save: Callable[[], object],
    ) -> None:
        from hrc_cell.cli.calibrate_report import document, text

        result = document(fit, samples.labels, before)
        lines = [*text(title, result), *self.notes]
        if not self._dry_run:
            try:
                save()
            except InputError as error:
                raise InputError("\n".join([str(error), *lines])) from error
        if self._as_json:
            saved = None if self._dry_run else str(self.path)
            print_json(result | {"notes": self.notes, "saved_in": saved})
            return
        saved = f"Saved in {self.path}. {self.takes_effect}"
        typer.echo("\n".join([*lines, "Nothing was saved." if self._dry_run else saved]))
