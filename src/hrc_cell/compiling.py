"""What runs in every cycle is compiled, as functions on records of floats."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., object])
Record = Any
"""One element of an array that `records` made. Compiled code reads its fields as attributes."""
Records = NDArray[np.void]


def compiler(
    folder: Path, *others: Path, only: Sequence[str] = (), **options: Any
) -> Callable[[F], F]:
    """The decorator for the functions of one package that Python calls.

    They are compiled on first use, and kept on disk. They may call that package's only, and
    those in the files `others`. `only` names the modules that they use, if not all of the package's
    are to cause a new compilation. The `options` are numba's.
    """
    # numba notices a change only in a function's own file, so the cache is named after all of them.
    own = [folder / f"{module}.py" for module in only] or sorted(folder.glob("*.py"))
    paths, options = [Path(__file__), *others, *own], {"error_model": "numpy"} | options
    sources = hashlib.sha256(b"".join(path.read_bytes() for path in paths))
    name = f"{folder.name}-{sources.hexdigest()[:16]}"

    def compiled(function: F) -> F:
        chosen = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(Path(chosen or folder / "__pycache__") / name)
        try:
            return cast("F", numba.njit(cache=True, **options)(function))
        except RuntimeError:  # No folder for the cache is writable.
            return cast("F", numba.njit(**options)(function))
        finally:
            numba.config.CACHE_DIR = chosen

    return compiled


def part(function: F) -> F:
    """For a function that compiled ones call."""
    return cast("F", numba.njit(error_model="numpy")(function))


def layout(scalars: str, **shapes: int | tuple[int, ...]) -> np.dtype[np.void]:
    """A record with these scalars, which are separated by spaces, and these arrays."""
    arrays = [(name, float, shape) for name, shape in shapes.items()]
    return np.dtype([*((name, float) for name in scalars.split()), *arrays])


def records(kind: np.dtype[np.void], count: int = 1, **values: Any) -> Records:
    """Zeros, but for these fields."""
    made = np.zeros(count, kind)
    for name, value in values.items():
        made[name] = value
    return made
