"""`hrc robot calibration`: a Universal Robots arm's own kinematics, into a file."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.errors import InputError
from hrc_cell.files import check_outputs, write_atomic
from hrc_cell.text import printable


def calibration(
    robot_ip: Annotated[str, typer.Option(help="The controller's address.", show_default=False)],
    robot: Annotated[str, typer.Option(help="Its model: ur10e, ur5, or a robot file.")] = "ur10e",
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path(
        "calibration.yaml"
    ),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace that file if it exists.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Read a Universal Robots arm's factory calibration from its controller. Nothing moves."""
    import yaml

    from hrc_cell.cell.arms import Arm
    from hrc_cell.drivers.rtde.services import read_table
    from hrc_cell.robot.description import load_robot
    from hrc_cell.robot.ur_kinematics import calibrated, nominal_table
    from hrc_cell.settings import validate_settings

    if not validate_settings({"robot_ip": robot_ip}, Arm, "arguments").robot_ip:
        raise InputError("--robot-ip is empty. Give the controller's address.")
    check_outputs([output], [Path(robot)], overwrite=overwrite)
    model = load_robot(robot)
    nominal, table = nominal_table(model), read_table(robot_ip)
    apart = table.distance(nominal)
    off = f"flange is up to {1e3 * apart:.2f} mm from where a nominal {model.name} has it"
    try:
        calibrated(model, table)
    except InputError:
        raise InputError(f"this arm is another model: its {off}. Give --robot.") from None
    data = {"version": 1} | {name: list(column) for name, column in table._asdict().items()}
    text = yaml.safe_dump(data, sort_keys=False, default_flow_style=None, width=200)
    comment = f"# The kinematics of the {printable(model.name)} at {robot_ip}."
    write_atomic(output, f"{comment}\n{text}".encode())
    line = f"calibration: {json.dumps(str(output.absolute()), ensure_ascii=False)}"
    say(f"This arm's {off}.")
    say(f"Wrote {output}. Put this under 'arms[0].rtde' in the cell file, and restart the cell:")
    say(f"  {line}")
    if as_json:
        where = {"file": str(output), "cell_group": "arms[0].rtde", "cell_line": line}
        print_json({"calibration": data, "largest_deviation": apart, **where})
