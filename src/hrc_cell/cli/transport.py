"""`hrc transport`: the mobile robots of a running cell."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli.options import NamespaceOption
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.cli.session import client_of
from hrc_cell.errors import InputError
from hrc_cell.processes import StopSignal

if TYPE_CHECKING:
    from hrc_cell.nodes.transport_client import TransportClient

app = typer.Typer(no_args_is_help=True, help="The mobile robots of a running cell.")
RobotArgument = Annotated[str, typer.Argument(help="A name from the cell file's transport.robots.")]


@app.command()
def carry(
    station: Annotated[str, typer.Argument(help="By default the cell file's.")] = "",
    mass: Annotated[float, typer.Option(help="kg, if it is known. It is weighed anyway.")] = 0.0,
    at: Annotated[
        tuple[float, float] | None, typer.Option(help="World x and y for the payload's centroid.")
    ] = None,
    turn: Annotated[
        float | None, typer.Option(help="With --at: rad by which to turn it from how it lies.")
    ] = None,
    namespace: NamespaceOption = "",
    as_json: JsonOption = False,
) -> None:
    """Fetch the payload and set it down in a station, or go on after a stop. Ctrl-C stops it."""
    if turn is not None and at is None:
        raise InputError("--turn needs --at, since it says how the payload lies there.")
    pose = [*(at or ()), *(() if turn is None else [turn])]
    _follow({"station": station, "mass": mass, "pose": pose}, namespace, as_json)


@app.command()
def home(namespace: NamespaceOption = "", as_json: JsonOption = False) -> None:
    """Set down what the robots hold, where it is, and drive home."""
    _follow({"here": True}, namespace, as_json)


@app.command()
def status(namespace: NamespaceOption = "", as_json: JsonOption = False) -> None:
    """Say what the group is doing, and which robots answer."""
    with _group(namespace) as group:
        found = group.status()
    why = f" ({'latched: ' * found['latched']}{found['reason']})" if found["reason"] else ""
    say(f"Stage: {found['stage']}{why}\nPayload: {found['payload']}")
    say("\n".join(f"{name}: {state}" for name, state in found["robots"].items()))
    if as_json:
        print_json(found)


@app.command()
def out(robot: RobotArgument, namespace: NamespaceOption = "") -> None:
    """Go on without a robot, if that is safe. Ask before you move one that is under a load."""
    with _group(namespace) as group:
        say(group.set_in_service(robot, serving=False))


@app.command()
def back(robot: RobotArgument, namespace: NamespaceOption = "") -> None:
    """Put a robot that was out into service again."""
    with _group(namespace) as group:
        say(group.set_in_service(robot, serving=True))


@app.command()
def unloaded(namespace: NamespaceOption = "") -> None:
    """Say that people have taken the payload off the robots."""
    with _group(namespace) as group:
        say(group.unloaded())


def narrate(stage: str, reason: str) -> None:
    """One line for each change."""
    if stage != "idle":
        say(f"  {stage}: {reason}" if reason else f"  {stage}")


def in_words(result: dict[str, Any]) -> str:
    """How a goal has ended."""
    if result["status"]:
        return f"Not completed: {result['message'].rstrip('.')}."
    if not result["carriers"]:
        return "The robots are at home."
    return (
        f"{len(result['carriers'])} robots have set down {result['mass_kg']:.2f} kg, which they "
        f"held with a stability margin of {result['margin_m']:.2f} m."
    )


@contextmanager
def _group(namespace: str) -> Iterator["TransportClient"]:
    from hrc_cell.nodes.transport_client import TransportClient

    with client_of(namespace) as client:
        yield TransportClient(client)


def _follow(goal: dict[str, Any], namespace: str, as_json: bool) -> None:
    with _group(namespace) as group:
        group.status()
        stop = StopSignal()
        result = group.carry(goal, narrate, lambda: stop.received)
    say(in_words(result))
    if as_json:
        print_json(result)
    raise typer.Exit(result["status"])
