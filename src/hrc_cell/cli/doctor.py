"""`hrc doctor`: whether this PC, the network and the controller are ready for a real arm."""

import getpass
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.findings import as_text, failures
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.errors import InputError

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell
    from hrc_cell.drivers.hookup import Hookup
    from hrc_cell.drivers.kinds import Finding


def doctor(
    cell: Annotated[str, typer.Argument(help="A cell file, or a shipped cell.")] = "",
    robot: Annotated[str, typer.Option(help="In place of the cell's robot.")] = "",
    driver: Annotated[str, typer.Option(help="In place of the cell's driver.")] = "",
    robot_ip: Annotated[str, typer.Option(help="In place of the cell's robot_ip.")] = "",
    which: Annotated[str, typer.Option("--arm", help="Of several robots, which.")] = "",
    seconds: Annotated[float, typer.Option(help="For how long to time the servo.")] = 10.0,
    as_json: JsonOption = False,
) -> None:
    """Check this PC, the network and the robot's controller. Nothing moves, and no program starts.

    With no robot_ip, it contacts nothing and checks only this PC. Run it before the cell is
    launched. The exit status is 1 if a check fails.
    """
    from hrc_cell.cell.arms import usual_robot
    from hrc_cell.cell.load import cell_path, load_cell

    if not 1 <= seconds <= 600:
        raise InputError(f"--seconds is {seconds:g}. Give 1 to 600.")
    if driver and not (cell or robot):
        robot = usual_robot(driver)
    loaded = load_cell(cell, robot=robot, driver=driver, robot_ip=robot_ip).chosen(which)
    arm = loaded.arm
    if robot_ip and arm.simulated:
        fix = "Give --driver too" if arm.driver == "sim" else "Take 'stand_in' out of the cell file"
        raise InputError(f"--robot-ip is given, but the cell is simulated. {fix}.")
    asks = not arm.simulated and bool(arm.robot_ip or not arm.driver_settings.has_address)
    where = f" at {arm.robot_ip}" if asks and arm.robot_ip else ""
    say(
        f"Checking for {loaded.robot.name}{where}, with the driver {arm.driver}. Nothing will move."
    )
    findings = []
    for finding in _checks(loaded, cell_path(cell), seconds, asks=asks):
        findings.append(finding)
        (say if as_json else typer.echo)(as_text(finding))
    failed = failures(findings)
    warnings = sum(finding.verdict == "warning" for finding in findings)
    summary = f"Failed: {', '.join(failed)}." if failed else "Nothing failed."
    summary += f" Warnings: {warnings}." if warnings else ""
    say(summary if asks else f"{summary} Only this PC was checked; no robot was contacted.")
    if as_json:
        print_json(
            {
                "passed": not failed,
                "robot": loaded.robot.name,
                "driver": arm.driver,
                "robot_ip": arm.robot_ip if where else None,
                "only_this_pc": not asks,
                "findings": [finding._asdict() for finding in findings],
            }
        )
    raise typer.Exit(int(bool(failed)))


def _checks(cell: "Cell", path: Path, seconds: float, *, asks: bool) -> Iterator["Finding"]:
    from hrc_cell.drivers.doctor.network import read_network
    from hrc_cell.drivers.doctor.robot import check_robot
    from hrc_cell.drivers.doctor.timing import Timing, judge_policy, judge_timing
    from hrc_cell.drivers.hookup import hookup
    from hrc_cell.drivers.kinds import Finding
    from hrc_cell.servo.dry_run import dry_run

    arm, network = cell.arm, read_network()
    if not arm.simulated:
        yield from _check_cell(cell, path, for_a_robot=asks)
    if asks:
        yield from check_robot(hookup(cell), network, _examine)
    else:
        why = "the cell is simulated" if arm.simulated else "there is no robot_ip"
        yield Finding("robot", "skipped", f"{why}, so neither network nor controller is checked")
    say(f"Timing the servo for {seconds:g} s, with a clock in place of the robot.")
    policy, log = dry_run(cell, seconds)
    yield judge_policy(policy, arm, _user(), container=network.container)
    yield judge_timing("rate", Timing.of(log), arm.servo.longest_gap)


def _check_cell(cell: "Cell", path: Path, *, for_a_robot: bool) -> Iterator["Finding"]:
    from hrc_cell.drivers.kinds import Finding
    from hrc_cell.safety.real_arm import objections

    if not (reasons := objections(cell, path)):
        speed = "250 mm/s at most" if cell.arm.reduced_speed else "full speed"
        yield Finding("cell", "ok", f"a launch takes {path.name} for a real arm, at {speed}")
    for reason in reasons:
        cause, _, fix = reason.partition(". ")
        found = f"a launch would be refused: {cause.removesuffix('.')}"
        fix = fix or f"Run 'hrc safety check {shlex.quote(str(path))}', and mend the cell file."
        yield Finding("cell", "failed" if for_a_robot else "warning", found, fix)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # In a container, a user may have only a number.
        return str(os.getuid())


def _examine(hookup: "Hookup") -> list["Finding"]:
    if hookup.cell.arm.driver == "ros2_control":
        from hrc_cell.nodes.ros2_control_doctor import examine
    else:
        from hrc_cell.drivers.kinds import examine
    return examine(hookup)
