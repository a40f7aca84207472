"""A replay's result for people, and as JSON."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from hrc_cell.recording.replay.result import CoreResult, Gap, Result
from hrc_cell.text import printable

_MOST_LINES = 12
_OPEN_LOOP = (
    "Open loop after the first difference: the arm, the people and the other cores still do what "
    "was recorded. Only the earliest difference is what would have happened."
)


def describe(result: Result) -> str:
    """Several lines. No control character from the bag is left in them."""
    lines = [
        f"What if {key} were {new!r:.200}, and not {old!r:.200}?"
        for key, (old, new) in result.changes.items()
    ]
    for core in result.cores:
        lines += _core(core)
    lines += [*result.notes, _conclusion(result)]
    return "\n".join(map(printable, lines))


def document(result: Result) -> dict[str, Any]:
    """In JSON types. A number that is not finite becomes text."""
    totals = {
        "verdict": result.verdict,
        "differences": result.differences,
        "compared": sum(core.compared for core in result.cores),
        "not_compared": sum(core.not_compared for core in result.cores),
        "open_loop": result.open_loop,
    }
    return {key: _finite(value) for key, value in (totals | asdict(result)).items()}


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _core(core: CoreResult) -> Iterator[str]:
    floats = f"; floats within {core.tolerance:g}, the worst by {core.largest_error:.1g}"
    floats = floats if core.compared and not core.differences else ""
    yield (
        f"{core.core} ({core.topic}): {core.compared:,} compared, {core.differences:,} different, "
        f"{core.not_compared:,} not compared{floats}"
    )
    yield from _first_few([_gap(gap) for gap in core.gaps])
    if difference := core.first_difference:
        yield f"  first difference: step {difference.step}, at {difference.time:.3f} s"
        yield from (f"    it consumed {line}" for line in difference.inputs)
        for name, (old, new) in difference.values.items():
            yield f"    {name}: recorded {old!r:.400}, replayed {new!r:.400}"
    if any(old != new for _, old, new in core.decisions):
        yield from _first_few(
            [
                f"  from {at:.3f} s: recorded {old}, replayed {new}"
                for at, old, new in core.decisions
            ]
        )


def _gap(gap: Gap) -> str:
    steps = (
        f"steps {gap.first_step} to {gap.last_step}, " if gap.last_step >= gap.first_step else ""
    )
    kind = "lead-in" if gap.lead_in else "gap"
    return f"  {kind}: {steps}at {max(gap.time, 0.0):.1f} s: {gap.reason}"


def _first_few(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[:_MOST_LINES], f"  ... and {len(lines) - _MOST_LINES} more in the JSON"]


def _conclusion(result: Result) -> str:
    compared = sum(core.compared for core in result.cores)
    missed = sum(core.not_compared for core in result.cores)
    if result.open_loop:
        return f"Different. {_OPEN_LOOP}"
    if result.differences:
        return "Different. The replay ended at the first difference."
    rest = f"; nothing is known of the other {missed:,}" if missed else ""
    if result.verdict == "same":
        return f"The same in the {compared:,} steps that were compared{rest}."
    return f"Incomplete. No difference in the {compared:,} steps that could be compared{rest}."
