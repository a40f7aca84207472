"""`hrc safety stop-test`: measure the stopping time and distance."""

import math
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.cli.session import client_of, own_cell
from hrc_cell.errors import InputError


def stop_test(
    cell: Annotated[str, typer.Option(help="A cell file, or a shipped cell.")] = "open_floor",
    robot: Annotated[str, typer.Option(help="In place of the cell's robot.")] = "",
    joint: Annotated[str, typer.Option(help="The joint to swing. By default, the first.")] = "",
    speed: Annotated[float, typer.Option(help="As a share of the joint's speed limit.")] = 1.0,
    running: Annotated[
        bool, typer.Option("--running", help="Test the cell that is running, which must be reset.")
    ] = False,
    namespace: Annotated[str, typer.Option(help="The running cell's ROS namespace.")] = "",
    arm: Annotated[str, typer.Option(help="Of several robots, which.")] = "",
    yes: Annotated[
        bool, typer.Option("--yes", help="Move the running cell without asking.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Swing one joint, stop it at speed, and measure how long and how far the arm goes on.

    Without --running, the test starts a simulated cell of its own.
    """
    from hrc_cell.cell.load import load_cell
    from hrc_cell.launching.plan import checked_namespace
    from hrc_cell.nodes.client import running_cell
    from hrc_cell.nodes.stop_test import StopTest
    from hrc_cell.safety.stop_test import time_to_enter
    from hrc_cell.safety.stopping import stopping_time

    if not 0.05 <= speed <= 1.0:
        raise InputError(f"--speed is {speed:g}. Give a share from 0.05 to 1.")
    if namespace and not running:
        raise InputError("--namespace names a running cell. Give --running too.")
    if running:
        loaded = running_cell(checked_namespace(namespace), cell, robot, arm)
    else:
        loaded = load_cell(cell, robot=robot, driver="sim").chosen(arm)
    joint = joint or loaded.robot.joints[0]
    with ExitStack() as stack:
        if running:
            client = stack.enter_context(client_of(namespace))
        else:
            log = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "nodes.log"
            client = stack.enter_context(own_cell({"cell": cell, "robot": robot}, log))
            client.reset_simulation()
        test = StopTest(client, loaded)
        swing = test.plan(joint, speed)
        turn = math.degrees(swing.waypoints.positions[-1, 0] - swing.waypoints.positions[0, 0])
        say(f"{joint} will turn by up to {turn:+.0f} degrees, at {speed:.0%} of its speed limit.")
        if running and not yes:
            typer.confirm("Move the arm?", abort=True, err=True)
        result = test.run(swing)
    allowed = stopping_time(loaded, speed)
    say(
        f"{'Simulated' if loaded.arm.simulated else 'Measured'}: from "
        f"{math.degrees(result.joint_speed):.0f} deg/s ({result.tool_speed:.2f} m/s at the tool), "
        f"the arm stopped in {result.time:.3f} s, after {math.degrees(result.joint_travel):.1f} "
        f"degrees and {1e3 * result.distance:.0f} mm.\nThe distances of this cell allow for "
        f"{allowed:.3f} s at this speed, on top of each device's reaction time."
    )
    if result.time > allowed:
        needed = time_to_enter(loaded, speed, result.time)
        key = f"arms[{loaded.index}].servo.stopping_time"
        say(f"That is too little. Set '{key}' to at least {needed:.3f}.")
    if as_json:
        print_json(
            {
                "joint": joint,
                "driver": loaded.arm.driver,
                "joint_speed_rad_s": result.joint_speed,
                "tool_speed_m_s": result.tool_speed,
                "stop_time_s": result.time,
                "stop_angle_rad": result.joint_travel,
                "stop_distance_mm": 1e3 * result.distance,
                "allowed_stop_time_s": allowed,
            }
        )
    raise typer.Exit(int(result.time > allowed))
