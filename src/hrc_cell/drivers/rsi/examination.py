"""What `hrc doctor` can learn from the stream. Replies repeat the correction that is in force."""

from hrc_cell.drivers.hookup import Hookup
from hrc_cell.drivers.kinds import Finding, failure
from hrc_cell.drivers.rsi.codec import MODES, State
from hrc_cell.drivers.rsi.corrections import RESTART, SETTLING
from hrc_cell.drivers.rsi.driver import RsiDriver

_WAIT = 10.0
"""s for a person to press the start key. A program that nobody answers ends by itself."""
_SILENCE = 0.5
_PACKETS = 50


def examine(hookup: Hookup) -> list[Finding]:
    """The controller sends only while its program runs, so this waits for it, and ends it."""
    driver, state = RsiDriver(hookup), None
    try:
        if not driver.connect(0.0):
            return [Finding("RSI", "failed", driver.trouble, "mend that, or change 'rsi.port'")]
        fault, cycle, reading = "", 0.0, None
        for _ in range(_PACKETS):
            if (reading := driver.read(_SILENCE if state else _WAIT)) is None:
                break
            driver.stop()
            state, fault = driver.state, driver.alarm or reading.fault
            cycle = driver.corrections.cycle
        trouble = driver.trouble.partition("; check the cable")[0]
    finally:
        driver.close()
    if state is None or reading is None:
        fix = f"check IP_NUMBER and PORT in the Ethernet file; within {_WAIT:g} s, {RESTART}"
        return [Finding("RSI", "failed", trouble, fix)]
    if fault in ("", SETTLING):
        stream = Finding("RSI", "ok", f"the program runs, with a cycle of {cycle} ms")
    else:
        stream = failure("RSI", fault, "check the network")
    return [stream, Finding("version", "skipped", "RSI does not tell it"), *_pendant(state)]


def _pendant(state: State) -> list[Finding]:
    mode, override = MODES.get(state.mode, "unknown"), f"{state.override} %"
    by_hand = "in T1 and T2 the program runs only while its keys are held; use AUT for work"
    slowed = "paths are slowed by as much; raise it at the pendant"
    return [
        Finding("mode", "ok", mode)
        if mode in ("AUT", "EXT")
        else Finding("mode", "warning", mode, by_hand),
        Finding("override", "ok", override)
        if state.override == 100
        else Finding("override", "warning", override, slowed),
    ]
