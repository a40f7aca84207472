import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from detectors import scene, shapes_model, tiny_backbone
from hrc_cell.cli.main import main
from hrc_cell.vision.detector import load_model
from hrc_cell.vision.labels import Labelled, read_labels, write_labels

TRAIN = "train photos --backbone tiny --effort 0.01"


@pytest.fixture
def hrc(tmp_path, monkeypatch, capsys):
    """Run `hrc vision ...` beside a model and six photos; gives status, output and messages."""
    monkeypatch.chdir(tmp_path)
    tiny_backbone("tiny")
    shutil.copy(shapes_model(), "m")
    Path("photos").mkdir()
    for number in range(6):
        rgb, boxes = scene(50 + number)
        Image.fromarray(rgb).save(path := Path(f"photos/{number}.png"))
        write_labels(path.parent, [Labelled(path, (320, 240), boxes)])

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["hrc", "vision", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_train_names_bad_labels_and_then_gives_a_held_out_score(hrc):
    Path("photos/0.xml").write_text("<annotation>\n<object><name>disc</name></object></annotation>")
    status, _, said = hrc(f"{TRAIN} --out new")
    assert (status, "photos/0.xml:2: xmin" in said, Path("new").exists()) == (2, True, False)
    status, out, said = hrc(f"{TRAIN} --out m --skip-bad --json")
    result = json.loads(out)
    assert (status, result["photos"], result["classes"]) == (0, 5, {"disc": 10, "plate": 10})
    assert (result["held_out"]["photos"], len(result["bad_labels"])) == (1, 1)
    assert result["digest"] == load_model("m").digest
    assert "Learning what parts are: 100 %" in said


def test_detect_maps_each_path_as_given_to_its_boxes_and_draws_them(hrc):
    Image.fromarray(scene(0, parts=0).rgb).convert("L").save("0.jpg")
    status, out, _ = hrc("detect m ./photos//0.png 0.jpg --json --draw seen")
    result = json.loads(out)
    assert (status, list(result), result["0.jpg"]) == (0, ["./photos//0.png", "0.jpg"], [])
    expected = load_model("m").detect(scene(50).rgb)
    assert len(expected) == 4
    assert result["./photos//0.png"] == [
        {"label": label, "score": score, "box": list(box)} for label, score, box in expected
    ]
    assert sorted(path.name for path in Path("seen").iterdir()) == ["0.boxes.png", "0.boxes2.png"]
    assert (np.array(Image.open("seen/0.boxes.png")) != scene(50).rgb).any()


def test_eval_scores_each_class(hrc):
    result = json.loads(hrc("eval m photos --json")[1])
    assert result["map50"] > 0.9
    for each in result["classes"].values():
        assert each["objects"] == 12
        assert min(each["precision"], each["recall"], each["ap50"]) > 0.8
    assert hrc("eval m photos")[1].splitlines()[1].split()[:2] == ["disc", "12"]


@pytest.mark.parametrize("kind", ["voc", "yolo", "coco"])
def test_label_fills_in_only_the_photos_without_labels(hrc, kind):
    Path("photos/0.xml").unlink()
    Path("photos/1.xml").write_text("half done")
    Image.fromarray(scene(0, parts=0).rgb).save("photos/bare.png")
    before = {path: path.read_bytes() for path in Path("photos").iterdir()}
    result = json.loads(hrc(f"label m photos --format {kind} --json")[1])
    assert (result["labelled"], result["nothing_found"]) == (["photos/0.png"], ["photos/bare.png"])
    assert {path: path.read_bytes() for path in before} == before
    assert len(read_labels(Path("photos")).photos[0].boxes) == 4
    assert json.loads(hrc(f"label m photos --format {kind} --json")[1])["written"] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (f"{TRAIN} --out photos/0.xml", "is not a model"),
        (f"{TRAIN} --out absent/m", "cannot write here"),
        (f"{TRAIN} --out new --effort nan", "The effort is"),
        (f"{TRAIN} --out new --seed -1", "The seed is"),
        (f"{TRAIN} --out new --format csv", "no photo with usable labels"),
        ("train absent --out new", "not a folder"),
        ("detect photos/0.png m", "not a detector's model"),
        ("detect m photos/0.xml", "not a JPEG"),
        ("detect m photos/0.png --threshold 50", "from 0 to 1"),
        ("detect m photos/0.png --threads 0", "Give 1 to"),
        ("detect m photos/0.png --draw m", "cannot create a folder"),
        ("label m tiny", "no photos here"),
    ],
)
def test_bad_input_is_named(hrc, arguments, words):
    status, out, _ = hrc(f"{arguments} --json")
    assert status == 2
    assert words in json.loads(out)["error"]
