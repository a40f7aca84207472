"""What the shipped XSD declares, for defaults, units and advice."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from hrc_cell.resources import config_dir

_XS = "{http://www.w3.org/2001/XMLSchema}"


class Attribute(NamedTuple):
    """`kind` is the name of its simple type."""

    kind: str
    default: str
    required: bool


class Declared(NamedTuple):
    """Of one element."""

    attributes: dict[str, Attribute]
    children: list[str]


def shipped_folder() -> Path:
    """Of the schema, the examples and their controllers."""
    return config_dir() / "scenarios"


def validator() -> Any:
    """A new one each time, since it keeps its errors and threads may read at once."""
    return etree.XMLSchema(_root())


@cache
def elements() -> dict[str, Declared]:
    """By tag."""
    root = _root()
    groups = {
        group.get("name"): group for group in root.iterchildren("{*}group", "{*}attributeGroup")
    }

    def within(node: Any, tag: str) -> Iterator[Any]:
        for inner in node.iterdescendants(_XS + tag, f"{_XS}group", f"{_XS}attributeGroup"):
            yield from [inner] if inner.tag == _XS + tag else within(groups[inner.get("ref")], tag)

    return {
        element.get("name"): Declared(
            {
                a.get("name"): Attribute(a.get("type"), a.get("default", ""), "use" in a.attrib)
                for a in within(element, "attribute")
            },
            [child.get("ref") for child in within(element, "element")],
        )
        for element in root.iterchildren(f"{_XS}element")
    }


def advice(kind: str) -> str:
    """The values of a simple type, in words that follow "Give"."""
    declared = _root().find(f"{_XS}simpleType[@name='{kind}']")
    choices = [choice.get("value") for choice in declared.iter(f"{_XS}enumeration")]
    return str(declared.findtext(f".//{_XS}documentation") or f"one of {', '.join(choices)}")


def _root() -> Any:
    return etree.fromstring((shipped_folder() / "scenario.xsd").read_bytes())
