"""A command's cell: one that is running, or a simulated one that it starts and ends itself."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from hrc_cell.cli.output import say
from hrc_cell.errors import HrcError
from hrc_cell.processes import StopSignal

if TYPE_CHECKING:
    from hrc_cell.nodes.client import CellClient

INTERRUPTED = 130
VIEW_ADDRESS = "127.0.0.1"


def check_view(port: int | None) -> None:
    """Before a demo's work begins: refuse a port for its browser view that is taken."""
    from hrc_cell.launching.viewers import check_free

    if port:
        check_free(VIEW_ADDRESS, port)


def demo_arguments(folder: Path, port: int | None) -> dict[str, str]:
    """They launch `folder`'s cell.yaml and record there, with a browser view if it has a port."""
    arguments = {"cell": str(folder / "cell.yaml"), "record": "true", "record_to": str(folder)}
    view = {"view": "true", "view_address": VIEW_ADDRESS, "view_port": str(port)}
    return arguments | view if port else arguments


def announce_view(port: int | None) -> None:
    """Once that view is up."""
    if port:
        say(f"Watch it at http://{VIEW_ADDRESS}:{port}")


def client_of(namespace: str) -> "CellClient":
    """For a `with` block beside the cell that runs in that namespace."""
    from hrc_cell.launching.plan import checked_namespace
    from hrc_cell.nodes.client import CellClient

    return CellClient(checked_namespace(namespace))


def cut_off(arguments: Mapping[str, str], folder: Path) -> dict[str, str]:
    """The launch arguments, with a copy of the cell in `folder` if it reaches out to real devices.

    It would poll the lab's PLC, and publish simulated data on a real sensor's absolute topic.
    """
    from hrc_cell.cell.cameras import CameraTopics
    from hrc_cell.cell.load import load_cell

    robot, driver = arguments.get("robot", ""), arguments.get("driver", "")
    cell = load_cell(arguments.get("cell", ""), robot=robot, driver=driver, stand_in=True)
    safety, camera = cell.settings.safety, cell.camera
    topics = [scanner.topic for scanner in safety.scanners]
    topics += camera.topics.model_dump().values() if camera else ()
    real = [name for name, feeder in cell.settings.feeders.items() if not feeder.simulated]
    arguments = {**arguments, **{f"{name}.driver": "sim" for name in real}}
    if not (safety.plc or any(topic.startswith("/") for topic in topics)):
        return dict(arguments)
    if camera:
        camera = camera.model_copy(update={"topics": CameraTopics()})
        cell = replace(cell, settings=cell.settings.with_camera(camera))
    scanners = [s.model_copy(update={"topic": f"sim/{s.name}/scan"}) for s in safety.scanners]
    safety = safety.model_copy(update={"plc": None, "scanners": scanners})
    cell = replace(cell, settings=cell.settings.model_copy(update={"safety": safety}))
    (path := folder / "simulated_cell.yaml").write_text(cell.to_yaml(), encoding="utf-8")
    return {**arguments, "cell": str(path)}


@contextmanager
def own_cell(
    arguments: Mapping[str, str], log_path: Path, launch: str = "cell"
) -> Iterator["CellClient"]:
    """Launch a simulated cell, and yield a client whose waits end on Ctrl-C or when a node dies.

    The cell has a namespace of its own, so that no other cell can be reset or commanded by mistake.
    A `driver` among the arguments gets its stand-in, and every safety device is simulated.
    """
    from hrc_cell.launching.plan import plan
    from hrc_cell.launching.supervisor import Supervisor

    namespace = f"sim_{os.getpid()}"
    driver = arguments.get("driver") or "sim"
    simulated = {"driver": driver, "stand_in": "true", "namespace": namespace}
    nodes = plan(launch, cut_off({**arguments, **simulated}, log_path.parent))
    stop = StopSignal()
    behind = "" if driver == "sim" else f", with a stand-in for the {driver} controller"
    say(f"Starting a simulated cell in the namespace /{namespace}{behind}.")
    try:
        with log_path.open("wb") as log, Supervisor(nodes, say, log) as supervisor:
            from hrc_cell.nodes.client import CellClient

            def tend() -> None:
                if stop.received:
                    say("Interrupted. Stopping the arm, and then the nodes.")
                    raise typer.Exit(INTERRUPTED)
                try:
                    supervisor.tend(respawn=False)
                except HrcError as error:
                    last_lines = log_path.read_text(errors="replace").splitlines()[-8:]
                    raise type(error)(
                        "\n".join([f"{error} The nodes said:", *last_lines])
                    ) from error

            with CellClient(namespace, tend) as client:
                yield client
    finally:
        stop.restore()
