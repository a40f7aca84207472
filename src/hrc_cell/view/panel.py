"""The browser view's side panel: the state, the buttons, the force plots and the camera."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import viser
from numpy.typing import NDArray
from viser.uplot import Series

from hrc_cell.cell.load import Cell
from hrc_cell.robot.frames import Array
from hrc_cell.view import cards, stage
from hrc_cell.view.jog import JogPad, Sender
from hrc_cell.view.scene import Scene
from hrc_cell.view.status import Arm, Feeder, Safety, explain

_BEAT = 0.5
_PLOT_SPAN, _PLOT_GAP = 10.0, 0.5
"""s"""
_LEAST_RANGE = 5.0
"""N that a plot shows either side of zero, so that noise looks like noise."""
_NO_TRACE = (np.array([-_PLOT_SPAN, 0.0]), *np.full((3, 2), np.nan))
"""With no points at all, the plot would lose its time axis."""
_AXES = {"x": "#ff6b62", "y": "#4cd187", "z": "#66a8ff"}
_NOT_CERTIFIED = "Stop is not an emergency stop, and not a certified safety function."


class ForcePlot:
    """Every sample of one tool's force in the last ten seconds."""

    def __init__(self, gui: viser.GuiApi, limb: str) -> None:
        self._limb, self._reach = limb, _LEAST_RANGE
        self._samples: deque[tuple[float, ...]] = deque(maxlen=5000)
        self._caption = gui.add_html("")
        self._plot = gui.add_uplot(
            _NO_TRACE,
            (Series(), *(Series(label=axis, stroke=colour) for axis, colour in _AXES.items())),
            scales={
                "x": {"time": False, "auto": False, "range": (-_PLOT_SPAN, 0.0)},
                "y": {"range": (-_LEAST_RANGE, _LEAST_RANGE)},
            },
            legend={"live": False},
            height=170,
            padding=(12, 12, 0, 0),
        )

    def add(self, samples: Iterable[tuple[float, Array]]) -> None:
        """Times are monotonic. No line is drawn across a gap."""
        for at, force in samples:
            if self._samples and at - self._samples[-1][0] > _PLOT_GAP:
                self._samples.clear()
            self._samples.append((at, *force))

    def draw(self, now: float) -> None:
        """The trace moves left as it ages."""
        while self._samples and self._samples[0][0] < now - _PLOT_SPAN:
            self._samples.popleft()
        times, *force = np.array(self._samples).reshape(-1, 4).T
        fresh = len(times) and now - times[-1] < _PLOT_GAP
        size = f"{np.linalg.norm(self._samples[-1][1:]):.1f} N now" if fresh else "no data"
        self._caption.content = cards.note(f"Force at {self._limb}_tcp: {size}. Last 10 s, in N:")
        largest = np.abs(force).max(initial=_LEAST_RANGE)
        reach = float(_LEAST_RANGE * 2 ** np.ceil(np.log2(largest / _LEAST_RANGE)))
        if reach != self._reach:  # The browser builds the plot anew for this.
            self._reach = reach
            self._plot.scales = {**(self._plot.scales or {}), "y": {"range": (-reach, reach)}}
        trace = (np.maximum.accumulate(times) - now, *force)
        self._plot.data = trace if len(times) > 1 else _NO_TRACE


class Panel:
    """The buttons stay in their place, whatever the text around them says."""

    def __init__(
        self,
        server: viser.ViserServer,
        cell: Cell,
        scene: Scene,
        actions: Mapping[str, Callable[[], None]],
        jogger: Sender | None = None,
    ) -> None:
        """`actions` has what Stop, Reset, Walk in and Walk out do; a replay has none."""
        gui, self._replay = server.gui, not actions
        stage.dark_panel(gui, 360)
        gui.add_html(cards.STYLE)
        self._cover, self._state = gui.add_html(""), gui.add_html("")
        self._reset = None
        if actions:
            stop = gui.add_button("Stop", color="red", icon=viser.Icon.HAND_STOP)
            stop.on_click(lambda _: actions["Stop"]())
            self._reset = gui.add_button("Reset", disabled=True, icon=viser.Icon.LOCK_OPEN)
            self._reset.on_click(lambda _: actions["Reset"]())
        self._answer = gui.add_html(cards.note(_NOT_CERTIFIED if actions else "This is a replay."))
        self._details = gui.add_html("")
        if walks := [name for name in actions if name.startswith("Walk")]:
            person = gui.add_button_group("Person", walks, hint="Or drag the person.")
            person.on_click(lambda _: actions[person.value]())
        self.jog = JogPad(gui, cell, jogger) if jogger else None
        look = gui.add_button_group("Look at", ["Cell", "Tool"])

        @look.on_click
        def _(event: viser.GuiEvent[viser.GuiButtonGroupHandle]) -> None:
            if event.client:
                camera = event.client.camera
                camera.position, camera.look_at = scene.viewpoint(close=look.value == "Tool")

        self.camera = gui.add_checkbox("Camera", False, visible=cell.camera is not None)
        self._image = gui.add_image(np.zeros((1, 1, 3), np.uint8), format="jpeg", visible=False)
        self._last_look = gui.add_html("")
        self._looks = [
            gui.add_image(np.zeros((1, 1, 3), np.uint8), format="jpeg", visible=False)
            for _ in range(2 if cell.settings.vision else 0)
        ]
        feeling = [limb for view in cell.views if view.wrench_source for limb in view.limbs]
        self.plots = {limb.name: ForcePlot(gui, limb.name) for limb in feeling}
        if not feeling:
            gui.add_html(cards.note("This cell senses no force, so there is no force plot."))

    def show(
        self,
        safety: Safety | None,
        arms: Mapping[str, Arm | None],
        feeders: Mapping[str, Feeder | None],
        silent: Sequence[str],
    ) -> None:
        """`silent` names the topics whose data is stale."""
        explanation = explain(safety, arms, "press Reset", feeders)
        if self._replay:
            explanation = explanation._replace(next="Nothing: this is a replay.")
        self._state.content = cards.state_card(explanation)
        self._cover.content = cards.cover(int(time.monotonic() / _BEAT))
        self._details.content = cards.details(arms, silent, feeders)
        if self.jog:
            self.jog.show(arms)
        if self._reset:
            self._reset.disabled = explanation.state != "latched"

    def show_image(self, image: NDArray[np.uint8] | None) -> None:
        """An RGB image, or none."""
        self._image.visible = image is not None
        if image is not None:
            self._image.image = image

    def show_look(self, images: Mapping[int, NDArray[np.uint8]]) -> None:
        """The annotated image and the segmented depth, if they are new."""
        for index, image in images.items():
            self._looks[index].image, self._looks[index].visible = image, True
            self._last_look.content = cards.note("The last look, and its depth. They are not live:")

    def answer(self, text: str, urgent: bool) -> None:
        """What came of the last button, and when."""
        self._answer.content = cards.note(f"{time.strftime('%H:%M:%S')} {text}", urgent=urgent)
