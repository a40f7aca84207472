"""What the mechanisms' commands share: storing a motion, filming it and playing it."""

import os
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.output import progress, say
from hrc_cell.launching.arguments import LAUNCHES
from hrc_cell.processes import StopSignal

if TYPE_CHECKING:
    from hrc_cell.recording.motion import Motion

VIEW_PORT = int(LAUNCHES["show"]["view_port"].default)
ViewOption = Annotated[bool, typer.Option("--view", help="Then play it in a browser.")]
RvizOption = Annotated[bool, typer.Option("--rviz", help="Then play it in rviz2.")]
ViewPortOption = Annotated[int, typer.Option(min=1, max=65535, help="The browser view's port.")]
FilmOption = Annotated[Path | None, typer.Option(help="Film it, as this .mp4 or .gif.")]


def check_showing(view: bool, rviz: bool, view_port: int, film: Path | None) -> None:
    """Refuse, before any work, what `show_motion` would."""
    from hrc_cell.launching.viewers import check_free, require_rviz

    if view:
        check_free(LAUNCHES["show"]["view_address"].default, view_port)
    if rviz:
        require_rviz("--rviz", "--view")
    if film:
        from hrc_cell.recording.film import check_film

        check_film(film)


def show_motion(
    folder: Path,
    motion: "Motion",
    *,
    view: bool = False,
    rviz: bool = False,
    view_port: int = VIEW_PORT,
    film: Path | None = None,
) -> Path:
    """Returns the stored motion's path; with `view` or `rviz`, only after Ctrl-C."""
    from hrc_cell.recording.motion import NAME, save_motion, thinned

    save_motion(path := folder / NAME, thinned(motion))
    if film:
        from hrc_cell.recording.film.sketches import film_motion

        with progress() as report:
            speed = film_motion(film, motion, lambda share: report("Filming", share))
        say(f"The film is {film}" + (f", at {speed:.3g} times real time." if speed != 1 else "."))
    say(f"To watch it: hrc launch show {shlex.quote(f'motion:={path}')}")
    if view or rviz:
        _play({"motion": str(path), "view": view, "rviz": rviz, "view_port": view_port})
    return path


def _play(arguments: dict[str, object]) -> None:
    from hrc_cell.launching.show import show_nodes
    from hrc_cell.launching.supervisor import Supervisor

    words = {key: str(value) for key, value in arguments.items()}
    nodes, stop = show_nodes(words, f"/show_{os.getpid()}"), StopSignal()
    try:
        with Supervisor(nodes, say) as supervisor:
            say("Playing it in a loop. This moves no robot. Ctrl-C ends it.")
            while not stop.received:
                supervisor.tend(respawn=False)
                if not arguments["view"] and supervisor.processes["show_rviz"].poll() is not None:
                    break
                time.sleep(0.1)
    finally:
        stop.restore()
