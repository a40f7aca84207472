"""Reading the triangles of an STL, OBJ or COLLADA file."""

import codecs
import io
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from hrc_cell.errors import InputError
from hrc_cell.files import UTF16_MARKS, decode_text, read_bytes
from hrc_cell.robot.frames import Array
from hrc_cell.robot.tree import Shape
from hrc_cell.robot.urdf_reader import parse_xml

MAX_MESH_BYTES = 64 * 2**20
MAX_TRIANGLES = 1_000_000
_FORMATS = (".stl", ".obj", ".dae")


@dataclass(frozen=True, eq=False)
class MeshPart:
    """Triangles of one colour; `rgba` is None where the file gives none."""

    vertices: Array
    faces: NDArray[np.int64]
    rgba: tuple[float, ...] | None


def load_mesh(shape: Shape) -> list[MeshPart]:
    """The parts of a mesh with a file:// URI, scaled, in metres in the shape's frame."""
    if not shape.uri.startswith("file://"):
        raise InputError(f"The mesh '{shape.uri}' is not resolved. Load the robot by load_robot.")
    path = Path(unquote(shape.uri.removeprefix("file://")))
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: this mesh format is not supported. Export STL, OBJ or DAE.")
    winding = -1 if np.prod(shape.size) < 0 else 1  # a mirror turns triangles inside out
    return [
        MeshPart(part.vertices * shape.size, part.faces[:, ::winding], part.rgba)
        for part in _parse(path, read_bytes(path, MAX_MESH_BYTES, "mesh"))
    ]


@lru_cache(maxsize=32)
def _parse(path: Path, data: bytes) -> list[MeshPart]:
    import trimesh

    class Beside(trimesh.resolvers.FilePathResolver):
        def absolute(self, name: str) -> Path:
            """Of a material or a texture. trimesh does without one that is refused here."""
            if (file := super().absolute(name)).exists():
                read_bytes(file, MAX_MESH_BYTES, "material")
            return file

    kind = path.suffix.lower()[1:]
    if kind == "obj" or (kind == "stl" and not _is_binary_stl(data)):
        data = _plain_lines(data, path)
    try:
        metres = 1.0
        if kind == "dae":
            # Like RViz, take the file's unit and ignore its up axis.
            unit = parse_xml(data).find("asset/unit")
            metres = 1.0 if unit is None else float(unit.get("meter", "1"))
        resolver = Beside(str(path))
        scene = trimesh.load_scene(io.BytesIO(data), file_type=kind, resolver=resolver)
        parts = [
            MeshPart(np.array(mesh.vertices) * metres, np.array(mesh.faces), _colour(mesh.visual))
            for mesh in scene.dump()
            if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces)
        ]
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:  # the parsers raise whatever a damaged file leads them to
        raise InputError(f"{path}: cannot read the mesh ({error}). Export it again.") from error
    if any(part.vertices.shape[1:] != (3,) for part in parts):
        raise InputError(f"{path}: a vertex of the mesh lacks x, y or z. Export it again.")
    if not parts or not all(np.isfinite(part.vertices).all() for part in parts):
        raise InputError(f"{path}: the mesh has no usable triangles. Export it again.")
    if sum(len(part.faces) for part in parts) > MAX_TRIANGLES:
        raise InputError(f"{path}: over the limit of {MAX_TRIANGLES} triangles. Simplify the mesh.")
    return parts


def _is_binary_stl(data: bytes) -> bool:
    """A header of 80 bytes, the number of triangles, and 50 bytes for each."""
    return len(data) == 84 + 50 * int.from_bytes(data[80:84], "little")


def _plain_lines(data: bytes, path: Path) -> bytes:
    """A mesh as text. trimesh would pass over an indented line, or a last solid that is cut off."""
    if data.startswith(UTF16_MARKS):
        data = decode_text(data, path, "mesh").encode()
    lines = data.removeprefix(codecs.BOM_UTF8).replace(b"\t", b" ").splitlines()
    data = b"\n".join(map(bytes.strip, lines)) + b"\n"
    if comma := re.search(rb"\n(v|vertex) [^\n#,]*\d,\d", b"\n" + data):
        line = data.count(b"\n", 0, comma.start()) + 1
        raise InputError(f"{path}:{line}: this has decimal commas. Export it with decimal points.")
    low = data.lower() if path.suffix.lower() == ".stl" else b""
    if low.rfind(b"\nvertex") > low.rfind(b"endsolid"):
        raise InputError(f"{path}: the mesh is cut off. Copy it, or export it again.")
    return data


def _colour(visual: Any) -> tuple[float, ...] | None:
    if not hasattr(visual, "material"):
        return None
    return tuple(float(part) / 255 for part in visual.material.main_color)
