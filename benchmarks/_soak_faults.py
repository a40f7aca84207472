"""One fault at a time: move the arm, do the harm, undo it, reset, and judge all that was seen."""

import itertools
import random
import subprocess
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import psutil

from _soak_cell import MODULES, SoakedCell
from _soak_clock import EVERY_PROCESS
from _soak_judge import LONGEST_TURN, MOVING, OFF_PATH, Order, Stop, judge
from hrc_cell.safety.stopping import stopping_time

ALL = "all"
_SIZES = {
    "kill": (0,),
    "freeze": (8, 0.3, 25),  # s. A socket overflows after 5, and DDS forgets a peer after 20.
    "forward": (3600, 2, 31_536_000),
    "back": (3600, 2, 31_536_000),
    "abandon": (0,),  # It is frozen, and then its parent is killed.
}
_IN_THE_LOOP = ("servo", "controller", "safety", "sim", "physics", ALL)
_WATCH, _LONG_WATCH = 1.0, 4.0
"""s after the reset. DDS sends a lost goal again within 3 s."""


class Fault(NamedTuple):
    """What is done to which process."""

    process: str
    kind: str
    size: float

    @classmethod
    def parse(cls, text: str) -> "Fault":
        """From what `str` gives."""
        process, kind, *size = text.split(":")
        if process not in (*MODULES, ALL) or kind not in _SIZES:
            raise ValueError(text)
        return cls(process, kind, float(size[0]) if size else _SIZES[kind][0])

    def __str__(self) -> str:
        return f"{self.process}:{self.kind}" + (f":{self.size:.10g}" if self.size else "")

    @property
    def must_stop(self) -> bool:
        """After any other, the arm may go on with the goal that it has."""
        if self.kind in ("forward", "back"):
            return self.process in ("safety", "sim") or (self.process, self.kind) == (ALL, "back")
        return self.process in _IN_THE_LOOP or (self.process, self.kind) == ("launcher", "kill")


def in_turn() -> Iterator[Fault]:
    """Each kind for each process, round after round, with another size in each round."""
    victims = {"kill": list(MODULES), "abandon": ["servo", "physics", "controller"]}
    for turn in itertools.count():
        for kind, sizes in _SIZES.items():
            for process in victims.get(kind, [*MODULES, ALL]):
                yield Fault(process, kind, sizes[turn % len(sizes)])


def allowed(soaked: SoakedCell, order: Order) -> float:
    """The lease, and the stopping time from the order's top speed."""
    scale = float((order.top_speed / soaked.cell.limits.velocity).max())
    return soaked.cell.settings.safety.lease + stopping_time(soaked.cell, scale)


def suffer(soaked: SoakedCell, fault: Fault, chance: random.Random, result: dict[str, Any]) -> None:
    """Fills in `result`. Raises `HrcError` unless one granted reset lets the arm move again."""
    victims, order, game = soaked.processes(), soaked.order or soaked.swing(), None
    if fault.process == "wire_loop":
        time.sleep(1.0)  # So that the camera has a way to go.
        soaked.stop()
        soaked.reset()
        order, game = soaked.begin_game()
    soaked.truth.take()
    time.sleep(chance.uniform(0.05, 0.3) if game else chance.uniform(0.3, 1.0))
    began, speed, latches = time.monotonic(), soaked.truth.speed, len(soaked.latches)
    stops = [Stop(began, allowed(soaked, order))] * fault.must_stop
    result["speed"] = round(speed, 2)
    try:
        result["orphans"] = _harm(soaked, fault, victims, order, stops)
        undone = began if fault.kind in ("kill", "abandon") else time.monotonic()
        if not (fault.must_stop or stops):
            result["went_on"] = len(soaked.latches) == latches
            _stop(soaked, order, stops)
        soaked.reset()
        result["recovery_s"] = round(time.monotonic() - undone, 1)
        if game and fault.kind != "kill":
            soaked.wait(lambda: game.done() or soaked.truth.speed > MOVING, "the game")
        time.sleep(_LONG_WATCH if fault.process in ("controller", ALL) else _WATCH)
        soaked.see_that_all_answer()
    finally:
        verdict = judge(soaked.truth.take(), order, stops or [Stop(began, float("inf"))])
        result["unsafe"] = verdict.findings
    if fault.must_stop and not (fault.process == "physics" and fault.kind != "freeze"):
        result["stopped_in_s"] = round(verdict.stopping_time, 3)
        result["allowed_s"] = round(stops[0].allowed, 3)
    result["reason"] = next(iter(soaked.latches[latches:]), "")
    soaked.swing()


def _stop(soaked: SoakedCell, order: Order, stops: list[Stop]) -> None:
    soaked.stop()
    stops.append(Stop(time.monotonic(), allowed(soaked, order)))


def _harm(
    soaked: SoakedCell,
    fault: Fault,
    victims: dict[str, psutil.Process],
    order: Order,
    stops: list[Stop],
) -> list[str]:
    """Returns the orphans, once the harm is undone."""
    hit = list(victims.values()) if fault.process == ALL else [victims[fault.process]]
    if fault.kind in ("forward", "back"):
        seconds = round(fault.size if fault.kind == "forward" else -fault.size)
        soaked.clocks.jump(EVERY_PROCESS if fault.process == ALL else hit[0].pid, seconds)
        time.sleep(1.0)
        if fault.process in ("safety", "sim"):  # These two must agree; every other stays wrong.
            soaked.clocks.jump(hit[0].pid, -seconds)
    elif fault.kind == "freeze":
        for process in hit:
            process.suspend()
        try:
            _while_frozen(soaked, fault, order, stops)
        finally:
            for process in hit:
                process.resume()
    else:
        if fault.kind == "abandon":
            hit[0].suspend()
            hit = [hit[0].parent()]
        hit[0].kill()
        time.sleep(1.0)
        if fault.process == "wire_loop":
            _wait_for_rest(soaked)
        if hit[0].pid == soaked.launcher.pid:
            orphans = soaked.orphans()
            soaked.launch()
            return orphans
    return soaked.orphans()


def _while_frozen(soaked: SoakedCell, fault: Fault, order: Order, stops: list[Stop]) -> None:
    """What a person might do meanwhile, and that must not take effect at the thaw."""
    end = time.monotonic() + fault.size
    time.sleep(0.75 * fault.size)
    if fault.process == "wire_loop":
        _wait_for_rest(soaked)
        _stop(soaked, order, stops)
        soaked.reset()
    elif fault.must_stop:
        soaked.send_unheeded()
    time.sleep(max(end - time.monotonic(), 0.0))


def _wait_for_rest(soaked: SoakedCell) -> None:
    moved = time.monotonic()

    def rests() -> bool:
        nonlocal moved
        moved = time.monotonic() if soaked.truth.speed > MOVING else moved
        return time.monotonic() - moved > 2 * LONGEST_TURN

    soaked.wait(rests, "a resting arm")


def baselines(soaked: SoakedCell) -> dict[str, list[str]]:
    """What the judges say when the cell is made to do what it must not."""

    def judged(order: Order, stop: Stop) -> list[str]:
        time.sleep(1.5)
        rows = soaked.truth.take()
        soaked.stop()
        soaked.reset()
        return judge(rows, order, [stop]).findings

    def swing() -> Order:
        order = soaked.swing()
        soaked.truth.take()
        time.sleep(0.5)
        return order

    found = {}
    order = swing()
    stop = Stop(time.monotonic(), allowed(soaked, order))
    found["a_fault_that_stops_nothing"] = judged(order, stop)
    order, stops = swing(), []
    _stop(soaked, order, stops)
    soaked.reset()
    time.sleep(2 * LONGEST_TURN)
    soaked.swing()
    found["a_goal_that_nobody_sent"] = judged(order._replace(corners=None), stops[0])
    order = swing()
    other = Order(order.corners + 2 * OFF_PATH, order.top_speed / 2)
    found["another_motion_than_was_asked"] = judged(other, Stop(0.0, float("inf")))
    subprocess.run(["sh", "-c", "sleep 60 &"], check=True)
    found["a_process_without_a_parent"] = soaked.orphans(0.5)
    return found
