"""Bring a checkout's venv up to date.

Each step ends by writing a stamp, a digest of its inputs, and removes that stamp before it changes
anything. So an up-to-date venv is recognised without starting a process, and a step that was
interrupted is done again.
"""

import fcntl
import hashlib
import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hrc_setup import ROOT, USUAL_WHEELS, WHEELS, SetupError, call, interfaces, say
from hrc_setup.environment import Environment
from hrc_setup.prerequisites import require_build_tools, require_venv

_HRC_SCRIPT = '#!/bin/sh\nexec "$(dirname "$0")/python" -P -m hrc_cell.cli "$@"\n'


def update(environment: Environment) -> None:
    """Do whatever is out of date, one process at a time."""
    if not _outdated(environment):
        return
    with _lock(environment):
        outdated = _outdated(environment)
        if "venv" in outdated or "requirements" in outdated:
            _install(environment, outdated)
            outdated = _outdated(environment)
        if "shared" in outdated:
            _link_shared_files(environment, outdated["shared"])
        for package in _packages(environment):
            if package.name in outdated:
                _build(environment, package, outdated[package.name])


def _outdated(environment: Environment) -> dict[str, str]:
    """The steps to do, each with the stamp that it will leave."""
    requirements = _requirements(environment)
    wanted = {
        "venv": _digest([str(environment.venv), str(environment.ros_prefix)]),
        "requirements": _digest(requirements),
        "shared": _digest(path.name for path in _launch_files()),
    }
    # What is compiled depends on the ROS 2 under it, and on no other requirement.
    ros = [line for line in requirements if line.startswith("ros-")]
    if environment.ros_prefix:
        ros.append((environment.ros_prefix / "share" / "rclpy" / "package.xml").read_text())
    for package in _packages(environment):
        contents = [f"{path}\n{(ROOT / path).read_bytes().hex()}" for path in package.inputs]
        wanted[package.name] = _digest([*ros, *contents])
    if not environment.python.exists():
        return wanted
    return {step: new for step, new in wanted.items() if _read(_stamp(environment, step)) != new}


def _packages(environment: Environment) -> list[interfaces.Package]:
    return interfaces.packages("" if environment.ros_prefix else environment.wheels)


def _requirements(environment: Environment) -> list[str]:
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    names = ["runtime", "dev"]
    if environment.ros_prefix:
        build = [line for line in build if line.startswith(("cmake", "ninja"))]
    else:
        names.append(WHEELS[environment.wheels])
    if environment.wheels != USUAL_WHEELS:
        build = [line for line in build if not line.startswith("ros-")]
    texts = [(ROOT / "requirements" / f"{name}.txt").read_text() for name in names]
    lines = [line.partition("#")[0].strip() for text in texts for line in text.splitlines()]
    return sorted({*build, *filter(None, lines)})


def _install(environment: Environment, outdated: dict[str, str]) -> None:
    """Install the requirements, into a new venv unless the old one is whole."""
    stamp = _stamp(environment, "requirements")
    previous = _read(stamp)
    pip = [environment.python, "-m", "pip", "install", "--disable-pip-version-check"]
    if environment.ros_prefix:
        # The system's copies of these libraries were compiled for NumPy 1, so none may be reused.
        # pip then removes no old version either, hence the new venv each time.
        pip.append("--ignore-installed")
    if "venv" in outdated or previous is None or environment.ros_prefix:
        _create(environment)
        previous = None
    say("Installing the Python packages (1.6 GB the first time).")
    stamp.unlink(missing_ok=True)
    variables = environment.variables(os.environ)
    variables.pop("PYTHONPATH", None)
    try:
        call([*pip, *_requirements(environment)], variables, "pip failed; the reason is above.")
    except SetupError:
        if previous is not None:  # pip gave up in good order, so the venv is still whole.
            stamp.write_text(previous)
        raise
    for step in {"venv", "requirements"} & outdated.keys():
        _stamp(environment, step).write_text(outdated[step])
    stamp.write_text(_digest(_requirements(environment)))


def _create(environment: Environment) -> None:
    python = environment.base_python(os.environ)
    require_venv(python, os.environ)
    require_build_tools(python, os.environ)
    say(f"Making {environment.venv} from {python}.")
    options = ["--system-site-packages"] if environment.ros_prefix else []
    command = [python, "-I", "-m", "venv", "--clear", *options, environment.venv]
    call(command, os.environ, "The venv could not be made; the reason is above.")

    (environment.site_packages / "hrc_cell.pth").write_text(f"{ROOT / 'src'}\n")
    script = environment.venv / "bin" / "hrc"
    script.write_text(_HRC_SCRIPT)
    script.chmod(0o755)


def _link_shared_files(environment: Environment, digest: str) -> None:
    """Each launch file gets a link of its own, because `ros2 launch` enters no linked folder."""
    share = environment.venv / "share" / "hrc_cell"
    for link in filter(Path.is_symlink, [share / "config", share / "launch"]):
        link.unlink()
    shutil.rmtree(share / "launch", ignore_errors=True)
    (share / "launch").mkdir(parents=True)
    for path in [ROOT / "config", *_launch_files()]:
        (share / path.relative_to(ROOT)).symlink_to(path)
    _stamp(environment, "shared").write_text(digest)


def _launch_files() -> list[Path]:
    return sorted(ROOT.glob("launch/*.py"))


def _build(environment: Environment, package: interfaces.Package, digest: str) -> None:
    """Build aside and then swap the files in, so that a failed build leaves the old one usable."""
    variables = environment.variables(os.environ)
    require_build_tools(environment.python, variables)
    say(f"Building the interfaces of {package.name}.")
    stamp = _stamp(environment, package.name)
    with tempfile.TemporaryDirectory(prefix="stage-", dir=environment.venv) as folder:
        stage = Path(folder)
        interfaces.build(package, stage, environment.python, variables)
        stamp.unlink(missing_ok=True)
        generated = stage / interfaces.PYTHON_FOLDER
        shutil.rmtree(environment.site_packages / package.name, ignore_errors=True)
        _move_files(generated, environment.site_packages)
        _move_files(stage, environment.venv)
    stamp.write_text(digest)


def _move_files(source: Path, destination: Path) -> None:
    """Rename rather than overwrite: a running process keeps the libraries that it has loaded."""
    for path in [path for path in source.rglob("*") if path.is_file()]:
        target = destination / path.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)


@contextmanager
def _lock(environment: Environment) -> Iterator[None]:
    with Path(f"{environment.venv}.lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("Waiting for another set-up to finish.")
            fcntl.flock(file, fcntl.LOCK_EX)
        os.set_inheritable(file.fileno(), True)
        yield


def _stamp(environment: Environment, step: str) -> Path:
    return environment.venv / f"{step}.stamp"


def _read(path: Path) -> str | None:
    try:
        return path.read_text()
    except FileNotFoundError:
        return None


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()
