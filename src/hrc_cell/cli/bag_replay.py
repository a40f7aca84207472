"""`hrc bag replay` and `hrc bag play`."""

from pathlib import Path
from typing import Annotated

import typer

from hrc_cell.cli.output import JsonOption, console, print_json, say
from hrc_cell.errors import HrcError, InputError, RefusedError

app = typer.Typer()

BagArgument = Annotated[Path, typer.Argument(help="A bag's folder, or one of its files.")]


@app.command()
def replay(
    bag: BagArgument,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Ask what this setting would have done."),
    ] = None,
    cell: Annotated[
        str, typer.Option(help="A cell file or a shipped cell, in place of the recorded one.")
    ] = "",
    only: Annotated[
        list[str] | None, typer.Option(help="Just this core: safety, servo, wire or vision.")
    ] = None,
    namespace: Annotated[str, typer.Option(help="Of the cell, if the bag has several.")] = "",
    allow_gaps: Annotated[
        bool, typer.Option("--allow-gaps", help="Exit with 0 even if the bag has lost steps.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Run the cores again on the inputs that they consumed, and compare. Nothing moves.

    Exit status: 0 the same; 1 different; 3 no difference, but steps could not be compared.
    """
    from hrc_cell.recording.replay import run, text

    with console.status("Replaying") as status:
        result = run.replay(
            bag,
            cell=cell,
            settings=_settings(changes or []),
            only=only or (),
            namespace=namespace,
            progress=lambda seconds: status.update(f"Replaying: {seconds:.0f} s"),
        )
    if as_json:
        print_json(text.document(result))
    else:
        typer.echo(text.describe(result))
    if not result.passed(allow_gaps=allow_gaps):
        raise typer.Exit((HrcError if result.differences else RefusedError).exit_status)


@app.command()
def play(
    bag: BagArgument,
    rate: Annotated[float, typer.Option(help="Times the recorded speed: 0.01 to 100.")] = 1.0,
    loop: Annotated[bool, typer.Option("--loop", help="Start again at the end.")] = False,
    clock: Annotated[bool, typer.Option(help="Publish the bag's time on /clock.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Publish a bag's measurements and states, but never a command or a permit.

    It refuses to play where a cell is running. 'hrc launch replay' starts nodes that listen.
    """
    from hrc_cell.cli.session import INTERRUPTED
    from hrc_cell.nodes.player import Player
    from hrc_cell.processes import StopSignal
    from hrc_cell.recording.reader import Bag
    from hrc_cell.recording.replay.launch import launch_arguments

    if not 0.01 <= rate <= 100:
        raise InputError(f"--rate is {rate:g}. Give a number from 0.01 to 100.")
    stop = StopSignal()
    with Bag(bag) as opened, Player(opened, rate, lambda: stop.received, clock=clock) as player:
        for reason in sorted(set(player.left_out.values())):
            topics = [topic for topic, why in player.left_out.items() if why == reason]
            say(f"Left out, {reason}: {ascii(', '.join(topics))[1:-1]}")
        if (arguments := launch_arguments(opened)) is not None:
            command = " ".join(["hrc launch replay view:=true", *arguments])
            say(f"To watch, add the cell:= that was recorded to: {command}")
        say(f"Playing {len(player.topics)} topics. Ctrl-C ends it.")
        while player.play() and loop:
            pass
        for warning in opened.warnings:
            say(f"Warning: {warning}.")
    if as_json:
        counts = {"messages": player.messages, "passes": player.passes}
        print_json({"topics": player.topics, "left_out": player.left_out, **counts})
    if stop.received:
        raise typer.Exit(INTERRUPTED)


def _settings(words: list[str]) -> dict[str, object]:
    from hrc_cell.documents import parse_yaml

    settings: dict[str, object] = {}
    for word in words:
        key, separator, value = word.partition("=")
        if not (separator and value.strip()):
            raise InputError(f"--set {word}: write it as in safety.resume_delay=2.")
        if key in settings:
            raise InputError(f"--set: '{key}' is given twice. Keep one.")
        # Values stay text for the schema to read, so that a name may be 12 or no.
        parsed = parse_yaml(value, f"--set {key}", typed=False)
        settings[key] = None if parsed == "null" else parsed
    return settings
