"""Executors that go on when the clock is set back.

Fast DDS, as the ROS wheels build it, waits until a time of the wall clock. A node that only timers
wake would otherwise stand still for as long as the clock was set back.
"""

import threading
import time
import weakref
from contextlib import suppress
from functools import cache
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor

_PERIOD, _LEAST_STEP = 0.2, 0.05
_executors: "weakref.WeakSet[Any]" = weakref.WeakSet()
_lock = threading.Lock()


def new_executor(node: Any) -> SingleThreadedExecutor:
    """One for this node alone."""
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    with _lock:
        _executors.add(executor)
        _start_watching()
    return executor


@cache
def _start_watching() -> None:
    threading.Thread(target=_watch_the_clock, args=[_epoch()], daemon=True).start()


def _epoch() -> float:
    return time.time() - time.monotonic()


def _watch_the_clock(epoch: float) -> None:
    tick = threading.Event()
    while not tick.wait(_PERIOD):
        before, epoch = epoch, _epoch()
        if epoch < before - _LEAST_STEP:
            with _lock:
                for executor in list(_executors):
                    with suppress(InvalidHandle, RuntimeError):  # Its context has ended.
                        executor.wake()
