"""`hrc pick-place`: start the sorting in a running cell, and follow it."""

from typing import Annotated, Any

import typer

from hrc_cell.cli.options import NamespaceOption
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.errors import HrcError
from hrc_cell.processes import StopSignal

app = typer.Typer(no_args_is_help=True, help="Pick and place in a running cell.")
_TIME_TO_FIND = 15.0
_NEWS = {
    "moved": "a part was moved aside",
    "missed": "a grasp has missed",
    "dropped": "a part was dropped",
}


@app.command()
def run(
    parts: Annotated[
        int, typer.Option(min=0, max=2**31, help="End when this many are binned. 0: no limit.")
    ] = 0,
    once: Annotated[bool, typer.Option("--once", help="End when no free tray is due.")] = False,
    wait_first: Annotated[
        bool, typer.Option("--wait-first", help="Only go where a person has been from now on.")
    ] = False,
    namespace: NamespaceOption = "",
    as_json: JsonOption = False,
) -> None:
    """The arm goes to each tray that a person has left, and bins its parts. Ctrl-C stops it."""
    from hrc_cell.launching.plan import checked_namespace
    from hrc_cell.nodes.client import CellClient
    from hrc_cell.nodes.pick_place_client import Run

    with CellClient(checked_namespace(namespace)) as client:
        sorting = Run(client, Narrator())
        sorting.get_ready(_TIME_TO_FIND)
        stop = StopSignal()
        with sorting.going(parts=parts, once=once, wait_first=wait_first):
            sorting.follow(lambda: stop.received)
    result = sorting.result
    ended = f"Ended: {result.message.rstrip('.')}. " if result.message else ""
    say(ended + counts(result.tally))
    if as_json:
        print_json(as_data(result.tally) | {"message": result.message})
    raise typer.Exit(result.status)


@app.command()
def emptied(namespace: NamespaceOption = "") -> None:
    """Say that every bin with a `capacity` is empty. A run then goes on filling them."""
    from hrc_cell.launching.plan import checked_namespace
    from hrc_cell.nodes.client import CellClient

    with CellClient(checked_namespace(namespace)) as client:
        done, reason = client.trigger("pick_place/emptied", _TIME_TO_FIND)
    if not done:
        raise HrcError(reason)
    say("The bins count as empty.")


class Narrator:
    """Says what is new in each PickPlaceStatus."""

    def __init__(self) -> None:
        self._before: Any = None
        self._place = ""

    def __call__(self, tally: Any) -> None:
        """Take the next."""
        before, self._before = self._before or type(tally)(), tally
        for key, news in _NEWS.items():
            if getattr(tally, key) > getattr(before, key):
                say(f"  {news}")
        if tally.binned > before.binned:
            say(f"  binned: {tally.binned}")
        for name in tally.full_bins:
            if name not in before.full_bins:
                say(f"  {name} is full; empty it")
        new = list(tally.left)
        for part in before.left:
            if part in new:
                new.remove(part)
        for part in new:
            say(f"  left in {part}")
        if (tally.tray or tally.stage == "waiting") and (tally.tray or tally.stage) != self._place:
            self._place = tally.tray or tally.stage
            say(f"going to {tally.tray}" if tally.tray else "waiting for a person to leave a tray")


def as_data(tally: Any) -> dict[str, Any]:
    """A PickPlaceStatus, for JSON."""
    keys = "binned", "moved", "missed", "dropped", "holding", "full_bins", "left"
    return {key: getattr(tally, key) for key in keys}


def counts(tally: Any) -> str:
    """In one sentence."""
    held = f" In the gripper: {tally.holding}." if tally.holding else ""
    return f"Binned: {tally.binned}. Missed: {tally.missed}. Dropped: {tally.dropped}.{held}"
