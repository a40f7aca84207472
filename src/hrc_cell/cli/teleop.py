"""`hrc teleop`: the teleoperation of a running cell."""

from typing import Annotated, Any

import typer

from hrc_cell.cli.options import NamespaceOption
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.errors import RefusedError
from hrc_cell.teleop.words import ENERGIES
from hrc_cell.text import printable

app = typer.Typer(no_args_is_help=True, help="Teleoperation: engage, release, and see why not.")
_LONGEST_ENGAGING = 10.0


def _client(namespace: str) -> Any:
    from hrc_cell.launching.plan import checked_namespace
    from hrc_cell.nodes.client import CellClient

    return CellClient(checked_namespace(namespace))


@app.command()
def engage(namespace: NamespaceOption = "") -> None:
    """Couple the follower to the leader, each where it is. Hold the dead-man switch first."""
    with _client(namespace) as client:
        engaged, reason = client.trigger("teleop/engage", _LONGEST_ENGAGING, ask_again=False)
    if not engaged:
        raise RefusedError(f"not engaged: {printable(reason)}")
    say("Engaged. Letting go of the dead-man switch ends it.")


@app.command()
def release(
    namespace: NamespaceOption = "",
    follower: Annotated[
        bool, typer.Option("--follower", help="Ask the node that side:=follower has started.")
    ] = False,
) -> None:
    """End the session: the follower stops, and the leader's force fades."""
    with _client(namespace) as client:
        client.trigger("teleop/follower/release" if follower else "teleop/release")
    say("Released.")


@app.command()
def status(namespace: NamespaceOption = "", as_json: JsonOption = False) -> None:
    """Show each side's state and energies, and what stands in the way of engaging."""
    from hrc_cell.nodes.teleop_client import states_of

    with _client(namespace) as client:
        sides = {role: _side(state) for role, state in states_of(client).items()}
    if as_json:
        print_json(sides)
        return
    for role, side in sides.items():
        lines = [f"{role}: {side['state']}"]
        if side["state"] == "idle":
            lines.append(f"cannot engage: {side['obstacle']}" if side["obstacle"] else "ready")
        lines += [f"the last session ended: {side['reason']}"] * bool(side["reason"])
        lines += [f"round trip: {side['round_trip_ms']:.0f} ms"] * bool(side["round_trip_ms"])
        lines.append(", ".join(f"{n.replace('_', ' ')} {side[f'{n}_j']:.3f} J" for n in ENERGIES))
        typer.echo("\n  ".join(map(printable, lines)))


def _side(state: Any) -> dict[str, Any]:
    side = {key: getattr(state, key) for key in ("state", "obstacle", "reason", "simulated")}
    side["round_trip_ms"] = round(1e3 * state.round_trip, 1)
    return side | {f"{name}_j": getattr(state, name) for name in ENERGIES}
