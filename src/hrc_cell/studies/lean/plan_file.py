"""A plan as JSON, version 1."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from hrc_cell.documents import parse_json
from hrc_cell.errors import InputError
from hrc_cell.files import read_text, write_atomic
from hrc_cell.mechanisms.lean.plan import Plan, Stage
from hrc_cell.mechanisms.lean.scenario import Name, UrdfName, Vector, require_known
from hrc_cell.mechanisms.lean.scene import MAX_JOINTS, Contact, Scene
from hrc_cell.robot.frames import from_quaternion, quaternion_xyzw
from hrc_cell.settings import Number, Settings, setting, validate_settings

MAX_BYTES, MAX_SAMPLES = 64 * 2**20, 100_000
Value = Annotated[Number, Field(ge=-1000, le=1000)]


class _Contact(Settings):
    patch: Name = setting(doc="A patch of the scenario.")
    surface: Name = setting(doc="A surface of the scenario.")
    xyz: Vector = setting(unit="m", doc="Of the patch's centre, or of a ball's point of contact.")
    xyzw: tuple[Value, Value, Value, Value] = setting(doc="Its z is the surface's normal.")


class _Stage(Settings):
    contacts: list[_Contact] = setting(min_length=1, max_length=12, doc="Held throughout.")
    path: list[list[Value]] = setting(min_length=2, doc="Rows of xyz, xyzw and the joints.")


class _PlanFile(Settings):
    version: Literal[1] = setting(doc="Of the format.")
    joints: list[UrdfName] = setting(max_length=MAX_JOINTS, doc="The order in each row.")
    stages: list[_Stage] = setting(min_length=1, doc="One for each set of contacts.")

    @model_validator(mode="after")
    def _has_whole_rows(self) -> Self:
        if sum(len(stage.path) for stage in self.stages) > MAX_SAMPLES:
            raise ValueError(f"the plan has more than the limit of {MAX_SAMPLES} samples")
        for index, stage in enumerate(self.stages):
            if any(len(row) != 7 + len(self.joints) for row in stage.path):
                raise ValueError(f"each row of 'stages[{index}].path' needs xyz, xyzw and joints")
            turns = [row[3:7] for row in stage.path] + [list(c.xyzw) for c in stage.contacts]
            if np.abs(np.linalg.norm(turns, axis=1) - 1).max() > 1e-3:
                raise ValueError(f"a quaternion in 'stages[{index}]' is not of length 1")
        return self


def save_plan(path: Path, plan: Plan) -> None:
    """To a nanometre."""

    def stored(contact: Contact) -> dict[str, object]:
        pose = contact.world_T_contact
        xyz, xyzw = (part.round(9).tolist() for part in (pose[:3, 3], quaternion_xyzw(pose)))
        return {"patch": contact.patch, "surface": contact.surface, "xyz": xyz, "xyzw": xyzw}

    stages = [
        {"contacts": list(map(stored, stage.contacts)), "path": stage.path.round(9).tolist()}
        for stage in plan.stages
    ]
    text = json.dumps({"version": 1, "joints": plan.joints, "stages": stages})
    write_atomic(path, (text.replace("], [", "],\n[") + "\n").encode())


def load_plan(path: Path, scene: Scene) -> Plan:
    """A plan with the scene's joints, patches and surfaces. `verify` says whether it is good."""
    data = parse_json(read_text(path, MAX_BYTES, "plan"), path)
    file = validate_settings(data, _PlanFile, str(path))
    contacts = [contact for stage in file.stages for contact in stage.contacts]
    hint = "Give the scenario that it was planned in."
    if sorted(file.joints) != sorted(scene.joints):
        raise InputError(f"{path}: the plan's joints are not those of the robot. {hint}")
    try:
        require_known((c.patch for c in contacts), scene.patches, "contacts", "patch")
        require_known((c.surface for c in contacts), scene.surfaces, "contacts", "surface")
    except ValueError as error:
        raise InputError(f"{path}: {error}. {hint}") from error
    columns = [*range(7), *(7 + file.joints.index(name) for name in scene.joints)]
    stages = (
        Stage(
            tuple(
                Contact(c.patch, c.surface, from_quaternion(c.xyz, c.xyzw)) for c in one.contacts
            ),
            np.array(one.path)[:, columns],
        )
        for one in file.stages
    )
    return Plan(scene.joints, tuple(stages))
