"""The picture of the contour experiment."""

import io
from collections.abc import Mapping

from matplotlib.figure import Figure

from hrc_cell.sim.force_rig import Record


def contour_picture(runs: Mapping[str, Record], target: float, title: str) -> bytes:
    """A PNG with a column for each surface: the force over the tool's height."""
    figure = Figure(figsize=(11, 5.2), layout="constrained")
    figure.suptitle(title, parse_math=False)
    axes = figure.subplots(2, len(runs), sharex="col", sharey="row", height_ratios=(3, 1))
    spread = max(abs(run.force[run.stage == "sliding"] - target).max() for run in runs.values())
    for (above, below), (name, run) in zip(axes.T, runs.items(), strict=True):
        sliding = run.stage == "sliding"
        above.axhline(target, color="0.5", linewidth=0.8)
        above.plot(run.time, run.force, color="#0b62a4", linewidth=0.9)
        above.set_title(f"{name}: \N{GREEK SMALL LETTER SIGMA} = {run.force[sliding].std():.2f} N")
        above.set_ylim(target - max(1.3 * spread, 2.0), target + max(1.3 * spread, 2.0))
        below.plot(run.time, 1e3 * (run.position[:, 2] - run.position[sliding, 2].mean()), "0.25")
        below.set_xlabel("time (s)")
        for plot in (above, below):
            plot.grid(alpha=0.3)
    axes[0, 0].set_ylabel("true force along the normal (N)")
    axes[1, 0].set_ylabel("tool height (mm)")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()
