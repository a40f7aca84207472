"""Every reader, on files as people save them and on files that no reader should take."""

import os
import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import trimesh

from hrc_cell import documents, photo, tabular
from hrc_cell.cell.camera_plane import PlaneMap
from hrc_cell.cell.drivers.rtde import Calibration as UrCalibration
from hrc_cell.cell.force import Coupling, Dynamics, Payload
from hrc_cell.cell.schema import CellFile
from hrc_cell.cell.simulation import Sim
from hrc_cell.commissioning import fits
from hrc_cell.commissioning.calibration import POINT, read_lengths
from hrc_cell.errors import InputError
from hrc_cell.grasping.grasp import MOST_CONTACTS
from hrc_cell.grasping.grasp_file import read_grasp
from hrc_cell.haptics import contacts, material, registration
from hrc_cell.haptics.track import read_track
from hrc_cell.identify.tables import read_joint_log
from hrc_cell.launching.params_file import ParamsFile
from hrc_cell.mechanisms import finger
from hrc_cell.mechanisms.hand import gestures, tables
from hrc_cell.mechanisms.hand.hand_file import load_hand_file
from hrc_cell.recording.motion import load_motion
from hrc_cell.recording.reader import BAG_VERSION
from hrc_cell.recording.storage.base import MAX_RECORD, load_yaml
from hrc_cell.recording.storage.folder import MAX_UNPACKED
from hrc_cell.robot import expansion, meshes, urdf_reader
from hrc_cell.robot.description import load_robot
from hrc_cell.robot.packages import Packages
from hrc_cell.robot.tree import Shape
from hrc_cell.robot.urdf_writer import write_urdf
from hrc_cell.settings import load_settings, validate_settings
from hrc_cell.studies import contact, lean
from hrc_cell.studies.economics.reading import read_worksheet
from hrc_cell.studies.lift.lift_file import read_lift_file
from hrc_cell.studies.scenario import document, load_scenario, log
from hrc_cell.studies.sweep import bundle, store, study
from hrc_cell.vision.calibration.lens_files import read_camera_info
from hrc_cell.vision.calibration.pose_files import read_stream
from hrc_cell.vision.detector import load_model, pretrained
from hrc_cell.vision.detector.model import Header
from hrc_cell.vision.labels.coco import read_coco
from hrc_cell.vision.labels.table import read_csv
from hrc_cell.vision.labels.voc import read_voc
from hrc_cell.vision.labels.yolo import read_classes
from hrc_cell.wire import Calibration, Table
from hrc_cell.wire.fitting import read_points

PAGE = (Path(__file__).parents[1] / "docs" / "files.md").read_text()
ROWS = {
    name: (version.strip(), limit)
    for name, version, limit in re.findall(r"^\| \[(.*?)\].*\|(.*)\|(.*)\|$", PAGE, re.MULTILINE)
}
BOX = trimesh.creation.box((0.1, 0.25, 0.5))
CLEAN = {
    "cell.yaml": """version: 1
arms:
  - robot: ur5  # Müller's
    base: {xyz: [0, 0, 0.75]}
poses:
  - {name: above, joints: [0.5, -1.25, 1.5, 0, 0, 0]}
safety:
  own_wiring: true
  lease: 0.1
""",
    "samples.csv": "name,x,y,z,note\nA,0.5,1.25,0.75,first\nB,1.5,-1.25,0.125,Müller\nC,1,2,3,\n",
    "log.csv": "time,q1,qd1,tau1\n0.25,0.5,1.25,-12.5\n0.5,0.75,1.5,-13.125\n",
    "points.csv": "column_px,row_px,x_mm,y_mm\n10,20,1.5,-2.125\n",
    "stream.csv": "t,x,y,z,qx,qy,qz,qw\n0.5,0.25,0,1,0,0.6,0,0.8\n1.5,0.5,0,1,0,0.8,0,0.6\n",
    "plane.json": """{"format": "hrc_cell wire calibration", "version": 1, "model": "affine",
"size": [640, 480], "matrix": [[0.001, 0, 0], [0, 0.001, 0], [0, 0, 1]], "distortion": [0, 0],
"error": 0.0005, "covered": [[0, 0], [600, 0], [0, 400]]}
""",
    "arm.urdf": """<robot name="Müller">
<link name="base"/><link name="tool0"/>
<joint name="j" type="revolute"><parent link="base"/><child link="tool0"/>
<origin xyz="0 0 0.5"/><limit lower="-1" upper="1" velocity="0.25"/></joint>
</robot>
""",
    "box.stl": trimesh.exchange.stl.export_stl_ascii(BOX),
    "box.obj": "".join(f"v {x} {y} {z}\n" for x, y, z in BOX.vertices)
    + "".join(f"f {a} {b} {c}\n" for a, b, c in BOX.faces + 1),
}
CLEAN["arm.xacro"] = CLEAN["arm.urdf"].replace("0.5", "${0.25 * 2}")


def settings(schema):
    return lambda path: load_settings(path, schema, "file")


def triangles(path):
    (part,) = meshes.load_mesh(Shape("mesh", (1, 1, 1), np.eye(4), path.as_uri()))
    return part.vertices[part.faces].tolist()


def description(path):
    return write_urdf(urdf_reader.read_urdf(expansion.expand(path, {}, Packages(path))))


READERS = {
    "cell.yaml": ("Cell file", settings(CellFile)),
    "robot.yaml": ("Robot file", load_robot),
    "arm.urdf": ("Robot description", description),
    "arm.xacro": ("Robot description", description),
    "box.stl": ("Mesh", triangles),
    "box.obj": ("Mesh", triangles),
    "payload.yaml": ("Identified figures", settings(Payload)),
    "dynamics.yaml": ("Identified figures", settings(Dynamics)),
    "coupling.yaml": ("Identified figures", settings(Coupling)),
    "ur.yaml": ("UR calibration", settings(UrCalibration)),
    "plane.yaml": ("Plane calibration", settings(PlaneMap)),
    "info.yaml": ("Camera info", read_camera_info),
    "params.yaml": ("Parameter file", lambda path: ParamsFile(str(path))),
    "parts.yaml": ("Simulated parts", lambda p: validate_settings({"part_kinds": str(p)}, Sim, "")),
    "samples.csv": ("Calibration samples", lambda path: read_lengths(path, POINT).rows),
    "log.csv": ("Identification log", lambda path: read_joint_log(path, ["j"], ["j"])),
    "stream.csv": ("Pose stream", read_stream),
    "points.csv": ("Wire points", read_points),
    "plane.json": ("Wire calibration", Calibration.read),
    "q.table": ("Q-table", Table.read),
    "photo.png": ("Photo", photo.read_photo),
    "photo.xml": ("Labels of one photo", read_voc),
    "data.yaml": ("Labels of one photo", read_classes),
    "labels.csv": ("Labels of many photos", read_csv),
    "labels.json": ("Labels of many photos", lambda path: read_coco(path, [])),
    "parts.model": ("Detector", load_model),
    "scenario.xml": ("Scenario", load_scenario),
    "sweep.yaml": ("Sweep file", settings(study.Study)),
    "study.json": ("Sweep record", store._read),
    "worksheet.yaml": ("Worksheet", read_worksheet),
    "probe.csv": ("Recording of a probe", contacts.read_recording),
    "pad.touch": ("Touch file", material.load_material),
    "lesson.csv": ("Path of a lesson", lambda path: read_track(path, 0.1)),
    "hand.yaml": ("Hand file", lambda path: load_hand_file(str(path))),
    "gestures.yaml": ("Gesture model", gestures.Gestures.load),
    "postures.csv": ("The hand's tables", tables.read_postures),
    "grasp.yaml": ("Grasp file", read_grasp),
    "lift.yaml": ("Lift file", read_lift_file),
    "contact.yaml": ("Contact scenario", contact.load_scenario),
    "finger.yaml": ("Finger scenario", finger.load_scenario),
    "lean.yaml": ("Lean scenario", lean.load_scene),
    "plan.json": ("Plan of contacts", lambda path: lean.load_plan(path, lean.load_scene("can"))),
    "motion.npz": ("Motion", load_motion),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return repr(READERS[name][1](tmp_path / name))

    return read


@pytest.mark.parametrize("name", CLEAN)
def test_encoding_and_line_ends_change_nothing(read, name):
    text = CLEAN[name]
    saved = [
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        f"\ufeff{text}".encode("utf-16-be"),
        text.encode("cp1252"),
        text.replace("\n", "\r"),
        "\n" + text.replace("\n", " \n\n"),
        text.rstrip("\n"),
    ]
    assert {read(name, content) for content in saved} == {read(name, text)}


@pytest.mark.parametrize("name", [name for name in CLEAN if name.endswith(".csv")])
def test_a_spreadsheets_habits_change_nothing(read, name):
    text = CLEAN[name]
    german = text.replace(",", ";").replace(".", ",")
    saved = [
        german,
        f"sep=;\nBench 2;;\n;;\n{german.upper()};;\n",
        "Bench 2\n" * 49 + text.replace(",", "\t"),
        re.sub(r"[^,\n]+", r'"\g<0>"', text).replace(".", ","),
        text.replace("\n", ",\n").replace("-", "\N{MINUS SIGN}"),
        text.replace("first", '"on two,\nlines"'),
    ]
    assert {read(name, content) for content in saved} == {read(name, text)}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("box.obj", "\nf 2", "\n  f\t2"),
        ("box.stl", "vertex ", "\tVERTEX\t"),
        (
            "cell.yaml",
            "base: {xyz: [0, 0, 0.75]}",
            "base: {<<: {xyz: [1, 1, 1]}, xyz: [0, 0, 75e-2]}",
        ),
    ],
)
def test_another_spelling_changes_nothing(read, name, old, new):
    assert old in CLEAN[name]
    assert read(name, CLEAN[name].replace(old, new)) == read(name, CLEAN[name])


def test_a_key_that_overrides_a_merge_is_not_taken_for_repeated():
    text = "a: {b: &b {<<: {x: 1}, x: 2}}\nc: {<<: *b, y: 2024-01-31}"
    assert documents.parse_yaml(text, "")["c"] == {"x": 2, "y": "2024-01-31"}


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9))
CHAIN = "".join(f"a{n + 1}: &a{n + 1} [[[[*a{n}]]]]\n" for n in range(20))


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("cell.yaml", "lease: 0.1", "lease: 0.1\n  lease: 0.2", ":10: .*twice, first on line 9"),
        ("cell.yaml", "lease: 0.1", "<<: {lease: 0.1, lease: 0.2}", "'lease' is given twice"),
        ("cell.yaml", "version", "Our lab\n\nversion", ":1: .*Start a title with #"),
        ("cell.yaml", "version", "Version", "unknown key 'Version'"),
        ("cell.yaml", "0.75", "0,75", "decimals take a point"),
        ("cell.yaml", "0, 0, 0.75", "0; 0; 0.75", "not semicolons"),
        ("cell.yaml", "-1.25", "\N{MINUS SIGN}1.25", ":6: .*MINUS SIGN"),
        ("cell.yaml", "lease", "\N{NO-BREAK SPACE}lease", "NO-BREAK SPACE"),
        ("cell.yaml", "0.1\n", "0.1\n\x1a", ":10: .*control character"),
        ("cell.yaml", "true", "!!bool maybe", "does not fit its !!tag"),
        ("cell.yaml", "safety", f"a0: &a0 1\n{ALIASES}safety", "limit of 100000 values"),
        ("cell.yaml", "safety", f"a0: &a0 1\n{CHAIN}safety", "limit of 50 levels"),
        ("cell.yaml", "0.1\n", f"&a [{'*a, ' * 9999}]", "inside its own anchor"),
        ("cell.yaml", "safety", "sim: {part_kinds: ~no_such_user/p}\nsafety", "No such file"),
        ("samples.csv", "first", '"first', ":2: .*quotation mark is not closed"),
        ("samples.csv", "first\nB,1.5,-1.25,0.125,Müller", '"\nB,1,1,1,"', ":2: .*quotation mark"),
        ("samples.csv", "C,", "Total,", ":4: the row 'Total' is no sample"),
        ("samples.csv", "0.5", "1" * 99_999 + "x", ":2: x is '111"),
        ("samples.csv", "name", "\n" * 2_000_001, "limit of 2000000 lines"),
        ("samples.csv", "name", "," * 2**20, ":1: .*limit of 1 MiB"),
        ("samples.csv", "name", "PK\3\4\0", "workbook"),
        ("plane.json", '"error"', '"error": 1, "error"', "'error' is given twice"),
        ("plane.json", "0.0005", "0,0005", ":3: not valid JSON"),
        ("plane.json", "0.0005", "[" * 99_999, "nests too deeply"),
        ("arm.urdf", "<origin", "<Origin", "joint 'j': write 'Origin' in lower case"),
        ("arm.urdf", "velocity", "Velocity", "write 'Velocity' in lower case"),
        ("arm.urdf", "0.25", "0,25", "velocity='0,25'"),
        ("box.obj", ".", ",", ":1: this has decimal commas"),
        ("box.obj", "v 0.05 0.125 0.25", "v 0.05 0.125", "lacks x, y or z"),
        ("box.stl", ".", ",", "decimal commas"),
        ("box.stl", "endsolid", "endsolid\nsolid b\nfacet normal 0 0 1\nvertex 0 0", "cut off"),
    ],
    ids=lambda value: value[:20],
)
def test_what_would_be_misread_or_take_long_is_refused_by_its_cause(read, name, old, new, words):
    with pytest.raises(InputError, match=words):
        read(name, CLEAN[name].replace(old, new))


@pytest.mark.parametrize(
    ("name", "text"),
    [("data.yaml", "names: {0: nut, 0: bolt}"), ("labels.json", '{"images": [], "images": []}')],
)
def test_labels_have_no_key_twice(read, name, text):
    with pytest.raises(InputError, match="given twice"):
        read(name, text)


def test_the_yaml_that_a_xacro_loads_is_read_like_any_other(read, tmp_path):
    text = CLEAN["arm.urdf"].replace("0.25", "${xacro.load_yaml('limits.yaml')['speed']}")
    (tmp_path / "limits.yaml").write_text("turn: !degrees 90\nspeed: 0.25\n", "utf-16")
    assert read("arm.xacro", text) == read("arm.urdf", CLEAN["arm.urdf"])
    (tmp_path / "limits.yaml").write_text("speed: 0.25\nspeed: 2.5\n")
    with pytest.raises(InputError, match=r"limits\.yaml:2: .*given twice"):
        read("arm.xacro", text)


@pytest.mark.parametrize("text", [f"a0: &a0 1\n{ALIASES}", "a: !!bool maybe", "[" * 99])
def test_a_bag_does_without_metadata_that_cannot_be_read(text):
    assert load_yaml(text) is None


def test_a_huge_picture_is_refused_by_its_header(read):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 9000, 9000, 8, 0, 0, 0, 0))
    with pytest.raises(InputError, match="65 megapixels"):
        read("photo.png", b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))


@pytest.mark.parametrize("name", READERS)
def test_what_is_no_file_or_too_large_is_refused_as_the_manual_says(tmp_path, name):
    (row, reader), path = READERS[name], tmp_path / name

    def refusal():
        with pytest.raises(InputError, match=re.escape(name)) as caught:
            reader(path)
        return str(caught.value)

    assert "No such file" in refusal()
    path.mkdir()
    assert "this is a folder" in refusal()
    path.rmdir()
    os.mkfifo(path)
    assert "this is a pipe" in refusal()
    path.unlink()
    path.symlink_to(path)
    assert "symbolic links" in refusal()
    path.unlink()
    size = int(ROWS[row][1].split()[0])
    with path.open("wb") as sparse:
        sparse.truncate(size * 2**20 + 1)
    assert f"limit of {size} MiB" in refusal()


TESTED_WITH_THEIR_WRITERS = {"Detector", "Scenario", "Sweep record", "Touch file"}
TESTED_WITH_THEIR_WRITERS |= {"Motion", "Plan of contacts"}


def test_the_manual_has_the_version_of_each_format(read):
    for name, (row, _) in READERS.items():
        if (version := ROWS[row][0]) and row not in TESTED_WITH_THEIR_WRITERS:
            kind = "calibration" if name.endswith("json") else "table"
            mark = "" if name.endswith("yaml") else f'"format": "hrc_cell wire {kind}", '
            with pytest.raises(InputError, match=f"'version' is 99: should be {version};"):
                read(name, f'{{{mark}"version": 99}}')
    assert ROWS["Detector"][0] == str(Header.model_fields["version"].default)
    assert ROWS["Bag"][0] == str(BAG_VERSION)


def test_the_manual_has_the_other_limits():
    limits = {
        "Robot description": f"{urdf_reader.MAX_LINKS:,} links; {expansion.MAX_EXPANSIONS:,} el",
        "Mesh": f"{meshes.MAX_TRIANGLES:,} triangles",
        "Calibration samples": f"{fits.MOST_SAMPLES} samples",
        "Photo": f"{photo.MAX_PIXELS // 10**6} megapixels",
        "Photo for a running cell": f"{photo.MAX_SENT_BYTES >> 20} MiB",
        "Backbone": f"{pretrained.MAX_BYTES >> 20} MiB",
        "Scenario": f"{document.MAX_ELEMENTS:,} elements",
        "Scenario log": f"{log.MAX_ROW_BYTES >> 20} MiB of rows",
        "Sweep file": f"{study.MAX_RUNS:,} runs; {bundle.MAX_FILES:,} files",
        "Recording of a probe": f"{contacts.MOST_CONTACTS:,} contacts; {registration.MOST_POINTS}",
        "Touch file": f"{material.MAX_SITES} sites; {material.MAX_SAMPLES:,} samples",
        "Gesture model": f"{gestures.MOST_GESTURES} gestures",
        "The hand's tables": f"{tables.MOST_ROWS:,} rows",
        "Grasp file": f"{MOST_CONTACTS} contacts",
        "Bag": f"{MAX_RECORD >> 20} MiB a message; {MAX_UNPACKED >> 30} GiB to unpack",
    }
    assert [row for row, limit in limits.items() if f" {limit}" not in ROWS[row][1]] == []
    assert ROWS.keys() == limits.keys() | {row for row, _ in READERS.values()}
    assert f"Over {documents.MAX_VALUES:,} values or {documents.MAX_DEPTH} levels" in PAGE
    assert (
        f"{tabular.MAX_LINES:,} lines, or a line over {tabular.MAX_LINE_LENGTH >> 20} MiB" in PAGE
    )
