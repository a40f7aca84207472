"""Which venv a checkout uses, and the environment variables of what runs in it."""

import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hrc_setup import ROOT, USUAL_WHEELS, WHEELS, SetupError
from hrc_setup.prerequisites import succeeds

# The ROS wheels restart Python to extend LD_LIBRARY_PATH unless this is set. Children inherit it,
# so it may come from another venv: we set the path ourselves, and then the variable.
_WHEELS_READY = "_ROS_WHEELS_BOOTSTRAP_COMPLETE"


@dataclass(frozen=True)
class Environment:
    """A checkout's venv, on the ROS wheels or, with `ros_prefix`, on a ROS 2 installation."""

    venv: Path
    ros_prefix: Path | None = None
    wheels: str = USUAL_WHEELS

    @classmethod
    def select(cls, variables: Mapping[str, str]) -> "Environment":
        """Choose .venv, or a venv of its own for any other ROS 2, so that no two ever mix."""
        if os.pathsep in str(ROOT) or ";" in str(ROOT):
            raise SetupError(f"Search paths cannot hold the ':' or ';' in {ROOT}; move the folder.")
        if variables.get("ROS_VERSION") == "1":
            raise SetupError("ROS 1 is sourced and would hide ROS 2's messages; use a new shell.")
        wheels = variables.get("HRC_WHEELS", "")
        if wheels and wheels not in WHEELS:
            raise SetupError(f"HRC_WHEELS is {wheels[:80]}; choose {' or '.join(WHEELS)}.")
        if distro := variables.get("ROS_DISTRO"):
            for prefix in map(Path, _split(variables, "AMENT_PREFIX_PATH")):
                if (prefix / "share" / "rclpy").is_dir():
                    if wheels:
                        raise SetupError(
                            f"HRC_WHEELS is set, and the wheels would mix with the ROS 2 in "
                            f"{prefix}; unset it, or use a shell with no ROS 2 sourced."
                        )
                    return cls(ROOT / f".venv-{distro}", prefix)
        if wheels in ("", USUAL_WHEELS):
            return cls(ROOT / ".venv")
        return cls(ROOT / f".venv-wheels-{wheels}", wheels=wheels)

    @property
    def python(self) -> Path:
        """The venv's interpreter."""
        return self.venv / "bin" / "python"

    @property
    def site_packages(self) -> Path:
        """The venv's package folder, once the venv exists."""
        return next(self.venv.glob("lib/python3*/site-packages"))

    def base_python(self, variables: Mapping[str, str]) -> Path:
        """The Python to make the venv from: this one, or the one that rclpy was built for."""
        ours = Path(sys.executable).resolve()
        if self.ros_prefix is None:
            return ours
        if "HRC_PYTHON" in variables:
            candidates = [ours]
        else:
            # A venv or conda on PATH lacks the system's packages, which ROS 2 needs.
            names = [path.parts[-3] for path in self.ros_prefix.glob("lib/python3*/*/rclpy")]
            folders = ["/usr/bin", *_split(variables, "PATH")]
            found = [shutil.which(name, path=folder) for name in names for folder in folders]
            candidates = [*(Path(path).resolve() for path in found if path), ours]
        for python in dict.fromkeys(candidates):
            if succeeds(python, "import tomllib, rclpy.node", variables):
                return python
        raise SetupError(
            f"No Python 3.11 or newer imports the rclpy in {self.ros_prefix}; source Jazzy or "
            "newer, name its Python in HRC_PYTHON, or use a shell with no ROS 2 sourced."
        )

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """`inherited` with this checkout ahead of any installed copy on every search path."""
        first = {
            "AMENT_PREFIX_PATH": [self.venv],
            "LD_LIBRARY_PATH": [self.venv / "lib", *sorted(self.site_packages.glob("ros_*.libs"))],
            "PATH": [self.venv / "bin"],
        }
        if "PYTHONPATH" in inherited:  # It outranks the venv, and may hold a colcon install of us.
            first["PYTHONPATH"] = [ROOT / "src", self.site_packages]
        variables = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", **inherited}
        for name, paths in first.items():
            entries = dict.fromkeys([*map(str, paths), *_split(inherited, name)])
            variables[name] = os.pathsep.join(entries)
        variables.pop("PYTHONHOME", None)
        return variables | {"VIRTUAL_ENV": str(self.venv), _WHEELS_READY: "1"}


def _split(variables: Mapping[str, str], name: str) -> list[str]:
    return [entry for entry in variables.get(name, "").split(os.pathsep) if entry]
