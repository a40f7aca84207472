"""`hrc identify`: payload, friction and a sensor's coupling."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.identify_source import WHOLE, Source
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.errors import InputError
from hrc_cell.files import check_outputs, home_expanded

if TYPE_CHECKING:
    from hrc_cell.identify.reports import Report
    from hrc_cell.robot.frames import Array
    from hrc_cell.robot.trajectory import Waypoints

app = typer.Typer(no_args_is_help=True, help="Find a payload, friction, or a sensor's coupling.")

_Log = Annotated[Path | None, typer.Argument(help="A bag, or a CSV file.", show_default=False)]
_Cell = Annotated[
    str,
    typer.Option(help="A cell file, or a shipped cell. Default: a bag's own, or force_bench."),
]
_Robot = Annotated[str, typer.Option(help="In place of the cell's robot.")]
_Running = Annotated[
    bool, typer.Option("--running", help="Move the cell that is running, which must be reset.")
]
_Namespace = Annotated[str, typer.Option(help="Of the running cell, or of the bag's topics.")]
_Yes = Annotated[bool, typer.Option("--yes", help="Move the running cell without asking.")]
_From = Annotated[float, typer.Option("--from", help="Skip this many seconds of the log.")]
_To = Annotated[float, typer.Option("--to", help="Stop at this second.", show_default=False)]
_Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
_Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace that file if it exists.")]


@app.command()
def friction(
    log: _Log = None,
    cell: _Cell = "",
    robot: _Robot = "",
    arm: Annotated[str, typer.Option(help="Of several arms, only this one.")] = "",
    running: _Running = False,
    namespace: _Namespace = "",
    reach: Annotated[float, typer.Option(help="How far each joint may turn, in rad.")] = 0.4,
    yes: _Yes = False,
    start: _From = 0.0,
    end: _To = math.inf,
    output: _Output = Path("dynamics.yaml"),
    overwrite: _Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Find friction, rotor inertia and mass corrections from the torques of a free arm.

    With neither a log nor --running, it moves a simulated cell of its own. A CSV file has the
    columns time, q1..., qd1... and tau1..., in s, rad, rad/s and N m.
    """
    from hrc_cell.identify import reports, tables
    from hrc_cell.identify.excitation import excitation
    from hrc_cell.identify.friction import fit_friction

    source = Source(log, running, namespace, yes, (start, end))
    source.check(cell, reach, least=0.15)
    check_outputs([output], [log, home_expanded(cell), home_expanded(robot)], overwrite=overwrite)
    with source.opened(cell, robot, arm) as (loaded, bag):
        limbs = [loaded.limb(arm)] if arm else loaded.limbs
        if not log and loaded.wrench_source not in ("motor_torque", "joint_torque"):
            raise InputError(
                "this cell does not read its joints' torques. Set "
                f"'arms[{loaded.index}].force.source' to joint_torque or motor_torque; for a "
                "flange sensor, 'hrc identify payload' is all that is needed."
            )

        def plan(q: "Array") -> "Waypoints":
            return excitation(loaded, q, limbs, reach)

        if bag or running:
            samples = source.tape(loaded, limbs, bag, plan, wrenches=False).joint_log()
        elif log:
            joints = [joint for limb in limbs for joint in limb.joints]
            samples = tables.read_joint_log(log, loaded.robot.joints, joints, source.window)
        else:
            from hrc_cell.sim.identified import joint_log

            say("Moving a simulated arm.")
            samples = joint_log(loaded, plan(loaded.robot.home))
    report = reports.friction_report(fit_friction(loaded, samples, limbs), loaded)
    _finish(report, output, *source.origin(loaded, bag), overwrite=overwrite, as_json=as_json)


@app.command()
def payload(
    log: _Log = None,
    cell: _Cell = "",
    robot: _Robot = "",
    arm: Annotated[str, typer.Option(help="Of several arms, which. Default: the first.")] = "",
    running: _Running = False,
    namespace: _Namespace = "",
    reach: Annotated[float, typer.Option(help="How far the wrist may turn, in rad.")] = 1.2,
    yes: _Yes = False,
    start: _From = 0.0,
    end: _To = math.inf,
    output: _Output = Path("payload.yaml"),
    overwrite: _Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Find a tool's mass and centre of mass, and the sensor's bias, from poses at rest.

    With neither a log nor --running, it moves a simulated cell of its own. A CSV file has the
    flange's orientation qx, qy, qz, qw, and fx, fy, fz, tx, ty, tz as wrench_raw has them.
    """
    from hrc_cell.identify import poses, reports, tables
    from hrc_cell.identify.payload import check_sensor, fit_payload

    source = Source(log, running, namespace, yes, (start, end))
    source.check(cell, reach, least=0.6)
    if source.is_table and source.window != WHOLE:
        raise InputError("a table of poses has no time. Leave out --from and --to.")
    check_outputs([output], [log, home_expanded(cell), home_expanded(robot)], overwrite=overwrite)
    with source.opened(cell, robot, arm) as (loaded, bag):
        limb = loaded.limb(arm)
        check_sensor(loaded, limb)

        def plan(q: "Array") -> "Waypoints":
            return poses.tilts(loaded, q, limb, reach)

        if bag or running:
            tape = source.tape(loaded, [limb], bag, plan, wrenches=True)
            samples = poses.at_rest(loaded, limb, tape.positions(), tape.wrenches())
        elif log:
            samples = tables.read_poses(log)
        else:
            from hrc_cell.sim.identified import resting_wrenches

            say("Moving a simulated arm.")
            samples = resting_wrenches(loaded, plan(loaded.robot.home), limb)
    report = reports.payload_report(fit_payload(loaded, limb, samples), loaded, limb)
    _finish(report, output, *source.origin(loaded, bag), overwrite=overwrite, as_json=as_json)


@app.command()
def coupling(
    table: Annotated[Path, typer.Argument(help="A CSV file.", show_default=False)],
    output: _Output = Path("coupling.yaml"),
    overwrite: _Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Find the 6x6 matrix that takes a sensor's signals to force and torque.

    The columns are the known load fx, fy, fz, tx, ty, tz in N and N m, and the signals s1 to s6.
    """
    from hrc_cell.identify import reports, tables
    from hrc_cell.identify.coupling import fit_coupling

    check_outputs([output], [table], overwrite=overwrite)
    report = reports.coupling_report(fit_coupling(*tables.read_loads(table)))
    _finish(report, output, table.name, None, overwrite=overwrite, as_json=as_json)


def _finish(
    report: "Report",
    output: Path,
    origin: str,
    simulated: bool | None,
    *,
    overwrite: bool,
    as_json: bool,
) -> None:
    from hrc_cell.identify.reports import save

    origin += " (simulated)" if simulated else ""
    say("\n".join([f"From {origin}:", *report.lines]))
    save(report, output, origin, overwrite=overwrite)
    line = report.cell_line(output)
    say(f"Wrote {output}. Put this under '{report.group}' in the cell file, and restart the cell:")
    say(f"  {line}")
    if as_json:
        where = {"file": str(output), "cell_group": report.group, "cell_line": line}
        result = {report.kind: report.result.model_dump(mode="json"), **report.figures}
        print_json({**result, **where, "simulated": simulated})
