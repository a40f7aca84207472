"""Turns SIGTERM and SIGHUP into `SystemExit` while a client is open, so that it stops its arms."""

import os
import signal
import threading

_clients: dict[object, bool] = {}
"""Whether each open client has had its `SystemExit`."""
os.register_at_fork(after_in_child=_clients.clear)


def opened(client: object) -> None:
    """A signal that the program handles or ignores itself is left alone."""
    _clients[client] = False
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, _on_signal)


def closed(client: object) -> None:
    """With none left, the signals end the process at once again."""
    _clients.pop(client, None)


def _on_signal(number: int, _: object) -> None:
    if not _clients:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    # A terminal that closes can send two, and the second must not cut the stop short.
    elif not all(_clients.values()):
        _clients.update(dict.fromkeys(_clients, True))
        raise SystemExit(128 + number)
