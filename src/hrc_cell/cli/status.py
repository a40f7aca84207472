"""`hrc status`: why the arm stands still."""

import os
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli.options import NamespaceOption
from hrc_cell.cli.output import JsonOption, print_json
from hrc_cell.errors import InputError
from hrc_cell.text import printable

if TYPE_CHECKING:
    from hrc_cell.nodes.survey import Survey

app = typer.Typer()


@app.command()
def status(
    namespace: NamespaceOption = "",
    timeout: Annotated[float, typer.Option(help="Seconds to wait for a silent node.")] = 4.0,
    as_json: JsonOption = False,
) -> None:
    """Say why the arm stands still, who commands it, and what to do next.

    It only listens. The exit status is 1 if the safety node, a controller or a feeder is silent.
    """
    from hrc_cell.launching.plan import checked_namespace
    from hrc_cell.nodes.client import CellClient
    from hrc_cell.nodes.survey import survey

    if not 0.5 <= timeout <= 600:
        raise InputError(f"--timeout is {timeout:g}. Give 0.5 to 600 s.")
    namespace = checked_namespace(namespace)
    with CellClient(namespace) as client:
        found = survey(client, timeout)
    result = _result(found, namespace)
    if as_json:
        print_json(result)
    else:
        typer.echo(_text(found, result))
    raise typer.Exit(int(bool(result["silent"])))


def _result(found: "Survey", namespace: str) -> dict[str, Any]:
    from hrc_cell.view.status import explain

    option = "" if namespace == "/" else f" --namespace {namespace}"
    reset = f"run 'hrc safety reset{option}'"
    state, title, why, then = explain(found.safety, found.arms, reset, found.feeders)
    heard = {"safety": found.safety, "controller": found.arms and all(found.arms.values())}
    heard |= {name: bool(feeder) for name, feeder in found.feeders.items()}
    if not (found.safety or found.arms):
        domain = os.environ.get("ROS_DOMAIN_ID") or "0"
        why = f"No cell is heard in the namespace {namespace} with ROS_DOMAIN_ID={domain}."
        then = "Start one with 'hrc launch cell', or check ROS_DOMAIN_ID."
        if found.other_cells:
            then = f"Give --namespace: there is a cell in {' and in '.join(found.other_cells)}."
    if found.played:
        title, then = f"{title}, in a bag that is being played", "Nothing: this is a replay."
    return {
        "state": state,
        "title": title,
        "why": why,
        "next": then,
        "silent": [node for node, news in heard.items() if not news],
        "safety": found.safety and found.safety._asdict(),
        "arms": {
            name: arm and arm._asdict() | {"senders": found.senders[name]}
            for name, arm in found.arms.items()
        },
        "feeders": {name: one and one._asdict() for name, one in found.feeders.items()},
        "other_cells": found.other_cells,
        "played": found.played,
    }


def _text(found: "Survey", result: dict[str, Any]) -> str:
    from hrc_cell.view.status import activity, feeding

    rows = [("State", result["title"]), ("Why", result["why"])]
    if found.safety and found.safety.closed_stations:
        label = "Closed to arms" if found.feeders else "Occupied"
        rows.append((label, printable(", ".join(found.safety.closed_stations))))
    for name, arm in found.arms.items():
        senders = ", ".join(found.senders[name])
        rows.append((name, activity(arm) + (f" (connected: {senders})" if senders else "")))
    rows += [(name, feeding(feeder)) for name, feeder in found.feeders.items()]
    rows.append(("Next", result["next"]))
    width = 2 + max(len(label) for label, _ in rows)
    return "\n".join(f"{label + ':':<{width}}{text}" for label, text in rows)
