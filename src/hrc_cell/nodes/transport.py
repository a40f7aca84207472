"""Keeps Fast DDS's shared-memory transport out of the cell's nodes, so that they use UDP alone.

That transport shares locks between processes, and checks a peer's port by sleeping for 333 ms while
no message is received. So rviz starting, or any process freezing, could outlast a lease and stop
the arm. No setting turns it off under ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST, but Fast DDS goes on
without it if it cannot create its segment, which is a file of 512 KiB.
"""

import os
import resource
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

RECEIVE_BUFFER = 2**22
_LARGEST_FILE = 2**18
_EXPECTED = (b"RTPS_TRANSPORT_SHM", b"RTPS_MSG_OUT", b"SHM Transport")
_LAST_COMPLAINT = b"Unable to Register SHM Transport"
_PATIENCE = 0.5


@contextmanager
def without_shared_memory() -> Iterator[None]:
    """Create a context's first node inside this. Only Fast DDS's complaints about it are hidden."""
    if "fastrtps" not in get_rmw_implementation_identifier():
        yield
        return
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    streams = {number: os.dup(number) for number in (1, 2)}
    captured = os.memfd_create("fastdds")
    try:
        for number in streams:
            os.dup2(captured, number)
        resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_FILE, limits[1]))
        yield
        deadline = time.monotonic() + _PATIENCE  # Fast DDS logs from a thread of its own.
        while time.monotonic() < deadline and _LAST_COMPLAINT not in os.pread(captured, 9999, 0):
            time.sleep(0.005)
        time.sleep(0.005)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        for number, original in streams.items():
            os.dup2(original, number)
            os.close(original)
        for line in os.pread(captured, _LARGEST_FILE, 0).splitlines(keepends=True):
            if not any(part in line for part in _EXPECTED):
                sys.stderr.write(line.decode(errors="replace"))
        os.close(captured)


def widen_receive_buffers() -> None:
    """Give this process's UDP sockets room for a few images, as far as `rmem_max` allows.

    Linux's default holds a fifth of a 640 x 480 image, and what comes behind a full buffer is lost,
    be it the rest of the image or another topic. Fast DDS has a setting, but only in an XML file.
    """
    for entry in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if str(entry.readlink()).startswith("socket:"):
                _widen(os.dup(int(entry.name)))


def _widen(descriptor: int) -> None:
    try:
        udp = socket.socket(fileno=descriptor)
    except OSError:
        os.close(descriptor)
        raise
    with udp:
        narrow = udp.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) < RECEIVE_BUFFER
        if narrow and (udp.family, udp.type) == (socket.AF_INET, socket.SOCK_DGRAM):
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
