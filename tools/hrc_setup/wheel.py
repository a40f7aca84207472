"""Stage the wheel's generated and shared files, in pip's build environment."""

import importlib.metadata
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from hrc_setup import ROOT, USUAL_WHEELS, interfaces
from hrc_setup.prerequisites import require_build_tools


def stage_files(stage: Path, inherited: Mapping[str, str]) -> None:
    """Fill the prefix `stage`, building against the ROS wheels even if a ROS 2 is sourced."""
    python = Path(sys.executable)
    require_build_tools(python, inherited)
    prefix = _ros_wheels_prefix()
    variables = {
        **inherited,
        "AMENT_PREFIX_PATH": f"{prefix}{os.pathsep}{stage}",
        "PATH": f"{prefix / 'bin'}{os.pathsep}{inherited.get('PATH', os.defpath)}",
    }
    for package in interfaces.packages(USUAL_WHEELS):
        interfaces.build(package, stage, python, variables)
    for name in interfaces.SHARED_FOLDERS:
        shutil.copytree(
            ROOT / name,
            stage / "share" / "hrc_cell" / name,
            ignore=shutil.ignore_patterns("__pycache__"),
        )


def _ros_wheels_prefix() -> Path:
    """Where pip put the build requirements, which is not sys.prefix in an isolated build."""
    site_packages = Path(str(importlib.metadata.distribution("ros-ament-cmake").locate_file("")))
    return next(path for path in site_packages.parents if (path / "share" / "ament_cmake").is_dir())
