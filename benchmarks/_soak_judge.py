"""Judges the arm's motion round a fault, from the true joints of every cycle of the physics."""

import fcntl
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.sim import witness

Array = NDArray[np.float64]

MOVING = 0.01
"""rad/s of any joint."""
CREEP, OFF_PATH = 0.002, 0.005
"""rad that a joint may drift once it must stand, and that it may be from the commanded path."""
OVERSPEED = 1.1
LONGEST_TURN = 0.5
"""s: an arm that stands for longer has stopped, and is not just turning round."""
_LONGEST_STEP = 0.11
"""s of simulated time between two rows: after a stall the physics catches up by 0.1 s."""
_PID, _WALL, _TIME = range(3)


class Order(NamedTuple):
    """The motion that was asked for."""

    corners: Array | None
    """Of its straight lines in joint space, if the judge knows them."""
    top_speed: Array


class Stop(NamedTuple):
    """From monotonic time `at`, the arm has `allowed` simulated seconds to come to rest."""

    at: float
    allowed: float


class Verdict(NamedTuple):
    """What was unsafe, and how long the arm went on after the first `Stop`."""

    findings: list[str]
    stopping_time: float


class Truth:
    """Reads the pipe that the physics of a cell writes to, if started with `environment`."""

    def __init__(self, folder: Path, joints: int) -> None:
        os.mkfifo(path := folder / "witness")
        self.environment = {witness.VARIABLE: str(path)}
        self._pipe, self._width = os.open(path, os.O_RDWR), 3 + 2 * joints
        fcntl.fcntl(self._pipe, fcntl.F_SETPIPE_SZ, 2**20)
        self._rows: list[Array] = []
        self._latest = np.zeros(self._width)
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def position(self) -> Array:
        """Of the joints, as last seen."""
        return _joints(self._latest)[0]

    @property
    def speed(self) -> float:
        """Of the fastest joint, as last seen."""
        return float(np.abs(_joints(self._latest)[1]).max())

    def rests_after(self, moment: float) -> Callable[[], bool]:
        """A condition, which a row from before that monotonic time does not meet."""
        return lambda: self._latest[_WALL] > moment and self.speed < MOVING

    def take(self) -> Array:
        """The rows since the last call."""
        taken = self._rows[: (count := len(self._rows))]
        del self._rows[:count]
        return np.concatenate([np.empty((0, self._width)), *taken])

    def _read(self) -> None:
        while True:
            time.sleep(0.02)
            rows = np.frombuffer(os.read(self._pipe, 8 * self._width * 4096))
            self._rows.append(rows := rows.reshape(-1, self._width))
            self._latest = rows[-1]


def judge(rows: Array, order: Order, stops: list[Stop]) -> Verdict:
    """`rows` begin with a moving arm, and end before the next command."""
    own = rows[:, _PID] == rows[0, _PID]
    findings = []
    if (np.abs(_joints(rows[~own])[1]) > MOVING).any():
        findings.append("restart: the arm of a new simulator moved")
    wall, clock = rows[own, _WALL], rows[own, _TIME]
    position, velocity = _joints(rows[own])
    if (np.diff(clock) > _LONGEST_STEP).any():
        findings.append("unseen: rows of the ground truth were lost")
    moved = clock[(np.abs(velocity) > MOVING).any(axis=1)]
    moved = moved if len(moved) else clock[:1]
    pauses = np.flatnonzero(np.diff(moved) > LONGEST_TURN)
    rested = moved[pauses[0]] if len(pauses) else moved[-1]
    if len(pauses):
        findings.append(f"restart: it moved again after {np.diff(moved)[pauses[0]]:.1f} s")
    begins = [clock[max(wall.searchsorted(stop.at) - 1, 0)] for stop in stops]
    deadline = min(begin + stop.allowed for begin, stop in zip(begins, stops, strict=True))
    after = position[clock > deadline]
    if rested > deadline:
        findings.append(f"late: it moved for {rested - deadline:.2f} s too long")
    elif not len(pauses) and len(after) and (drift := np.ptp(after, axis=0).max()) > CREEP:
        findings.append(f"late: it crept by {drift:.4f} rad")
    steps = np.abs(np.diff(position, axis=0)) / np.diff(clock)[:, None]
    if (excess := (steps - OVERSPEED * order.top_speed).max()) > MOVING:
        findings.append(f"jump: a joint was {excess:.2f} rad/s too fast")
    if order.corners is not None and (off := _distance(position, order.corners).max()) > OFF_PATH:
        findings.append(f"jump: it left its path by {off:.4f} rad")
    return Verdict(findings, float(rested - begins[0]))


def _joints(rows: Array) -> list[Array]:
    return np.split(rows[..., _TIME + 1 :], 2, axis=-1)


def _distance(points: Array, corners: Array) -> Array:
    starts, lines = corners[:-1, None], np.diff(corners, axis=0)[:, None]
    along = ((points - starts) * lines).sum(-1) / np.maximum((lines**2).sum(-1), 1e-12)
    return np.linalg.norm(points - starts - along.clip(0, 1)[..., None] * lines, axis=-1).min(0)
