"""One run: the rig and a controller in lock step, into a log."""

import json
import math
import socket
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

import mujoco
import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.files import make_folder, write_atomic
from hrc_cell.studies.scenario import log
from hrc_cell.studies.scenario.link import ControllerError, HungUpError, Link, accept, listening
from hrc_cell.studies.scenario.programs import Program, command_for
from hrc_cell.studies.scenario.rig import SETTLING, Rig
from hrc_cell.studies.scenario.terms import Scenario

_TIME_TO_CONNECT = 60.0
_TIME_TO_BRAKE = 10.0
_MOST_REMARKS = 5


@dataclass(frozen=True)
class Outcome:
    """How a run ended. The package's docstring describes the fields."""

    ending: str
    message: str
    figures: dict[str, float]
    realtime_factor: float
    """Simulated time over the wall clock's, from the first reading to the last."""


def run_scenario(
    scenario: Scenario, folder: Path | None = None, controller: Sequence[str] = ()
) -> Outcome:
    """Run it unattended, with its own controller or with this command.

    Raises `InputError` if the run cannot begin. Whatever goes wrong later is in the outcome.
    """
    return Run(scenario).go(lambda: folder, controller)


class _InterruptedError(Exception):
    """The user has ended the run."""


class Run:
    """To be used once. The three callables are for a command line to replace."""

    def __init__(self, scenario: Scenario) -> None:
        self.interrupted: Callable[[], bool] = lambda: False
        self.tell: Callable[[str], None] = lambda _: None
        self.progress: Callable[[float], None] = lambda _: None
        self._scenario, self._rig = scenario, Rig(scenario)
        manipulator = scenario.manipulator
        motors, sensors = manipulator.motors(), manipulator.sensors()
        self._inputs = np.array([motors.index(signal) for signal in scenario.inputs], int)
        self._outputs = np.array([sensors.index(signal) for signal in scenario.outputs], int)
        unlogged = {s.signal for part in manipulator.parts() for s in part.sensors if not s.logged}
        self._logged = np.array([i for i, s in enumerate(sensors) if s not in unlogged], int)
        signals = [*(sensors[index] for index in self._logged), *scenario.inputs]
        columns = [log.Column(**s._asdict(), at=at) for at, s in enumerate(signals, 1)]
        first = 1 + len(signals)
        columns += [
            log.Column(label=f"{toy.label}.{axis}", unit="m", kind="toy", at=first + at + index)
            for toy, at in zip(scenario.toys, self._rig.toys, strict=True)
            for index, axis in enumerate("xyz")
        ]
        self._header = log.Header(
            name=scenario.path.stem,
            period=scenario.period,
            width=first + self._rig.model.nq,
            positions=first,
            columns=columns,
            scenario=scenario.text,
        )
        most = log.MAX_ROW_BYTES // (8 * self._header.width) - 1
        most -= math.ceil(_TIME_TO_BRAKE / scenario.period) if manipulator.robot else 0
        if scenario.steps > most:
            raise InputError(
                f"{scenario.path}: the log would pass its limit of {log.MAX_ROW_BYTES >> 20} MiB. "
                f"Give a duration under {most * scenario.period:.0f} s, or a longer period."
            )
        self._program: Program | None = None
        self._has_ended = False
        self._readings = self._rig.read()
        self._unwritten, self._began, self._ended = True, 0.0, 0.0

    def remarks(self) -> list[str]:
        """What is allowed in a scenario, and is seldom meant."""
        return [
            f"{second} begins {1e3 * depth:.3g} mm inside {first}, and will be pushed out. "
            "A shape's place is that of its centre."
            for first, second, depth in self._rig.overlaps[:_MOST_REMARKS]
        ]

    def go(
        self,
        place: Callable[[], Path | None],
        controller: Sequence[str] = (),
        address: Path | None = None,
    ) -> Outcome:
        """Start the controller, or wait for one at `address`.

        `place` gives the log's folder, and is asked only once nothing else stands in the way.
        """
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hrc-sim-")))
            command = [] if address else command_for(self._scenario, controller, scratch, self.tell)
            address = address or scratch / "socket"
            server = stack.enter_context(listening(address))
            make_folder(folder := place() or scratch / "run")
            if any(folder.iterdir()):
                raise InputError(f"{folder} has files in it. Choose a new or an empty folder.")
            # MuJoCo would print its warnings, and write them to the working directory.
            stack.callback(mujoco.set_mju_user_warning, mujoco.get_mju_user_warning())
            mujoco.set_mju_user_warning(lambda _: None)
            if command:
                self._program = Program(command, address, folder / log.PRINTED)
                stack.callback(self._program.close, 0.0)
            else:
                self.tell(f"Waiting for a controller at {address}. Ctrl-C ends the run.")
            patience = max(_TIME_TO_CONNECT, self._scenario.timeout) if command else math.inf
            try:
                with (folder / log.LOG).open("xb") as file:
                    file.write(self._header.line())
                    ending, message = self._logged_run(
                        file, lambda: accept(server, patience, self._watch)
                    )
            except OSError as error:
                raise InputError(f"{folder}: cannot write the log: {error.strerror}.") from error
            figures, took = log.read_log(folder).figures(), self._ended - self._began
            outcome = Outcome(ending, message, figures, figures["time"] / took if took > 0 else 0.0)
            summary = json.dumps({"version": 1} | asdict(outcome), indent=2)
            write_atomic(folder / log.SUMMARY, f"{summary}\n".encode())
            return outcome

    @property
    def _time(self) -> float:
        return self._rig.steps * self._scenario.period

    def _watch(self) -> None:
        if self.interrupted():
            raise _InterruptedError
        if self._has_ended:  # Seen one wait ago, so all that it sent has been read.
            raise HungUpError("the controller has ended")
        self._has_ended = bool(self._program and self._program.fate())

    def _logged_run(self, file: BinaryIO, connect: Callable[[], socket.socket]) -> tuple[str, str]:
        """The ending and its message. However it ends, the last sound state is in the log."""
        program, link = self._program, None
        with ExitStack() as stack:
            try:
                link = Link(stack.enter_context(connect()), self._scenario, self._watch)
                link.greet()
                self._began = time.perf_counter()
                ending, message = self._steps(link, file)
            except _InterruptedError:
                ending, message = "interrupted", f"at {self._time:g} s, the run was interrupted."
            except ControllerError as error:
                fate = program.fate(1.0) if program and isinstance(error, HungUpError) else ""
                when = f"at {self._time:g} s" if self._began else "before the first step"
                ending, message = "failed", f"{when}, {fate or error}."
                if program and (words := program.last_words()):
                    message += f" It last printed:\n{words}"
            finally:
                self._write(file)
                file.flush()
            self._ended = time.perf_counter() if self._began else 0.0
            if link:
                link.end(self._time, self._readings[self._outputs].tolist())
        if program and link:  # It may have files of its own to write.
            program.fate(self._scenario.timeout if ending in ("finished", "refused") else 0.5)
        return ending, message

    def _steps(self, link: Link, file: BinaryIO) -> tuple[str, str]:
        rig, scenario = self._rig, self._scenario
        while rig.steps < scenario.steps:
            if self.interrupted():
                raise _InterruptedError
            if rig.steps % 100 == 0:
                self.progress(rig.steps / scenario.steps)
                file.flush()
            demands = link.exchange(now := self._time, self._readings[self._outputs].tolist())
            if demands is None:
                return "finished", f"at {now:g} s, the controller said that it has finished."
            rig.demands[self._inputs] = demands
            if not self._advance(file):
                return "failed", f"at {now:g} s, {rig.trouble}."
            if rig.refusal:
                self._brake(file)
                return (
                    "refused",
                    f"at {now:g} s, the gate refused a demand and braked the arm: {rig.refusal}.",
                )
        return "finished", f"at {self._time:g} s, the scenario's duration was over."

    def _brake(self, file: BinaryIO) -> None:
        robot, last_moved, end = self._rig.robot, self._time, self._time + _TIME_TO_BRAKE
        while robot and self._time < min(last_moved + SETTLING, end) and self._advance(file):
            last_moved = self._time if robot.moving else last_moved

    def _advance(self, file: BinaryIO) -> bool:
        """False if the physics has failed."""
        self._write(file)
        self._rig.advance()
        if self._rig.trouble:
            return False
        self._readings, self._unwritten = self._rig.read(), True
        return True

    def _write(self, file: BinaryIO) -> None:
        if self._unwritten:
            rig, self._unwritten = self._rig, False
            row = (
                [self._time],
                self._readings[self._logged],
                rig.demands[self._inputs],
                rig.data.qpos,
            )
            file.write(np.concatenate(row, dtype="<f8").tobytes())
