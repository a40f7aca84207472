import hashlib
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from detectors import scene, shapes_model, tiny_backbone
from hrc_cell.errors import InputError
from hrc_cell.vision.detector import Example, judge, load_model, score, train
from hrc_cell.vision.detector.backbone import Backbone, _Graph, quantise
from hrc_cell.vision.detector.boxes import overlaps
from hrc_cell.vision.detector.examples import prepare, split
from hrc_cell.vision.detector.layers import sigmoid, softmax
from hrc_cell.vision.detector.model import FORMAT, Header, checksum
from hrc_cell.vision.detector.pretrained import DEFAULT, read_backbone
from hrc_cell.vision.detector.views import cut, in_cut, turn
from hrc_cell.vision.images import Box

FETCH = "import sys, hrc_cell.vision.detector.pretrained as p; p.read_backbone(sys.argv[1])"


@pytest.fixture(scope="module")
def detector():
    return load_model(shapes_model())


def agreement(floats):
    """The median correlation of a channel of the last stage, in integers and in floats."""
    graph, rgb = _Graph(floats, integers=False), scene(1).rgb[None]
    exact = graph.session(graph.stages, 1).run(None, {"rgb": rgb})[2][0]
    coded = Backbone(quantise(floats, [scene(0).rgb])).coarse(rgb)[0].transpose(2, 0, 1)
    alive = [(a.ravel(), b.ravel()) for a, b in zip(exact, coded, strict=False) if b.std()]
    return np.median([np.corrcoef(a, b)[0, 1] for a, b in alive if a.std()])


@pytest.mark.parametrize("zoom", [1, 7])
def test_each_new_part_gets_one_tight_box_of_its_class(detector, zoom):
    for rgb, labels in map(scene, range(100, 103)):
        found = detector.detect(cv2.resize(rgb, None, fx=zoom, fy=zoom))
        assert len(found) == len(labels)
        true = zoom * np.array([label.box for label in labels])
        shares = overlaps(true, np.array([box.box for box in found]))
        assert shares.max(axis=1).min() > 0.65
        assert [found[at].label for at in shares.argmax(axis=1)] == [b.label for b in labels]


def test_an_empty_table_and_odd_pictures_give_nothing(detector):
    blank = scene(0, parts=0).rgb
    assert detector.detect(blank) == []
    assert all(box.score <= 1 for box in detector.detect(blank[:1, ::-1], 0.0))
    for wrong in (blank[..., 0], blank.astype(float), blank[:0]):
        with pytest.raises(InputError, match="picture"):
            detector.detect(wrong)
    with pytest.raises(InputError, match="from 0 to 1"):
        detector.detect(blank, float("nan"))


def test_the_file_is_the_whole_model(detector):
    data = shapes_model().read_bytes()
    assert detector.digest == hashlib.sha256(data).hexdigest()
    assert detector.to_bytes() == data
    assert detector.classes == ("disc", "plate")
    assert load_model(shapes_model(), 2).detect(scene(7).rgb) == detector.detect(scene(7).rgb)


def test_the_seed_alone_decides_the_model(tmp_path):
    examples, backbone = [*map(scene, range(4)), scene(4, parts=0)], tiny_backbone(tmp_path)
    first, again, other = (
        train(examples, backbone=backbone, effort=0.01, seed=seed, threads=threads).detector.digest
        for seed, threads in ((0, 1), (0, 3), (1, 1))
    )
    assert first == again != other


def test_the_held_out_photos_take_no_class_away():
    rare = Example(scene(0).rgb, [Box("rare", 1, (5, 5, 50, 50))])
    photos = prepare([rare, *map(scene, range(9))]).photos
    for seed in range(10):
        learnt, held = split(photos, np.random.default_rng(seed))
        assert (len(learnt), len(held)) == (8, 2)
        assert learnt[0] is photos[0]
        assert not {id(photo) for photo in learnt} & {id(photo) for photo in held}
    assert split(photos[:4], np.random.default_rng(0))[1] == []


@pytest.mark.parametrize(
    ("boxes", "words"),
    [
        ([], "No photo has a labelled part"),
        ([Box("a", 1, (9, 9, 3, 30))], "Photo 1 has a box that is empty"),
        ([Box("a", 1, (0, 0, float("nan"), 30))], "Photo 1 has a box that is empty"),
        ([Box(str(n), 1, (0, 0, 30, 30)) for n in range(101)], "at most 100 classes"),
    ],
)
def test_examples_that_teach_nothing_are_refused(boxes, words):
    with pytest.raises(InputError, match=words):
        prepare([Example(scene(0).rgb, boxes)])


def test_a_damaged_file_is_refused(tmp_path):
    data, path = shapes_model().read_bytes(), tmp_path / "bad.model"
    for content, words in [
        (b"", "not a detector's model"),
        (data[:-10], "cut short"),
        (b"\xff" * 8 + data[8:], "not a detector's model"),
        (pickle.dumps({"classes": []}), "not a detector's model"),
        ((tiny_backbone(tmp_path) / "model.safetensors").read_bytes(), "not a detector's model"),
        (data[:-1] + bytes([data[-1] ^ 1]), "damaged"),
        (data.replace(b"disc", b"dish", 1), "damaged"),
        (data.replace(b'version\\": 1', b'version\\": 2', 1), "newer release"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=words):
            load_model(path)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("judge/name.1.bias", np.array([np.nan, 0], "f4")),
        ("judge/place", np.zeros((4096, 96), "f4")),
        ("finder/mean", np.zeros(3, "f4")),
        ("backbone/conv1.weight", np.zeros((16, 3, 99, 99), "i1")),
        ("backbone/layer2.0.conv1.weight", np.zeros((5, 5, 3, 3), "i1")),
    ],
)
def test_a_checksum_does_not_excuse_weights_that_do_not_fit(tmp_path, detector, name, value):
    tensors = load_file(shapes_model()) | {name: value}
    header = Header(classes=detector.classes, side=320, threshold=0.5, backbone="tiny")
    about = json.dumps(header.model_dump() | {"checksum": checksum(header, tensors)})
    save_file(tensors, tmp_path / "made.model", {FORMAT: about})
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "made.model")


@pytest.mark.parametrize("shape", [{}, {"widths": (32, 40, 48), "kernels": (1, 3, 1)}])
def test_integers_follow_floats_in_both_kinds_of_block(tmp_path, shape):
    assert agreement(read_backbone(tiny_backbone(tmp_path, **shape))) > 0.95


def test_integers_follow_floats_in_the_real_backbone():
    try:
        subprocess.run([sys.executable, "-c", FETCH, DEFAULT], check=True, timeout=90)
    except subprocess.SubprocessError:
        pytest.skip("Hugging Face is out of reach")
    assert agreement(read_backbone(DEFAULT)) > 0.9


def test_a_backbone_that_cannot_be_had_says_what_to_do(tmp_path):
    with pytest.raises(InputError, match="no such backbone"):
        read_backbone(str(tmp_path / "absent"))
    with pytest.raises(InputError, match=r"model\.safetensors: cannot read"):
        read_backbone(tmp_path)
    save_file({"encoder": np.zeros(3, "f4")}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="not a plain ResNet"):
        read_backbone(tmp_path)
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-c", FETCH, DEFAULT]
    said = subprocess.run(command, env=offline, capture_output=True, text=True, check=False).stderr
    assert "give its folder as the backbone" in said.splitlines()[-1]


def test_a_cut_shows_a_box_where_its_target_says():
    rgb, box = np.zeros((200, 300, 3), np.uint8), np.array([120.0, 80, 180, 100])
    rgb[80:100, 120:180] = 255
    for axes in (np.eye(2), 2 * turn(np.pi / 2), np.diag([-0.5, 0.5])):
        rows, columns = np.nonzero(cut(rgb, np.array([154.0, 96]), axes, 160)[..., 0] > 200)
        seen = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert in_cut(box, np.array([154.0, 96]), axes)[0] + 80 == pytest.approx(seen, abs=1.01)


def test_the_judges_gradients_are_those_of_its_loss():
    rng = np.random.default_rng(0)
    weights = judge.new_judge(rng.integers(255, size=(4, 2, 2, 6), dtype="u1"), 3, rng)
    weights = {name: value.astype(float) for name, value in weights.items()}
    rows, targets = rng.normal(size=(16, 6)), np.zeros((4, 8))
    targets[:, 0], targets[:, 6] = 1, [0, 1, 2, 0]

    def loss():
        _, named, framed = judge._forward(weights, rows, targets[:, 7])
        truth = 0.99 * (targets[:, 6:7] == np.arange(3)) + 0.01 / 3
        terms = (truth * np.log(softmax(named[-1]))).sum(1) + np.log(sigmoid(framed[-1][:, 0]))
        return -terms.mean()

    for name, gradient in judge._gradients(weights, rows, targets).items():
        before, size = loss(), np.linalg.norm(gradient)
        weights[name] -= 1e-3 * gradient / size
        assert before - loss() == pytest.approx(1e-3 * size, rel=0.1), name
        weights[name] += 1e-3 * gradient / size


def test_scores_are_those_worked_out_by_hand():
    a, b, c, far = (0, 0, 10, 10), (20, 0, 30, 10), (40, 0, 50, 10), (90, 90, 99, 99)
    truth = [[Box("nut", 1, a), Box("nut", 1, b), Box("nut", 1, c)], []]
    twice = [Box("nut", 0.9, a), Box("nut", 0.8, a)]
    found = [[*twice, Box("nut", 0.4, b), Box("pin", 0.7, c)], [Box("nut", 0.6, far)]]
    scores = score(found, truth, 0.5)
    nut, pin = scores.classes["nut"], scores.classes["pin"]
    assert (nut.precision, nut.recall, nut.ap50) == pytest.approx((1 / 3, 1 / 3, (1 + 2 / 4) / 3))
    assert nut.taken_for == {"pin": 1}
    assert (pin.precision, pin.recall, pin.ap50) == (0, None, None)
    assert scores.map50 == nut.ap50


def test_no_library_reports_home():
    code = f"from hrc_cell.vision.detector import *; load_model({str(shapes_model())!r})"
    watch = (
        "import os, sys; sys.addaudithook(lambda event, a: event == 'import' and a[0] in "
        "('onnxruntime', 'huggingface_hub') and print(a[0], os.getenv('ORT_DISABLE_TELEMETRY')))"
    )
    variables = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    command = [Path(sys.executable), "-c", f"{watch}; {code}"]
    assert subprocess.check_output(command, env=variables, text=True) == "onnxruntime 1\n"
