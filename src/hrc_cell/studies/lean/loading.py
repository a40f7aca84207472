"""From a scenario's name or path to its scene."""

import os
from pathlib import Path

from hrc_cell.errors import InputError
from hrc_cell.files import home_expanded
from hrc_cell.mechanisms.lean.scenario import Scenario
from hrc_cell.mechanisms.lean.scene import Scene
from hrc_cell.resources import config_dir, shipped_files
from hrc_cell.robot.description import load_tree
from hrc_cell.settings import load_settings, nearest


def scenario_path(name_or_path: str | Path) -> Path:
    """The file of a shipped scenario, or the user's own."""
    shipped, path = shipped_files("lean"), home_expanded(name_or_path)
    if name_or_path in shipped:
        return shipped[str(name_or_path)]
    if not path.suffix and not os.path.lexists(path):
        raise InputError(
            f"there is no scenario '{str(name_or_path)[:80]}'; the nearest is "
            f"'{nearest(path.name, shipped)}'. Give one of {', '.join(shipped)}, or a YAML file."
        )
    return path


def load_scene(name_or_path: str | Path) -> Scene:
    """A scenario with its robot, both checked."""
    path = scenario_path(name_or_path)
    scenario = load_settings(path, Scenario, "lean scenario")
    urdf = scenario.robot.urdf
    if urdf.name == "humanoid" and not os.path.isfile(urdf):  # noqa: PTH113 (never raises)
        urdf = config_dir() / "lean" / "humanoid.urdf"
    tree = load_tree(urdf, package_paths=scenario.robot.package_paths)
    try:
        return Scene(scenario, tree)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
