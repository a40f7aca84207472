"""`hrc robot`: the robot's controller in a running cell."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.options import NamespaceOption
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.cli.robot_calibration import calibration
from hrc_cell.cli.robot_link_test import link_test
from hrc_cell.cli.session import client_of
from hrc_cell.errors import HrcError, InputError

if TYPE_CHECKING:
    from hrc_cell.scripting.link import Link

app = typer.Typer(no_args_is_help=True, help="The robot's program, I/O, gripper and first move.")
RobotOption = Annotated[str, typer.Option(help="The arm's name in the cell file.")]
_PATIENCE = 30.0
app.command("link-test")(link_test)
app.command()(calibration)


class Level(StrEnum):
    """Of a digital signal."""

    ON = "on"
    OFF = "off"


@contextmanager
def _link(namespace: str, arm: str) -> Iterator[tuple["Link", str]]:
    """Unlike the Python client, a command does not wait for the end of a safety pause."""
    from hrc_cell.launching.plan import checked_arm
    from hrc_cell.nodes.link import LiveLink

    checked_arm(arm)
    with closing(LiveLink(namespace, 10.0)) as link:
        yield link, link.cell.view(arm).own_limb(arm).name


def _program(verb: str, namespace: str, arm: str, failure: str) -> None:
    from hrc_cell.launching.plan import checked_arm

    checked_arm(arm)
    with client_of(namespace) as client:
        client.wait(client.service(f"{arm}/{verb}").service_is_ready, f"{arm}/{verb}")
        done, reason = client.trigger(f"{arm}/{verb}", _PATIENCE, ask_again=False)
    if not done:
        raise HrcError(f"{failure}: {reason}")


@app.command()
def start(namespace: NamespaceOption = "", arm: RobotOption = "arm") -> None:
    """Start the program on the robot's controller. It holds the arm where it is."""
    _program("start", namespace, arm, "the robot's program did not start")
    say("The robot's program runs. 'hrc safety reset' clears a latched stop.")


@app.command()
def stop(namespace: NamespaceOption = "", arm: RobotOption = "arm") -> None:
    """Brake the arm, latch, and end the program on the robot's controller."""
    _program("stop", namespace, arm, "the cell is latched, but the robot's program may still run")
    say("The cell is latched, and the robot's program was told to stop.")


@app.command()
def io(
    name: Annotated[str, typer.Argument(help="The signal, as the arm's set-up page names it.")],
    level: Annotated[Level | None, typer.Argument(help="Set an output to this.")] = None,
    namespace: NamespaceOption = "",
    arm: RobotOption = "arm",
    as_json: JsonOption = False,
) -> None:
    """Read a digital signal, or set an output. Setting needs a permit to move."""
    with _link(namespace, arm) as (link, limb):
        value = link.signal(limb, name, None if level is None else level == Level.ON)
    say(f"{name} is {'on' if value else 'off'}.")
    if as_json:
        print_json({"name": name, "value": value})


@app.command()
def grip(
    gap_mm: Annotated[float, typer.Argument(help="0 closes it, and its stroke opens it.")],
    force: Annotated[float, typer.Option(help="In N, up to 140. 0: as in the cell file.")] = 0.0,
    namespace: NamespaceOption = "",
    arm: Annotated[str, typer.Option(help="The arm's name; on a YuMi, left or right.")] = "arm",
    as_json: JsonOption = False,
) -> None:
    """Close or open the gripper."""
    from hrc_cell.drivers.grippers import allowed_force

    with _link(namespace, arm) as (link, limb):
        with suppress(InputError):  # Only to exit as refused; the controller checks all of it.
            allowed_force(link.gripper(limb), gap_mm / 1e3, force)
        gap, holds = link.grip(limb, gap_mm / 1e3, force)
    say("The gripper holds a part." if holds else f"The gripper went to {1e3 * gap:.0f} mm.")
    if as_json:
        print_json({"gap_mm": 1e3 * gap, "holds": bool(holds)})
