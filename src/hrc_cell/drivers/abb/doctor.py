"""What `hrc doctor` learns from a YuMi's web services. It only reads."""

import contextlib
import re
from collections.abc import Iterator, Mapping

from hrc_cell.drivers.abb.panel import WebPanel
from hrc_cell.drivers.abb.rws import account, printable
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.drivers.kinds import Finding, failure
from hrc_cell.errors import HrcError

SOCKETS_IN_THE_BACKGROUND = {"616-1": "PC Interface", "623-1": "Multitasking"}


def examine_yumi(
    hookup: Hookup, module: str, oldest: tuple[int, int], options: Mapping[str, str]
) -> list[Finding]:
    """`oldest` is the first RobotWare that will do; `options` has names by ABB's number."""
    if hookup.cell.wrench_source:
        options = {**options, **SOCKETS_IN_THE_BACKGROUND}
    findings: list[Finding] = []
    with contextlib.closing(WebPanel(account(hookup), module)) as panel:
        try:
            findings += _findings(panel, module, oldest, options)
        except HrcError as error:
            findings.append(_finding("web services", str(error), ""))
    return findings


def _findings(
    panel: WebPanel, module: str, oldest: tuple[int, int], options: Mapping[str, str]
) -> Iterator[Finding]:
    version = panel.rws.text("/rw/system", "rwversion")
    found = f"RobotWare {version}"
    fits = oldest <= tuple(map(int, re.findall(r"[0-9]+", version)[:2])) < (7, 0)
    old = f"{found}; install RobotWare 6, {oldest[0]}.{oldest[1]:02} or later"
    yield _finding("version", "" if fits else old, found)
    have = " ".join(printable(o.get("option")) for o in panel.rws.states("/rw/system/options"))
    lacking = ", ".join(f"{key} {name}" for key, name in options.items() if key not in have)
    fix = "add it" + (", or use the driver rapid" if "EGM" in lacking else "")
    yield _finding("options", lacking and f"it lacks {lacking}; {fix}", ", ".join(options.values()))
    yield _finding("program", panel.wrong_program(), f"{module} is in both arms' tasks")
    yield _finding("mode", panel.hindrance(), "automatic, motors on")


def _finding(check: str, problem: str, well: str) -> Finding:
    if problem:
        return failure(check, problem, "see docs/arms/egm.md")
    return Finding(check, "ok", well)
