"""`hrc launch`: what `ros2 launch` starts, on a machine that has no `ros2`."""

import time
from typing import Annotated

import typer

from hrc_cell.cli.output import print_json, say
from hrc_cell.processes import StopSignal

_WORDS = {
    "cell": (
        "The cell starts in a latched stop, which 'hrc safety reset' clears. Ctrl-C ends it.",
        "Stopping the arm, and then the nodes.",
    ),
    "pick_place": (
        "After 'hrc safety reset', 'hrc pick-place run' sets the arm to work. Ctrl-C ends it.",
        "Stopping the arm, and then the nodes.",
    ),
    "hand": (
        "'hrc teleop status' says what stands in the way of engaging. Ctrl-C ends it.",
        "Stopping the arm, and then the nodes.",
    ),
    "teleop": (
        "'hrc teleop status' says what stands in the way of engaging. Ctrl-C ends it.",
        "Stopping the arms, and then the nodes.",
    ),
    "puppet": (
        "Drag the spring's end. This is a simulation, and moves no robot. Ctrl-C ends it.",
        "Stopping the nodes.",
    ),
    "show": (
        "This plays a stored motion, and moves no robot. Ctrl-C ends it.",
        "Stopping the nodes.",
    ),
    "haptics": (
        "'hrc haptics alpha' changes a blend, and 'hrc haptics lesson' teaches. Ctrl-C ends it.",
        "Stopping the arms, and then the nodes.",
    ),
    "cable": (
        "After 'hrc safety reset', 'hrc cable move' sends the platform. Ctrl-C ends it.",
        "Stopping the platform and the arm, and then the nodes.",
    ),
    "transport": (
        "After 'hrc safety reset', 'hrc transport carry' sends the robots. Ctrl-C ends it.",
        "Stopping the robots and the arm, and then the nodes.",
    ),
    "replay": (
        "Waiting for 'hrc bag play BAG' or 'ros2 bag play --clock BAG'. Ctrl-C ends it.",
        "Stopping the nodes.",
    ),
}


def launch(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(_WORDS)}.")],
    arguments: Annotated[list[str] | None, typer.Argument(help="Written as key:=value.")] = None,
    show_args: Annotated[bool, typer.Option("--show-args", help="List the arguments.")] = False,
    plan_only: Annotated[
        bool, typer.Option("--plan", help="Check the cell, print its nodes as JSON, start nothing.")
    ] = False,
) -> None:
    """Start the nodes of a cell or of a replay, and keep them up until Ctrl-C."""
    from hrc_cell.launching.arguments import LAUNCHES, parse_arguments
    from hrc_cell.launching.plan import checked_launch, plan
    from hrc_cell.launching.supervisor import Supervisor

    name = checked_launch(name)
    if show_args:
        for key, (default, description) in LAUNCHES[name].items():
            typer.echo(f"{key}:={default}\n    {description}")
        return
    nodes = plan(name, parse_arguments(arguments or []))
    if plan_only:
        print_json({"nodes": nodes})
        return
    stop, (greeting, farewell) = StopSignal(), _WORDS[name]
    with Supervisor(nodes, say) as supervisor:
        say(greeting)
        while not stop.received:
            supervisor.tend()
            time.sleep(0.05)
        say(farewell)
