"""The panel's HTML. viser inserts it as it is, so every text is escaped here."""

from collections.abc import Mapping, Sequence
from html import escape

from hrc_cell.text import printable
from hrc_cell.view.floor import GREY, state_colour
from hrc_cell.view.status import Arm, Explanation, Feeder, activity, feeding

STYLE = f"""<style>
.hrc {{ margin: 0 .75em .6em; font-size: 14px; line-height: 1.4; color: #e4e6ea;
  overflow-wrap: anywhere }}
.hrc.small {{ font-size: 12px; color: #a3a9b3 }}
.hrc.card {{ border-radius: 6px; color: white; padding: .7em .9em; height: 12em;
  box-sizing: border-box; overflow-y: auto }}
.hrc h2 {{ margin: 0 0 .2em; font-size: 22px; line-height: 1.2 }}
.hrc h3 {{ margin: .3em 0 0; font-size: 17px; line-height: 1.25 }}
.hrc.caption {{ font-variant-numeric: tabular-nums }}
.hrc p {{ margin: .35em 0 0 }}
.hrc .stale, .hrc.warning {{ color: #ffb347; font-weight: 600 }}
.hrc.lost {{ position: absolute; inset: 0 0 auto; z-index: 1; background: rgb{GREY};
  visibility: hidden; animation: hrc-lost 0s 2s forwards }}
@keyframes hrc-lost {{ to {{ visibility: visible }} }}
</style>"""


def cover(beat: int) -> str:
    """Goes just above the state's card, and hides it after 2 s unless another `beat` has come.

    The browser does that by itself, so a view that has frozen, or whose network has gone, does not
    go on showing its last state.
    """
    return (
        f'<div style="position: relative" data-beat="{beat}"><div class="hrc card lost">'
        "<h2>No connection</h2><p>The picture is old, and the buttons may not work.</p></div></div>"
    )


def state_card(explanation: Explanation) -> str:
    """The state, the reason and the next step."""
    state, title, why, then = explanation
    return (
        f'<div class="hrc card state" style="background: rgb{state_colour(state)}">'
        f"<h2>{escape(title)}</h2><p>{escape(why)}</p><p><b>Next:</b> {escape(then)}</p></div>"
    )


def details(
    arms: Mapping[str, Arm | None],
    silent: Sequence[str],
    feeders: Mapping[str, Feeder | None] | None = None,
) -> str:
    """What each arm and feeder does, and which topics have stopped."""
    lines = [f"<p><b>{escape(name)}</b> {escape(activity(arm))}</p>" for name, arm in arms.items()]
    for name, feeder in (feeders or {}).items():
        style = "" if feeder else ' class="stale"'
        lines.append(f"<p{style}><b>{escape(name)}</b> {escape(feeding(feeder))}</p>")
    if silent:
        lines.append(f'<p class="stale">No fresh data on {escape(", ".join(silent))}</p>')
    return f'<div class="hrc">{"".join(lines)}</div>'


def note(text: str, *, urgent: bool = False) -> str:
    """Small print, or a warning."""
    return f'<div class="hrc {"warning" if urgent else "small"}">{escape(printable(text))}</div>'


def heading(text: str) -> str:
    """Of a panel."""
    return f'<div class="hrc"><h3>{escape(printable(text))}</h3></div>'


def caption(text: str) -> str:
    """A paragraph for each line."""
    lines = "".join(f"<p>{escape(printable(line))}</p>" for line in text.splitlines())
    return f'<div class="hrc caption">{lines}</div>'
