"""The examples on the manual's pages, as a reader would copy them."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
PAGES = ["../README.md", *sorted(str(page.relative_to(DOCS)) for page in DOCS.rglob("*.md"))]


def blocks(page, language=r"\w+"):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE
    )


def write_files(page, folder):
    """Each block whose first line is a comment with a path."""
    for block in blocks(page):
        if named := re.match(r"(?:#|<!--) (\w+/[\w/.]+)( -->)?\n", block):
            (folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / named[1]).write_text(block)
