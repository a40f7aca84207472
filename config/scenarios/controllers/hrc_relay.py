"""Joins the scenario socket to two named pipes, for MATLAB and Octave, which have no UNIX sockets.

`python3 hrc_relay.py SOCKET FOLDER` connects, makes FOLDER/in and FOLDER/out, and returns. A child
copies bytes both ways until either end closes.
"""

import os
import select
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

PATIENCE = 60

link, folder = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM), Path(sys.argv[2])
try:
    link.connect(sys.argv[1])
except OSError as error:
    sys.exit(f"No simulator waits at {sys.argv[1]}: {error.strerror}")
folder.mkdir(mode=0o700)
pipes = folder / "in", folder / "out"
for pipe in pipes:
    os.mkfifo(pipe)
if os.fork():
    sys.exit(0)

for stream in range(3):  # The caller waits for as long as these are open.
    os.dup2(os.open(os.devnull, os.O_RDWR), stream)
signal.alarm(PATIENCE)
to_controller, from_controller = os.open(pipes[0], os.O_WRONLY), os.open(pipes[1], os.O_RDONLY)
signal.alarm(0)
for pipe in pipes:
    pipe.unlink()
folder.rmdir()
with suppress(OSError), os.fdopen(to_controller, "wb") as controller:
    while True:
        if link in select.select([link, from_controller], [], [])[0]:
            controller.write(data := link.recv(65536))
            controller.flush()
        else:
            link.sendall(data := os.read(from_controller, 65536))
        if not data:
            break
