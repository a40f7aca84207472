"""`hrc vision detect` and `hrc vision label`."""

import io
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.errors import InputError
from hrc_cell.files import check_outputs, make_folder, write_atomic

if TYPE_CHECKING:
    from hrc_cell.vision.detector import Detector

ModelArgument = Annotated[Path, typer.Argument(help="A file from 'hrc vision train'.")]
ThresholdOption = Annotated[
    float | None, typer.Option(help="The least score, from 0 to 1. By default, the model's own.")
]
ThreadsOption = Annotated[int, typer.Option(help="How many threads to use.")]


def open_model(path: Path, threshold: float | None, threads: int) -> tuple["Detector", float]:
    """The detector, and the threshold to use."""
    from hrc_cell.vision.detector import load_model

    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"--threshold is {threshold:g}. Give a score from 0 to 1.")
    detector = load_model(path, threads)
    return detector, detector.threshold if threshold is None else threshold


def detect(
    model: ModelArgument,
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...", help="The photos.")],
    *,
    threshold: ThresholdOption = None,
    draw: Annotated[
        Path | None, typer.Option(help="Draw the boxes, as NAME.boxes.png in this folder.")
    ] = None,
    threads: ThreadsOption = 2,
    as_json: JsonOption = False,
) -> None:
    """Find parts in photos. A box is x0, y0, x1, y1 in pixels of the upright photo."""
    from PIL import Image

    from hrc_cell.vision.annotating import draw_boxes, read_rgb

    detector, threshold = open_model(model, threshold, threads)
    images, found = list(dict.fromkeys(images)), {}
    drawings = _drawings(draw, images) if draw else {}
    for image in images:
        rgb = read_rgb(Path(image))
        boxes = found[image] = detector.detect(rgb, threshold)
        if drawings:
            drawn = io.BytesIO()
            Image.fromarray(draw_boxes(rgb, boxes, detector.classes)).save(drawn, "PNG")
            write_atomic(drawings[image], drawn.getvalue())
        if not as_json:
            typer.echo(f"{image}: {len(boxes)} found")
            for name, score, corners in boxes:
                typer.echo(f"  {score:.2f}  {' '.join(f'{at:6.1f}' for at in corners)}  {name}")
    if as_json:
        print_json({image: [box._asdict() for box in boxes] for image, boxes in found.items()})


def _drawings(folder: Path, images: list[str]) -> dict[str, Path]:
    paths, seen = {}, Counter[str]()
    for image in images:
        seen[stem := Path(image).stem] += 1
        paths[image] = folder / f"{stem}.boxes{seen[stem] if seen[stem] > 1 else ''}.png"
    make_folder(folder)
    check_outputs(paths.values(), map(Path, images))
    return paths


def label(
    model: ModelArgument,
    folder: Annotated[Path, typer.Argument(help="Photos, of which some or all have no labels.")],
    *,
    kind: Annotated[
        Literal["voc", "yolo", "coco"], typer.Option("--format", help="What to write.")
    ] = "voc",
    threshold: ThresholdOption = None,
    threads: ThreadsOption = 2,
    as_json: JsonOption = False,
) -> None:
    """Pre-label the photos that have no labels, for a person to correct. No file is replaced."""
    from hrc_cell.vision.annotating import read_rgb
    from hrc_cell.vision.labels import Labelled, read_labels, write_labels

    detector, threshold = open_model(model, threshold, threads)
    labels = read_labels(folder)
    if not (labels.photos or labels.unlabelled or labels.problems):
        raise InputError(f"{folder}: there are no photos here. Give the folder that holds them.")
    photos, problems = [], labels.problems
    with progress() as report:
        for index, path in enumerate(labels.unlabelled):
            report("Detecting", index / len(labels.unlabelled))
            try:
                rgb = read_rgb(path)
            except InputError as error:
                problems.append(str(error))
                continue
            size = rgb.shape[1], rgb.shape[0]
            photos.append(Labelled(path, size, detector.detect(rgb, threshold)))
    for problem in problems:
        say(problem)
    # An empty label file would teach the next model that what this one has missed is background.
    empty = [str(photo.path) for photo in photos if not photo.boxes]
    photos = [photo for photo in photos if photo.boxes]
    written = list(map(str, write_labels(labels.folder, photos, kind)))
    if as_json:
        result = {"labelled": [str(photo.path) for photo in photos], "nothing_found": empty}
        print_json(result | {"written": written, "problems": problems})
        return
    for name in empty:
        typer.echo(f"{name}: nothing found, so it stays unlabelled")
    typer.echo(f"Labelled {len(photos)} photos, and kept the labels of {len(labels.photos)}.")
    if photos:
        typer.echo("These are the model's guesses. Correct them before you train on them.")
