"""Writes docs/commands.md from the command tree. Run it with the venv's Python."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from hrc_cell.cli.main import app

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
_HEAD = """# Commands

In a clone, `./run ARGS` is `hrc ARGS`. This page is what `--help` says, and
`tools/commands_reference.py` writes it.

Every command ends with 0 when done, 1 when the job ran and failed, 2 for bad usage or input, 3 when
no safe or possible result exists, and 130 when interrupted. `--json` prints one JSON document on
standard output, which after an error has `error` and `exit_status`. Messages and progress go to
standard error.
"""


def commands() -> dict[str, Any]:
    """All that can be run, by the words that name it, such as `hrc wire plan`."""

    def below(name: str, command: Any) -> Iterator[tuple[str, Any]]:
        inner = getattr(command, "commands", {})
        if not inner or command.invoke_without_command:
            yield name, command
        for word, one in inner.items():
            yield from below(f"{name} {word}", one)

    return dict(sorted(below("hrc", typer.main.get_command(app)), key=lambda pair: pair[0]))


def reference() -> str:
    """An index, and a section for each command."""
    index = [
        f"| [`{name}`](#{name.replace(' ', '-')}) | {_text(_paragraphs(command)[0])} |\n"
        for name, command in commands().items()
    ]
    sections = [_section(name, command) for name, command in commands().items()]
    return "".join([_HEAD, "\n| Command | Does |\n|---|---|\n", *index, *sections])


def _section(name: str, command: Any) -> str:
    context = command.context_class(command)
    lines = ["", f"## {name}", ""]
    lines += [f"{_text(paragraph)}\n" for paragraph in _paragraphs(command)[1:]]
    lines += ["| Argument | Meaning |", "|---|---|"]
    for usage, meaning in filter(None, (one.get_help_record(context) for one in command.params)):
        if usage != "--json":
            lines.append(f"| `{_in_a_table(usage)}` | {_text(meaning)} |")
    if any("--json" in one.opts for one in command.params):
        lines.append("| `--json` | |")
    return "\n".join([*lines, ""])


def _paragraphs(command: Any) -> list[str]:
    return str(command.help).split("\n\n")


def _text(words: str) -> str:
    return _in_a_table(re.sub(r"([<*])", r"\\\1", " ".join(words.split())))


def _in_a_table(words: str) -> str:
    return words.replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(reference())
