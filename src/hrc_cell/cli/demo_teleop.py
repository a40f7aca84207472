"""`hrc demo teleop`: a scripted operator leads a simulated arm into a wall, over a bad link."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.session import announce_view, check_view, demo_arguments, own_cell
from hrc_cell.errors import InputError
from hrc_cell.files import new_folder, write_atomic

_SPARE_JITTER = 0.05
"""s that the nodes themselves may add, on a busy machine."""
_SLOWEST = 3.5
"""s: above any round trip that the options can ask for."""


def teleop(
    round_trip_ms: Annotated[float, typer.Option(help="The link's delay, there and back.")] = 0.0,
    jitter_ms: Annotated[
        float, typer.Option(help="The range over which each way's delay varies.")
    ] = 0.0,
    loss: Annotated[float, typer.Option(help="The share of messages that are lost.")] = 0.0,
    leader: Annotated[
        str, typer.Option(help="iiwa14, ur10e, ur5, yumi, or a simulated gamepad or haptic.")
    ] = "iiwa14",
    follower: Annotated[
        str,
        typer.Option(
            help="ur10e, iiwa14, ur5, kr6, yumi, or the virtual wall or soft_object. "
            "By default ur10e, or YuMi's other arm."
        ),
    ] = "",
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For the sensors' noise.")] = 0,
    out: Annotated[Path, typer.Option(help="The run gets a new folder in here.")] = Path("runs"),
    view: Annotated[bool, typer.Option("--view", help="Show the run in a browser.")] = False,
    view_port: Annotated[int, typer.Option(min=1, max=65535, help="That view's port.")] = 8080,
    as_json: JsonOption = False,
) -> None:
    """A scripted operator leads a simulated arm into a hard wall, and then the link is cut."""
    from hrc_cell.launching.teleop import flaws_of
    from hrc_cell.recording.report import write_report
    from hrc_cell.recording.teleop_run import judge, picture
    from hrc_cell.sim.teleop_cells import teleop_cell
    from hrc_cell.teleop.stable import doubts

    follower = follower or ("yumi" if leader == "yumi" else "ur10e")
    link = {
        "round_trip_ms": f"{round_trip_ms:g}",
        "jitter_ms": f"{jitter_ms:g}",
        "loss": f"{loss:g}",
    }
    jitter = min(jitter_ms / 1e3 + _SPARE_JITTER, 1.0) if jitter_ms > 0 else _SPARE_JITTER
    cell = teleop_cell(leader, follower, seed=seed, jitter=jitter, max_round_trip=_SLOWEST)
    try:
        flaws = flaws_of(cell, link)
    except InputError as error:
        text = str(error).replace("round_trip_ms:=", "--round-trip-ms ")
        raise InputError(
            text.replace("jitter_ms:=", "--jitter-ms ").replace("loss:=", "--loss ")
        ) from None
    for doubt in doubts(cell.settings.teleop, flaws.round_trip):
        say(doubt)
    check_view(port := view_port if view else None)
    folder = new_folder(out, time.strftime("teleop_%Y%m%d_%H%M%S")).absolute()
    write_atomic(folder / "cell.yaml", cell.to_yaml().encode())
    arguments = demo_arguments(folder, port) | link | {"operator": "false"}
    with own_cell(arguments, folder / "nodes.log", "teleop") as client, progress() as show:
        from hrc_cell.nodes.teleop_demo import Director

        show("starting; the first run compiles for a minute or two", 0.0)
        director = Director(client, cell, show)
        director.get_ready("recorder", *["view"] * view)
        announce_view(port)
        run = director.run()
    result = judge(run) | {"leader": leader, "follower": follower, "simulated": True}
    result |= {"round_trip_ms": round_trip_ms, "jitter_ms": jitter_ms, "loss": loss}
    result |= {"picture": str(folder / "run.png"), "report": str(folder / "report.html")}
    result["bag"], summary = str(min(folder.glob("bag_*"))), _summary(result)
    title = f"Simulated {leader} leading {follower}; {round_trip_ms:g} ms, {loss:.0%} lost."
    write_atomic(folder / "run.png", picture(run, f"{title}\n{summary}"))
    write_report(min(folder.glob("bag_*")), folder / "report.html")
    say(summary)
    say(f"Bag:     {result['bag']}\nPicture: {result['picture']}\nReport:  {result['report']}")
    if as_json:
        print_json(result)
    raise typer.Exit(int(not result["completed"]))


def _summary(result: dict[str, Any]) -> str:
    if not result["completed"]:
        return f"Not completed. {result['message']}"
    summary = (
        "The hand pressed with {hand_force_n:.1f} N, and the contact held {contact_force_n:.1f} "
        "\N{PLUS-MINUS SIGN} {force_ripple_n:.1f} N."
    )
    if result["ended_after_cut_ms"] is not None:
        summary += " Both sides let go {ended_after_cut_ms} ms after the link was cut."
    return summary.format(**result)
