"""What ./run does once it has a Python: bring the venv up to date, then become the command."""

import os
import signal
import sys
from pathlib import Path

from hrc_setup import ROOT, SetupError, say
from hrc_setup.environment import Environment
from hrc_setup.update import update


class UsageError(SetupError):
    """The command line is wrong."""

    exit_status = 2


def python_arguments(arguments: list[str]) -> list[str]:
    """Translate the arguments of ./run into those of the venv's Python."""
    match arguments:
        case ["test", *rest]:
            return ["-P", "-m", "pytest", "-c", str(ROOT / "pyproject.toml"), *_for_pytest(rest)]
        case ["bench", *rest]:
            return [str(_benchmark(rest[0] if rest else None)), *rest[1:]]
        case _:
            return ["-P", "-m", "hrc_cell.cli", *arguments]


def _for_pytest(arguments: list[str]) -> list[str]:
    """Unless a path is given: test/, wherever we are, on several cores. A later `-n 0` wins."""
    if any(os.path.exists(argument.partition("::")[0]) for argument in arguments):  # noqa: PTH110
        return arguments
    return ["-n", "auto", "--maxprocesses=4", str(ROOT / "test"), *arguments]


def _benchmark(name: str | None) -> Path:
    known = {path.stem: path for path in sorted((ROOT / "benchmarks").glob("[!_]*.py"))}
    if name is not None and name in known:
        return known[name]
    problem = "Name a benchmark" if name is None else f"There is no benchmark {name!r}"
    raise UsageError(f"{problem}. The benchmarks are: {', '.join(known) or 'none'}.")


def main() -> int:
    """Replace this process with the command, or return the exit status of a failed set-up."""
    try:
        arguments = python_arguments(sys.argv[1:])
        environment = Environment.select(os.environ)
        update(environment)
    except SetupError as error:
        say(str(error))
        return error.exit_status
    except OSError as error:
        say(f"The set-up failed: {error}.")
        return 1
    except KeyboardInterrupt:
        say("Interrupted. The next run finishes the set-up.")
        return 130
    # Python ignores these two, and an ignored signal would stay ignored across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    python = str(environment.python)
    return os.execve(python, [python, *arguments], environment.variables(os.environ))  # noqa: S606


if __name__ == "__main__":
    sys.exit(main())
