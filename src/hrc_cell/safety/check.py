"""Checks a cell's layout against its own stopping time. This is no certified assessment."""

from dataclasses import dataclass

from hrc_cell.cell.grippers import FORCE_LIMIT
from hrc_cell.cell.load import Cell
from hrc_cell.errors import InputError
from hrc_cell.safety.contact import contact_speed
from hrc_cell.safety.layout import sight, ways
from hrc_cell.safety.layout.findings import Problem, Spacing
from hrc_cell.safety.layout.floor import Floor
from hrc_cell.safety.layout.hazard import Hazard
from hrc_cell.safety.layout.reach import Reach
from hrc_cell.safety.layout.spacing import spacings, too_close
from hrc_cell.safety.stopping import longest_stopping_time

_CAVEATS = (
    "This is no certified assessment, and replaces no risk assessment.",
    (
        "ISO 13855 and ISO/TS 15066 themselves were not read. K, C, the scanner's heights, the "
        "mat's width and the body-region table are from secondary sources; a term marked "
        "'unverified' has no source. The rules for gaps, fences and reaching over them are this "
        "check's own."
    ),
    (
        "Not covered: reaching over or under a curtain, climbing onto a bench inside the cell, "
        "held parts, and shadows of people or of the arm."
    ),
)


@dataclass(frozen=True, eq=False)
class Report:
    """What `check_cell` found."""

    spacings: tuple[Spacing, ...]
    problems: tuple[Problem, ...]
    stopping_time: float
    """s, from full speed."""
    contact_speed: float | None
    """m/s, if the cell limits power and force."""
    notes: tuple[str, ...]
    reach: Reach
    floor: Floor

    @property
    def passed(self) -> bool:
        """Whether there is no problem."""
        return not self.problems


def check_cell(cell: Cell) -> Report:
    """Check distances, ways in, what the scanners see, and power and force limiting."""
    settings, reach = cell.settings, Hazard(cell)
    floor = Floor(settings, reach)
    measured = spacings(cell, floor, reach)
    open_ways = list(ways.way_round(floor))
    fed = bool(settings.feeders)
    problems = open_ways + [too_close(one, feeders=fed) for one in measured if one.too_close]
    if not problems:  # Either of those would be found again, as a hand that gets in.
        problems += ways.reach_in(floor)
    if not open_ways:
        problems += ways.reach_over(floor, reach)
    problems += ways.reach_out_of_station(floor, settings.stations)
    problems += ways.unwatched_floor(floor)
    problems += ways.narrow_mats(floor, measured)
    problems += sight.mounting(settings.safety.scanners)
    problems += sight.unseen(settings, floor)
    speed, refusal = _contact(cell, reach)
    if refusal:
        problems.append(Problem("power_and_force", (cell.robot.name,), refusal))
    for arm, force in _grip_forces(cell).items():
        if force > FORCE_LIMIT:
            message = (
                f"The gripper of {arm} can close with {force:g} N, and beside people the limit is "
                f"{FORCE_LIMIT:g} N. Turn it down, and correct its 'force'."
            )
            problems.append(Problem("grip_force", (arm,), message))
    stop = longest_stopping_time(cell)
    return Report(tuple(measured), tuple(problems), stop, speed, _notes(cell), reach, floor)


def _grip_forces(cell: Cell) -> dict[str, float]:
    grippers = {limb.name: limb.tool.gripper for limb in cell.all_limbs if limb.tool}
    return {arm: one.force for arm, one in grippers.items() if one and one.kind != "vacuum"}


def _contact(cell: Cell, reach: Reach) -> tuple[float | None, str]:
    """The contact speed, or why there is none. Loading the cell has made sure of a cobot."""
    if (settings := cell.settings.safety.power_and_force) is None:
        return None, ""
    tools = [sum(tool.mass for tool in arm.tools) for arm in cell.settings.arms]
    masses = zip(reach.moving_masses, tools, strict=True)
    try:
        return min(contact_speed(settings, *own) for own in masses), ""
    except InputError as error:
        return None, str(error)


def _notes(cell: Cell) -> tuple[str, ...]:
    notes = []
    if cell.settings.safety.own_wiring:
        notes.append("The cell declares 'own_wiring', of which this check knows nothing.")
    for name, feeder in cell.settings.feeders.items():
        notes.append(
            f"The floor of '{name}' counts as the arm's reach. Its stopping time, "
            f"{feeder.stopping_time:.2f} s, follows from its settings and was not measured."
        )
    if cell.others or cell.settings.feeders:
        notes.append("Every device is judged by the robot that takes longest to stop.")
    if any(arm.servo.stopping_time is None for arm in cell.settings.arms):
        notes.append(
            "The stopping time follows from the joints' limits and was not measured. Measure it "
            "with 'hrc safety stop-test', and enter it as 'servo.stopping_time'."
        )
    contact = cell.settings.safety.power_and_force
    if contact and contact.measured_speed is None:
        notes.append("The contact speed is an estimate from forces alone; pressure needs a test.")
    for arm, force in _grip_forces(cell).items():
        notes.append(f"The gripper of {arm} is taken to have {force:g} N, its 'force'. Measure it.")
    estimates = [f"{v.robot.name}: {text}" for v in cell.views for text in v.robot.estimates]
    return (*notes, *dict.fromkeys(estimates), *_CAVEATS)
