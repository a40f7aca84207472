"""Puts the sheet on one page, which runs no script and fetches nothing."""

from contextlib import suppress
from datetime import UTC, datetime
from importlib.resources import files

import hrc_cell
from hrc_cell.recording.reader import Bag
from hrc_cell.recording.report import drawing, markup
from hrc_cell.recording.report.envelope import BINS
from hrc_cell.recording.report.markup import escape, number, table, tag
from hrc_cell.recording.report.sheet import Figure, Section, Sheet
from hrc_cell.recording.survey import Survey

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_MOST_LINES = 2000
_MOST_FIGURES = 24


def page(bag: Bag, extent: Survey, sheet: Sheet) -> str:
    """The whole HTML document."""
    name = escape(bag.path.absolute().name)
    sections = {s.value: body for s in Section if (body := _section(sheet, s))}
    lead = "" if sections else tag("p", "This bag has no topic that the report can draw.")
    sections["Contents"] = _contents(bag, extent)
    shown = sheet.figures[:_MOST_FIGURES]
    keys = [figure.key for figure in shown]
    tiles = "".join(_tile(figure, say_topic=keys.count(figure.key) > 1) for figure in shown)
    body = markup.header(name, tag("p", _facts(bag, extent)), sections)
    if fault := bag.custom_data.get("fault"):
        body += tag("aside", tag("b", "Saved for a fault: ") + escape(fault), class_="fault")
    if bag.warnings:
        items = "".join(tag("li", escape(warning)) for warning in bag.warnings)
        body += tag("aside", tag("b", "Reading this bag") + tag("ul", items))
    body += tag("div", tiles, class_="tiles") + lead + markup.sections(sections.items())
    body += tag(
        "footer",
        f"Times count from the bag's first message. A line covers the least and the greatest value "
        f"in each {number(1e3 * sheet.duration / BINS)} ms, so no recorded peak is lost. "
        f"{'Shading marks a monitored or a latched stop. ' if sheet.stops else ''}"
        f"Written by hrc_cell {hrc_cell.__version__}.",
    )
    return whole_page(name, body)


def whole_page(name: str, body: str) -> str:
    """With the style sheet. The title `name` and the `body` are HTML."""
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{tag('title', name)}{tag('style', style)}</head>{tag('body', body)}</html>\n"
    )


def _facts(bag: Bag, extent: Survey) -> str:
    facts = [f"{extent.duration:,.1f} s", f"{extent.counts.total():,} messages"]
    with suppress(OverflowError, OSError, ValueError):
        began = datetime.fromtimestamp(extent.start // 10**9, UTC)
        facts.insert(0, f"{began:%Y-%m-%d %H:%M:%S} UTC")
    if any(topic.endswith("sim/truth") for topic in extent.counts):
        facts.append("simulated")
    if version := bag.custom_data.get("hrc_cell_version"):
        facts.append(f"recorded by hrc_cell {version}")
    return escape(" · ".join(facts))


def _tile(figure: Figure, *, say_topic: bool) -> str:
    value, details = number(figure.value), [figure.detail, figure.topic if say_topic else ""]
    return markup.tile(figure.label, value, figure.unit, details, alarming=figure.alarming)


def _section(sheet: Sheet, section: Section) -> str:
    parts = [block for where, block in sheet.blocks if where == section]
    for chart in (chart for chart in sheet.charts if chart.section == section):
        space = max((s for s in sheet.stops if chart.topic.startswith(s)), key=len, default="")
        parts.append(drawing.chart(chart, sheet.duration, sheet.stops.get(space, [])))
    return "".join(parts)


def _contents(bag: Bag, extent: Survey) -> str:
    rows = (
        [tag("code", escape(topic)), escape(bag.topics[topic]), f"{count:,}"]
        for topic, count in sorted(extent.counts.items())
    )
    content = table(("Topic", "Type", "Messages"), rows, numbers=(2,))
    if bag.cell_file:
        lines = bag.cell_file.splitlines()
        text = "\n".join([*map(escape, lines[:_MOST_LINES]), "…" if lines[_MOST_LINES:] else ""])
        content += tag("details", tag("summary", "The cell file") + tag("pre", text))
    return tag("figure", content)
