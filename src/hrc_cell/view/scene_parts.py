"""Loose parts and fingers in the browser view."""

from collections.abc import Callable, Iterable, Mapping

import viser

from hrc_cell.cell.load import Cell
from hrc_cell.cell.scene import tcp_frame
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.sim.loose.shapes import finger_shapes
from hrc_cell.view import parts, stage
from hrc_cell.view.solids import solids


class SceneParts:
    """`add_solids` draws meshes below the node of that name."""

    def __init__(
        self,
        scene: viser.SceneApi,
        cell: Cell,
        links: Mapping[str, viser.FrameHandle],
        add_solids: Callable[[str, Iterable[MeshPart]], object],
    ) -> None:
        self._scene, self._add_solids = scene, add_solids
        self._kinds = {name: solids(shapes) for name, shapes in parts.kinds(cell).items()}
        self._shown: dict[tuple[int, str], viser.FrameHandle] = {}
        self._fingers: list[tuple[str, int, viser.FrameHandle]] = []
        for arm, fingers in parts.fingers(cell).items():
            for side, shape in zip((1, -1), finger_shapes(fingers, 0.0), strict=True):
                name = f"{links[tcp_frame(arm)].name}/finger_{side}"
                frame = scene.add_frame(name, show_axes=False, visible=False)
                self._fingers.append((arm, side, frame))
                add_solids(name, solids([shape]))

    def show(self, now: parts.PartsNow | None) -> None:
        """None hides them all."""
        placed, gaps = now or ([], {})
        poses = {(number, kind): pose for number, kind, pose in placed if kind in self._kinds}
        for key in self._shown.keys() - poses.keys():
            self._shown.pop(key).remove()
        for (number, kind), pose in poses.items():
            if (frame := self._shown.get((number, kind))) is None:
                frame = self._scene.add_frame(f"/parts/{number}", show_axes=False)
                self._shown[number, kind] = frame
                self._add_solids(frame.name, self._kinds[kind])
            stage.place(frame, pose)
        for arm, side, frame in self._fingers:
            frame.visible, frame.position = arm in gaps, (0.0, side * gaps.get(arm, 0.0) / 2, 0.0)
