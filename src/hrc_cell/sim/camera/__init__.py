"""The simulated RGB-D camera. It casts rays, so it needs no display and no OpenGL."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.load import Cell
from hrc_cell.cell.scene import CAMERA
from hrc_cell.robot.frames import Array, inverse
from hrc_cell.sim.camera.board import PrintedBoard
from hrc_cell.sim.camera.colour import ColourSensor
from hrc_cell.sim.camera.depth import DepthSensor
from hrc_cell.sim.camera.solids import Scenery, Solids, of_part
from hrc_cell.sim.camera.view import Rays, View
from hrc_cell.sim.people import Stance, place_person
from hrc_cell.sim.physics import World
from hrc_cell.sim.placed import Placed
from hrc_cell.sim.sensors import Sensors, has_plain_camera
from hrc_cell.sim.world import build_world
from hrc_cell.vision import optics
from hrc_cell.vision.images import Picture


class Seen(NamedTuple):
    """The ground truth of one part in a picture."""

    part: Placed
    box: tuple[float, float, float, float]
    """Round what can be seen of it, as a `Box` has it."""
    mask: NDArray[np.bool_]
    """As large as the picture."""
    visible: float
    """Of the pixels that it would fill alone, the share that nothing hides."""
    cut: bool
    """Whether it reaches the picture's border."""


class SimCamera:
    """Call `pose` or `place`, and then `picture`, `truth` or both. Each thread needs its own."""

    def __init__(self, cell: Cell, world: World | None = None, seed: int = 0) -> None:
        """`world` has the joints that `pose` is given; by default it is that of this view."""
        self._camera, sim = cell.require_camera(), cell.settings.sim
        world, flaws = world or build_world(cell), sim.camera
        self.intrinsics = optics.declared(self._camera)
        """Those that the cell believes, and its pictures state."""
        lens = flaws.intrinsics
        self.true_intrinsics = optics.from_lens(lens) if lens else self.intrinsics
        self.world_T_camera = np.eye(4)
        """Where it truly is."""
        self._error = inverse(self._camera.pose.matrix) @ (flaws.pose or self._camera.pose).matrix
        self._model, self._data = world.model, mujoco.MjData(world.model)
        self._scenery = Scenery(world)
        self._board = PrintedBoard(cell, sim.board) if sim.board else None
        self._kinds = {kind.name: of_part(kind) for kind in sim.part_kinds}
        self._rays, random = Rays(self.true_intrinsics), np.random.default_rng([seed, 3])
        self._colour = ColourSensor(self._rays.shape, flaws, random)
        self._depth = DepthSensor(self.true_intrinsics, flaws, random)
        self._plain = Sensors(world, seed) if has_plain_camera(cell) else None
        self._parts: Sequence[Placed] = ()
        self._with_arms = False
        self._view: View | None = None
        mujoco.mj_kinematics(self._model, self._data)

    def pose(
        self, qpos: Sequence[float], people: Mapping[str, Stance], parts: Sequence[Placed] = ()
    ) -> None:
        """Put the arms, the people and the parts where they are. The camera goes with its mount."""
        self._data.qpos[:] = qpos
        for name, stance in people.items():
            place_person(self._model, self._data, name, stance)
        mujoco.mj_kinematics(self._model, self._data)
        if self._plain:
            self._plain.pose(qpos, people)
        body, declared = self._data.body(CAMERA), np.eye(4)
        declared[:3, :3], declared[:3, 3] = body.xmat.reshape(3, 3), body.xpos
        self.place(declared @ self._error, parts)
        self._with_arms = True

    def place(self, world_T_camera: Array, parts: Sequence[Placed] = ()) -> None:
        """Put the camera anywhere, in a world with only these parts and what never moves."""
        self.world_T_camera, self._parts = np.array(world_T_camera), tuple(parts)
        self._with_arms, self._view = False, None

    def relight(self) -> None:
        """Go on under another light, as another seed would give."""
        self._colour.relight()

    def picture(self, stamp: float = 0.0) -> Picture:
        """With new noise at each call, and with depth if the camera has `depth`."""
        if self._plain and self._with_arms:
            rgb = self._plain.photograph(self._camera)
            return Picture(rgb, None, self.intrinsics, stamp, CAMERA)
        view = self._look()
        ink = self._board.ink(self._data, view, self.world_T_camera) if self._board else 1.0
        rgb, facing, gloss = self._colour.expose(view, self.world_T_camera, ink)
        depth = self._depth.measure(view.depth, facing, gloss) if self._camera.depth else None
        return Picture(rgb, depth, self.intrinsics, stamp, CAMERA)

    def truth(self) -> list[Seen]:
        """Each part of which a pixel or more can be seen. It is for labels and for judges."""
        view, seen = self._look(), []
        owners = view.owners()
        for index, part in enumerate(self._parts):
            mask = owners == index
            rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
            if len(rows):
                x0, y0, x1, y1 = map(float, (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1))
                cut = min(x0, y0) == 0 or y1 == mask.shape[0] or x1 == mask.shape[1]
                visible = int(np.count_nonzero(mask)) / view.area_alone(index)
                seen.append(Seen(part, (x0, y0, x1, y1), mask, visible, cut))
        return seen

    def true_depth(self) -> NDArray[np.float32]:
        """With no flaw, and infinite where there is nothing. Likewise for judges."""
        return self._look().depth.copy()

    def _look(self) -> View:
        if self._view is None:
            groups = [
                self._kinds[part.kind].moved(part.world_T_part).owned_by(index)
                for index, part in enumerate(self._parts)
            ]
            camera_T_world = inverse(self.world_T_camera)

            def in_view(solids: Solids) -> NDArray[np.bool_]:
                return self._rays.may_see(solids.moved(camera_T_world))

            groups += [self._board.plate(self._data)] if self._board else []
            groups += self._scenery.solids(self._data, in_view, moving=self._with_arms)
            self._view = View(Solids.joined(groups).moved(camera_T_world), self._rays)
        return self._view
