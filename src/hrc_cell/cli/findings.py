"""A table of checks, each with its verdict and its fix."""

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

from hrc_cell.cli.output import console
from hrc_cell.text import printable

if TYPE_CHECKING:
    from hrc_cell.drivers.kinds import Finding

_INDENT = 24
_NARROWEST, _WIDEST = 60, 110


def as_text(finding: "Finding") -> str:
    """One or more lines. A controller may have had a say in them, so they are made printable."""
    verdict = finding.verdict.upper() if finding.verdict == "failed" else finding.verdict
    head = f"{verdict:<9}{printable(finding.check)} ".ljust(_INDENT)
    parts = [(head, finding.found)]
    if finding.fix and finding.verdict != "ok":
        parts.append((" " * _INDENT, f"Fix: {finding.fix}"))
    wrapper = textwrap.TextWrapper(
        min(max(console.width, _NARROWEST), _WIDEST),
        subsequent_indent=" " * _INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )
    lines = []
    for indent, text in parts:
        wrapper.initial_indent = indent
        lines.append(wrapper.fill(printable(text)) or head)
    return "\n".join(lines)


def failures(findings: Iterable["Finding"]) -> list[str]:
    """The names of the checks that failed, once each."""
    return list(dict.fromkeys(f.check for f in findings if f.verdict == "failed"))
