"""What an identification tells its user, and the file that it leaves."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from hrc_cell.cell.load import Cell, Limb
from hrc_cell.files import check_outputs, write_atomic
from hrc_cell.identify.coupling import AXES, CouplingFit
from hrc_cell.identify.friction import FOLDS, SLOW, FrictionFit
from hrc_cell.identify.friction_checks import rms
from hrc_cell.identify.payload import PayloadFit
from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import Waypoints
from hrc_cell.settings import Settings
from hrc_cell.text import printable


class Report(NamedTuple):
    """A result, for the file, for a person, and for `--json`."""

    kind: str
    """The cell file's key for the result."""
    group: str
    """Where in the cell file that key goes."""
    result: Settings
    lines: list[str]
    figures: dict[str, Any]

    def cell_line(self, path: Path) -> str:
        """What makes a cell use the file."""
        return f"{self.kind}: {json.dumps(str(path.absolute()), ensure_ascii=False)}"


def save(report: Report, path: Path, origin: str, *, overwrite: bool) -> None:
    """`origin` says where the data came from."""
    check_outputs([path], overwrite=overwrite)
    data = report.result.model_dump(mode="json", exclude_none=True, exclude_unset=True)
    text = yaml.safe_dump(data, sort_keys=False, default_flow_style=None, width=120)
    write_atomic(path, f"# Identified from {printable(origin)}.\n{text}".encode())


def announcement(waypoints: Waypoints, top_speed: float) -> list[str]:
    """What a motion will do."""
    turns = np.degrees(waypoints.positions - waypoints.positions[0])
    ranges = zip(waypoints.names, turns.min(axis=0), turns.max(axis=0), strict=True)
    return [
        (
            f"The arm will move for {waypoints.times[-1]:.0f} s, at up to {1e3 * top_speed:.0f} "
            "mm/s, and come back to where it stands:"
        ),
        *(
            f"  {name}: {low:+.0f} to {high:+.0f} degrees"
            for name, low, high in ranges
            if high > low
        ),
        "The path clears the cell file's fixtures, and the tool goes no lower than it is now.",
        "Workpieces, wires and cables are not checked. Ctrl-C stops the arm.",
    ]


def friction_report(fit: FrictionFit, cell: Cell) -> Report:
    """A table of the joints that were fitted."""
    width = max(map(len, fit.errors))
    headings = "coulomb", "viscous", "rotor", "before", "held out", "slow"
    lines = [
        f"{'joint':{width}}" + "".join(f"{heading:>10}" for heading in headings),
    ]
    for name, error in fit.errors.items():
        joint = fit.dynamics.joints[name]
        friction = [joint.coulomb, joint.viscous, joint.rotor_inertia]
        values = *([None] * 3 if joint.rotor_inertia is None else friction), *error
        cells = ["-" if value is None else f"{value:.3f}" for value in values]
        lines.append(f"{name:{width}}" + "".join(f"{cell:>10}" for cell in cells))
    lines += [
        "In N m, N m s/rad and kg m^2. The last three are RMS errors in N m: with no fit; on each",
        f"of {FOLDS} stretches, fitted to the others; and the same below {SLOW:g} rad/s.",
    ]
    if cell.wrench_source not in ("motor_torque", "joint_torque"):
        lines.append("This cell takes no wrench from joint torques; 'force.source' chooses that.")
    errors = {
        name: dict(zip(("before_nm", "held_out_nm", "held_out_slow_nm"), error, strict=True))
        for name, error in fit.errors.items()
    }
    return Report("dynamics", f"arms[{cell.index}].force", fit.dynamics, lines, {"errors": errors})


def payload_report(fit: PayloadFit, cell: Cell, limb: Limb) -> Report:
    """For that arm's tool."""
    payload, place = fit.payload, [tool is limb.tool for tool in cell.arm.tools].index(True)
    lines = [
        (
            f"Mass {payload.mass:.3f} kg, centred at "
            f"{_listed(1e3 * np.array(payload.centre), '.1f')} mm in the flange's frame."
        ),
        f"Bias {_listed(payload.bias[:3], '.2f')} N and {_listed(payload.bias[3:], '.3f')} N m.",
        (
            f"Left at each of {len(fit.force_left)} poses, fitted to the others: "
            f"{rms(fit.force_left):.2f} N RMS, and at worst {fit.force_left.max():.2f} N and "
            f"{fit.torque_left.max():.3f} N m."
        ),
    ]
    figures = {
        "poses": len(fit.force_left),
        "held_out_rms_n": rms(fit.force_left),
        "held_out_max_n": float(fit.force_left.max()),
        "held_out_max_nm": float(fit.torque_left.max()),
    }
    return Report("payload", f"arms[{cell.index}].tools[{place}]", payload, lines, figures)


def coupling_report(fit: CouplingFit) -> Report:
    """A row for each axis."""
    errors, worst = np.sqrt(np.mean(fit.left**2, axis=0)), np.abs(fit.left).max(axis=0)
    lines = [f"Left of each of {len(fit.left)} loads, fitted to the others, in N and N m:"]
    lines += [
        f"  {axis}: {error:.3g} RMS, at worst {most:.3g} ({most / greatest:.2%} of {greatest:g})"
        for axis, error, most, greatest in zip(AXES, errors, worst, fit.greatest, strict=True)
    ]
    lines.append(
        f"With no load the signals are {_listed(fit.offsets, '.4g')}. The file leaves that out: "
        "it is bias, which 'hrc identify payload' finds."
    )
    figures = {
        "loads": len(fit.left),
        "offsets": fit.offsets.tolist(),
        "condition": fit.condition,
        "held_out_rms": dict(zip(AXES, errors.tolist(), strict=True)),
        "held_out_max": dict(zip(AXES, worst.tolist(), strict=True)),
    }
    return Report("coupling", "arms[0].tools[0].sensor", fit.coupling, lines, figures)


def _listed(values: Array | tuple[float, ...], form: str) -> str:
    return "(" + ", ".join(f"{value:z{form}}" for value in values) + ")"
