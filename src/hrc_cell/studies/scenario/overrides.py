"""A dotted name for every attribute of a scenario.

A name starts at the nearest element that has a label, or else below TEST, and goes on with tags in
lower case: `block.box.density`, `M7.maxforce`, `simulation.duration`. Of several alike, the second
is `box[1]`. A controller's parameter is `controller.LABEL`. Where something is labelled `arm`,
the ARM is in capitals, and likewise for the rest.
"""

import difflib
from collections import Counter
from collections.abc import Iterator, Mapping

from lxml import etree

from hrc_cell.errors import InputError
from hrc_cell.studies.scenario import schema
from hrc_cell.studies.scenario.document import Document, Element, label_of

_ALWAYS_THERE = ("SIMULATION", "CONTROLLER")


def settings_of(document: Document) -> dict[str, str]:
    """Each name, with its value."""
    places = dict(_places(document))
    return {name: document.word(*place) for name, place in places.items()}


def override(document: Document, overrides: Mapping[str, object]) -> None:
    """Change a valid document, which then needs validating again. Empty text removes a value."""
    places = dict(_places(document))
    for name, value in overrides.items():
        if name not in places:
            near = difflib.get_close_matches(name[:200], places, 3, 0.0)
            raise InputError(
                f"{document.path} has no setting '{name[:200]}'. The nearest are "
                f"{', '.join(near)}. 'hrc sim check FILE --settings' lists them all."
            )
        element, attribute = places[name]
        if element.getparent() is None:
            document.root.insert(0, element)
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if not text.isprintable():
            raise InputError(f"the value of {name} has a control character. Remove it.")
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            text = str(int(value))
        if text:
            element.set(attribute, text)
        else:
            element.attrib.pop(attribute, None)


def _places(document: Document) -> Iterator[tuple[str, tuple[Element, str]]]:
    for tag in _ALWAYS_THERE:
        if document.root.find(tag) is None:
            yield from _named(etree.Element(tag), tag.lower())
    yield from _below(document.root, "")


def _named(element: Element, name: str) -> Iterator[tuple[str, tuple[Element, str]]]:
    for attribute in schema.elements()[element.tag].attributes:
        yield f"{name}.{attribute}", (element, attribute)
    yield from _below(element, "" if element.tag in ("SCENE", "MANIPULATOR") else f"{name}.")


def _below(parent: Element, prefix: str) -> Iterator[tuple[str, tuple[Element, str]]]:
    seen = Counter[str]()
    for child in parent.iterchildren("*"):
        if child.tag == "PARAMETER":
            yield f"controller.{label_of(child)}", (child, "value")
        elif child.tag not in ("NOTES", "PATCHBOX"):
            index = f"[{seen[child.tag]}]" if seen[child.tag] else ""
            tag = child.tag.lower()
            if not prefix and parent.xpath("//*[@label=$tag] | //MOTOR[.=$tag]", tag=tag):
                tag = child.tag
            yield from _named(child, label_of(child) or f"{prefix}{tag}{index}")
        seen[child.tag] += 1
