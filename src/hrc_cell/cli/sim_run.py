"""`hrc sim run` and `hrc sim check`: a scenario, with a controller and without."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.options import RUNS, ask_to_start
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.errors import HrcError, InputError, RefusedError
from hrc_cell.files import check_folder, new_folder
from hrc_cell.processes import StopSignal
from hrc_cell.text import printable

if TYPE_CHECKING:
    from hrc_cell.studies.scenario import Scenario

ScenarioArgument = Annotated[
    str, typer.Argument(metavar="FILE", help="A scenario file, or a shipped one: scara, ur5_pick.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="In place of the file's value. Repeat it."),
]
_STATUSES = {
    "finished": 0,
    "failed": HrcError.exit_status,
    "refused": RefusedError.exit_status,
    "interrupted": 130,
}


def run(
    file: ScenarioArgument,
    controller: Annotated[
        str, typer.Option(help="A .py, .c or .m file, or a command, in place of the file's.")
    ] = "",
    socket: Annotated[
        Path | None, typer.Option(help="Start no controller, and wait for one at this path.")
    ] = None,
    changes: SetOption = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A new folder. By default, one in runs/.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Start the program that the file names without asking.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Simulate a scenario in lock step with a controller on a UNIX socket, and log it.

    It asks before it starts a program that only the file names. The status is 1 if the controller
    dies, hangs or sends NaN, and 3 if the gate refuses a demand. The log is whole either way.
    """
    from hrc_cell.studies.scenario.running import Run

    if controller and socket:
        raise InputError("--controller starts a controller, and --socket waits for one. Give one.")
    scenario, words = _load(file, changes or ()), _words(controller)
    check_folder(out or RUNS)
    session, folders = Run(scenario), list[Path]()
    for remark in session.remarks():
        say(remark)
    if not (words or socket or yes):
        _ask_to_start(scenario)

    def place() -> Path:
        folders.append(out or new_folder(RUNS, scenario.path.stem))
        return folders[0]

    stop = StopSignal()
    try:
        with progress() as report:
            session.interrupted, session.tell = lambda: stop.received, say
            session.progress = lambda share: report("Simulating", share)
            outcome = session.go(place, words, socket)
    finally:
        stop.restore()
    status = _STATUSES[outcome.ending]
    say(f"{'hrc: ' if status else ''}{outcome.ending.capitalize()}: {outcome.message}")
    if logged := outcome.figures["time"]:
        say(f"Logged {logged:g} s, at {outcome.realtime_factor:.1f} times real time.")
        say(f"To see it: hrc sim export {shlex.quote(str(folders[0]))}")
    else:
        say(f"Nothing was simulated. The run's folder is {folders[0]}.")
    if as_json:
        failure = {"error": outcome.message, "exit_status": status} if status else {}
        print_json({"folder": str(folders[0])} | asdict(outcome) | failure)
    raise typer.Exit(status)


def check(
    file: ScenarioArgument,
    changes: SetOption = None,
    settings: Annotated[
        bool, typer.Option("--settings", help="List the names that --set and a sweep take.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check a scenario, and show what its controller would be sent. It runs no program."""
    from hrc_cell.studies.scenario.running import Run

    scenario = _load(file, changes or ())
    for remark in Run(scenario).remarks():
        say(remark)
    patched = {"inputs": scenario.inputs, "outputs": scenario.outputs}
    if as_json:
        print_json(
            {"units": scenario.units, "period": scenario.period, "steps": scenario.steps}
            | {name: [signal._asdict() for signal in signals] for name, signals in patched.items()}
            | {"program": scenario.program, "settings": scenario.settings}
        )
    elif settings:
        print("\n".join(f"{name}={value}" for name, value in scenario.settings.items()))
    else:
        print(f"{scenario.steps} steps of {scenario.period:g} s")
        print(f"units: {', '.join(scenario.units.values())}")
        print(f"program: {printable(scenario.program) or 'none'}")
        for name, signals in patched.items():
            print(f"{name}: {', '.join(f'{s.label} ({s.unit})' for s in signals) or 'none'}")


def _load(file: str, changes: Sequence[str]) -> "Scenario":
    from hrc_cell.studies.scenario import load_scenario

    if bare := [change for change in changes if "=" not in change]:
        raise InputError(f"--set {bare[0]} has no value. Write it as simulation.duration=3.")
    pairs = (change.partition("=") for change in changes)
    scenario = load_scenario(file, {name.strip(): value.strip() for name, _, value in pairs})
    if not scenario.states_units:
        say(f"{file} has no <UNITS>, so it is read in {', '.join(scenario.units.values())}.")
    if not scenario.inputs:
        say(f"{file} has no <INPUT>, so no controller can move it. 'hrc sim patch' wires it.")
    return scenario


def _ask_to_start(scenario: "Scenario") -> None:
    from hrc_cell.studies.scenario.programs import foreign_program

    if program := foreign_program(scenario):
        ask_to_start(scenario.path.name, f"the program {program}", ", or name it with --controller")


def _words(controller: str) -> list[str]:
    """No shell sees them. A file's name may have spaces in it."""
    if os.path.isfile(controller):  # noqa: PTH113 (it never raises)
        return [str(Path(controller).absolute())]  # Or else a bare name would be sought in PATH.
    try:
        return shlex.split(controller)
    except ValueError as error:
        raise InputError(f"--controller is no command: {str(error).lower()}.") from error
