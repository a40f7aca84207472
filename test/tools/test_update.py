"""Which set-up steps are done when, on a copy of the checkout and with the slow programs faked."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hrc_setup import ROOT, SetupError, interfaces, update
from hrc_setup.environment import Environment

EVERYTHING = ["venv", "pip", "control_msgs", "tf2_msgs", "vision_msgs", "hrc_cell"]


class Checkout:
    def __init__(self, root):
        self.root = root
        self.environment = Environment(root / ".venv")
        self.steps = []
        self.failures = {}
        self.pip_arguments = []

    def update(self, **failures):
        self.steps, self.failures = [], failures
        update.update(self.environment)
        return self.steps

    def edit(self, path, line="# Edited."):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / path).open("a") as file:
            file.write(f"{line}\n")

    def call(self, command, variables, failure):
        if "pip" in command:
            self.pip_arguments = command
            self._step("pip")
            return
        shutil.rmtree(self.environment.venv, ignore_errors=True)
        (self.environment.venv / "lib/python3.11/site-packages").mkdir(parents=True)
        self.environment.python.parent.mkdir()
        self.environment.python.touch()
        self._step("venv")

    def build(self, package, stage, python, variables):
        self._step(package.name)
        folder = stage / interfaces.PYTHON_FOLDER / package.name
        folder.mkdir(parents=True)
        for path in package.inputs:
            (folder / path.name).touch()

    def _step(self, name):
        self.steps.append(name)
        if name in self.failures:
            raise self.failures[name]


@pytest.fixture
def new(tmp_path, monkeypatch):
    for name in ("msg", "requirements", "tools"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("CMakeLists.txt", "package.xml", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    checkout = Checkout(tmp_path)
    monkeypatch.setattr(update, "ROOT", tmp_path)
    monkeypatch.setattr(update, "call", checkout.call)
    monkeypatch.setattr(update, "require_build_tools", lambda *_: None)
    monkeypatch.setattr(update, "require_venv", lambda *_: None)
    monkeypatch.setattr(interfaces, "ROOT", tmp_path)
    monkeypatch.setattr(interfaces, "build", checkout.build)
    monkeypatch.setattr(Environment, "base_python", lambda *_: Path("python3"))
    return checkout


@pytest.fixture
def ready(new):
    new.update()
    return new


def test_the_first_run_does_everything_in_silence_and_the_second_nothing(new, capsys):
    assert new.update() == EVERYTHING
    assert new.update() == []
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("path", "line", "steps"),
    [
        ("msg/srv/New.srv", "---", ["hrc_cell"]),
        ("msg/standard/tf2_msgs/msg/TFMessage.msg", "bool more", ["tf2_msgs"]),
        ("msg/standard/more_msgs/msg/New.msg", "bool more", ["more_msgs"]),
        ("requirements/runtime.txt", "one-more-library==1.0", ["pip"]),
        ("requirements/runtime.txt", "# A comment.", []),
        ("pyproject.toml", "[tool.other]", []),
    ],
)
def test_a_change_repeats_only_what_depends_on_it(ready, path, line, steps):
    ready.edit(path, line)
    assert ready.update() == steps


def test_ros2_launch_finds_each_launch_file_by_walking_the_share_folder(ready):
    ready.edit("launch/new.launch.py")
    assert ready.update() == []
    walked = os.walk(ready.environment.venv / "share" / "hrc_cell")
    assert any("new.launch.py" in names for _, _, names in walked)


def test_a_removed_message_is_uninstalled(ready):
    installed = ready.environment.site_packages / "hrc_cell" / "New.msg"
    ready.edit("msg/New.msg")
    ready.update()
    assert installed.exists()
    (ready.root / "msg/New.msg").unlink()
    ready.update()
    assert not installed.exists()


@pytest.mark.parametrize("step", EVERYTHING)
def test_the_next_run_finishes_an_interrupted_one(new, step):
    with pytest.raises(KeyboardInterrupt):
        new.update(**{step: KeyboardInterrupt})
    assert new.update() == EVERYTHING[0 if step == "pip" else EVERYTHING.index(step) :]
    assert new.update() == []


def test_a_venv_that_pip_left_half_changed_is_made_again(ready):
    ready.edit("requirements/dev.txt", "more==1")
    with pytest.raises(KeyboardInterrupt):
        ready.update(pip=KeyboardInterrupt)
    assert ready.update() == EVERYTHING


@pytest.mark.parametrize(
    ("path", "step"), [("requirements/dev.txt", "pip"), ("msg/A.msg", "hrc_cell")]
)
def test_a_failed_step_leaves_the_venv_as_it_was(ready, path, step):
    ready.edit(path, "wrong")
    with pytest.raises(SetupError):
        ready.update(**{step: SetupError})
    assert (ready.environment.site_packages / "hrc_cell").is_dir()
    assert ready.update() == [step]


def test_a_moved_checkout_gets_a_new_venv(ready):
    ready.environment = Environment(ready.environment.venv.rename(ready.root / "moved"))
    assert ready.update() == EVERYTHING


def test_simultaneous_runs_set_up_once(new):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(update.update, [new.environment] * 4))
    assert new.steps == EVERYTHING


def test_a_ros_installation_gets_no_wheel_and_keeps_its_standard_packages(new):
    new.edit("ros/share/rclpy/package.xml")
    new.environment = Environment(new.root / ".venv-jazzy", new.root / "ros")
    assert new.update() == ["venv", "pip", "hrc_cell"]
    assert [word for word in new.pip_arguments[1:] if word.startswith(("ros-", "xacro"))] == []


def test_the_jazzy_wheels_replace_every_one_of_kilteds(new):
    def wheels():
        return dict(word.split("==") for word in new.pip_arguments[1:] if word.startswith("ros-"))

    new.update()
    kilted = wheels()
    new.environment = Environment(new.root / ".venv-wheels-jazzy", wheels="jazzy")
    assert new.update() == EVERYTHING
    assert kilted.keys() - wheels().keys() == {"ros-ament-cmake-ros-core"}  # New in Kilted.
    assert not kilted.items() & wheels().items()
