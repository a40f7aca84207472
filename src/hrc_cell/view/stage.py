"""What every scene in a browser is set up and drawn with."""

from collections.abc import Iterable

import numpy as np
import viser
from numpy.typing import ArrayLike

from hrc_cell.robot.frames import Array, quaternion_xyzw
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.robot.sketch import GREY
from hrc_cell.robot.triangles import creases
from hrc_cell.view.colours import as_bytes

FIELD_OF_VIEW = 0.6
"""rad, from top to bottom."""
FAINT = 0.2
"""The opacity of what is no longer heard of."""
_GRID = (58, 62, 70)


def dark_panel(gui: viser.GuiApi, width: int) -> None:
    """Docked on the right, so that it covers nothing."""
    gui.configure_theme(
        dark_mode=True, show_logo=False, show_share_button=False, brand_color=(47, 116, 208)
    )
    gui.main_panel.dock_right()
    gui.main_panel.set_width(width)


def add_lights(scene: viser.SceneApi, key: tuple[float, float, float]) -> None:
    """Plain ones, which a browser without a graphics card can draw too. `key` is the main one."""
    scene.configure_environment_map(None)
    scene.configure_default_lights(enabled=False, cast_shadow=False)
    scene.add_light_ambient("/ambient", intensity=0.55)
    scene.add_light_directional("/key", intensity=1.6, position=key)
    scene.add_light_directional("/fill", intensity=0.4, position=(-2.0, 2.0, 1.0))


def add_grid(scene: viser.SceneApi, pitch: float, squares: int, at: ArrayLike = 0.0) -> None:
    """Level, with so many squares on each side of the point `at`."""
    steps = range(-squares, squares + 1)
    lines = pitch * np.array([[(step, -squares, 0), (step, squares, 0)] for step in steps], float)
    grid = np.add(np.concatenate([lines, lines[..., [1, 0, 2]]]), at)
    scene.add_line_segments("/grid", grid, _GRID, thickness=1, thickness_units="screen")


def add_solids(
    scene: viser.SceneApi, parent: str, parts: Iterable[MeshPart], *, sketched: bool = False
) -> list[viser.MeshHandle]:
    """Below the node of that name. One that is seen through has its edges drawn.

    So has one that is `sketched`, to stand out from others of its colour, and it has two sides.
    """
    handles = []
    for index, part in enumerate(parts):
        colour, alpha = as_bytes(part.rgba or GREY), (*(part.rgba or GREY), 1.0)[3]
        if (sketched or alpha < 1) and len(edges := creases(part)):
            scene.add_line_segments(
                f"{parent}/edges_{index}",
                edges,
                np.multiply(colour, 0.55).astype(np.uint8),
                thickness=1,
                thickness_units="screen",
            )
        handles.append(
            scene.add_mesh_simple(
                f"{parent}/solid_{index}",
                part.vertices,
                part.faces,
                color=colour,
                opacity=alpha**2 if alpha < 1 else None,  # A fence must not tint the fields.
                side="double" if sketched else "front",
            )
        )
    return handles


def place(frame: viser.FrameHandle, parent_T_frame: Array) -> None:
    """Put it there."""
    frame.position = parent_T_frame[:3, 3]
    frame.wxyz = np.roll(quaternion_xyzw(parent_T_frame), 1)
