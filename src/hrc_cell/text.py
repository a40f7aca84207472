"""Text from a file or a message stays text, in a terminal and in a spreadsheet."""

import re

# A spreadsheet that is set to other separators starts a new cell after each of them.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "\t]{0,200}+[-+=@])|^(?=\s)""")


def printable(text: str) -> str:
    """One line, without the characters that would steer a terminal or reorder what is shown."""
    return "".join(character if character.isprintable() else " " for character in text)


def as_text(text: str) -> str:
    """With an apostrophe wherever a spreadsheet could take what follows for a formula."""
    return _FORMULA.sub("'", text).replace("\0", "\N{REPLACEMENT CHARACTER}")
