import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from hrc_cell.errors import InputError
from hrc_cell.vision.annotating import read_rgb
from hrc_cell.vision.images import Box
from hrc_cell.vision.labels import Labelled, read_labels, write_labels

DATA = Path(__file__).parents[3] / "shared" / "data" / "detection"
NUT = [Box("nut", 1.0, (20, 10, 60, 40))]
HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
CSV = HEADER + "a.png,200,100,nut,20,10,60,40\n"
YOLO, NAMES = "1 0.2 0.25 0.2 0.3\n", "bolt\nnut\n"
THING = (
    "<object><name>nut</name>"
    "<bndbox><xmin>20</xmin><ymin>10</ymin><xmax>60.0</xmax><ymax>40</ymax></bndbox></object>\n"
)
VOC = f"<annotation>\n<size><width>200</width><height>100</height></size>\n{THING}</annotation>"


def coco(*changes):
    first = {"id": 1, "image_id": 7, "category_id": 3, "bbox": [20, 10, 40, 30]}
    data = {
        "images": [{"id": 7, "file_name": "a.png", "width": 200, "height": 100}],
        "categories": [{"id": 3, "name": "nut"}],
    }
    lines = ",\n".join(json.dumps(first | change) for change in changes or [{}])
    return f'{json.dumps(data)[:-1]}, "annotations": [\n{lines}]}}'


@pytest.fixture(autouse=True)
def _in_a_data_set(tmp_path, monkeypatch):
    (tmp_path / "data" / "set").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "data" / "set")


def lay_out(files):
    """None stands for a photo."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            Image.new("RGB", (200, 100)).save(name)
        else:
            Path(name).write_text(text)


@pytest.mark.parametrize(
    ("folder", "photo", "files"),
    [
        ("train", "train/a.png", {"train_labels.csv": CSV, "test_labels.csv": "x"}),
        ("train", "train/a.png", {"train/_annotations.csv": CSV, "train/poses.csv": "x,y\n1,2"}),
        (".", "a.png", {"l.csv": "Image;Label;x0;y0;x1;y1\nC:\\old\\A.PNG;nut;20,0;10;60;40"}),
        (
            ".",
            "a.png",
            {
                "l.csv": "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\n"
                "nut,20,10,40,30,a"
            },
        ),
        ("train", "train/a.png", {"train/a.xml": VOC, "train_labels.csv": CSV}),
        (".", "JPEGImages/a.png", {"Annotations/a.xml": VOC}),
        (".", "a.png", {"a.txt": YOLO, "classes.txt": NAMES, "README.txt": "Notes"}),
        ("train", "train/images/a.png", {"train/labels/a.txt": YOLO, "classes.txt": NAMES}),
        (
            "train/images",
            "train/images/a.png",
            {"train/labels/a.txt": "1 .1 .1 .3 .2 .2 .4", "data.yaml": "names: [no, nut]"},
        ),
        (
            ".",
            "images/train/a.png",
            {"labels/train/a.txt": YOLO, "data.yaml": "names:\n  1: nut", "images/val/b.png": None},
        ),
        ("train", "train/a.png", {"train/_annotations.coco.json": coco({}, {"iscrowd": 1})}),
        ("train", "train/a.png", {"train/c.json": coco({"iscrowd": "0"}, {"iscrowd": "1"})}),
        (
            ".",
            "Train/Images/a.png",
            {"Train/Labels/a.TXT": YOLO, "Classes.TXT": NAMES, "Test/Images/b.png": None},
        ),
        ("train2017", "train2017/a.png", {"annotations/instances_train2017.json": coco()}),
        (
            "images",
            "images/a.png",
            {"result.json": coco({"bbox": [], "segmentation": [[20, 10, 60, 20, 30, 40]]})},
        ),
    ],
)
def test_common_layouts_give_the_same_box(folder, photo, files):
    lay_out({photo: None, **files})
    labels = read_labels(Path(folder), splits=["train"])
    assert (labels.problems, labels.unlabelled) == ([], [])
    ((path, size, (box,)),) = labels.photos
    assert (path.samefile(photo), size, box.label) == (True, (200, 100), "nut")
    assert box.box == pytest.approx(NUT[0].box)


def test_names_in_a_table_stay_as_they_were_written():
    lay_out({"e\u0301.png": None, "l.csv": CSV.replace("a.png", "é.png").replace("nut", "½ m²")})
    assert read_labels(Path()).photos[0].boxes[0].label == "½ m²"


def test_a_class_in_another_case_is_the_same_unless_it_is_a_letter():
    rows = [f"a.png,200,100,{name},1,1,9,{n + 9}" for n, name in enumerate(["NUT", "nut", *"aA"])]
    lay_out({"a.png": None, "l.csv": CSV + "\n".join(rows)})
    labels = read_labels(Path())
    assert [box.label for box in labels.photos[0].boxes] == ["nut", "nut", "nut", "a", "A"]
    assert labels.notes == ["The class 'NUT' is taken for 'nut'."]


def test_a_photo_with_no_parts_is_not_an_unlabelled_one():
    lay_out(dict.fromkeys(["a.png", "b.png", "c.png", "d.png"]) | {"classes.txt": NAMES})
    lay_out({"a.txt": "", "b.xml": "<annotation/>", "l.csv": HEADER + "c.png,200,100,,,,,"})
    labels = read_labels(Path())
    assert [(p.path.stem, p.boxes) for p in labels.photos] == [("a", []), ("b", []), ("c", [])]
    assert [path.name for path in labels.unlabelled] == ["d.png"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "l.csv",
            CSV + "a.png,200,100,nut,x,1,9,9\na.png,200,100,nut,9,1,2,9\na.png,200,100,,1,1,9,9\n"
            "a.png,200,100,nut,1,1,900,9\n../b.png,200,100,nut,1,1,9,9\n",
            [":3: xmin is 'x'", ":4: the 'nut' box", ":5: the box has no", ":6: the", ":7: there"],
        ),
        ("l.csv", CSV.replace("200", "400"), [":2: these labels are for 400 x 100"]),
        (
            "a.txt",
            YOLO + "2 .5 .5 .1 .1\n0 50 50 9 9\n0 .5 .5\n0 nan .5 .1 .1\n0 .5 .5 0 .1",
            [":2: there is no class 2", ":3: 50 is outside", ":4: '0", ":5: '0", ":6: the 'bolt'"],
        ),
        ("a.xml", VOC.replace(THING, THING + THING.replace("20", "?")), [":4: xmin is '?'"]),
        ("a.xml", VOC[:-3], [": not valid XML"]),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "nut">]>' + VOC, [": it declares the XML entity"]),
        ("a.xml", VOC + " " * 2**20, [": the label file is larger"]),
        (
            "c.json",
            coco({}, {"id": 2, "category_id": 9}, {"id": 3, "image_id": []}, {"bbox": [1, 2]}),
            [":3: annotation id 2: its category", ":4: annotation id 3: its image", ":5: annot"],
        ),
        ("c.json", coco()[:-1], [":2: not valid JSON"]),
        ("b.txt", YOLO, [": no photo has this name"]),
    ],
    ids=lambda value: str(value)[:12],
)
def test_every_bad_label_is_named_with_its_line(name, text, expected):
    lay_out({"p/a.png": None, "p/classes.txt": NAMES, f"p/{name}": text})
    labels = read_labels(Path("p"))
    assert labels.photos == []
    for problem, start in zip(sorted(labels.problems), expected, strict=True):
        assert problem.startswith(f"p/{name}{start}")


def test_what_is_ambiguous_is_not_guessed():
    lay_out({"a.png": None, "a.xml": VOC, "l.csv": CSV.replace("nut", "bolt")})
    assert "differ from those at" in read_labels(Path()).problems[0]
    assert read_labels(Path(), "voc").photos[0].boxes == NUT
    lay_out({"a.txt": YOLO})
    assert "no list of classes" in read_labels(Path(), "yolo").problems[0]
    lay_out({"a.jpg": None})
    assert "it could be for" in read_labels(Path(), "voc").problems[0]


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_labels_made_before_a_photo_was_turned_upright_are_turned_too(orientation):
    pixels, exif = np.zeros((100, 200), np.uint8), Image.Exif()
    pixels[10:40, 20:60], exif[274] = 255, orientation
    Image.fromarray(pixels).save("a.png", exif=exif)
    lay_out({"a.xml": VOC})
    rows, columns = np.nonzero(read_rgb(Path("a.png"))[..., 0])
    (photo,) = read_labels(Path()).photos
    assert photo.size == (100, 200)
    assert photo.boxes[0].box == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


@pytest.mark.parametrize("kind", ["voc", "yolo", "coco"])
@pytest.mark.parametrize("photo", ["p/a.png", "p/images/a.png"])
def test_what_is_written_reads_back_and_is_never_replaced(kind, photo):
    lay_out({photo: None})
    photos = [Labelled(Path(photo), (200, 100), [Box('<Größe & "2">', 0.9, NUT[0].box)])]
    written = {path: path.read_bytes() for path in write_labels(Path("p"), photos, kind)}
    ((_, _, (box,)),) = read_labels(Path("p")).photos
    assert (box.label, box.box) == ('<Größe & "2">', pytest.approx(NUT[0].box))
    photos[0].boxes.clear()
    if kind == "coco":
        assert write_labels(Path("p"), photos, kind)[0] not in written
    else:
        with pytest.raises(InputError, match="there already"):
            write_labels(Path("p"), photos, kind)
    assert {path: path.read_bytes() for path in written} == written


def test_yolo_labels_are_written_with_the_numbers_in_use():
    lay_out({"a.png": None, "classes.txt": NAMES})
    with pytest.raises(InputError, match="lacks pin"):
        write_labels(
            Path(), [Labelled(Path("a.png"), (200, 100), [NUT[0]._replace(label="pin")])], "yolo"
        )
    write_labels(Path(), [Labelled(Path("a.png"), (200, 100), NUT)], "yolo")
    assert Path("a.txt").read_text().startswith("1 0.2")


@pytest.mark.skipif(not DATA.is_dir(), reason="the shared photos are not here")
@pytest.mark.parametrize(
    ("folder", "formats", "photos", "objects"),
    [("cards/train", ["voc", "csv"], 40, 66), ("bolts_washers/test", ["yolo"], 4, 162)],
)
def test_real_data_sets_are_read_whole(folder, formats, photos, objects):
    labels = read_labels(DATA / folder)
    assert (labels.formats, len(labels.photos), labels.problems) == (formats, photos, [])
    assert sum(len(photo.boxes) for photo in labels.photos) == objects
