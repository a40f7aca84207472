"""`hrc robot link-test`: an arm's first motion, along X, Y and Z and back."""

import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.findings import as_text, failures
from hrc_cell.cli.options import RUNS
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.session import client_of, own_cell
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import check_folder, new_folder, write_atomic

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell
    from hrc_cell.identify.link_test.path import Plan
    from hrc_cell.nodes.link_test import LinkTest, Run

_START_TIME = 120.0


def link_test(
    cell: Annotated[
        str, typer.Option(help="A cell file, or a shipped cell. Default: the running one's.")
    ] = "",
    robot: Annotated[str, typer.Option(help="In place of the cell's robot.")] = "",
    driver: Annotated[str, typer.Option(help="Rehearse through this driver's stand-in.")] = "",
    arm: Annotated[str, typer.Option(help="Of several arms, which. Default: the first.")] = "",
    move_mm: Annotated[
        tuple[float, float, float],
        typer.Option(metavar="X Y Z", help="How far along each of the world's axes."),
    ] = (50, 50, 50),
    speed_mm_s: Annotated[float, typer.Option(help="The tool point's highest speed.")] = 25.0,
    tolerance_mm: Annotated[float, typer.Option(help="How far it may be off its path.")] = 2.0,
    running: Annotated[
        bool, typer.Option("--running", help="Move the cell that is running, which must be reset.")
    ] = False,
    namespace: Annotated[str, typer.Option(help="The running cell's ROS namespace.")] = "",
    yes: Annotated[
        bool, typer.Option("--yes", help="Move the running cell without asking.")
    ] = False,
    out: Annotated[Path, typer.Option(help="The run gets a new folder in here.")] = RUNS,
    as_json: JsonOption = False,
) -> None:
    """Move the tool along X, Y and Z and back, and judge path, lag and missed cycles.

    This is the first motion for a real arm. Without --running, it rehearses in a simulated cell of
    its own. Ctrl-C stops the arm and latches.
    """
    from hrc_cell.identify.link_test import words
    from hrc_cell.identify.link_test.path import check_move, plan_test

    move, speed = [length / 1e3 for length in move_mm], speed_mm_s / 1e3
    check_move(move, speed)
    if not 0.01 <= tolerance_mm <= 10:
        raise InputError(f"--tolerance-mm is {tolerance_mm:g}. Give 0.01 to 10.")
    if namespace and not running:
        raise InputError("--namespace names a running cell. Give --running too.")
    check_folder(out)
    given = {"cell": cell, "robot": robot, "driver": driver}
    with _running(given, arm, namespace) if running else _own(given, arm) as (loaded, test):
        simulated = test.is_simulated()
        plan = plan_test(loaded, loaded.limb(arm), test.resting_pose(), move, speed)
        kind = "simulated" if simulated else "REAL"
        say(f"This is a {kind} {loaded.robot.name}, with the driver {loaded.arm.driver}.")
        say("\n".join([*words.announcement(loaded, plan), *([] if simulated else [words.BEFORE])]))
        if running and not yes:
            typer.confirm("Move the arm?", abort=True, err=True)
        stem = f"link_test{'_simulated' * simulated}_%Y%m%d_%H%M%S"
        folder = new_folder(out, time.strftime(stem)).absolute()
        try:
            with progress() as report:
                run = test.play(plan, lambda done: report("Moving", done))
        except BaseException as error:
            folder.rmdir()
            if isinstance(error, KeyboardInterrupt):
                say("Interrupted. The arm is stopped, and nothing was written.")
            raise
    _finish(loaded, plan, run, folder, tolerance_mm / 1e3, simulated=simulated, as_json=as_json)


@contextmanager
def _running(
    given: dict[str, str], arm: str, namespace: str
) -> Iterator[tuple["Cell", "LinkTest"]]:
    from hrc_cell.cell.load import load_cell
    from hrc_cell.nodes.link_test import LinkTest, launched_with

    with client_of(namespace) as client:
        launched = launched_with(client)
        if given["driver"] and launched["driver"] not in ("", given["driver"]):
            raise InputError(f"the running cell's driver is {launched['driver']}. Drop --driver.")
        cell = load_cell(**launched | {key: value for key, value in given.items() if value})
        yield cell, LinkTest(client, cell, cell.limb(arm))


@contextmanager
def _own(given: dict[str, str], arm: str) -> Iterator[tuple["Cell", "LinkTest"]]:
    from hrc_cell.nodes.link_test import LinkTest

    cell = _simulated(**given)
    limb = cell.limb(arm)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "cell.yaml")).write_text(cell.to_yaml(), encoding="utf-8")
        arguments = {"cell": str(path), "driver": cell.arm.driver}
        with own_cell(arguments, Path(folder, "nodes.log")) as client:
            test = LinkTest(client, cell, limb)
            if not test.is_simulated(_START_TIME):
                raise RefusedError("the cell does not say that it is simulated, so it is not reset")
            client.reset_simulation()
            yield cell, test


def _simulated(cell: str, robot: str, driver: str) -> "Cell":
    """Whatever the file says, it has no address, and no real arm behind its driver."""
    from hrc_cell.cell.arms import usual_robot
    from hrc_cell.cell.load import load_cell
    from hrc_cell.nodes.link_test import ONE_ROBOT_ONLY

    if not cell:
        robot = robot or usual_robot(driver or "sim")
    try:
        loaded = load_cell(cell or "force_bench", robot=robot, driver=driver, stand_in=True)
    except InputError:
        if cell:
            raise
        # Not every driver can sense force, and this cell asks for none.
        loaded = load_cell("open_floor", robot=robot, driver=driver, stand_in=True)
    if loaded.others:
        raise InputError(ONE_ROBOT_ONLY)
    arms = [loaded.arm.model_copy(update={"robot_ip": "", "host_ip": ""})]
    return replace(loaded, settings=loaded.settings.model_copy(update={"arms": arms}))


def _finish(
    cell: "Cell",
    plan: "Plan",
    run: "Run",
    folder: Path,
    tolerance: float,
    *,
    simulated: bool,
    as_json: bool,
) -> None:
    from hrc_cell.identify.link_test import picture, verdict, words
    from hrc_cell.identify.link_test.trace import Trace

    if run.ending:
        say(f"The move ended early, and the cell is latched: {run.ending}")
    trace = Trace.of(cell, plan, run.log)
    figures = verdict.measure(trace)
    findings = verdict.judge(cell, trace, figures, tolerance, run.ending)
    failed, untested = failures(findings), words.untested_joints(plan)
    which = f", {plan.limb.name} arm" if len(cell.limbs) > 1 else ""
    title = f"{cell.robot.name}{which}, driver {cell.arm.driver}"
    title = f"{'SIMULATED link' if simulated else 'Link'} test: {title}"
    passed = "Passed" if simulated else "Passed by the arm's own readings"
    doubts = "".join(f", with a warning on {f.check}" for f in findings if f.verdict == "warning")
    summary = f"Failed: {', '.join(failed)}." if failed else f"{passed}{doubts}."
    table, image = folder / "path.csv", folder / "link_test.png"
    trace.write(table, simulated=simulated)
    caption = f"{summary} {verdict.headline(figures, trace)}"
    write_atomic(image, picture.draw(trace, title, caption, tolerance, passed=not failed))
    (say if as_json else typer.echo)("\n".join([title, *map(as_text, findings)]))
    say(f"{summary} It says nothing about a real arm." if simulated else summary)
    if not (simulated or failed):
        say(words.AFTER)
    if untested:
        say(f"Hardly turned, so not tested: {', '.join(untested)}. Repeat from another pose.")
    say(f"Table:   {table}\nPicture: {image}")
    if as_json:
        lag, corner = figures.lag, figures.corner_error
        print_json(
            {
                "passed": not failed,
                "simulated": simulated,
                "completed": not run.ending,
                "robot": cell.robot.name,
                "driver": cell.arm.driver,
                "arm": plan.limb.name,
                "path_error_mm": 1e3 * figures.path_error,
                "corner_error_mm": corner and 1e3 * corner,
                "tilt_deg": math.degrees(figures.tilt),
                "lag_ms": lag and 1e3 * lag,
                "cycles": trace.timing.cycles,
                "missed_cycles": trace.timing.missed,
                "has_torques": trace.torques is not None,
                "untested_joints": untested,
                "findings": [finding._asdict() for finding in findings],
                "table": str(table),
                "picture": str(image),
            }
        )
    raise typer.Exit(int(bool(failed)))
