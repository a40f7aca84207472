"""./run as a user calls it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import checkout
from hrc_setup import ROOT, SetupError, prerequisites
from hrc_setup.environment import Environment


def run(*arguments, cwd=ROOT, **variables):
    return subprocess.run(
        [ROOT / "run", *arguments],
        cwd=cwd,
        env={**os.environ, "PYTEST_ADDOPTS": "", **variables},
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_current_folder_is_not_searched_for_modules(tmp_path):
    (tmp_path / "typer.py").write_text("raise SystemExit(9)")
    result = run("--version", cwd=tmp_path)
    assert result.returncode == 0
    assert result.stdout.startswith("hrc_cell ")


def test_a_relative_path_is_the_callers(tmp_path):
    (tmp_path / "test_mine.py").write_text("def test_mine(): pass")
    result = run("test", "-q", "-p", "no:cacheprovider", "test_mine.py", cwd=tmp_path)
    assert "1 passed" in result.stdout


def test_without_a_path_our_tests_run_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert checkout.python_arguments(["test", "-q"])[-2:] == [str(ROOT / "test"), "-q"]


def test_another_venvs_guard_variable_does_not_hide_the_ros_libraries(tmp_path):
    (tmp_path / "test_ros.py").write_text("import rclpy.node\ndef test_ros(): pass")
    variables = {"_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1"}
    if Environment.select(os.environ).ros_prefix is None:
        variables["LD_LIBRARY_PATH"] = str(tmp_path)
    result = run("test", "-q", "-p", "no:cacheprovider", "test_ros.py", cwd=tmp_path, **variables)
    assert "1 passed" in result.stdout


def test_an_unknown_benchmark_is_bad_usage():
    result = run("bench", "no_such")
    assert (result.returncode, result.stdout) == (2, "")
    assert "no benchmark 'no_such'" in result.stderr


def test_benchmarks_are_listed_without_their_helpers(tmp_path, monkeypatch):
    folder = tmp_path / "benchmarks"
    folder.mkdir()
    for name in ("servo", "cell", "_load"):
        (folder / f"{name}.py").touch()
    monkeypatch.setattr(checkout, "ROOT", tmp_path)
    assert checkout.python_arguments(["bench", "cell", "-x"]) == [str(folder / "cell.py"), "-x"]
    for arguments in (["bench"], ["bench", "_load"]):
        with pytest.raises(checkout.UsageError, match=r"are: cell, servo\.$"):
            checkout.python_arguments(arguments)


def test_a_missing_python_gets_one_sentence(tmp_path):
    for name in ("dirname", "readlink"):
        (tmp_path / name).symlink_to(shutil.which(name))
    result = run("demo", PATH=str(tmp_path), HRC_PYTHON="")
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert "Python 3.11 or newer" in line


@pytest.mark.parametrize(
    ("variables", "message"), [({}, r"No C\+\+ compiler"), ({"CXX": "icpx -O2"}, "CXX names icpx")]
)
def test_a_missing_compiler_is_named(tmp_path, variables, message):
    with pytest.raises(SetupError, match=message):
        prerequisites.require_build_tools(sys.executable, {"PATH": str(tmp_path), **variables})


def test_missing_headers_and_venv_name_their_packages():
    bare_python = shutil.which("false")
    with pytest.raises(SetupError, match="python3-dev"):
        prerequisites.require_build_tools(bare_python, os.environ)
    with pytest.raises(SetupError, match="python3-venv"):
        prerequisites.require_venv(bare_python, os.environ)


def test_a_sourced_ros_gets_a_venv_of_its_own(tmp_path):
    (tmp_path / "share" / "rclpy").mkdir(parents=True)
    sourced = {"ROS_DISTRO": "jazzy", "AMENT_PREFIX_PATH": f"{tmp_path}/overlay:{tmp_path}"}
    assert Environment.select(sourced) == Environment(ROOT / ".venv-jazzy", tmp_path)
    assert Environment.select({"ROS_DISTRO": "jazzy"}) == Environment(ROOT / ".venv")
    with pytest.raises(SetupError, match="ROS 1"):
        Environment.select({"ROS_DISTRO": "noetic", "ROS_VERSION": "1"})


def test_other_wheels_get_a_venv_of_their_own_and_never_meet_a_sourced_ros(tmp_path):
    jazzy = Environment(ROOT / ".venv-wheels-jazzy", wheels="jazzy")
    assert Environment.select({"HRC_WHEELS": "jazzy"}) == jazzy
    assert Environment.select({"HRC_WHEELS": "kilted"}) == Environment(ROOT / ".venv")
    with pytest.raises(SetupError, match="kilted or jazzy"):
        Environment.select({"HRC_WHEELS": "humble"})
    (tmp_path / "share" / "rclpy").mkdir(parents=True)
    sourced = {"ROS_DISTRO": "jazzy", "AMENT_PREFIX_PATH": str(tmp_path)}
    with pytest.raises(SetupError, match="would mix"):
        Environment.select(sourced | {"HRC_WHEELS": "jazzy"})


def test_discovery_stays_on_this_machine_unless_the_user_says_otherwise():
    environment, name = Environment(Path(sys.prefix)), "ROS_AUTOMATIC_DISCOVERY_RANGE"
    assert environment.variables({})[name] == "LOCALHOST"
    assert environment.variables({name: "SUBNET"})[name] == "SUBNET"


def test_the_checkout_comes_before_an_installed_copy():
    paths = Environment(Path(sys.prefix)).variables({"PYTHONPATH": "install"})["PYTHONPATH"]
    assert paths.startswith(f"{ROOT / 'src'}:")
    assert paths.endswith(":install")
