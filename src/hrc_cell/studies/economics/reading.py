"""Reads a worksheet's file."""

import re
from pathlib import Path

import yaml

from hrc_cell.documents import children, compose_yaml
from hrc_cell.errors import InputError
from hrc_cell.files import read_text
from hrc_cell.settings import MAX_FILE_BYTES, parse_settings
from hrc_cell.studies.economics.worksheet import Worksheet

_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_LARGE = (
    *("labour_cost", "investment", "running_cost", "residual_value"),
    *("working_hours", "batches", "batch_size", "changeover"),
)
"""Keys that are often in the thousands, and never known to a thousandth."""


def read_worksheet(path: Path) -> Worksheet:
    """Half of Europe writes 120.000 for 120000, and YAML would make that 120."""
    text = read_text(path, MAX_FILE_BYTES, "worksheet")
    worksheet, nodes = (
        parse_settings(text, path, Worksheet, "worksheet"),
        [compose_yaml(text, path)],
    )
    for node in filter(None, nodes):
        nodes += children(node)
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value in _LARGE and _GROUPED.fullmatch(written := str(value.value)):
                raise InputError(
                    f"{path}:{value.start_mark.line + 1}: '{key.value}' is {written}, where the "
                    f"point may part thousands. Write {written.replace('.', '')}, or else "
                    f"{written}0."
                )
    return worksheet
