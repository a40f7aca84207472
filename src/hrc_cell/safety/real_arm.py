"""What a real arm refuses, and the speed to which it is held at first."""

import re
from collections.abc import Iterable
from pathlib import Path

from hrc_cell.cell.common import Pose
from hrc_cell.cell.load import Cell, shipped_cells
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError
from hrc_cell.settings import load_settings

SIMULATED_SOURCE = "sim"
FIRST_LINK_SPEED, FIRST_SPEED_SCALE = 0.25, 0.25
"""Until `full_speed` is set: m/s for any point of the arm, and the share for each joint."""
FIRST_RUN = "a real arm keeps to 250 mm/s until 'full_speed' is set"
NO_SIMULATION = "a real arm takes no simulated or replayed input"
PLACEHOLDER_SCANNERS = (
    Pose(xyz=(1.1411, 0.8411, 0.3), rpy=(0, 0, 0.7854)),
    Pose(xyz=(-0.5411, -0.8411, 0.3), rpy=(0, 0, -2.3562)),
)
_TUNING = {"lease", "resume_delay", "warning_speed"}
"""To change these settings of an example is not to describe one's own cell."""
_NO_DEVICE = re.compile(r"(^|_)(sim|simulator|gazebo|gz|play|player|replay)(_|$)")


def objections(cell: Cell, path: Path) -> list[str]:
    """Why a real arm would not start in this cell, which was read from `path`."""
    from hrc_cell.safety.check import check_cell

    found = []
    for index, arm in enumerate(cell.settings.arms):
        if arm.driver_settings.has_address and not arm.robot_ip:
            address = f"'arms[{index}].robot_ip'" if cell.others else "robot_ip:=ADDRESS"
            found.append(
                f"the driver {arm.driver} needs the robot's address, which has no default. Give "
                f"{address}, or stand_in:=true to rehearse without a robot."
            )
    if has_placeholders(cell.settings):
        found.append(
            "the safety devices are still the placeholders of 'hrc cell new'. Enter your own "
            "devices where they really are, and then delete the line 'placeholder: true'."
        )
    elif example := _example(cell.settings, path):
        found.append(
            f"a real arm does not start in the shipped example cell {example}, or in a copy with "
            "the same layout and devices. Describe your own cell in a file, and give cell:=FILE."
        )
    elif not cell.settings.safety.own_wiring:
        found += [
            f"the cell fails 'hrc safety check': {problem.message}"
            for problem in check_cell(cell).problems[:3]
        ]
    return found


def has_placeholders(settings: CellFile) -> bool:
    """Whether the file says so, or a scanner is still just where `hrc cell new` put it."""
    safety = settings.safety
    return safety.placeholder or any(s.pose in PLACEHOLDER_SCANNERS for s in safety.scanners)


def require_fit(cell: Cell, path: Path) -> None:
    """Raises `InputError` if the arm is real and has objections, or only a feeder is real."""
    for name, feeder in cell.settings.feeders.items():
        if cell.arm.simulated and not feeder.simulated:
            raise InputError(
                f"'{name}.driver' is {feeder.driver}, but the arm and the safety devices are "
                f"simulated, and would not guard it. Give {name}.driver:=sim, or a real cell."
            )
    if not cell.arm.simulated and (found := objections(cell, path)):
        raise InputError("\n".join(found))


def impostor(topic: str, publishers: Iterable[str]) -> str:
    """Why a safety input with publishers of these node names is no device's, if it is not."""
    for name in publishers:
        if _NO_DEVICE.search(name):
            return f"{topic} comes from the node '{name}', and {NO_SIMULATION}"
    return ""


def _example(settings: CellFile, path: Path) -> str:
    def layout(cell: CellFile) -> list[object]:
        devices = cell.safety.model_dump(exclude=_TUNING)
        return [[arm.base for arm in cell.arms], cell.fixtures, cell.stations, devices]

    for name, shipped in shipped_cells().items():
        same_file = path.exists() and path.samefile(shipped)
        if same_file or layout(load_settings(shipped, CellFile, "cell file")) == layout(settings):
            return name
    return ""
