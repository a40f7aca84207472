"""Where the shipped cells and robots are, in a checkout, a colcon install or a wheel."""

from functools import cache
from pathlib import Path

from hrc_cell.errors import HrcError


@cache
def config_dir() -> Path:
    """The folder that holds `cells/` and `robots/`."""
    package = Path(__file__).resolve().parent
    candidates = [package.parents[1] / "config"] if package.parent.name == "src" else []
    candidates += [prefix / "share" / "hrc_cell" / "config" for prefix in package.parents]
    for candidate in candidates:
        if (candidate / "robots").is_dir():
            return candidate
    raise HrcError(f"share/hrc_cell/config is missing above {package}. Install hrc_cell again.")


def shipped_files(folder: str) -> dict[str, Path]:
    """The YAML files in that folder of `config_dir`, by name."""
    return {path.stem: path for path in sorted((config_dir() / folder).glob("*.yaml"))}
