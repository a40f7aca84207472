"""Where the samples of `hrc identify` come from."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from hrc_cell.cli.output import progress, say
from hrc_cell.cli.session import client_of
from hrc_cell.errors import InputError

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell, Limb
    from hrc_cell.recording.force_logs import Tape
    from hrc_cell.recording.reader import Bag
    from hrc_cell.robot.frames import Array
    from hrc_cell.robot.trajectory import Waypoints

WHOLE = (0.0, math.inf)
_TABLES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Source:
    """A log, the running cell, or else a simulation."""

    log: Path | None
    running: bool
    namespace: str
    yes: bool
    window: tuple[float, float]

    @property
    def is_table(self) -> bool:
        """Whether the log is a CSV file, and not a bag."""
        return self.log is not None and self.log.suffix.lower() in _TABLES

    def check(self, cell: str, reach: float, least: float) -> None:
        """Refuse options that do not go together. `least` is the least `reach`."""
        if self.log and self.running:
            raise InputError("give a log or --running, and not both.")
        if self.namespace and not self.running and (self.is_table or not self.log):
            raise InputError("--namespace is for a bag, or for --running.")
        if self.window != WHOLE and not self.log:
            raise InputError("--from and --to choose a part of a log. Give one.")
        if not 0 <= self.window[0] < self.window[1]:
            raise InputError("--from must be 0 or more, and less than --to.")
        if not least <= reach <= math.pi / 2:
            raise InputError(f"--reach is {reach:g}. Give {least:g} to 1.57 rad.")
        if not cell and (self.running or self.is_table):
            raise InputError("give --cell, so that the robot, its tool and its sensor are known.")

    @contextmanager
    def opened(self, cell: str, robot: str, arm: str) -> Iterator[tuple["Cell", "Bag | None"]]:
        """The cell, and the bag if that is the source."""
        from hrc_cell.cell.load import load_cell
        from hrc_cell.recording.reader import Bag

        if self.running:
            from hrc_cell.launching.plan import checked_namespace
            from hrc_cell.nodes.client import running_cell

            yield running_cell(checked_namespace(self.namespace), cell, robot, arm), None
            return
        if not self.log or self.is_table:
            yield load_cell(cell or "force_bench", robot=robot).chosen(arm), None
            return
        with Bag(self.log, self.namespace) as bag:
            try:
                loaded = load_cell(cell, robot=robot) if cell else _recorded_cell(bag, robot)
                yield loaded.chosen(arm), bag
            finally:
                for warning in bag.warnings:
                    say(f"Warning: {warning}")

    def tape(
        self,
        cell: "Cell",
        limbs: Sequence["Limb"],
        bag: "Bag | None",
        plan: Callable[["Array"], "Waypoints"],
        *,
        wrenches: bool,
    ) -> "Tape":
        """From the bag, or else from the running cell."""
        if bag:
            from hrc_cell.recording.force_logs import read_tape

            return read_tape(bag, limbs, self.window, wrenches=wrenches)
        from hrc_cell.identify.reports import announcement
        from hrc_cell.identify.room import TOP_SPEED
        from hrc_cell.nodes.identify import Collector

        with client_of(self.namespace) as client:
            collector = Collector(client, cell, limbs)
            waypoints = plan(collector.resting_pose())
            say("\n".join(announcement(waypoints, TOP_SPEED)))
            if not self.yes:
                typer.confirm("Move the arm?", abort=True, err=True)
            try:
                with progress() as report:
                    return collector.play(waypoints, lambda done: report("Moving", done))
            except KeyboardInterrupt:
                say("Interrupted. The motion is cancelled, and nothing was written.")
                raise

    def origin(self, cell: "Cell", bag: "Bag | None") -> tuple[str, bool | None]:
        """In words, and whether the samples were simulated, if that is known."""
        if not self.log:
            return f"the motion of {cell.robot.name}", not self.running or cell.arm.simulated
        recorded_by_us = bag is not None and bag.cell_file is not None
        return self.log.name, cell.arm.simulated if recorded_by_us else None


def _recorded_cell(bag: "Bag", robot: str) -> "Cell":
    from hrc_cell.cell.load import build_with
    from hrc_cell.cell.schema import CellFile
    from hrc_cell.settings import parse_settings

    if bag.cell_file is None:
        raise InputError(f"{bag.path}: the bag does not hold its cell. Give --cell.")
    source = "the bag's cell file"
    settings = parse_settings(bag.cell_file, Path(source), CellFile, "cell file")
    return build_with(settings, source, {"robot": robot})
