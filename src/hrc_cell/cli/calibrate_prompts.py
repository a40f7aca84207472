"""Asks the user for each sample of a calibration, beside a running cell."""

import io
import re
import sys
from collections.abc import Callable, Sequence

import numpy as np

from hrc_cell.cli.options import RUNS
from hrc_cell.cli.output import say
from hrc_cell.cli.session import client_of
from hrc_cell.commissioning.calibration import MARK, POINT, POST, Probe, Samples
from hrc_cell.commissioning.fits import FEWEST, MOST_SAMPLES
from hrc_cell.commissioning.posts import find_post
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import new_folder, write_atomic
from hrc_cell.robot.frames import Array
from hrc_cell.tabular import Columns, write_numbers

_JOG = "This command moves nothing: jog or guide the arm, and press Enter when it rests."
_SHORT = (
    "The arm stops just short of a fixture of the cell file, and no residual shows that gap. "
    "See that the tip really touches; docs/commissioning.md says how."
)
_FRAME_POINTS = (
    "Touch the frame's origin.",
    "Touch a point far out on its +x axis.",
    "Touch a point in its plane, far out on the +y side.",
    "Touch another point in its plane, so that the residual can be told.",
)
_IN_POSE = 5e-4
_PLACE = re.compile(r"([-+]?\d*\.?\d+)(?:,?\s+|\s*;\s*)([-+]?\d*\.?\d+)")


def touches(probe: Probe, kind: str, namespace: str) -> Samples:
    """Joint positions for a "tcp", and tool points for a "frame"."""
    from hrc_cell.nodes.sampling import JointSampler

    with client_of(namespace) as client:
        sampler = JointSampler(client, probe)
        say(_JOG)
        say(_SHORT)
        if kind == "frame":
            return _ask(kind, POINT, _FRAME_POINTS, lambda _: probe.point(sampler.take()))
        prompts = "Touch a fixed point with the tip.", "Touch it again, tilted to another side."
        return _ask(kind, probe.columns, prompts, lambda _: sampler.take())


def posts(topic: str, diameter: float, namespace: str) -> Samples:
    """A post's places, as typed and as the scanner sees them."""
    from hrc_cell.nodes.sampling import ScanSampler

    with client_of(namespace) as client:
        sampler = ScanSampler(client, topic)
        say("The arm need not move for this, and the interlock may stay latched.")
        say("Take the post out of the scanner's view, step away, and press Enter.")
        sys.stdin.readline()
        empty = sampler.take()

        def take(answer: str) -> Array:
            if (
                not (place := _PLACE.fullmatch(answer))
                or max(abs(float(v)) for v in place.groups()) > 50
            ):
                raise RefusedError("type two numbers in metres, such as: 1.5 -0.25")
            return np.array([*place.groups(), *find_post(empty, sampler.take(), diameter)], float)

        prompt = "Stand the post at a measured place, step away, and type its world x and y."
        return _ask("scanner", POST, [prompt], take)


def marks(probe: Probe, flange: Array | None, namespace: str) -> tuple[Array, tuple[int, int]]:
    """Pixels as typed and points as touched, and the size of the photo that is taken first.

    A camera on a flange must take it with that flange at `flange`.
    """
    from hrc_cell.nodes.sampling import JointSampler

    size = _photograph(probe, flange, namespace)
    with client_of(namespace) as client:
        sampler = JointSampler(client, probe)
        say(_JOG)
        say(_SHORT)

        def take(answer: str) -> Array:
            pixel = np.array(found.groups() if (found := _PLACE.fullmatch(answer)) else -1, float)
            if ((pixel < 0) | (pixel > size)).any():
                raise RefusedError(f"type a column to {size[0]} and a row to {size[1]}: 412 96.5")
            return np.array([*pixel, *probe.point(sampler.take())])

        prompt = "Touch a mark, and type its column and row in the photo."
        return _ask("plane", MARK, [prompt], take).rows.reshape(-1, len(MARK)), size


def _photograph(probe: Probe, flange: Array | None, namespace: str) -> tuple[int, int]:
    from PIL import Image

    from hrc_cell.client import Pose, connect
    from hrc_cell.launching.plan import checked_namespace

    with connect(checked_namespace(namespace)) as cell:
        if flange is not None and (carrier := probe.cell.camera_limb):
            here = cell.express(Pose(frame=carrier.flange)).matrix
            if np.abs(here - flange).max() > _IN_POSE:
                raise RefusedError(
                    "the arm is not in the pose of --seen-from. Move it there first."
                )
        photo = Image.fromarray(cell.photograph().rgb)
    photo.save(file := io.BytesIO(), "PNG")
    write_atomic(path := new_folder(RUNS, "plane_photo") / "photo.png", file.getvalue())
    say(f"Open {path} in a viewer that shows a pixel's column and row, from 0 at the top left.")
    return photo.size


def _ask(
    kind: str, columns: Columns, prompts: Sequence[str], take: Callable[[str], Array]
) -> Samples:
    """Until the user is done. However it ends, the samples are kept in a file."""
    rows: list[Array] = []
    say(f"Type 'undo' to drop the last sample, and 'done' after {FEWEST[kind]} or more.")
    try:
        while len(rows) < MOST_SAMPLES:
            say(f"Sample {len(rows) + 1}: {prompts[min(len(rows), len(prompts) - 1)]}")
            line = sys.stdin.readline()
            answer = line.strip().casefold()
            if not line or (answer in ("d", "done") and len(rows) >= FEWEST[kind]):
                break
            if answer in ("d", "done"):
                say(f"This takes at least {FEWEST[kind]} samples. Ctrl-C gives up.")
            elif answer in ("u", "undo"):
                del rows[-1:]
            elif answer and kind not in ("scanner", "plane"):
                say("Press Enter, or type 'undo' or 'done'.")
            else:
                try:
                    rows.append(take(answer))
                    say("Taken.")
                except RefusedError as error:
                    say(f"Not taken: {error}")
    finally:
        if rows:
            _keep(kind, columns, np.array(rows))
    return Samples.numbered(rows)


def _keep(kind: str, columns: Columns, rows: Array) -> None:
    try:
        path = new_folder(RUNS, f"calibrate_{kind}") / "samples.csv"
        write_numbers(path, list(columns), rows)
        say(f"The samples are in {path}, which --csv reads.")
    except InputError as error:
        lines = [",".join(columns), *(",".join(f"{value:.6f}" for value in row) for row in rows)]
        say("\n".join([f"{error} The samples, for --csv:", *lines]))
