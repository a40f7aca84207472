"""A scenario's XML: parsed with no entities, held to the schema, and read in SI units."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.parsers import expat

from lxml import etree

from hrc_cell.errors import InputError
from hrc_cell.settings import nearest
from hrc_cell.studies.scenario import schema

MAX_BYTES, MAX_ELEMENTS = 2**20, 5000
UNSTATED_UNITS = {"length": "mm", "angle": "deg", "mass": "kg", "density": "g/cm3"}
_SI = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "rad": 1.0, "deg": math.pi / 180}
_SI |= {"kg": 1.0, "g": 0.001, "kg/m3": 1.0, "g/cm3": 1000.0}
_DIMENSIONS = {"Length": "length", "Size": "length", "Angle": "angle"}
_DIMENSIONS |= {"Mass": "mass", "Density": "density"}
_MAX_REPORTED = 10

Element = Any
"""One of lxml's."""


class Document:
    """Its errors name the file, the line and the element."""

    def __init__(self, text: str, path: Path) -> None:
        self.path, self.root = path, _parse(text, path)
        if sum(1 for _ in self.root.iter("*")) > MAX_ELEMENTS:
            raise InputError(f"{path}: the scenario is over the limit of {MAX_ELEMENTS} elements.")

    def text(self) -> str:
        """As it now stands, with its comments."""
        body = etree.tostring(self.root.getroottree(), encoding="unicode", pretty_print=True)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'

    def error(self, element: Element, message: str) -> InputError:
        """To be raised."""
        label = label_of(element)[:64]
        name = f'{element.tag[:80]} "{label}"' if label else element.tag[:80]
        line = f":{element.sourceline}" if element.sourceline else ""
        return InputError(f"{self.path}{line}: <{name}>: {message}")

    def validate(self) -> None:
        """Raise all that the schema refuses."""
        if self.root.tag != "TEST":
            raise self.error(self.root, "a scenario's outermost element is <TEST>, with no xmlns.")
        if self.value(self.root, "version").strip() not in ("1", "1.0"):
            raise self._bad_value(self.root, "version")
        problems = [str(p) for p in self._unknown(self.root)] or list(self._invalid())
        problems = list(dict.fromkeys(problems))
        if more := len(problems[_MAX_REPORTED:]):
            problems[_MAX_REPORTED:] = [f"... and {more} more."]
        if problems:
            raise InputError("\n".join(problems))

    @property
    def units(self) -> dict[str, str]:
        """By dimension."""
        if (stated := self.root.find("UNITS")) is None:
            return dict(UNSTATED_UNITS)
        return {name: self.word(stated, name) for name in UNSTATED_UNITS}

    def one(self, parent: Element, tag: str) -> Element:
        """The child with that tag, or else an empty element, which has the defaults."""
        found = parent.findall(tag)
        if len(found) > 1:
            raise self.error(
                found[1], f"<{parent.tag}> has another on line {found[0].sourceline}. Keep one."
            )
        return found[0] if found else etree.Element(tag)

    @staticmethod
    def value(element: Element, name: str) -> str:
        """An attribute as it is spelled, or its default, or nothing."""
        return str(element.get(name, schema.elements()[element.tag].attributes[name].default))

    def word(self, element: Element, name: str) -> str:
        """Without the space around it."""
        return self.value(element, name).strip()

    def flag(self, element: Element, name: str) -> bool:
        """True or false."""
        return self.word(element, name) in ("true", "1")

    def number(self, element: Element, name: str, absent: float = math.nan) -> float:
        """In SI units."""
        if not (word := self.word(element, name)):
            return absent
        with suppress(ValueError):
            if math.isfinite(number := float(word)):
                return number * self.scale(element, name)
        raise self._bad_value(element, name)

    def scale(self, element: Element, name: str) -> float:
        """The attribute's unit in SI."""
        kind = schema.elements()[element.tag].attributes[name].kind
        if kind in ("Travel", "Speed"):
            joint = element if element.tag == "JOINT" else element.getparent()
            kind = "Length" if self.flag(joint, "linear") else "Angle"
        return _SI[self.units[_DIMENSIONS[kind]]] if kind in _DIMENSIONS else 1.0

    def _bad_value(self, element: Element, name: str) -> InputError:
        kind, value = schema.elements()[element.tag].attributes[name].kind, element.get(name)
        slip = re.search(r"\d(,\d| ?[a-df-z°])", value) and "number" in schema.advice(kind)
        hint = ". Write no unit, and a point for decimals" if slip else ""
        return self.error(element, f"{name} is {value[:80]!r}. Give {schema.advice(kind)}{hint}.")

    def _unknown(self, element: Element) -> Iterator[InputError]:
        attributes, children = schema.elements()[element.tag]
        strange = [n for n in element.attrib if n not in attributes and "-instance}" not in n]
        for name in strange:
            hint = f"The nearest is '{nearest(name, attributes)}'" if attributes else "Remove it"
            yield self.error(element, f"unknown attribute '{name[:80]}'. {hint}.")
        for name, (kind, _, required) in attributes.items():
            if required and name not in element.attrib and not strange:
                yield self.error(element, f"{name} is missing. Give {schema.advice(kind)}.")
        for child in element.iterchildren("*") if element.tag != "NOTES" else ():
            if child.tag in children:
                yield from self._unknown(child)
            else:
                takes = ", ".join(children) or "no elements"
                yield self.error(child, f"this cannot be in <{element.tag}>, which takes {takes}.")

    def _invalid(self) -> Iterator[str]:
        validator, tree = schema.validator(), self.root.getroottree()
        validator.validate(tree)
        for problem in validator.error_log:
            element, said = tree.xpath(problem.path)[0], problem.message
            if attribute := re.match(r"Element '\w+', attribute '(\w+)'", said):
                yield str(self._bad_value(element, attribute[1]))
            elif element.tag in ("INPUT", "OUTPUT", "MOTOR"):
                yield str(
                    self.error(element, f"its text is a label. Give {schema.advice('Label')}.")
                )
            elif "This element is not expected" in said:
                yield str(
                    self.error(element, f"<{element.getparent().tag}> has another. Keep one.")
                )
            else:
                yield str(self.error(element, said.partition(": ")[2][:300]))


def label_of(element: Element) -> str:
    """A motor's, an input's and an output's is its text."""
    in_text = element.tag in ("MOTOR", "INPUT", "OUTPUT")
    return str(element.xpath("string()") if in_text else element.get("label", "")).strip()


def walk(element: Element) -> Iterator[Element]:
    """It and all that is in it, but for the content of notes."""
    yield element
    for child in element.iterchildren("*") if element.tag != "NOTES" else ():
        yield from walk(child)


def _parse(text: str, path: Path) -> Element:
    data = re.sub(r"\r\n?", "\n", text).encode(errors="replace")
    _refuse_declarations(data, path)
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True
    )
    root = None
    with suppress(etree.XMLSyntaxError):
        root = etree.fromstring(data, parser)
    for problem in parser.error_log:  # Behind a DOCTYPE, an unknown entity is only a warning.
        said = problem.message.strip().rstrip(".")[:300]
        if "ENTITY" in problem.type_name:
            said += ". Entities are never expanded, so write out the text, and & as &amp;"
        elif "mismatch" in said:
            said += ". Close each element once: <A/> is closed already"
        raise InputError(f"{path}:{problem.line}: not well-formed XML: {said}.")
    if root is None:
        raise InputError(f"{path}: the scenario is empty. Begin it with <TEST>.")
    return root


def _refuse_declarations(data: bytes, path: Path) -> None:
    """Before libxml2 sees them, since it expands entities in attributes whatever it is told."""

    def doctype(_name: str, _system: str | None, _public: str | None, declares: bool) -> None:
        if declares:
            raise InputError(
                f"{path}:{scout.CurrentLineNumber}: <!DOCTYPE> has declarations of its own, and "
                "entities are never expanded. Remove it, and write out their text."
            )

    scout = expat.ParserCreate("utf-8")
    scout.StartDoctypeDeclHandler = doctype
    try:
        scout.Parse(data, True)
    except expat.ExpatError as error:  # libxml2 says it better, but may not read on to an entity.
        if b"<!ENTITY" in data:
            raise InputError(f"{path}:{error.lineno}: not well-formed XML: {error}.") from error
