"""Pascal VOC: an XML file for each photo."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hrc_cell.errors import InputError
from hrc_cell.files import read_text
from hrc_cell.robot.urdf_reader import parse_xml
from hrc_cell.tabular import row_numbers
from hrc_cell.vision.labels.terms import MAX_FILE_BYTES, Entry, Labelled, Mark

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_voc(path: Path) -> Entry:
    """The file's own name says which photo it is for, as the name inside is often out of date."""
    text, lines = read_text(path, MAX_FILE_BYTES, "label file"), dict[Element, int]()
    try:
        root = parse_xml(text, lines)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if root.tag != "annotation":
        raise InputError(f"{path}:{lines[root]}: Pascal VOC starts with <annotation>. Export that.")

    def numbers(parent: Element, prefix: str, keys: tuple[str, ...]) -> tuple[float, ...]:
        cells = {key: parent.findtext(prefix + key, "").strip() for key in keys}
        return tuple(row_numbers(path, lines[parent], cells))

    entry = Entry(f"{path}:{lines[root]}")
    if root.findtext("size/width", "").strip():
        entry.size = numbers(root, "size/", ("width", "height"))
    for thing in root.iterfind("object"):
        try:
            corners = numbers(thing, "bndbox/", _CORNERS)
            entry.marks.append(Mark(f"{path}:{lines[thing]}", thing.findtext("name", ""), corners))
        except InputError as error:
            entry.problems.append(str(error))
    return entry


def voc_text(photo: Labelled) -> bytes:
    """In whole pixels, which is all that some tools read."""

    def add(parent: Element, tag: str, **children: object) -> Element:
        element = SubElement(parent, tag)
        for key, value in children.items():
            SubElement(element, key).text = str(value)
        return element

    root = Element("annotation")
    SubElement(root, "filename").text = "".join(filter(str.isprintable, photo.path.name))
    add(root, "size", width=photo.size[0], height=photo.size[1], depth=3)
    for box in photo.boxes:
        thing = add(root, "object", name=box.label, pose="Unspecified", truncated=0, difficult=0)
        x0, y0, x1, y1 = map(round, box.box)
        add(thing, "bndbox", xmin=x0, ymin=y0, xmax=max(x1, x0 + 1), ymax=max(y1, y0 + 1))
    indent(root)
    return (tostring(root, encoding="unicode") + "\n").encode()
