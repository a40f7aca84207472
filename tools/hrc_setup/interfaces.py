"""Generate and compile interface packages with CMake, for the venv and for the wheel alike."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hrc_setup import ROOT, call

PYTHON_FOLDER = "python"
"""Where in a staging prefix the Python packages are."""

SHARED_FOLDERS = ("config", "launch")
"""The folders of the checkout that belong in share/hrc_cell."""

_LACKING = {("jazzy", "control_msgs"): ("int32 index", "int32 multi_dof_index")}
"""The fields in msg/standard/, which is Kilted's, that another distribution's package lacks."""


@dataclass(frozen=True)
class Package:
    """An interface package. Paths are relative to the checkout.

    Attributes:
        name: The ROS package's name.
        project: The folder of its CMakeLists.txt.
        options: What that project needs on CMake's command line.
        inputs: Every file that the build reads.
        ros_wheels: Whether it is built against the ROS wheels.
        left_out: Lines of its inputs that the build must not see.
    """

    name: str
    project: str
    options: tuple[str, ...]
    inputs: tuple[Path, ...]
    ros_wheels: bool
    left_out: tuple[str, ...] = ()


def packages(wheels: str) -> list[Package]:
    """The packages to build on that distribution's wheels, in order.

    Without `wheels` they are built on a ROS 2 installation, which has the standard ones already.
    """
    ros_wheels = bool(wheels)
    names = [path.name for path in _find("msg/standard/*")] if ros_wheels else []
    standard = [
        Package(
            name,
            "tools/cmake/standard",
            (f"-DHRC_PACKAGE={name}",),
            _find("tools/cmake/*.cmake", "tools/cmake/standard/*", f"msg/standard/{name}/*/*"),
            ros_wheels,
            _LACKING.get((wheels, name), ()),
        )
        for name in names
    ]
    project = _find("CMakeLists.txt", "package.xml", "tools/cmake/*.cmake", "tools/cmake/*.in")
    fields = _find("msg/*.msg", "msg/srv/*.srv", "msg/action/*.action")
    own = Package("hrc_cell", ".", ("-DHRC_INSTALL_SOURCES=OFF",), project + fields, ros_wheels)
    return [*standard, own]


def _find(*patterns: str) -> tuple[Path, ...]:
    found = [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]
    return tuple(path.relative_to(ROOT) for path in found if path.name[0].isalpha())


def build(package: Package, stage: Path, python: Path, variables: Mapping[str, str]) -> None:
    """Build `package` from nothing and install it in the prefix `stage`.

    Args:
        package: What to build.
        stage: Receives include/, lib/, share/ and PYTHON_FOLDER.
        python: Runs the generators; the extensions are built for it.
        variables: The environment, with cmake and ninja on PATH and ROS 2 on AMENT_PREFIX_PATH.
    """
    failure = f"The interfaces of {package.name} did not build; the reason is above."
    variables = {**variables, "CMAKE_PREFIX_PATH": variables["AMENT_PREFIX_PATH"]}
    jobs = variables.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    with tempfile.TemporaryDirectory(prefix="hrc_cell-build-") as folder:
        # From a copy: CMake refuses NumPy's headers from a venv inside the source folder.
        source, binary = Path(folder, "source"), Path(folder, "binary")
        for path in package.inputs:
            (source / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / path, source / path)
            for line in package.left_out:
                (source / path).write_text((source / path).read_text().replace(f"\n{line}\n", "\n"))
        configure = [
            *("cmake", "-S", source / package.project, "-B", binary, "-G", "Ninja", "-Wno-dev"),
            "-DBUILD_TESTING=OFF",
            "-DCMAKE_BUILD_TYPE=Release",
            f"-DCMAKE_INSTALL_PREFIX={stage}",
            "-DHRC_PYTHON_ONLY=ON",
            f"-DPYTHON_INSTALL_DIR={PYTHON_FOLDER}",
            f"-DPython3_EXECUTABLE={python}",
            *package.options,
        ]
        if package.ros_wheels:
            configure.append(f"-DCMAKE_PROJECT_INCLUDE={source}/tools/cmake/ros_wheels.cmake")
        call(configure, variables, failure)
        call(["cmake", "--build", binary, "--parallel", jobs], variables, failure)
        call(["cmake", "--install", binary, "--strip"], variables, failure)

    generated = stage / PYTHON_FOLDER
    for unwanted in [*generated.glob("*.egg-info"), *generated.rglob("__pycache__")]:
        shutil.rmtree(unwanted)
    for path in list(generated.rglob("*.c")):
        path.unlink()
    (generated / "hrc_cell" / "__init__.py").unlink(missing_ok=True)  # The one in src/ counts.
