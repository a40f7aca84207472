"""A stored motion in a browser, with the controls of a player."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import viser

from hrc_cell.recording.motion import Framing, Motion
from hrc_cell.robot.frames import Array
from hrc_cell.robot.sketch import Sketch
from hrc_cell.view import cards, stage
from hrc_cell.view.playback import Playback
from hrc_cell.view.sketch import SketchView

_SPEEDS = (0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0)
_HELP = "This is a stored motion: no robot moves. Drag the picture to turn it. The grid is {}."
_ENDED = "The show has ended."
_FILLED, _ASPECT = 0.85, 1.1
"""The share of the picture that the scene takes, and the least width over height that is met."""
_HELD = 0.4
"""s after a slider has last moved."""
_STEEPEST = 1.55
"""rad. A camera that looks straight down does not know which way is up."""


class ShowView:
    """All pages share one playback, which only the thread that calls `obey` changes."""

    def __init__(
        self, server: viser.ViserServer, motion: Motion, whole: Framing, playback: Playback
    ) -> None:
        self._server, self._playback, gui = server, playback, server.gui
        self._wishes: deque[Callable[[], None]] = deque(maxlen=100)
        self._sketch = SketchView(server.scene, "/sketch", whole.radius)
        self._shown: Sketch | None = None
        self._told: float | None = None
        self._held_until = 0.0
        self._add_stage(motion, whole)
        stage.dark_panel(gui, 360)
        gui.add_html(cards.STYLE + cards.heading(motion.title))
        moves = playback.end > playback.start
        self._play = gui.add_button("Pause", icon=viser.Icon.PLAYER_PAUSE, visible=moves)
        self._on(self._play.on_click, lambda _: self._toggle())
        self._digits = digits = max(
            3 - math.floor(math.log10(playback.end - playback.start or 1)), 0
        )
        low, high = (round(end, digits) for end in (playback.start, playback.end))
        self._time: Any = gui.add_slider("Time (s)", low, high, 10.0**-digits, low, visible=moves)
        self._on(self._time.on_update, self._seek)
        step = gui.add_button_group("Step", ["Back", "Forward"], visible=moves)
        self._on(step.on_click, lambda way: playback.step(forward=way == "Forward"))
        times = "\N{MULTIPLICATION SIGN}"
        self._speeds = {f"{speed:g} {times}": speed for speed in sorted({*_SPEEDS, motion.speed})}
        first = f"{motion.speed:g} {times}"
        speed = gui.add_dropdown("Speed", list(self._speeds), initial_value=first, visible=moves)
        self._on(speed.on_update, self._set_speed)
        look = gui.add_button_group("Look from", list(self._viewpoints))

        @look.on_click
        def _(event: viser.GuiEvent[viser.GuiButtonGroupHandle]) -> None:
            if event.client and look.value in self._viewpoints:
                camera = event.client.camera
                camera.position, camera.look_at = self._viewpoints[look.value]

        pitch = f"{whole.pitch:g} m" if whole.pitch >= 0.1 else f"{1e3 * whole.pitch:g} mm"
        self._note = gui.add_html(cards.note(_HELP.format(pitch)))
        self._caption = gui.add_html("")  # Last, so that its length moves no control.

    @property
    def watched(self) -> bool:
        """Whether a page is open."""
        return bool(self._server.get_clients())

    def obey(self) -> None:
        """Do what the pages have asked for."""
        while self._wishes:
            self._wishes.popleft()()

    def show(self, sketch: Sketch) -> None:
        """That of the playback's present moment."""
        playing = self._playback.playing
        if self._play.label != (label := "Pause" if playing else "Play"):
            self._play.label = label
            self._play.icon = viser.Icon.PLAYER_PAUSE if playing else viser.Icon.PLAYER_PLAY
        self._show_time()
        if sketch is not self._shown:
            self._shown = sketch
            with self._server.atomic():
                self._sketch.show(sketch)
                self._caption.content = cards.caption(sketch.caption)

    def close(self) -> None:
        """Leave the pages with their picture, and with no control that would seem to work."""
        self._play.disabled = self._time.disabled = True
        self._note.content = cards.note(_ENDED, urgent=True)
        self._server.flush()
        time.sleep(0.1)
        self._server.stop()

    def _on(self, register: Callable[[Any], object], act: Callable[[Any], None]) -> None:
        async def note(event: Any) -> None:  # async keeps the order.
            if event.client is not None:
                value = event.target.value
                self._wishes.append(lambda: act(value))

        register(note)

    def _seek(self, at: float) -> None:
        self._playback.seek(self._playback.end if at >= self._time.max else at)
        self._told, self._held_until = None, time.monotonic() + _HELD

    def _show_time(self) -> None:
        """A slider that is held is left alone, and then told once: an older time may have come."""
        now = round(self._playback.time, self._digits)
        if now != self._told and time.monotonic() > self._held_until:
            if self._time.value == now:  # viser would not send it again.
                self._time.value = math.nextafter(now, math.inf)
            self._told = self._time.value = now

    def _toggle(self) -> None:
        self._playback.playing = not self._playback.playing

    def _set_speed(self, name: str) -> None:
        self._playback.speed = self._speeds.get(name, self._playback.speed)

    def _add_stage(self, motion: Motion, whole: Framing) -> None:
        scene, camera, pitch = self._server.scene, self._server.initial_camera, whole.pitch
        turn = motion.azimuth + 0.5
        stage.add_lights(scene, (3 * math.cos(turn), 3 * math.sin(turn), 2.5))
        middle = (*np.rint(whole.centre[:2] / pitch) * pitch, whole.floor - 1e-3 * whole.radius)
        stage.add_grid(scene, pitch, math.ceil(whole.radius / pitch) + 1, middle)
        self._viewpoints = {
            "Start": viewpoint(whole, motion.azimuth, motion.elevation),
            "Front": viewpoint(whole, -math.pi / 2, 0.05),
            "Side": viewpoint(whole, 0.0, 0.05),
            "Top": viewpoint(whole, -math.pi / 2, _STEEPEST),
        }
        camera.fov = stage.FIELD_OF_VIEW
        camera.near, camera.far = whole.radius / 50, whole.radius * 200
        camera.position, camera.look_at = self._viewpoints["Start"]


def viewpoint(whole: Framing, azimuth: float, elevation: float) -> tuple[Array, Array]:
    """A camera's position and aim: the nearest, in that direction, that takes it all in."""
    elevation = min(max(elevation, -_STEEPEST), _STEEPEST)
    right = np.array([-math.sin(azimuth), math.cos(azimuth), 0.0])
    back = np.array([*math.cos(elevation) * right[[1, 0]] * (1, -1), math.sin(elevation)])
    seen = (whole.points - whole.centre) @ np.array(
        [right / _ASPECT, np.cross(back, right), back]
    ).T
    room = _FILLED * math.tan(stage.FIELD_OF_VIEW / 2)
    distance = (np.abs(seen[:, :2]).max(axis=1) / room + seen[:, 2]).max()
    return whole.centre + max(float(distance), 1.5 * whole.radius) * back, whole.centre
