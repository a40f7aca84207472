"""All that the camera sees, as unit solids that are stretched, turned and moved."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from hrc_cell.cell.fixtures import ToolShape
from hrc_cell.cell.scene import CAMERA
from hrc_cell.cell.sim_parts import SimPartKind
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.meshes import load_mesh
from hrc_cell.robot.tree import Shape
from hrc_cell.sim.camera.kernels import BALL, BOX, CYLINDER, TRIANGLE
from hrc_cell.sim.physics import World
from hrc_cell.sim.world import VISIBLE_GROUP

SCENERY = -1
_CLEAR = 0.5
"""What is less opaque, such as a fence, is seen through."""
_FLOOR = 200.0
_COPPER = (0.93, 0.62, 0.42)
_THIN = 1e-6


class Solids(NamedTuple):
    """A row for each. A unit solid reaches from -1 to 1, and a triangle along x and y to 1."""

    kinds: NDArray[np.int64]
    axes: Array
    """Its columns are where the unit solid's axes go."""
    centres: Array
    looks: Array
    """Red, green, blue, shine and grain."""
    owners: NDArray[np.int64]
    """The index of its part, or `SCENERY`."""

    @staticmethod
    def alike(kind: int, axes: ArrayLike, centres: ArrayLike, look: ArrayLike) -> "Solids":
        """One or several, of one kind and colour."""
        count = len(places := np.reshape(centres, (-1, 3)).astype(float))
        return Solids(
            np.full(count, kind),
            np.broadcast_to(np.asarray(axes, float), (count, 3, 3)),
            places,
            np.broadcast_to(np.asarray(look, float), (count, 5)),
            np.full(count, SCENERY),
        )

    @staticmethod
    def joined(groups: Sequence["Solids"]) -> "Solids":
        """Of one group or more."""
        return Solids(*map(np.concatenate, zip(*groups, strict=True)))

    def only(self, rows: NDArray[np.bool_]) -> "Solids":
        """Those that are marked."""
        return Solids._make(column[rows] for column in self)

    def moved(self, a_T_b: Array) -> "Solids":
        """From frame b to frame a."""
        turn = a_T_b[:3, :3]
        return self._replace(axes=turn @ self.axes, centres=self.centres @ turn.T + a_T_b[:3, 3])

    def carried(self, turns: Array, places: Array) -> "Solids":
        """Likewise, with a transform for each."""
        centres = np.einsum("nij,nj->ni", turns, self.centres) + places
        return self._replace(axes=turns @ self.axes, centres=centres)

    def owned_by(self, part: int) -> "Solids":
        """As those of the part with that index."""
        return self._replace(owners=np.full(len(self.kinds), part))


def of_part(kind: SimPartKind) -> Solids:
    """In the part's frame."""
    return Solids.joined(
        [_of_shape(s, (*s.colour[:3], kind.shine, 0.0)).moved(s.pose.matrix) for s in kind.shapes]
    )


def _of_shape(shape: ToolShape, look: Sequence[float]) -> Solids:
    if shape.mesh and shape.scale:
        parts = load_mesh(Shape("mesh", (shape.scale,) * 3, transform(), shape.mesh.as_uri()))
        return of_triangles(np.concatenate([part.vertices[part.faces] for part in parts]), look)
    if shape.size:
        return _upright(BOX, np.array(shape.size) / 2, look)
    radius = shape.radius or 0.0
    if shape.length:
        return _upright(CYLINDER, (radius, radius, shape.length / 2), look)
    return _upright(BALL, (radius,) * 3, look)


def _upright(kind: int, half: ArrayLike, look: ArrayLike, z: float = 0.0) -> Solids:
    return Solids.alike(kind, np.diag(np.asarray(half, float)), (0, 0, z), look)


def of_triangles(corners: Array, look: ArrayLike) -> Solids:
    """From three corners each. Those with no area are left out."""
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    normals = np.cross(first, second)
    kept = (areas := np.linalg.norm(normals, axis=1)) > _THIN**2
    axes = np.stack([first[kept], second[kept], _THIN * normals[kept] / areas[kept, None]], axis=2)
    return Solids.alike(TRIANGLE, axes, corners[kept, 0], look)


class Scenery:
    """The visible shapes of a world, but for the camera's own case."""

    def __init__(self, world: World) -> None:
        model = world.model
        colours = model.geom_rgba.copy()
        painted = model.geom_matid >= 0
        colours[painted] = model.mat_rgba[model.geom_matid[painted]]
        shown = (model.geom_group == VISIBLE_GROUP) & (colours[:, 3] >= _CLEAR)
        case = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, CAMERA)
        bodies = model.geom_bodyid
        mocap = model.body_mocapid[model.body_rootid[bodies]] >= 0
        self._still = (model.body_weldid[bodies] == 0) & ~mocap
        self._meshes: dict[int, Solids] = {}
        groups, geoms = [], []
        for geom in np.flatnonzero(shown & (bodies != case)).tolist():
            look = (*colours[geom, :3], 0.0, float(self._still[geom]))
            if (kind := mujoco.mjtGeom(model.geom_type[geom])) == mujoco.mjtGeom.mjGEOM_MESH:
                self._meshes[geom] = of_triangles(_corners(model, model.geom_dataid[geom]), look)
                centre, half = model.geom_aabb[geom].reshape(2, 3)
                groups.append(Solids.alike(BOX, np.diag(half), centre, look))
            else:
                groups.append(_of_geom(kind, model.geom_size[geom], look))
            geoms += [geom] * len(groups[-1].kinds)
        self._all, self._geoms = Solids.joined(groups), np.array(geoms)
        self._is_mesh = np.isin(self._geoms, list(self._meshes))
        self._wire = []
        if wire := world.wire:
            axes = np.eye(3) * wire.radii[:, None, None]
            self._wire = [Solids.alike(BALL, axes, wire.centres, (*_COPPER, 0.0, 0.0))]

    def solids(
        self, data: mujoco.MjData, in_view: Callable[[Solids], NDArray[np.bool_]], *, moving: bool
    ) -> list[Solids]:
        """In the world frame. Of a mesh, the box round it must be in view."""
        turns, places = data.geom_xmat.reshape(-1, 3, 3), data.geom_xpos
        placed = self._all.carried(turns[self._geoms], places[self._geoms])
        wanted = in_view(placed) & (self._still[self._geoms] | moving)
        groups = [*self._wire, placed.only(wanted & ~self._is_mesh)]
        for geom in self._geoms[wanted & self._is_mesh].tolist():
            world_T_geom = transform(places[geom])
            world_T_geom[:3, :3] = turns[geom]
            groups.append(self._meshes[geom].moved(world_T_geom))
        return groups


def _corners(model: mujoco.MjModel, mesh: int) -> Array:
    first = model.mesh_faceadr[mesh]
    faces = model.mesh_face[first : first + model.mesh_facenum[mesh]]
    return np.asarray(model.mesh_vert[faces + model.mesh_vertadr[mesh]], float)


def _of_geom(kind: mujoco.mjtGeom, size: Array, look: Sequence[float]) -> Solids:
    types, (radius, half_length, _) = mujoco.mjtGeom, size
    if kind == types.mjGEOM_PLANE:
        return _upright(BOX, (_FLOOR, _FLOOR, 1.0), look, -1.0)
    if kind == types.mjGEOM_SPHERE:
        return _upright(BALL, (radius,) * 3, look)
    if kind in (types.mjGEOM_CYLINDER, types.mjGEOM_CAPSULE):
        ends = (-half_length, half_length) if kind == types.mjGEOM_CAPSULE else ()
        caps = [_upright(BALL, (radius,) * 3, look, z) for z in ends]
        return Solids.joined([_upright(CYLINDER, (radius, radius, half_length), look), *caps])
    return _upright(BALL if kind == types.mjGEOM_ELLIPSOID else BOX, size, look)
