"""Small pieces of HTML. Whatever comes from a bag goes through `escape` or into an attribute."""

import html
from collections.abc import Collection, Iterable, Sequence

from hrc_cell.text import printable

_LONGEST_TEXT = 500


def escape(text: str) -> str:
    """Shortened, and without characters that hide or reorder the text around them."""
    return html.escape(printable(text[:_LONGEST_TEXT]) + "…" * (len(text) > _LONGEST_TEXT))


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
