"""No command destroys a file, or finds out only after its work that it cannot write."""

import errno
import os
import shlex
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hrc_cell import files
from hrc_cell.cell.load import cell_path
from hrc_cell.cli.main import main
from hrc_cell.errors import InputError
from hrc_cell.tabular import write_numbers

SIZES = "--wire-mm 5 --ring-inner-mm 18 --ring-thickness-mm 2"
TO_A_FILE = {
    "cell new {}": ".yaml",
    "cell check in.yaml --out {}": ".png",
    "safety check in.yaml --out {}": ".png",
    "identify friction --running --cell in.yaml --overwrite -o {}": ".yaml",
    "identify payload --running --cell in.yaml --overwrite -o {}": ".yaml",
    "identify coupling in.csv --overwrite -o {}": ".yaml",
    "calibrate board {} --overwrite": ".png",
    "calibrate intrinsics folder.png --overwrite -o {}": ".yaml",
    "wire calibrate in.csv --size 640x480 --out {}": ".yaml",
    f"wire plan in.png --mm-per-px 1 {SIZES} --overlay {{}}": ".png",
    f"wire train {SIZES} --out {{}}": ".yaml",
    "vision train folder.png --out {}": ".yaml",
    "cable workspace --cells 10 --out {}": ".png",
    "bag report in.mcap --overwrite --out {}": ".html",
}


@pytest.fixture
def hrc(tmp_path, monkeypatch, capsys):
    """Gives the message of a command that must be refused, and must leave every file as it was."""
    monkeypatch.chdir(tmp_path)
    for name in ("in.yaml", "kinematics.yaml"):
        Path(name).write_text(cell_path("force_bench").read_text())
    for name in ("in.csv", "in.png"):
        Path(name).write_text("mine")
    for suffix in (".yaml", ".png", ".html"):
        Path(f"folder{suffix}").mkdir()
        os.mkfifo(f"pipe{suffix}")
    Path("link.csv").symlink_to("in.csv")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(arguments):
        before = contents()
        monkeypatch.setattr(sys, "argv", ["hrc", *shlex.split(arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        assert (stop.value.code, contents()) == (2, before)
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize(("command", "suffix"), TO_A_FILE.items())
def test_a_file_that_cannot_be_written_is_refused_first(hrc, command, suffix):
    causes = {"folder": "it is a folder", "pipe": "a pipe", "absent/a": "not an existing folder"}
    for name, cause in causes.items():
        assert cause in hrc(command.format(name + suffix))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("identify coupling in.csv --overwrite -o link.csv", "given twice"),
        ("identify friction in.csv --cell in.yaml --overwrite -o ./in.csv", "given twice"),
        ("identify payload --cell in.yaml --overwrite -o in.yaml", "given twice"),
        ("export moveit kinematics.yaml --overwrite -o .", "given twice"),
        (f"wire plan in.png --mm-per-px 1 {SIZES} --overlay in.png", "given twice"),
        ("identify coupling in.csv -o in.yaml", "exists"),
        (f"wire train {SIZES} --out {'x' * 300}", "too long"),
        ("demo --out in.csv/runs", "in.csv is no folder"),
        ("force contour --out in.csv", "in.csv is no folder"),
        ("robot link-test --out in.csv", "in.csv is no folder"),
        (f"cell check {'x' * 300}", "there is no cell"),
        ("cell check ~no_such_user/cell.yaml", "No such file"),
        (f"calibrate intrinsics {'x' * 300}", "too long"),
        ("cell check '\x1b[2J.yaml'", " [2J.yaml: cannot read"),
    ],
    ids=lambda value: value[:30].replace("\x1b", ""),
)
def test_a_slip_in_the_arguments_costs_nothing(hrc, command, words):
    assert words in hrc(command)


def test_a_failure_half_way_replaces_no_file(tmp_path, monkeypatch):
    paths, room = [tmp_path / "a", tmp_path / "b"], [None]
    files.write_all(dict.fromkeys(paths, b"old"))

    def fsync(_):
        if not room:
            raise OSError(errno.ENOSPC, "No space left")
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="b: cannot write: No space left"):
        files.write_all(dict.fromkeys(paths, b"new"))
    with pytest.raises(InputError, match="No space left"):
        files.new_file(tmp_path, "a", "", b"new")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == dict.fromkeys(paths, b"old")


def test_a_file_keeps_its_permissions_and_its_link(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    files.write_atomic(link, b"new")
    assert (link.is_symlink(), real.read_bytes()) == (True, b"new")
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_a_heading_stays_one_cell_and_no_formula(tmp_path):
    write_numbers(tmp_path / "a.csv", ["=1+1", "a,b"], np.array([[1.0, -2.0]]))
    assert (tmp_path / "a.csv").read_text() == '\'=1+1,"a,b"\n1.000000,-2.000000\n'


WITHOUT_PERMISSION = """
import os, tempfile
from pathlib import Path
from hrc_cell import errors, files
if os.getuid() == 0:  # Root may do anything.
    os.setuid(65534)
with tempfile.TemporaryDirectory(dir="/tmp") as name:
    (file := Path(name, "file")).touch(0)
    (folder := Path(name, "folder")).mkdir(0o500)
    for call in (
        lambda: files.read_text(file, 1, "file"),
        lambda: files.write_atomic(file, b""),
        lambda: files.check_outputs([folder / "new"]),
        lambda: files.check_folder(folder / "new" / "runs"),
    ):
        try:
            call()
        except errors.InputError as error:
            print(error)
"""


def test_a_missing_permission_is_named():
    said = subprocess.check_output([sys.executable, "-c", WITHOUT_PERMISSION], text=True)
    causes = ["Permission denied", "it is read-only", "folder is read-only", "folder is read-only"]
    assert all(cause in line for cause, line in zip(causes, said.splitlines(), strict=True))
