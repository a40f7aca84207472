"""The live puppet in a browser: the arm, its spring, a handle and a few sliders."""

import threading
import time
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
import viser

from hrc_cell.mechanisms.puppet.live import KNOBS, LivePuppet
from hrc_cell.mechanisms.puppet.spring import END, SPRING, coil
from hrc_cell.robot.frames import Array
from hrc_cell.view import stage
from hrc_cell.view.colours import as_bytes
from hrc_cell.view.solids import solids

_HELP = "Drag the red ball, or one of its arrows. This is a simulation: no robot moves."
_ENDED = "The puppet has ended."
_STILL = 1e-5
"""m or rad. Less is not sent, so a browser rests when the puppet does."""


@dataclass
class Wishes:
    """What the pages have asked for since the last look. None of it has been checked."""

    place: tuple[float, ...] | None = None
    settings: dict[str, float] = field(default_factory=dict)
    restart: bool = False


class PuppetView:
    """It only reads the puppet, and only in the thread that calls `show`."""

    def __init__(self, server: viser.ViserServer, puppet: LivePuppet) -> None:
        self._server, self._puppet, scene = server, puppet, server.scene
        self._wishes, self._lock = Wishes(), threading.Lock()
        self._drawn: Array | None = None
        self._end: Array | None = None
        self._settings, self._grip = dict(puppet.settings), np.zeros(3)
        self._add_stage()
        self._links = []
        for body, shapes in enumerate(puppet.marionette.shapes):
            self._links.append(scene.add_frame(f"/link_{body}", show_axes=False))
            stage.add_solids(scene, f"/link_{body}", solids(shapes))
        self._wire = scene.add_line_segments(
            "/spring", self._coil(), as_bytes(SPRING), thickness=3, thickness_units="screen"
        )
        self._arrows = scene.add_transform_controls(
            "/arrows", scale=0.2 * puppet.length, disable_rotations=True, disable_sliders=True
        )
        self._arrows.on_update(self._on_arrows)
        self._ball = scene.add_icosphere("/ball", radius=0.038 * puppet.length, color=as_bytes(END))
        self._ball.on_drag(self._on_ball)
        server.gui.add_html(_paragraph(_HELP))
        self._sliders = {name: self._add_slider(name) for name in KNOBS}
        server.gui.add_button("Start again").on_click(self._on_restart)
        self._status = server.gui.add_html("")
        self.show("")

    def wishes(self) -> Wishes:
        """Each is returned once."""
        with self._lock:
            wishes, self._wishes = self._wishes, Wishes()
        self._settings |= wishes.settings  # No echo, which would jerk a slider that is held.
        return wishes

    def show(self, notice: str) -> None:
        """The puppet as it is now."""
        puppet = self._puppet
        now = np.concatenate([puppet.positions, puppet.spring_end])
        if self._drawn is None or np.abs(now - self._drawn).max() > _STILL:
            self._drawn = now
            with self._server.atomic():
                for link, move in zip(self._links, puppet.moves, strict=True):
                    stage.place(link, move)
                self._wire.points = self._coil()
        if puppet.spring_end is not self._end:
            self._end = self._ball.position = self._arrows.position = puppet.spring_end
        for name, value in puppet.settings.items():
            if value != self._settings[name]:
                slider = self._sliders[name]
                slider.max = max(slider.max, value)
                self._settings[name] = slider.value = value
        where = ", ".join(f"{value:z.2f}" for value in puppet.spring_end)
        status = _paragraph(f"Spring's end at {where} m")
        status += _paragraph(f"Tension {puppet.tension:z.1f} N")
        self._status.content = status + (_paragraph(notice) if notice else "")

    def close(self) -> None:
        """Leave the browsers with a picture that says that it is no longer live."""
        self._arrows.visible = self._ball.visible = False
        self._status.content = _paragraph(_ENDED)
        self._server.flush()
        time.sleep(0.1)
        self._server.stop()

    def _coil(self) -> Any:
        puppet = self._puppet
        wire = coil(puppet.tool, puppet.spring_end, 0.018 * puppet.length)
        return np.stack([wire[:-1], wire[1:]], axis=1).astype(np.float32)

    def _add_stage(self) -> None:
        scene, length = self._server.scene, self._puppet.length
        stage.dark_panel(self._server.gui, 380)
        stage.add_lights(scene, (3.0, -1.8, 2.0))
        stage.add_grid(scene, length / 5, 5)
        camera, aim = (
            self._server.initial_camera,
            (self._puppet.tool + np.array([0, 0, 0.2 * length])) / 2,
        )
        camera.fov = stage.FIELD_OF_VIEW
        camera.position, camera.look_at = aim + length * np.array([1.25, -1.15, 0.55]), aim

    def _add_slider(self, name: str) -> Any:
        puppet, value = self._puppet, self._puppet.settings[name]
        most = {"gravity": 20.0, "rest_length": round(puppet.length, 1)}.get(name, 5 * value or 100)
        most = min(max(most, value), KNOBS[name].most)
        label = f"{name.replace('_', ' ').capitalize()} ({KNOBS[name].unit})"
        step = 10 ** np.floor(np.log10(most / 500))
        slider = self._server.gui.add_slider(label, 0.0, float(most), float(step), value)

        async def moved(event: Any) -> None:  # async keeps the order.
            if event.client is not None:
                with self._lock:
                    self._wishes.settings[name] = slider.value

        slider.on_update(moved)
        return slider

    async def _on_arrows(self, event: Any) -> None:
        if event.phase == "update":
            with self._lock:
                self._wishes.place = tuple(self._arrows.position)

    async def _on_ball(self, event: Any) -> None:
        """It moves in the plane that faces the camera, and does not jump under the pointer."""
        if event.phase == "start":
            self._grip = np.subtract(self._ball.position, event.end_position)
        with self._lock:
            self._wishes.place = tuple(self._grip + event.end_position)

    async def _on_restart(self, _event: Any) -> None:
        with self._lock:
            self._wishes.place, self._wishes.restart = None, True


def _paragraph(text: str) -> str:
    return f'<p style="margin: 6px 12px; font-size: 0.85em">{escape(text)}</p>'
