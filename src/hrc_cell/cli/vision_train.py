"""`hrc vision train` and `hrc vision eval`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.vision_detect import ModelArgument, ThreadsOption, ThresholdOption, open_model
from hrc_cell.errors import InputError
from hrc_cell.files import check_outputs

if TYPE_CHECKING:
    from hrc_cell.vision.detector import Scores
    from hrc_cell.vision.labels import Labels
    from hrc_cell.vision.labels.terms import Format

FolderArgument = Annotated[Path, typer.Argument(help="Photos, with their labels in or beside it.")]
FormatOption = Annotated[
    Literal["voc", "yolo", "coco", "csv"] | None,
    typer.Option("--format", help="Read only these labels, and not all that are there."),
]
SkipOption = Annotated[
    bool, typer.Option("--skip-bad", help="Leave out the photos with a bad label, and go on.")
]
_FEW = 10


def train(
    folder: FolderArgument,
    *,
    out: Annotated[Path, typer.Option(help="The model to write.")],
    backbone: Annotated[
        str, typer.Option(help="A ResNet: its name on Hugging Face, or a folder.")
    ] = "timm/resnet18.a1_in1k",
    only: FormatOption = None,
    skip_bad: SkipOption = False,
    effort: Annotated[float, typer.Option(help="Scales the work, from 0.01 to 4.")] = 1.0,
    seed: Annotated[int, typer.Option(help="The same seed gives the same model.")] = 0,
    threads: ThreadsOption = 2,
    as_json: JsonOption = False,
) -> None:
    """Learn parts from labelled photos: CSV, Pascal VOC, YOLO or COCO."""
    from hrc_cell.vision import detector
    from hrc_cell.vision.annotating import read_rgb
    from hrc_cell.vision.detector.model_file import is_model

    check_outputs([out])
    if out.exists() and not is_model(out):
        raise InputError(f"{out} is there already, and is not a model. Choose another name.")
    labels = _read(folder, only, ["train", "train2017"], skip_bad=skip_bad)
    counts = Counter(box.label for photo in labels.photos for box in photo.boxes)
    for name, count in sorted(counts.items()):
        if count < _FEW:
            say(f"The class {name!r} has only {count}. Check its spelling, or label more.")
    examples = (detector.Example(read_rgb(photo.path), photo.boxes) for photo in labels.photos)
    with progress() as report:
        model, held_out = detector.train(
            examples, backbone=backbone, seed=seed, effort=effort, threads=threads, progress=report
        )
    detector.save_model(out, model)
    if held_out is None:
        say("There is no held-out score, as no photo could be spared. Label more, from 5 up.")
    if as_json:
        result = {"model": str(out), "digest": model.digest, "threshold": model.threshold}
        result |= {"photos": len(labels.photos), "classes": dict(sorted(counts.items()))}
        print_json(result | _left_out(labels) | {"held_out": held_out and asdict(held_out)})
        return
    if held_out:
        typer.echo("Held-out score, taken before these photos were learnt too:")
        _show(held_out)
    typer.echo(f"Wrote {out}")


def evaluate(
    model: ModelArgument,
    folder: FolderArgument,
    *,
    threshold: ThresholdOption = None,
    only: FormatOption = None,
    skip_bad: SkipOption = False,
    threads: ThreadsOption = 2,
    as_json: JsonOption = False,
) -> None:
    """Precision, recall and AP for each class, on labelled photos that the model has not seen."""
    from hrc_cell.vision.annotating import read_rgb
    from hrc_cell.vision.detector import score

    detector, threshold = open_model(model, threshold, threads)
    labels = _read(folder, only, ["test", "valid", "val", "val2017"], skip_bad=skip_bad)
    truth, found = [photo.boxes for photo in labels.photos], []
    if unknown := {box.label for boxes in truth for box in boxes} - set(detector.classes):
        say(f"The model knows {', '.join(detector.classes)}, and not {', '.join(sorted(unknown))}.")
    with progress() as report:
        for index, photo in enumerate(labels.photos):
            report("Detecting", index / len(truth))
            found.append(detector.detect(read_rgb(photo.path), 0.0))
    scores = score(found, truth, threshold)
    if as_json:
        print_json(asdict(scores) | _left_out(labels))
    else:
        _show(scores)


def _read(
    folder: Path, only: "Format | None", splits: Sequence[str], *, skip_bad: bool
) -> "Labels":
    from hrc_cell.vision.labels import read_labels

    labels = read_labels(folder, only, splits)
    if labels.problems and not skip_bad:
        advice = "Correct the labels above, or leave their photos out with --skip-bad."
        raise InputError("\n".join([*labels.problems, advice]))
    for line in labels.problems + labels.notes:
        say(line)
    if not labels.photos:
        raise InputError(
            f"{labels.folder}: there is no photo with usable labels here, and "
            f"{len(labels.unlabelled)} with none. Put the photos in it, with their labels as CSV, "
            "Pascal VOC, YOLO or COCO."
        )
    objects = sum(len(photo.boxes) for photo in labels.photos)
    kinds = " and ".join(labels.formats).upper()
    say(f"{labels.folder}: {len(labels.photos)} photos and {objects} objects, labelled as {kinds}")
    if count := len(labels.unlabelled):
        names = ", ".join(path.name for path in labels.unlabelled[:5])
        say(f"Left out {count} with no labels: {names}{'...' if count > 5 else ''}")
    return labels


def _left_out(labels: "Labels") -> dict[str, object]:
    return {"unlabelled": list(map(str, labels.unlabelled)), "bad_labels": labels.problems}


def _show(scores: "Scores") -> None:
    def shown(value: float | None) -> str:
        return "-" if value is None else f"{value:.3f}"

    width = max(map(len, ["Class", *scores.classes]))
    typer.echo(f"{'Class':<{width}}  Objects  Precision  Recall   AP50  Taken for")
    for name, each in scores.classes.items():
        others = ", ".join(f"{other} ({count})" for other, count in each.taken_for.items())
        figures = f"{shown(each.precision):>9}  {shown(each.recall):>6}  {shown(each.ap50):>5}"
        typer.echo(f"{name:<{width}}  {each.objects:>7}  {figures}  {others}".rstrip())
    typer.echo(
        f"mAP50 {shown(scores.map50)} on {scores.photos} photos; precision and recall are for "
        f"scores from {scores.threshold:g} up"
    )
