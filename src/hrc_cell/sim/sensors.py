"""The simulated laser scanner, and the wire game's camera. Both cast rays, with no OpenGL."""

from collections.abc import Mapping, Sequence

import cv2
import mujoco
import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.cameras import Camera, SimCameraFlaws
from hrc_cell.cell.devices import Scanner
from hrc_cell.cell.load import Cell
from hrc_cell.cell.scene import CAMERA
from hrc_cell.cell.simulation import SimScanner
from hrc_cell.safety.scans import Sweep
from hrc_cell.sim.people import Stance, place_person
from hrc_cell.sim.physics import World
from hrc_cell.sim.world import VISIBLE_GROUP
from hrc_cell.vision import optics

Array = NDArray[np.float64]
_NEAREST_RANGE = 0.05
_COPPER = np.array([0.93, 0.62, 0.42], np.float32)
_SUPERSAMPLING, _SUBPIXEL_BITS = 3, 4
_PIXEL_NOISE = 0.008


class Sensors:
    """A copy of the world to look into. Each thread needs its own."""

    def __init__(self, world: World, seed: int) -> None:
        self._model, self._data = world.model, mujoco.MjData(world.model)
        self._wire = world.wire
        self._random = np.random.default_rng(seed)
        self._groups = (np.arange(mujoco.mjNGROUP) == VISIBLE_GROUP).astype(np.uint8)

    def pose(self, qpos: Sequence[float], people: Mapping[str, Stance]) -> None:
        """Put the arm and the people where they are."""
        self._data.qpos[:] = qpos
        for name, stance in people.items():
            place_person(self._model, self._data, name, stance)
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_comPos(self._model, self._data)

    def scan(self, scanner: Scanner, flaws: SimScanner) -> NDArray[np.float32]:
        """Ranges from -sweep/2 to +sweep/2 about its z axis, marked as REP 117 says."""
        angles = np.linspace(-scanner.sweep / 2, scanner.sweep / 2, flaws.beams)
        beams = np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])
        ranges, _, _ = self._cast(scanner.name, beams)
        ranges += self._random.normal(0.0, flaws.noise, len(ranges))
        ranges[ranges > scanner.reach] = np.inf
        ranges[ranges < _NEAREST_RANGE] = -np.inf
        ranges[self._random.random(len(ranges)) < flaws.dropouts] = np.nan
        return ranges.astype(np.float32)

    def photograph(self, camera: Camera) -> NDArray[np.uint8]:
        """An RGB image, lit from the camera and darker to one side, with sensor noise."""
        shape, matrix = (camera.height, camera.width), camera_matrix(camera)
        rows, columns = np.indices(shape).reshape(2, -1)
        rays = np.column_stack([columns, rows, np.ones(rows.size)]) @ np.linalg.inv(matrix).T
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        ranges, geoms, facing = self._cast(CAMERA, rays)
        colours = self._model.geom_rgba[:, :3].copy()
        painted = self._model.geom_matid >= 0
        colours[painted] = self._model.mat_rgba[self._model.geom_matid[painted], :3]
        light = np.where(geoms >= 0, 0.35 + 0.65 * facing, 0.0).astype(np.float32)
        image = (colours[geoms] * light[:, None]).reshape(*shape, 3)
        cover = self._wire_cover(matrix, (ranges * rays[:, 2]).reshape(shape))[..., None]
        image += cover * (_COPPER - image)
        image *= np.linspace(1.0, 0.7, camera.width, dtype=np.float32)[:, None]
        image += _PIXEL_NOISE * self._random.standard_normal(image.shape, np.float32)
        return np.asarray((255 * image.clip(0, 1)).round(), np.uint8)

    def _cast(self, frame: str, directions: Array) -> tuple[Array, NDArray[np.int32], Array]:
        """For unit rays in a frame: range (inf for none), geom, and how squarely it is hit."""
        body, count = self._data.body(frame), len(directions)
        rays = np.ascontiguousarray(directions @ body.xmat.reshape(3, 3).T)
        geoms, ranges, normals = np.empty(count, np.int32), np.empty(count), np.empty((count, 3))
        mujoco.mj_multiRay(
            self._model,
            self._data,
            pnt=body.xpos,
            vec=rays.ravel(),
            geomgroup=self._groups,
            flg_static=True,
            bodyexclude=body.id,
            geomid=geoms,
            dist=ranges,
            normal=normals.ravel(),
            nray=count,
            cutoff=mujoco.mjMAXVAL,
        )
        ranges[geoms < 0] = np.inf
        return ranges, geoms, np.abs(np.einsum("ij,ij->i", normals, rays))

    def _wire_cover(self, matrix: Array, depth: Array) -> NDArray[np.float32]:
        """How much of each pixel the wire covers. It is thin, so it is drawn and not ray cast."""
        height, width = depth.shape
        fine = np.zeros((height * _SUPERSAMPLING, width * _SUPERSAMPLING), np.uint8)
        if self._wire is not None:
            body = self._data.body(CAMERA)
            points = (self._wire.centres - body.xpos) @ body.xmat.reshape(3, 3)
            z = np.maximum(points[:, 2], 1e-6)
            pixels = points @ matrix[:2].T / z[:, None]
            nearest = pixels.round().clip(0, [width - 1, height - 1]).astype(int)
            seen = (np.abs(pixels - nearest).max(axis=1) < 1) & (z > self._wire.radii)
            seen &= z < depth[nearest[:, 1], nearest[:, 0]]
            unit = 1 << _SUBPIXEL_BITS
            centres = (((pixels[seen] + 0.5) * _SUPERSAMPLING - 0.5) * unit).round().astype(int)
            # OpenCV fills half a pixel beyond the radius.
            radii = (self._wire.radii[seen] * matrix[0, 0] / z[seen] * _SUPERSAMPLING - 0.5) * unit
            for (x, y), radius in zip(centres.tolist(), radii.clip(0).tolist(), strict=True):
                cv2.circle(fine, (x, y), round(radius), 255, -1, cv2.LINE_8, _SUBPIXEL_BITS)
        cover = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
        return np.asarray(cover / 255, np.float32)


def sweep_of(scanner: Scanner, flaws: SimScanner) -> Sweep:
    """The geometry of what `Sensors.scan` returns."""
    step = scanner.sweep / (flaws.beams - 1)
    return Sweep(-scanner.sweep / 2, step, _NEAREST_RANGE, float(scanner.reach), flaws.beams)


def camera_matrix(camera: Camera) -> Array:
    """The pinhole matrix; pixel (0, 0) is the centre of the top left pixel."""
    return optics.declared(camera).matrix


def has_plain_camera(cell: Cell) -> bool:
    """Whether `Sensors.photograph` is all that the cell needs, as for the wire game alone."""
    camera, sim = cell.camera, cell.settings.sim
    if camera is None or camera.depth or camera.intrinsics or sim.part_kinds or sim.board:
        return False
    return cell.settings.wire is not None and sim.camera == SimCameraFlaws()
