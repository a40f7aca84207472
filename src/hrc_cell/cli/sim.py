"""`hrc sim`: the simulator by itself."""

import json
import os
import select
import time
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli import sim_run, sim_sweep, sim_tools
from hrc_cell.cli.output import say
from hrc_cell.errors import InputError
from hrc_cell.processes import Helper, StopSignal

if TYPE_CHECKING:
    from hrc_cell.drivers.hookup import Hookup

app = typer.Typer(no_args_is_help=True, help="The simulator by itself.")
app.command()(sim_run.run)
app.command()(sim_run.check)
app.command()(sim_tools.example)
app.command()(sim_tools.patch)
app.command()(sim_tools.join)
app.command()(sim_tools.export)
app.command()(sim_sweep.sweep)


@app.command()
def controller(
    kind: Annotated[str, typer.Argument(help="rtde, rsi, fri, egm, rapid or ros2_control.")],
    cell: Annotated[str, typer.Option(help="The cell file that will be launched.")] = "",
    robot: Annotated[str, typer.Option(help="In place of the cell's robot.")] = "",
    ip: Annotated[str, typer.Option(help="Its own address, on loopback.")] = "127.0.0.2",
    host_ip: Annotated[str, typer.Option(help="The PC's address, on loopback.")] = "127.0.0.1",
    namespace: Annotated[str, typer.Option(help="For ros2_control: the ROS namespace.")] = "",
) -> None:
    """Play a robot's controller on loopback, in its maker's protocol, until Ctrl-C.

    Type protective_stop, pulled or another mishap to cause it, and mend to end it.
    """
    from hrc_cell.cell.arms import usual_robot
    from hrc_cell.cell.load import load_cell
    from hrc_cell.drivers.hookup import Hookup
    from hrc_cell.launching.plan import checked_namespace

    if kind == "sim":
        raise InputError("'hrc launch cell' starts the simulator. Name a maker's protocol here.")
    robot = robot or ("" if cell else usual_robot(kind))
    addresses = {"robot_ip": ip, "host_ip": host_ip}
    loaded = load_cell(cell or "open_floor", robot=robot, driver=kind, stand_in=True, **addresses)
    if loaded.others:
        raise InputError("this plays one robot. Launch a cell of several with stand_in:=true.")
    if kind == "ros2_control":
        _run_nodes(Hookup(loaded, ip, host_ip, checked_namespace(namespace)))
    else:
        _run_physics(Hookup(loaded, ip, host_ip))


def _run_nodes(hookup: "Hookup") -> None:
    from hrc_cell.launching.ros2_control import run
    from hrc_cell.launching.supervisor import Supervisor

    stop = StopSignal()
    with Supervisor(run(hookup.cell, hookup.namespace), say) as supervisor:
        say(f"A simulated {hookup.cell.robot.name} stands in for ros2_control. Ctrl-C ends it.")
        while not stop.received:
            supervisor.tend(respawn=False)
            time.sleep(0.05)


def _run_physics(hookup: "Hookup") -> None:
    from hrc_cell.sim.live import MEND, MISHAPS, operation
    from hrc_cell.sim.stand_ins.base import require_loopback
    from hrc_cell.sim.world import build_world

    require_loopback(hookup)
    stop, cell = StopSignal(), hookup.cell
    physics = Helper("hrc_cell.sim.live", (build_world(cell), hookup))
    listened, typed, late = [physics.link.fileno(), 0], b"", None
    try:
        while not stop.received:
            ready = select.select(listened, [], [], 0.1)[0]
            if physics.link.fileno() in ready:
                if not (report := physics.receive()):
                    raise physics.failure("the stand-in")
                if late is None:
                    say(
                        f"A simulated {cell.robot.name} speaks {cell.arm.driver} at "
                        f"{hookup.robot_ip}. Ctrl-C ends it."
                    )
                late = json.loads(report)[-1]
            if 0 in ready and not (more := os.read(0, 256)):
                listened.remove(0)
            elif 0 in ready:
                *lines, typed = (typed[-256:] + more).split(b"\n")
                for name in (line.decode(errors="replace").strip() for line in lines):
                    if name in (*MISHAPS, MEND):
                        physics.link.send(operation(name))
                    else:
                        say(f"Type one of {', '.join(MISHAPS)} or {MEND}.")
    finally:
        physics.close(4.0)
    say(f"Replies that came late: {late or 0}.")
