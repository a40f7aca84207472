"""Small pieces of HTML. Whatever comes from a bag goes through `escape` or into an attribute."""

import base64
import html
from collections.abc import Collection, Iterable, Sequence

from hrc_cell.text import printable

_LONGEST_TEXT = 500


def escape(text: str, longest: int = _LONGEST_TEXT) -> str:
    """Shortened, and without characters that hide or reorder the text around them."""
    return html.escape(printable(text[:longest]) + "…" * (len(text) > longest))


def tag(name: str, content: str = "", /, **attributes: object) -> str:
    """`content` is HTML. An attribute `class_` is `class`, and one that is None is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{written}>{content}</{name}>"


def table(head: Sequence[str], rows: Iterable[Sequence[str]], numbers: Collection[int]) -> str:
    """The cells are HTML. The columns with these indices are `numbers`."""

    def row(kind: str, cells: Sequence[str]) -> str:
        kinds = ("number" if index in numbers else None for index in range(len(cells)))
        return tag("tr", "".join(tag(kind, c, class_=k) for c, k in zip(cells, kinds, strict=True)))

    return tag("table", row("th", head) + "".join(row("td", cells) for cells in rows))


def number(value: float) -> str:
    """A count in full, and anything else to three digits or its whole part."""
    whole = isinstance(value, int) or 999.5 <= abs(value) < 1e9
    text = f"{value:,.0f}" if whole else f"{value:#.3g}".rstrip(".") if value else "0"
    return text.replace("-", "\N{MINUS SIGN}")


def header(title: str, lead: str, headings: Iterable[str]) -> str:
    """With a link to each of the `sections`. All three are HTML."""
    links = "".join(tag("a", heading, href=f"#{_anchor(heading)}") for heading in headings)
    return tag("header", tag("h1", title) + lead + tag("nav", links))


def sections(parts: Iterable[tuple[str, str]]) -> str:
    """Each is a heading and its content, as HTML."""
    return "".join(tag("section", tag("h2", h) + content, id=_anchor(h)) for h, content in parts)


def tile(label: str, value: str, unit: str, details: Iterable[str], *, alarming: bool) -> str:
    """A figure for the top of a page. All of it is plain text."""
    shown = tag("b", escape(value)) + tag("span", escape(unit), class_="unit")
    return tag(
        "div",
        tag("small", escape(label))
        + tag("p", shown, class_="alarm" if alarming else None)
        + "".join(tag("small", escape(detail)) for detail in details if detail),
    )


def image(png: bytes, about: str, style: str = "") -> str:
    """It is in the page itself, and as wide as its place."""
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    made = tag("img", src=source, alt=about, width="100%", class_=style or None)
    return made.removesuffix("</img>")


def _anchor(heading: str) -> str:
    return heading.lower().replace(" ", "-")
