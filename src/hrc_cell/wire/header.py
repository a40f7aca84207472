"""The JSON that says what a stored table or calibration is."""

from typing import TypeVar

from hrc_cell.documents import parse_json
from hrc_cell.errors import InputError
from hrc_cell.settings import Settings, validate_settings

S = TypeVar("S", bound=Settings)


def parse_header(text: str, kind: str, schema: type[S], source: str, command: str) -> S:
    """Validate an object whose `format` is `kind`; `command` is what makes such files."""
    advice = f"This is not an {kind}, or it is damaged. Make one with '{command}'."
    try:
        data = parse_json(text, source)
    except InputError as error:
        raise InputError(f"{error} {advice}") from error
    if not isinstance(data, dict) or data.pop("format", None) != kind:
        raise InputError(f"{source}: its 'format' is another. {advice}")
    return validate_settings(data, schema, source)
