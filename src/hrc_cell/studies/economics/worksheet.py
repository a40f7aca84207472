"""The worksheet, in the three phases of the method. Anything in it may still be empty."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationInfo, field_validator, model_validator

from hrc_cell.cell.common import beside_the_file
from hrc_cell.cell.safety import BodyRegion
from hrc_cell.settings import Count, Number, Settings, nearest, setting
from hrc_cell.studies.shift.recorded import Recorded
from hrc_cell.studies.shift.settings import Shift

MONEY = "money"
_MOST = 1e12


def _text(doc: str) -> Any:
    return setting(None, max_length=2000, doc=doc)


def _seconds(doc: str) -> Any:
    return setting(None, unit="s", ge=0.01, le=1e6, doc=doc)


class Part(Settings):
    """A group in which a key with nothing after it is one that is not filled in yet."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in given.items() if v not in (None, "") or k not in cls.model_fields}


class Production(Part):
    """The station as it is run today."""

    labour_cost: Number | None = setting(
        None, unit=MONEY, gt=0, le=_MOST, doc="C: what it costs a year to staff the station."
    )
    working_hours: Number | None = setting(
        None, unit="h", ge=1, le=8784, doc="W: the time that it is staffed in a year."
    )
    value_per_workpiece: Number | None = setting(
        None, unit=MONEY, ge=0, le=_MOST, doc="VC: what one workpiece more earns, before labour."
    )
    batches: Number | None = setting(
        None, ge=0.01, le=1e9, doc="N: batches a year that are wanted, whether made today or not."
    )
    batch_size: Number | None = setting(None, ge=1, le=1e9, doc="S_n: workpieces in a batch.")
    changeover: Number = setting(0, unit="s", ge=0, le=1e6, doc="From one batch to the next.")


class Step(Settings):
    """One part of the manual process."""

    name: str = setting(min_length=1, max_length=100, doc="What is done.")
    time: Number = setting(unit="s", ge=0.01, le=1e6, doc="For one workpiece.")


class Workpiece(Part):
    """Whether a person may be touched with it."""

    shape: str | None = _text("The range of workpieces, and their geometry.")
    mass: Number | None = setting(None, unit="kg", ge=0, le=100, doc="Of the heaviest.")
    sharp_edges: bool | None = setting(None, doc="Sharp edges or corners rule out contact.")
    other_hazard: str | None = _text("Anything else that rules it out, such as heat. Or empty.")

    @field_validator("other_hazard", mode="before")
    @classmethod
    def _none_is_no_hazard(cls, hazard: object) -> object:
        word = hazard.casefold().strip(" .-") if isinstance(hazard, str) else None
        return None if hazard is False or word in ("", "no", "none", "n/a") else hazard


class Analysis(Part):
    """What is there today, and what is wanted."""

    production: Production = setting(Production(), doc="The station as it is run today.")
    steps: list[Step] = setting(
        [], max_length=100, doc="The manual process, as [{name: fetch, time: 8}, ...], in s."
    )
    timed_by: str | None = _text("How the steps were timed: MTM, REFA, a stopwatch.")
    material_flow: str | None = _text("Today's layout, and how workpieces arrive and leave.")
    workpiece: Workpiece = setting(Workpiece(), doc="What is handled.")
    scope: str | None = _text("What is planned: one station, a cell, a line.")
    waste: str | None = _text("The waste in the process that automation could remove.")
    automation_level: str | None = _text("How far to automate, and in which stages.")
    targets: str | None = _text("The technical, economic and social figures to judge by.")


class Concept(Part):
    """Who does what, with what, and where."""

    left_to_person: list[str] | None = setting(
        None, max_length=100, doc="The names of the steps that stay manual; [] for none."
    )
    gripper: str | None = _text("How the workpiece is held, and with what force.")
    vision: str | None = _text("Whether a camera is needed, 2D or 3D, and where.")
    logistics: str | None = _text("How workpieces are presented to the robot and taken away.")
    layout: str | None = _text("Where things stand, and the traffic routes.")
    risk_areas: str | None = _text("Where somebody could be hit or clamped.")
    safety_devices: str | None = _text(
        "Scanners, curtains and mats, and the modes that they serve."
    )


class Interaction(Part):
    """How much of the time somebody is near the robot."""

    share: Number | None = setting(
        None, ge=0, le=1, doc="Alpha: the share of the time with somebody near enough to slow it."
    )
    close: Number | None = setting(
        None, ge=0, le=1, doc="Of that, the share so close that an industrial robot stops."
    )


class CycleTimes(Part):
    """For one workpiece, if the robot stayed in one mode."""

    full_speed: Number | None = _seconds("ET_FS: with nobody near.")
    separation: Number | None = _seconds("ET_SSM: slowed by speed and separation monitoring.")


class CobotCycleTimes(CycleTimes):
    """A cobot has a third mode."""

    collaborative: Number | None = _seconds("ET_CS: at the collaborative speed.")


class Industrial(Part):
    """One robot, without a fence."""

    investment: Number | None = setting(
        None, unit=MONEY, ge=0, le=_MOST, doc="I_0: equipment, commissioning and training."
    )
    running_cost: Number | None = setting(
        None, unit=MONEY, ge=0, le=_MOST, doc="COF: maintenance, service and energy, a year."
    )
    residual_value: Number = setting(0, unit=MONEY, ge=0, le=_MOST, doc="L: after the last year.")
    changeover: Number | None = setting(
        None, unit="s", ge=0, le=1e6, doc="From one batch to the next. Empty: as by hand."
    )
    cell: str | None = _text("A cell file or a shipped cell, which gives the permitted speeds.")
    robot: str | None = _text("In place of that cell's robot.")
    separation_distance: Number | None = setting(
        None, unit="m", gt=0, le=50, doc="Of a person who slows it, from its base. Empty: midway."
    )
    cycle_times: CycleTimes = setting(CycleTimes(), doc="These replace what is measured.")
    path_length: Number | None = setting(
        None, unit="m", gt=0, le=1e4, doc="The tool's way in a cycle, to estimate slower cycles."
    )
    dwell: Number = setting(0, unit="s", ge=0, le=1e6, doc="The part of a cycle with no motion.")
    interaction: Interaction = setting(Interaction(), doc="Its own, in place of all others.")
    simulate: bool = setting(False, doc="Measure shares and cycle times in 'planning.shift'.")
    recorded: Recorded | None = setting(None, doc="Or read them from a recorded shift.")

    @field_validator("cell", "robot")
    @classmethod
    def _find_the_file(cls, name: str, info: ValidationInfo) -> str:
        return str(beside_the_file(Path(name), info)) if Path(name).suffix else name

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.simulate and self.recorded:
            raise ValueError("give 'simulate' or 'recorded', and not both")
        if not self.cell and (self.simulate or self.robot):
            raise ValueError("'simulate' and 'robot' need a 'cell'")
        if self.dwell > (self.cycle_times.full_speed or self.dwell):
            raise ValueError("'dwell' is a part of 'cycle_times.full_speed', so it is no longer")
        return self


class Cobot(Industrial):
    """It goes on slowly where the other stops."""

    cycle_times: CobotCycleTimes = setting(CobotCycleTimes(), doc="These replace what is measured.")
    body_regions: list[BodyRegion] = setting(
        [], max_length=12, doc="What it can hit, as [hand, forearm, chest]. Empty: the cell's."
    )
    can_clamp: bool | None = setting(None, doc="Whether it can trap them. Empty: the cell's.")
    measured_speed: Number | None = setting(
        None, unit="m/s", ge=0.001, le=2, doc="S_CS from collision tests; replaces the estimate."
    )
    grip_force: Number | None = setting(None, unit="N", ge=0, le=1e5, doc="Of its gripper.")


class Planning(Part):
    """The two robots in detail."""

    years: Count | None = setting(None, ge=1, le=50, doc="T: the years of use.")
    interest: Number | None = setting(None, ge=0, le=1, doc="i: a year; 0.08 for 8 %.")
    interaction: Interaction = setting(Interaction(), doc="For a robot that is not measured.")
    shift: Shift = setting(Shift(), doc="What is simulated, the same for both robots.")
    industrial: Industrial = setting(Industrial(), doc="The fenceless industrial robot.")
    cobot: Cobot = setting(Cobot(), doc="The cobot.")
    handling_test: str | None = _text("The trial of gripper, camera and racks together.")
    risk_assessment: str | None = _text("Where the risk assessment and the zones are on file.")
    final_layout: str | None = _text("Where the final layout is on file.")


class Worksheet(Part):
    """One work station, to be automated or not."""

    version: Literal[1] = setting(doc="Version of the file format: 1.")
    title: str = setting("", max_length=100, doc="For the report.")
    currency: str = setting("", max_length=8, doc="Of all money here, such as EUR.")
    analysis: Analysis = setting(Analysis(), doc="Phase 1: what is there, and what is wanted.")
    concept: Concept = setting(Concept(), doc="Phase 2: who does what, with what, and where.")
    planning: Planning = setting(Planning(), doc="Phase 3: the two robots in detail.")

    @model_validator(mode="after")
    def _steps_are_known(self) -> Self:
        names = [step.name for step in self.analysis.steps]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two steps are called '{twice[0]}'; give each its own name")
        for name in self.concept.left_to_person or ():
            if name not in names:
                hint = f"the nearest is '{nearest(name, names)}'" if names else "list the steps"
                raise ValueError(
                    f"'concept.left_to_person' has '{name[:100]}', which is not in "
                    f"'analysis.steps'; {hint}"
                )
        return self
