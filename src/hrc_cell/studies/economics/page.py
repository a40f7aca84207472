"""The report, as one page that runs no script and fetches nothing."""

import hrc_cell
from hrc_cell.recording.report import markup
from hrc_cell.recording.report.markup import escape, table, tag
from hrc_cell.recording.report.page import whole_page
from hrc_cell.studies.economics import words
from hrc_cell.studies.economics.comparison import Comparison
from hrc_cell.studies.economics.formulas import ORIGINS, SYMBOLS
from hrc_cell.studies.economics.gaps import PHASES
from hrc_cell.studies.economics.model import cash_flows
from hrc_cell.studies.economics.options import COBOT, LABELS


def report(comparison: Comparison, name: str, picture: bytes | None) -> str:
    """The whole HTML document. `name` is the worksheet's."""
    sections = {
        "Comparison": _comparison(comparison),
        "Break-even and sensitivity": _sensitivity(comparison, picture),
        "Cash flows": _cash_flows(comparison),
        "Formulas": _formulas(comparison),
        "Still missing": _missing(comparison),
    }
    shown = {title: content for title, content in sections.items() if content}
    title = escape(comparison.worksheet.title or name)
    verdict = tag("p", escape(words.verdict(comparison)))
    body = markup.header(title, verdict, shown)
    if flag := words.flag(comparison):
        body += tag("aside", escape(flag), class_="fault")
    if notes := comparison.notes:
        body += tag("aside", tag("b", "Before you trust it") + _items(notes))
    body += tag("div", _tiles(comparison), class_="tiles") + markup.sections(shown.items())
    written = f" Written by hrc_cell {hrc_cell.__version__} from {name}."
    return whole_page(title, body + tag("footer", escape(words.CAVEAT + written)))


def _items(texts: list[str]) -> str:
    return tag("ul", "".join(tag("li", escape(text)) for text in texts))


def _tiles(comparison: Comparison) -> str:
    tiles, currency = "", comparison.worksheet.currency
    for name, result in comparison.results.items():
        value, barred = result.net_present_value, name == COBOT and comparison.no_contact
        label = f"{LABELS[name]}: net present value"
        detail = "not eligible" if barred else words.payback(comparison, name)
        tiles += markup.tile(label, words.whole(value), currency, [detail], alarming=value < 0)
    return tiles


def _comparison(comparison: Comparison) -> str:
    rows = [[escape(cell) for cell in row] for row in words.table(comparison)]
    shifts = [
        f"{LABELS[name]}: {one.duration:,.0f} s with {one.workpieces:,.1f} workpieces were "
        f"{'simulated' if option.given.simulate else 'read from the bag'}."
        for name, option in comparison.options.items()
        if (one := option.measured)
    ]
    note = tag("p", " ".join(shifts), class_="note")
    return tag("figure", table(("", *LABELS.values()), rows, (1, 2, 3)) + note) if rows else ""


def _sensitivity(comparison: Comparison, picture: bytes | None) -> str:
    if picture is None:
        return ""
    image = markup.image(picture, "Net present value against each input")
    sentences = _items([words.break_even(one) for one in comparison.break_evens])
    return tag("figure", sentences + image)


def _cash_flows(comparison: Comparison) -> str:
    if (station := comparison.station) is None or not comparison.robots:
        return ""
    head, rows = ["Year"], [[str(year)] for year in range(station.years + 1)]
    for name, robot in comparison.robots.items():
        head += [LABELS[name], "Present value", "So far"]
        total = 0.0
        for row, (flow, present) in zip(rows, cash_flows(station, robot), strict=True):
            total += present
            row.extend(map(words.whole, (flow, present, total)))
    return tag("figure", table(head, rows, range(1, len(head))))


def _formulas(comparison: Comparison) -> str:
    parts, currency = "", comparison.worksheet.currency
    for name, formulas in comparison.formulas.items():
        rows = [
            [
                escape(one.meaning) + "<br>" + tag("small", one.origin),
                tag("code", escape(f"{one.symbol} = {one.symbols}"))
                + "<br>"
                + tag("code", escape(f"= {one.numbers}")),
                escape(words.result_of(one, currency)),
            ]
            for one in formulas
        ]
        parts += tag("figure", table((LABELS[name], "Formula", "Result"), rows, (2,)))
    origins = _items([f"{origin}: {meaning}" for origin, meaning in ORIGINS.items()])
    symbols = table(("Symbol", "Meaning"), [list(map(escape, one)) for one in SYMBOLS.items()], ())
    return parts and parts + tag("figure", origins + symbols)


def _missing(comparison: Comparison) -> str:
    parts = ""
    for phase in PHASES:
        rows = [
            [
                tag("code", gap.key),
                escape(gap.about),
                tag("b", "needed", class_="alarm") * gap.needed,
            ]
            for gap in comparison.gaps
            if gap.phase == phase
        ]
        title = phase.capitalize()
        content = table((title, "", ""), rows, (2,)) if rows else f"{title}: nothing is missing."
        parts += tag("figure", content)
    return parts
