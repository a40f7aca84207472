"""Passes messages of any size, such as pictures, between a node and a helper of its own."""

import os
import pickle
import socket
from typing import Any


def send(link: socket.socket, message: object) -> None:
    """The packet holds only the descriptor of a file in memory. Raises `OSError`."""
    with os.fdopen(os.memfd_create("handover"), "w+b") as file:
        pickle.dump(message, file, pickle.HIGHEST_PROTOCOL)
        file.seek(0)
        socket.send_fds(link, [b"+"], [file.fileno()])


def receive(link: socket.socket) -> Any:
    """None once the other end has gone. Raises `TimeoutError` if the socket has a timeout."""
    try:
        _, descriptors, _, _ = socket.recv_fds(link, 1, 1)
    except ConnectionError:
        return None
    if not descriptors:
        return None
    with os.fdopen(descriptors[0], "rb") as file:
        return pickle.load(file)  # noqa: S301 (from our own process; never stored)
