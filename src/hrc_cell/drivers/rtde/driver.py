"""The driver: the state comes from a `Stream`, and commands go to a `Program`."""

import math
import time
from collections.abc import Sequence
from functools import partial

from hrc_cell.drivers.base import SILENT, Answer, Driver, Order, Reading
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.drivers.panel import PanelProcess
from hrc_cell.drivers.rtde import checks, protocol
from hrc_cell.drivers.rtde.commander import Setup
from hrc_cell.drivers.rtde.modes import START, hindrance, rests
from hrc_cell.drivers.rtde.program import Program, Stage
from hrc_cell.drivers.rtde.protocol import State
from hrc_cell.drivers.rtde.signals import Signals
from hrc_cell.drivers.rtde.stream import Stream
from hrc_cell.drivers.rtde.wrench import FlangeWrench
from hrc_cell.errors import InputError

_IDLE = f"its program is not running; {START}"
_STARTING = "its program is starting; wait"
_OWN_TICKET = -1
_STOP_PERIOD = 0.25
_LONGEST_BRAKING = 3.0
_PAUSES = (protocol.PAUSING, protocol.PAUSED, protocol.RESUMING)


class RtdeDriver(Driver):
    """Whatever interrupts the robot's program ends it, and only `start` makes a new one."""

    def __init__(self, hookup: Hookup) -> None:
        super().__init__()
        if not checks.has_library():
            raise InputError(checks.NO_LIBRARY)
        cell, rtde = hookup.cell, hookup.cell.arm.rtde
        self._period = period = cell.robot.period
        self._setup = Setup(hookup.robot_ip, period, rtde.lookahead, rtde.gain, rtde.watchdog)
        self._stream = Stream(hookup.robot_ip, rtde.series_of(cell.robot), switches=True)
        self._signals = Signals(self._stream)
        self._wrench = FlangeWrench(cell) if cell.wrench_source else None
        self._panel = PanelProcess(partial(checks.Dashboard, hookup))
        self._state: State | None = None
        self._program: Program | None = None
        self._ending: list[Program] = []
        self._why = _IDLE
        """What ended the last program, or kept it from starting."""
        self._start: int | None = None
        """The ticket of the start that is under way."""
        self._called_off: set[int] = set()
        self._stops: list[tuple[Order, float]] = []
        """Each waits for the arm to brake along its path, at most until that time of the robot."""
        self._left_over = False
        """Whether a script of ours may still be on the robot."""
        self._next_stop = 0.0
        self._written: list[float] = []
        self._holding = False

    def connect(self, timeout: float) -> bool:
        """This only listens."""
        connected = self._stream.open(timeout)
        self.trouble = self._stream.trouble
        return connected

    def read(self, timeout: float) -> Reading | None:
        """The newest state. Those before it still count for faults."""
        if self._program:
            self._program.settle(timeout)
        states = self._stream.read(timeout)
        self.trouble, self.alarm = self._stream.trouble, self._stream.alarm
        if not states:
            self._state = None
            self._answers += self._signals.abandon(self.trouble)
            return None
        for state in states:
            self._observe(state)
        self._state = state = states[-1]
        self._answers += self._signals.observe(state)
        self._review()
        self._end_a_pause(state)
        following = self._program is not None and self._program.following
        self.speed = state.slider * (state.scaling if following else 1.0)
        fault = "" if following else self._fault(state)
        flange = self._wrench.of(state) if self._wrench else ()
        slot, stamp = round(state.time / self._period), self._stream.arrived
        return Reading(slot, stamp, state.position, state.velocity, fault, (), flange)

    def write(self, position: Sequence[float], torque: Sequence[float] = ()) -> None:  # noqa: ARG002
        """As a servoJ, which also feeds the robot's watchdog."""
        if not math.isfinite(sum(position)):
            self._finish(f"a command was not finite; {START}")
        elif self._program:
            self._program.write(position)
        self._holding, self._written = self._written == list(position), list(position)
        self._carry_out_stops()

    def stop(self) -> None:
        """End the program. If that does not get through, the robot's watchdog ends it."""
        self._state = None
        self._finish(f"its program was ended when the link failed; {START}")
        self._carry_out_stops()

    def close(self) -> None:
        """End the program, and hang up."""
        self._finish(_IDLE)
        while not all(program.gone() for program in self._ending):
            time.sleep(0.01)
        self._stream.close()
        self._panel.close()

    def order(self, order: Order) -> None:
        """Takes start, stop, get and set."""
        if order.verb == "stop":
            self._stops.append((order, self._state.time + _LONGEST_BRAKING if self._state else 0))
        elif order.verb not in ("start", "get", "set"):
            super().order(order)
        elif self._state is None:
            self._answers.append(Answer(order.ticket, self.trouble or SILENT))
        elif order.verb == "start":
            self._begin(order, self._state)
        else:
            self._answers += self._signals.order(order, self._state)

    def answers(self) -> list[Answer]:
        """A start is answered once the robot follows."""
        for answer in self._panel.answers():
            if answer.ticket in self._called_off:
                self._called_off.remove(answer.ticket)
            elif answer.ticket != self._start:
                if answer.ticket != _OWN_TICKET:
                    self._answers.append(answer)
            elif answer.error:
                self._why = answer.error
                self._answer_start(answer.error)
            else:
                self._program = Program(self._setup)
        if self._panel.status:
            self._finish(self._panel.status)
        return super().answers()

    def _begin(self, order: Order, state: State) -> None:
        if self._start is not None or self._stops:
            self._answers.append(Answer(order.ticket, "a start or stop is under way; wait"))
        elif self._program:
            self._answers.append(Answer(order.ticket))
        elif reason := hindrance(state):
            self._answers.append(Answer(order.ticket, f"the robot is stopped: {reason}"))
        else:
            for program in self._ending:
                program.kill(_IDLE)
            self._start, self._left_over = order.ticket, False
            self._panel.send(order)

    def _observe(self, state: State) -> None:
        if program := self._program:
            program.observe(state)
            self._left_over |= program.stage >= Stage.UPLOADING
        if state.runtime == protocol.STOPPED:
            self._left_over = False

    def _review(self) -> None:
        if program := self._program:
            if program.ended:
                self._program, self._why = None, program.ended
                self._ending.append(program)
            if program.ended or program.following:
                self._answer_start(program.ended)
        if self._ending:
            self._ending = [program for program in self._ending if not program.gone()]

    def _end_a_pause(self, state: State) -> None:
        """A safeguard's reset would resume the script, and it would go to its last target."""
        paused = state.runtime in _PAUSES or hindrance(state)
        if self._left_over and paused and time.monotonic() >= self._next_stop:
            self._next_stop = time.monotonic() + _STOP_PERIOD
            self._panel.send(Order(_OWN_TICKET, "stop"))

    def _fault(self, state: State) -> str:
        if reason := hindrance(state):
            self._why = _IDLE
            return reason
        return self._why if self._start is None else _STARTING

    def _finish(self, reason: str) -> None:
        if self._program:
            self._program.finish(reason)
        elif self._start is not None:
            self._called_off.add(self._start)
            self._answer_start(reason)
        self._review()

    def _answer_start(self, error: str) -> None:
        if self._start is not None:
            self._answers.append(Answer(self._start, error))
        self._start = None

    def _carry_out_stops(self) -> None:
        program, state = self._program, self._state
        if not self._stops:
            return
        in_time = program and program.following and state and state.time < self._stops[0][1]
        if not (in_time and state) or (self._holding and rests(state)):
            self._finish(f"its program was told to stop; {START}")
            for order, _ in self._stops:
                self._panel.send(order)
            self._stops.clear()
