"""The arrays of motion.npz, to and from sketches. docs/viewing.md describes them.

Each error here is a clause, which follows "since".
"""

import json
from collections.abc import Hashable, Mapping, Sequence
from typing import Annotated, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, Field, ValidationError

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array
from hrc_cell.robot.meshes import MAX_TRIANGLES, MeshPart
from hrc_cell.robot.sketch import GREY, Body, Lines, Sketch, plain
from hrc_cell.robot.tree import Shape

FORMAT, VERSION = "hrc_cell.motion", 1
MAX_MOMENTS, MAX_PARTS, MAX_SEGMENTS = 20_000, 5000, 100_000
"""The last two are for one moment. So is `MAX_TRIANGLES`."""
_FAR, _LATE, _LONGEST_TEXT, _LONGEST_HEADER = 1e5, 1e10, 1000, 32 * 2**20
ARRAYS: dict[str, tuple[str, tuple[int, ...]]] = {
    "header": ("u1", ()),
    "times": ("f8", ()),
    "bodies": ("i4", (3,)),
    "poses": ("f4", (3, 4)),
    "lines": ("i4", (5,)),
    "segments": ("f4", (2, 3)),
    "vertices": ("f4", (3,)),
    "faces": ("i4", (3,)),
}
"""The type of each, and the shape of one of its rows."""
_SIZES = {"box": 3, "cylinder": 2, "sphere": 1, "triangles": 0}

_Share = Annotated[float, Field(ge=0, le=1)]
_Length = Annotated[float, Field(ge=0, le=_FAR)]
_Text = Annotated[str, Field(max_length=_LONGEST_TEXT)]
_Row = Annotated[int, Field(ge=0, lt=2**31)]


class _Part(BaseModel, allow_inf_nan=False):
    kind: Literal["box", "cylinder", "sphere", "triangles"]
    rgba: tuple[_Share, _Share, _Share, _Share]
    size: tuple[_Length, ...] = ()
    pose: Annotated[tuple[float, ...], Field(min_length=12, max_length=12)] | None = None
    vertices: tuple[_Row, _Row] = (0, 0)
    faces: tuple[_Row, _Row] = (0, 0)


class _Header(BaseModel, allow_inf_nan=False):
    title: _Text
    speed: float = Field(ge=1e-3, le=1e3)
    azimuth: float
    elevation: float = Field(ge=-1.6, le=1.6)
    names: list[_Text]
    captions: list[_Text]
    looks: list[list[_Part]]
    styles: list[tuple[_Share, _Share, _Share, _Share, _Length]]


def pack(
    title: str, times: ArrayLike, sketches: Sequence[Sketch], viewing: Sequence[float]
) -> dict[str, NDArray[Any]]:
    """`viewing` is speed, azimuth and elevation. Nothing is checked but the number of moments."""
    _check_moments(len(sketches))
    packer = _Packer()
    for moment in reversed(range(len(sketches))):  # A trail that grows is longest at its end.
        packer.add(moment, sketches[moment])
    header = {
        "format": FORMAT,
        "version": VERSION,
        "title": title[:_LONGEST_TEXT],
        **dict(zip(("speed", "azimuth", "elevation"), map(float, viewing), strict=True)),
        "names": list(packer.names),
        "captions": packer.captions[::-1],
        "looks": packer.looks,
        "styles": list(packer.styles),
    }
    rows: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "times": times,
        **{name: packer.rows[name][::-1] for name in ("bodies", "poses", "lines")},
        **{name: np.concatenate(pool) if pool else () for name, pool in packer.pools.items()},
    }
    with np.errstate(over="ignore"):
        return {n: np.asarray(rows[n], kind).reshape(-1, *row) for n, (kind, row) in ARRAYS.items()}


class _Packer:
    """Stores once what is equal, whether or not it is the same object."""

    def __init__(self) -> None:
        self.names: dict[str, int] = {}
        self.styles: dict[tuple[float, ...], int] = {}
        self.captions: list[str] = []
        self.looks: list[list[dict[str, Any]]] = []
        self.rows: dict[str, list[Any]] = {"bodies": [], "poses": [], "lines": []}
        self.pools: dict[str, list[NDArray[Any]]] = {"segments": [], "vertices": [], "faces": []}
        self._filled = dict.fromkeys(self.pools, 0)
        self._ranges: dict[tuple[str, bytes], tuple[int, int]] = {}
        self._known: dict[Hashable, int] = {}
        self._later: dict[str, tuple[int, NDArray[Any]]] = {}

    def add(self, moment: int, sketch: Sketch) -> None:
        self.captions.append(sketch.caption[:_LONGEST_TEXT])
        for name, (parts, pose) in reversed(list(sketch.bodies.items())):
            self.rows["bodies"].append((moment, self._name(name), self._look(tuple(parts))))
            self.rows["poses"].append(pose[:3])
        for name, lines in reversed(list(sketch.lines.items())):
            ends = np.asarray(lines.segments, np.float32).reshape(-1, 2, 3)
            first, later = self._later.get(name, (0, ends[:0]))
            if not np.array_equal(ends, later[: len(ends)]):
                first = self._store("segments", ends)[0]
                self._later[name] = first, ends
            style = (*_rgba(lines.rgba), float(lines.width))
            number = self.styles.setdefault(style, len(self.styles))
            self.rows["lines"].append((moment, self._name(name), number, first, first + len(ends)))

    def _name(self, name: str) -> int:
        return self.names.setdefault(name, len(self.names))

    def _look(self, parts: tuple[Shape | MeshPart, ...]) -> int:
        if parts not in self._known:
            look = [self._part(part) for part in plain(parts)]
            self._known[parts] = self._known.setdefault(json.dumps(look), len(self.looks))
            if self._known[parts] == len(self.looks):
                self.looks.append(look)
        return self._known[parts]

    def _part(self, part: Shape | MeshPart) -> dict[str, Any]:
        if isinstance(part, Shape):
            size, pose = list(map(float, part.size)), part.link_T_shape[:3].ravel().tolist()
            return {"kind": part.kind, "rgba": _rgba(part.rgba), "size": size, "pose": pose}
        ranges = {name: self._store(name, getattr(part, name)) for name in ("vertices", "faces")}
        return {"kind": "triangles", "rgba": _rgba(part.rgba), **ranges}

    def _store(self, pool: str, values: ArrayLike) -> tuple[int, int]:
        rows = np.asarray(values, ARRAYS[pool][0])
        if (key := (pool, rows.tobytes())) not in self._ranges:
            self._ranges[key] = self._filled[pool], self._filled[pool] + len(rows)
            self._filled[pool] += len(rows)
            self.pools[pool].append(rows)
        return self._ranges[key]


def _rgba(colour: Sequence[float] | None) -> tuple[float, ...]:
    return tuple(map(float, (*(colour or GREY), 1.0)[:4]))


class StoredSketches(Sequence[Sketch]):
    """Checks all of the arrays at once, and makes a sketch when it is asked for."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.header = head = _header(arrays.get("header"))
        self._arrays = {name: _checked(name, arrays.get(name)) for name in ARRAYS}
        self.times: Array = self._arrays["times"]
        _check_moments(len(self.times))
        _need(len(head.captions) == len(self.times), "it has not one sketch for each time")
        _need((np.diff(self.times) >= 0).all(), "its times go back")
        bodies, lines = self._arrays["bodies"], self._arrays["lines"]
        _need(len(bodies) == len(self._arrays["poses"]), "it has not one pose for each body")
        _check_rigid(self._arrays["poses"])
        ends = len(self._arrays["segments"]) + 1
        self._bodies = self._starts("bodies", [len(head.looks)])
        self._lines = self._starts("lines", [len(head.styles), ends, ends])
        _need((lines[:, 3] <= lines[:, 4]).all(), "a row of 'lines' ends before it begins")
        self._meshes: dict[object, tuple[Array, NDArray[np.int64]]] = {}
        self._mesh_rows = 0
        self._looks = [tuple(map(self._part, look)) for look in head.looks]
        parts = np.array([max(len(look), 1) for look in head.looks])
        faces = np.array([sum(p.faces[1] - p.faces[0] for p in look) for look in head.looks])
        for what, rows, counts, most in (
            ("shapes", bodies, parts[bodies[:, 2]], MAX_PARTS),
            ("triangles", bodies, faces[bodies[:, 2]], MAX_TRIANGLES),
            ("sets of lines", lines, None, MAX_PARTS),
            ("segments", lines, lines[:, 4] - lines[:, 3], MAX_SEGMENTS),
        ):
            within = (np.bincount(rows[:, 0], counts) <= most).all()
            _need(within, f"one moment has over the limit of {most} {what}")

    def __len__(self) -> int:
        return len(self.times)

    @overload
    def __getitem__(self, index: int) -> Sketch: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sketch]: ...
    def __getitem__(self, index: int | slice) -> Sketch | list[Sketch]:
        if isinstance(moment := range(len(self))[index], range):
            return [self[one] for one in moment]
        head, arrays, rows = self.header, self._arrays, slice(*self._bodies[moment : moment + 2])
        poses = np.tile(np.eye(4), (rows.stop - rows.start, 1, 1))
        poses[:, :3] = arrays["poses"][rows]
        bodies = {
            head.names[name]: Body(self._looks[look], pose)
            for (_, name, look), pose in zip(arrays["bodies"][rows].tolist(), poses, strict=True)
        }
        lines, rows = {}, slice(*self._lines[moment : moment + 2])
        for _, name, number, first, end in arrays["lines"][rows].tolist():
            style, segments = head.styles[number], arrays["segments"][first:end].astype(float)
            lines[head.names[name]] = Lines(segments, style[:4], style[4])
        return Sketch(bodies, lines, head.captions[moment])

    def _starts(self, name: str, counts: list[int]) -> list[int]:
        """Each moment's first row. A row is a moment, a name, and numbers below the `counts`."""
        rows, counts = self._arrays[name], [len(self), len(self.header.names), *counts]
        _need(((rows >= 0) & (rows < counts)).all(), f"a row of '{name}' points at nothing")
        _need((np.diff(rows[:, 0]) >= 0).all(), f"the rows of '{name}' are out of order")
        return list(np.searchsorted(rows[:, 0], np.arange(len(self) + 1)).tolist())

    def _part(self, part: _Part) -> Shape | MeshPart:
        _need(len(part.size) == _SIZES[part.kind], f"a {part.kind} has {len(part.size)} sizes")
        if part.kind != "triangles":
            pose = np.eye(4)
            pose[:3] = np.reshape(part.pose or pose[:3], (3, 4))
            _check_rigid(pose[None, :3])
            return Shape(part.kind, part.size, pose, rgba=part.rgba)
        if (key := (part.vertices, part.faces)) not in self._meshes:
            vertices = self._arrays["vertices"][slice(*part.vertices)]
            faces = self._arrays["faces"][slice(*part.faces)]
            self._mesh_rows += len(vertices) + len(faces)
            _need(self._mesh_rows <= 8 * MAX_TRIANGLES, "its meshes together are too large")
            whole = 0 < len(faces) == part.faces[1] - part.faces[0]
            whole = whole and 0 <= faces.min() <= faces.max() < len(vertices)
            _need(whole, "a mesh has no triangle, or one without its corners")
            self._meshes[key] = vertices.astype(float), faces.astype(np.int64)
        return MeshPart(*self._meshes[key], part.rgba)


def _header(array: NDArray[Any] | None) -> _Header:
    text = b"{}" if array is None else array.tobytes()
    _need(len(text) <= _LONGEST_HEADER, f"its header is over {_LONGEST_HEADER / 2**20:g} MiB")
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        document = None
    ours = isinstance(document, dict) and document.get("format") == FORMAT
    _need(ours, "this is an archive of something else")
    if (version := document.get("version")) != VERSION:
        raise InputError(f"it has version {version!s:.20}, and this hrc_cell reads {VERSION}")
    try:
        return _Header.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"'{where}' in its header is wrong ({first['msg']})") from error


def _checked(name: str, array: NDArray[Any] | None) -> NDArray[Any]:
    kind, row = ARRAYS[name]
    if array is None or array.dtype != kind or not array.ndim or array.shape[1:] != row:
        raise InputError(f"it has no array '{name}' of {np.dtype(kind)} with rows of shape {row}")
    if array.dtype.kind == "f":
        near = (np.abs(array) <= (_LATE if name == "times" else _FAR)).all()
        _need(near, f"a number in '{name}' is not finite, or out of all range")
    return array


def _check_rigid(poses: NDArray[Any]) -> None:
    turns = poses[:, :, :3]
    near = (np.abs(poses) <= _FAR).all()
    rigid = near and (np.abs(turns @ turns.transpose(0, 2, 1) - np.eye(3)) < 1e-2).all()
    _need(rigid, "a pose is not a rigid transform")


def _check_moments(count: int) -> None:
    _need(1 <= count <= MAX_MOMENTS, f"it has {count} moments, and not 1 to {MAX_MOMENTS}")


def _need(holds: object, otherwise: str) -> None:
    if not holds:
        raise InputError(otherwise)
