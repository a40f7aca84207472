"""`hrc vision check`: what the camera delivers, and what is wrong with it."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli.output import JsonOption, print_json
from hrc_cell.errors import HrcError, InputError

if TYPE_CHECKING:
    from hrc_cell.cell.cameras import Camera
    from hrc_cell.nodes.client import CellClient
    from hrc_cell.vision.images import Picture

app = typer.Typer()
_PICTURES, _DISCOVERY = 6, 2.0


@app.command()
def check(
    cell: Annotated[
        str, typer.Argument(help="A cell file, or by default the running cell's.")
    ] = "",
    namespace: Annotated[str, typer.Option(help="Of the camera's topics.")] = "",
    save: Annotated[Path | None, typer.Option(help="Add a photo to this folder.")] = None,
    timeout: Annotated[float, typer.Option(help="Seconds to wait for a picture.")] = 10.0,
    as_json: JsonOption = False,
) -> None:
    """Say what the camera delivers, and what is wrong with it. Nothing moves.

    It listens to the camera's topics. If nobody publishes them, it opens a RealSense or a USB
    camera itself. The exit status is 1 if something is wrong.
    """
    from hrc_cell.launching.plan import checked_namespace
    from hrc_cell.nodes.client import CellClient
    from hrc_cell.vision.inspection import facts_of, problems_of
    from hrc_cell.vision.photo_folder import PhotoFolder

    if not 0.5 <= timeout <= 600:
        raise InputError(f"--timeout is {timeout:g}. Give 0.5 to 600 s.")
    camera = _camera(cell, namespace := checked_namespace(namespace), timeout)
    pictures: list[Picture] = []
    faults: list[str] = []
    with CellClient(namespace) as client:
        source = client.node.resolve_topic_name(camera.topics.colour)
        client.wait(lambda: client.node.count_publishers(source), "", _DISCOVERY)
        try:
            if camera.source == "topics" or client.node.count_publishers(source):
                _listen(client, camera, timeout, pictures.append)
            else:
                source = f"the {camera.source} camera, opened directly"
                _read(camera, timeout, pictures.append)
        except HrcError as error:
            faults = [str(error), *_hints(client, source)]
    problems = (problems_of(pictures) if pictures else []) + faults
    result = {"source": source, **(facts_of(pictures) if pictures else {}), "problems": problems}
    if save and pictures:
        result["saved"] = str(PhotoFolder(save).add(pictures[-1].rgb))
    if as_json:
        print_json(result)
    else:
        typer.echo(_text(result))
    raise typer.Exit(int(bool(problems)))


def _camera(cell: str, namespace: str, timeout: float) -> "Camera":
    from hrc_cell.cell.load import load_cell
    from hrc_cell.nodes.link import LiveLink

    if cell:
        return load_cell(cell, driver="sim").require_camera()
    with closing(LiveLink(namespace, timeout)) as link:
        return link.cell.require_camera()


def _listen(
    client: "CellClient", camera: "Camera", timeout: float, keep: Callable[["Picture"], None]
) -> None:
    from hrc_cell.nodes.picture_input import PictureInput

    pictures, after = PictureInput(client.node, camera, needs_intrinsics=False, quiet=True), None
    with pictures.listening():
        for _ in range(_PICTURES):
            keep(picture := pictures.take(timeout, after))
            after = picture.stamp


def _read(camera: "Camera", timeout: float, keep: Callable[["Picture"], None]) -> None:
    from hrc_cell.drivers.cameras.feed import CameraFeed

    with closing(CameraFeed(camera)) as feed:
        for _ in range(_PICTURES):
            deadline = time.monotonic() + timeout
            while not (picture := feed.poll(0.1)):
                if feed.fault or time.monotonic() > deadline:
                    raise HrcError(feed.fault or f"{feed.name} gave no picture in {timeout:g} s")
            keep(picture)


def _hints(client: "CellClient", source: str) -> list[str]:
    """For a topic that nobody publishes, the ones that might be meant."""
    node = client.node
    if not source.startswith("/") or node.count_publishers(source):
        return []
    images = [
        topic
        for topic, kinds in node.get_topic_names_and_types()
        if "sensor_msgs/msg/Image" in kinds and node.count_publishers(topic)
    ]
    others = f"There are images on {', '.join(sorted(images)[:12])}. Set the camera's 'topics'."
    return [others] if images else []


def _text(result: dict[str, Any]) -> str:
    from hrc_cell.text import printable

    rows = [("Source", result["source"])]
    if "width" in result:
        rate = f", {result['rate_hz']:.1f} a second" if result["rate_hz"] else ""
        rows.append(("Pictures", f"{result['width']} x {result['height']}{rate}"))
        if lens := result["intrinsics"]:
            numbers = ", ".join(f"{key} {lens[key]:.1f}" for key in ("fx", "fy", "cx", "cy"))
            rows.append(("Lens", numbers + ", with distortion" * any(lens["distortion"])))
        if (depth := result["depth"]) and depth["median_m"]:
            rows.append(("Depth", f"{depth['valid']:.0%} valid, median {depth['median_m']:.3f} m"))
    rows += [("Saved", result["saved"])] if "saved" in result else []
    rows += [("Problem", problem) for problem in result["problems"]] or [("Problems", "none")]
    return "\n".join(f"{label + ':':<10}{printable(text)}" for label, text in rows)
