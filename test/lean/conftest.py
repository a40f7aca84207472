from functools import cache
from pathlib import Path

import pytest

from hrc_cell.mechanisms.lean import find_plan
from hrc_cell.mechanisms.lean.scenario import Scenario
from hrc_cell.mechanisms.lean.scene import Scene
from hrc_cell.studies.lean import load_scene

QUADRUPED = Path(__file__).with_name("quadruped.yaml")


@cache
def _scene(name):
    return load_scene(QUADRUPED if name == "quadruped" else name)


@cache
def _plan(name):
    return find_plan(_scene(name))


@pytest.fixture
def plan_of():
    return _plan


@pytest.fixture
def scene_of():
    """A shipped scene or the quadruped's, with settings changed by their dotted keys."""

    def changed(name, changes=None, tree=None):
        data = _scene(name).scenario.model_dump()
        for key, value in (changes or {}).items():
            *groups, last = key.split(".")
            group = data
            for inner in groups:
                group = group[inner]
            group[last] = value
        return Scene(Scenario.model_validate(data), tree or _scene(name).whole_tree)

    return changed
