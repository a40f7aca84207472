"""The manifests agree with each other and with the code."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree as ET

import pytest
from ament_index_python import get_package_prefix, get_package_share_path
from packaging.requirements import Requirement

import hrc_cell

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
MANIFEST = ET.parse(ROOT / "package.xml").getroot()
EXTRAS = {
    need.name: need
    for needs in PYPROJECT["project"]["optional-dependencies"].values()
    for need in map(Requirement, needs)
}
DISTRIBUTIONS = {
    "PIL": "pillow",
    "backports": "backports.zstd",
    "coal": "pin",
    "collada": "pycollada",
    "cv2": "opencv-python-headless",
    "dashboard_client": "ur-rtde",
    "google": "protobuf",
    "huggingface_hub": "huggingface-hub",
    "rtde_control": "ur-rtde",
    "rtde_io": "ur-rtde",
    "rtde_receive": "ur-rtde",
    "pinocchio": "pin",
    "pydantic_core": "pydantic",
    "yaml": "pyyaml",
}


def pins(*names):
    text = "".join((ROOT / "requirements" / f"{name}.txt").read_text() for name in names)
    lines = [line.partition("#")[0].strip() for line in text.splitlines()]
    return {pin.name: pin for pin in map(Requirement, filter(None, lines))}


def declared(*tags):
    return {element.text for tag in tags for element in MANIFEST.iter(tag)}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_ros_package_has_the_python_packages_version():
    assert MANIFEST.findtext("version") == hrc_cell.__version__


def test_every_dependency_is_pinned_within_its_range():
    ranges = {need.name: need for need in map(Requirement, PYPROJECT["project"]["dependencies"])}
    pinned = pins("runtime", "ros")
    assert pinned.keys() == ranges.keys()
    for name, pin in pinned.items():
        (exact,) = pin.specifier
        assert exact.operator == "=="
        assert exact.version in ranges[name].specifier, name
        assert pin.extras == ranges[name].extras


def test_every_extra_is_pinned_for_the_tests_within_its_range():
    for name, need in EXTRAS.items():
        (exact,) = pins("dev")[name].specifier
        assert exact.version in need.specifier, name


def test_every_import_is_declared_for_rosdep_or_for_pip():
    sources = [*ROOT.glob("src/**/*.py"), *ROOT.glob("launch/*.py")]
    used = {DISTRIBUTIONS.get(name, name) for path in sources for name in imported(path)}
    known = {"hrc_cell", "compression", *sys.stdlib_module_names, *pins("runtime"), *EXTRAS}
    assert used - known - declared("depend", "exec_depend") == set()


def test_the_packages_of_our_fields_are_build_dependencies():
    files = [*ROOT.glob("msg/*.msg"), *ROOT.glob("msg/srv/*"), *ROOT.glob("msg/action/*")]
    used = {name for path in files for name in re.findall(r"(?m)^ *(\w+)/", path.read_text())}
    wheels = {Requirement(line).name for line in PYPROJECT["build-system"]["requires"]}
    wheels |= {"ros-builtin-interfaces"}  # Comes with every message wheel.
    generated = {path.name for path in ROOT.glob("msg/standard/*")}
    assert used - {"hrc_cell"} <= declared("depend")
    assert {f"ros-{name.replace('_', '-')}" for name in used - generated - {"hrc_cell"}} <= wheels


def test_each_node_has_an_executable_and_each_executable_a_node():
    folder = Path(get_package_prefix("hrc_cell"), "lib", "hrc_cell")
    executables = {path.name for path in folder.iterdir() if os.access(path, os.X_OK)}
    modules = ROOT.glob("src/hrc_cell/nodes/*.py")
    nodes = {path.stem for path in modules if "\ndef main(" in path.read_text()}
    assert executables == {"hrc", *nodes}


@pytest.mark.parametrize("path", ["bin/hrc", "lib/hrc_cell/hrc"])
def test_hrc_is_installed(path):
    command = [Path(get_package_prefix("hrc_cell"), path), "--version"]
    assert hrc_cell.__version__ in subprocess.check_output(command, text=True)


def test_the_ament_index_leads_to_the_shipped_files():
    assert (get_package_share_path("hrc_cell") / "config").samefile(ROOT / "config")
