"""Set-up for ./run and setup.py. It runs before anything is installed: standard library only."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

WHEELS = {"kilted": "ros", "jazzy": "ros-jazzy"}
"""The ROS 2 distributions that exist as wheels, each with its file in requirements/."""
USUAL_WHEELS = "kilted"
"""Those that pyproject.toml names."""


class SetupError(Exception):
    """The set-up cannot go on; the message says what to do."""

    exit_status = 1


def say(message: str) -> None:
    """Report on standard error, since standard output belongs to the command that follows."""
    print(f"run: {message}", file=sys.stderr, flush=True)


def call(command: Sequence[str | Path], variables: Mapping[str, str], failure: str) -> None:
    """Run a step, and show its output only if it fails.

    The step inherits the set-up lock, so one that outlives us still keeps a second set-up out.

    Raises:
        SetupError: With the message `failure`, if the step fails.
        KeyboardInterrupt: If a signal ended the step, which may have left its work half done.
    """
    result = subprocess.run(
        command,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        close_fds=False,
        check=False,
    )
    if result.returncode < 0:
        raise KeyboardInterrupt
    if result.returncode > 0:
        print(*result.stdout.splitlines()[-60:], sep="\n", file=sys.stderr)
        raise SetupError(failure)
