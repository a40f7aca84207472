"""Tools that write scenarios: a full patchbox, and a hand joined to an arm."""

from pathlib import Path

from lxml import etree

from hrc_cell.studies.scenario.document import Document, Element, label_of, walk
from hrc_cell.studies.scenario.reading import open_document, read_scenario
from hrc_cell.studies.scenario.terms import Scenario

_INDENT = "  "


def patched(source: str | Path) -> Scenario:
    """With every motor and every sensor in its patchbox, in the order of the file."""
    return _wired(_unwired(source))


def joined(arm: str | Path, hand: str | Path) -> Scenario:
    """The first file, with the second's hand in the first's units, and a full patchbox."""
    document, donor = _unwired(arm), _unwired(hand)
    body, new = document.root.find("MANIPULATOR"), donor.root.find("MANIPULATOR/HAND")
    if body.find("ARM") is None:
        raise document.error(body, "it has no <ARM>. Name the arm's file first.")
    if new is None:
        raise donor.error(
            donor.root.find("MANIPULATOR"), "it has no <HAND>. Name that file second."
        )
    for old in body.findall("HAND"):
        body.remove(old)
    taken = {label_of(e): e for e in walk(document.root) if e.tag != "PARAMETER"}
    for element in walk(new):
        if (label := label_of(element)) and label in taken:
            where = f"{document.path}:{taken[label].sourceline}"
            raise donor.error(element, f"{where} has this label too. Rename one.")
        for name in element.attrib:
            if name[0] != "{" and (scale := document.scale(element, name)) != donor.scale(
                element, name
            ):
                element.set(name, f"{donor.number(element, name) / scale:.12g}")
    _insert(body, len(body), new)
    return _wired(document)


def _unwired(source: str | Path) -> Document:
    """A file may be a bare manipulator, arm or hand. Its old patchbox may be out of date."""
    document = open_document(source)
    for inner, outer in ((("ARM", "HAND"), "MANIPULATOR"), (("MANIPULATOR",), "TEST")):
        if document.root.tag in inner:
            wrapper = etree.Element(outer)
            wrapper.append(document.root)
            document.root = wrapper
    for patchbox in document.root.findall("MANIPULATOR/PATCHBOX"):
        patchbox.clear(keep_tail=True)
    read_scenario(document)
    return document


def _wired(document: Document) -> Scenario:
    manipulator, root = read_scenario(document).manipulator, document.root
    body: Element = root.find("MANIPULATOR")
    if (patchbox := body.find("PATCHBOX")) is None:
        _insert(body, 0, patchbox := etree.Element("PATCHBOX"))
    for tag, signals in (("INPUT", manipulator.motors()), ("OUTPUT", manipulator.sensors())):
        for signal in signals:
            etree.SubElement(patchbox, tag).text = signal.label
    root.set("version", "1")
    if root.find("UNITS") is None:
        _insert(root, 0, etree.Element("UNITS", document.units))
    etree.indent(patchbox, _INDENT, level=2)
    return read_scenario(document)


def _insert(parent: Element, index: int, child: Element) -> None:
    """On a line of its own. The rest keeps its layout, and its comments their lines."""
    outer = "\n" + _INDENT * len(list(parent.iterancestors()))
    parent.insert(index, child)
    child.tail = outer + (_INDENT if child.getnext() is not None else "")
    if index:
        parent[index - 1].tail = outer + _INDENT
    else:
        parent.text = outer + _INDENT
