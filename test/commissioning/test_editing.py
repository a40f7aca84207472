import codecs

import pytest
import yaml

from hrc_cell.cell.load import cell_path, load_cell
from hrc_cell.commissioning.editing import put_entry, remove_entry, set_value
from hrc_cell.commissioning.splicing import spliced
from hrc_cell.errors import InputError

CELL = """\
# Müller's cell
version: 1
arms:
- robot:   ur5   # oddly spaced
  tools:
    - tcp:
        xyz: [0, 0,   # across
              1e-1]   # along
      mass: 0.50

poses: []  # none yet

# The guards.
safety: {own_wiring: true}
"""
TCP = ("arms", 0, "tools", 0, "tcp", "xyz")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
    ],
)
def test_only_the_entry_changes(tmp_path, newline, mark, encoding):
    def stored(text):
        return mark + text.replace("\n", newline).encode(encoding)

    real, link = tmp_path / "real.yaml", tmp_path / "link.yaml"
    real.write_bytes(stored(CELL))
    real.chmod(0o640)
    link.symlink_to(real)
    set_value(link, TCP, [0, 1e-5, 0.125])
    assert not put_entry(link, "poses", {"name": "on", "joints": [1] * 6})
    assert put_entry(link, "poses", {"name": "on", "joints": [2] * 6})
    put_entry(link, "frames", {"name": "tray", "pose": {"xyz": [1, 0, 0]}})
    wanted = CELL.replace("[0, 0,", "[0, 1.0e-05,").replace("1e-1", "0.125")
    wanted = wanted.replace(
        " []  # none yet", "  # none yet\n  - {name: 'on', joints: [2, 2, 2, 2, 2, 2]}"
    )
    assert real.read_bytes() == stored(
        wanted + "frames:\n  - {name: tray, pose: {xyz: [1, 0, 0]}}\n"
    )
    remove_entry(link, "poses", "on")
    with pytest.raises(InputError, match="has no 'on'"):
        remove_entry(link, "poses", "on")
    assert stored("poses: []  # none yet\n\n")[len(mark) :] in real.read_bytes()
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert load_cell(str(link)).arm.tools[0].tcp.xyz == (0, 1e-5, 0.125)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a: &x [1, 2]\nb: *x\n", "a: &x [1, 3]\nb: [1, 2]\n"),
        ("a: &x [1, 2]\nb: *x  # same\nc: *x\n", "a: &x [1, 2]\nb: [5]  # same\nc: *x\n"),
        ("a: &x {k: 1}\nb: {<<: *x, j: 2}\n", "a: &x {k: 3}\nb: {<<: {k: 1}, j: 2}\n"),
        ("a: &x {k: 1}\nb:\n  <<: *x\n", "a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n"),
        ("a:\n- 1  # one\n# about b\nb: 2", "a:\n- 1  # one\n- 5\n# about b\nb: 2"),
        ("a:\n- [1]  # one\n- [2]\n- [3]\n", "a:\n# one\n- [7]\n- [8]\n"),
        ("a:\n- 1\n- 2  # two\n- 3  # three\n", "a:\n- 1\n# two\n- 3  # three\n"),
        ("a:  # list\n- k: 1\n  j: 2\nb: 1\n", "a: []  # list\nb: 1\n"),
        ("a: [{k: 1}, ]\n", "a: [{k: 1}, {k: 2}, ]\n"),
        ("a:\n  - k: 1\n    j: 2\n", "a:\n  - {k: 1}\n"),
        ("a:\n  b:\n    c: 1\n", "a:\n  b:\n    c: 1\n    d: 2\n  e: 3\n"),
    ],
)
def test_anchors_blocks_and_comments(before, after):
    assert spliced(before, yaml.safe_load(after)) == after


def test_a_long_path_has_a_line_for_each_point(tmp_path):
    (path := tmp_path / "cell.yaml").write_text(CELL)
    for count in (30, 40, 20):
        put_entry(path, "paths", {"name": "seam", "points": [[n / 64] * 6 for n in range(count)]})
        assert len(load_cell(str(path)).settings.paths[0].points) == count
        assert path.read_text().count("\n") == CELL.count("\n") + 3 + count


def test_a_change_that_spoils_the_cell_is_not_made(tmp_path):
    (path := tmp_path / "cell.yaml").write_text(CELL)
    with pytest.raises(InputError, match="two parts of the cell are called 'tool0'"):
        put_entry(path, "frames", {"name": "tool0", "pose": {}})
    with pytest.raises(InputError, match="was not made"):
        set_value(path, TCP, [0, 0, 1000])
    assert path.read_text() == CELL
    assert list(tmp_path.iterdir()) == [path]


def test_a_path_that_the_file_cannot_hold_is_refused_as_that(tmp_path):
    (path := tmp_path / "cell.yaml").write_text(CELL)
    with pytest.raises(InputError, match="would pass the limit of 100000 values"):
        put_entry(path, "paths", {"name": "long", "points": [[0] * 6] * 15_000})
    assert path.read_text() == CELL


def test_a_shipped_cell_is_never_changed(tmp_path):
    (link := tmp_path / "mine.yaml").symlink_to(cell_path("open_floor"))
    with pytest.raises(InputError, match="shipped cell"):
        set_value(link, ("version",), 1)
