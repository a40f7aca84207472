"""One picture for each varied setting, with a plot of each figure against it."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hrc_cell.studies.isolation import DONE, Outcome
from hrc_cell.studies.sweep.study import Range, Study
from hrc_cell.studies.sweep.table import figure_names, shown

MOST_FIGURES = 12
_MOST_LINES, _COLUMNS, _LONGEST_LABEL = 10, 3, 60

Line = list[tuple[float, Mapping[str, float]]]
"""Runs that differ in one setting alone: its value or place, and their figures."""


def varying_figures(outcomes: Mapping[int, Outcome]) -> list[str]:
    """Or all, if none does."""
    names, results = figure_names(outcomes), [outcome.result for outcome in outcomes.values()]
    varying = [n for n in names if len({f"{r[n]:.9g}" for r in results if n in r}) > 1]
    return varying or names


def pictures(
    study: Study, outcomes: Mapping[int, Outcome], figures: Sequence[str]
) -> dict[str, bytes]:
    """PNGs, by file name."""
    varied = [name for name, values in study.axes.items() if len(values) > 1] or list(study.vary)
    found = {}
    with rc_context({"text.parse_math": False, "font.size": 9}):
        for number, name in enumerate(varied if figures else (), 1):
            stem = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[:100]
            others = [other for other in varied if other != name]
            found[f"{number}_{stem}.png"] = _picture(study, name, others, outcomes, figures)
    return found


def _picture(
    study: Study,
    name: str,
    others: Sequence[str],
    outcomes: Mapping[int, Outcome],
    figures: Sequence[str],
) -> bytes:
    values, runs = study.axes[name], study.runs
    places = None if all(map(_is_number, values)) else list(dict.fromkeys(map(shown, values)))
    lines: dict[str, Line] = defaultdict(list)
    for index, run in enumerate(runs):
        x = places.index(shown(run[name])) if places else run[name]
        label = ", ".join(shown(run[other]) for other in others)
        lines[label].append((x, outcomes[index].result if index in outcomes else {}))
    columns = min(len(figures), _COLUMNS)
    rows = math.ceil(len(figures) / columns)
    picture = Figure(figsize=(max(3.7 * columns, 6), 2.4 * rows + 1), layout="constrained")
    for at, figure in enumerate(figures, 1):
        plot = picture.add_subplot(rows, columns, at)
        _draw(plot, lines, figure, joined=places is None)
        plot.set_title(shown(figure)[:_LONGEST_LABEL], fontsize=10)
        if at > len(figures) - columns:
            plot.set_xlabel(shown(name)[-_LONGEST_LABEL:])
        if places:
            plot.set_xticks(range(len(places)), [place[:20] for place in places])
            plot.set_xlim(-0.5, len(places) - 0.5)
        elif isinstance(spaced := study.vary[name], Range) and spaced.log:
            plot.set_xscale("log")
            plot.xaxis.set_major_formatter("{x:g}")
            plot.tick_params(axis="x", which="minor", labelbottom=False)
        else:
            plot.locator_params(axis="x", nbins=5)
    done = sum(outcome.status == DONE for outcome in outcomes.values())
    picture.suptitle(f"{done} of {len(runs)} runs are done")
    if 1 < len(lines) <= _MOST_LINES:
        labels, title = [label[:_LONGEST_LABEL] for label in lines], shown(", ".join(others))
        handles = picture.axes[0].get_lines()
        picture.legend(handles, labels, loc="outside lower center", ncols=5, title=title[:150])
    file = io.BytesIO()
    picture.savefig(file, format="png", dpi=100)
    return file.getvalue()


def _draw(plot: Axes, lines: Mapping[str, Line], figure: str, *, joined: bool) -> None:
    """A run without the figure leaves a gap in its line. Too many lines become dots."""
    few = len(lines) <= _MOST_LINES
    for line in lines.values() if few else [list(chain(*lines.values()))]:
        ordered = sorted(line, key=lambda run: run[0])
        x, y = [run[0] for run in ordered], [run[1].get(figure, math.nan) for run in ordered]
        plot.plot(x, y, "o-" if joined and few else "o", markersize=4, alpha=1.0 if few else 0.4)
    plot.grid(alpha=0.3)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300
