"""Labels as CSV, one box in each row."""

from pathlib import Path

from hrc_cell.errors import InputError
from hrc_cell.tabular import read_cells, row_numbers
from hrc_cell.vision.labels.terms import Entry, Mark

_NAMES = {
    "filename": ("file", "image", "image_name", "image_path", "image_id", "path", "photo"),
    "class": ("label", "label_name", "class_name", "category"),
}
_CORNERS = {"xmin": ("left",), "ymin": ("top",), "xmax": ("right",), "ymax": ("bottom",)}
_EXTENT = {"bbox_x": (), "bbox_y": (), "bbox_width": (), "bbox_height": ()}
_SIZE = {"width": ("image_width",), "height": ("image_height",)}
_BOXES = (
    _EXTENT,
    {"x0": (), "y0": (), "x1": (), "y1": ()},
    {"x1": (), "y1": (), "x2": (), "y2": ()},
    _CORNERS,
)
_LAYOUTS = [{**_NAMES, **box, **size} for box in _BOXES for size in (_SIZE, {})]


def read_csv(path: Path) -> dict[str, Entry]:
    """By the photo's name. A row with no class and no box marks a photo that shows no parts."""
    entries: dict[str, Entry] = {}
    for line, cells in read_cells(path, _LAYOUTS, "table of labels"):
        where = f"{path}:{line}"
        name, label = cells.pop("filename"), cells.pop("class")
        entry = entries.setdefault(name, Entry(where))
        size = {key: text for key in _SIZE if (text := cells.pop(key, ""))}
        try:
            if len(size) == 2:
                entry.size = tuple(row_numbers(path, line, size))
            if label or any(cells.values()):
                x, y, right, bottom = row_numbers(path, line, cells)
                if "bbox_x" in cells:
                    right, bottom = x + right, y + bottom
                entry.marks.append(Mark(where, label, (x, y, right, bottom)))
        except InputError as error:
            entry.problems.append(str(error))
    return entries
