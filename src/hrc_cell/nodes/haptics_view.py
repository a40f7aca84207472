"""A scene's part of the browser view: what it reports, and a slider for alpha."""

from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Vector3

from hrc_cell.nodes.feed import Feed
from hrc_cell.nodes.haptics_topics import ALPHA, STATE, values_of
from hrc_cell.nodes.runtime import RELIABLE, CellNode

if TYPE_CHECKING:
    import viser


class HapticsView:
    """Alpha changes what an operator feels, so the slider needs `may_move`."""

    def __init__(
        self, node: CellNode, server: "viser.ViserServer", feed: Feed, *, may_move: bool
    ) -> None:
        self._feed, self._note = feed, server.gui.add_html("")
        self._slider: Any = None
        self._wanted, settings = -1.0, node.cell.settings.teleop
        feed.watch(DiagnosticStatus, STATE)
        if may_move and settings and settings.follower and settings.haptics:
            self._alphas = node.create_publisher(Vector3, ALPHA, RELIABLE)
            hint = "0 is the follower's force, and 1 the virtual objects'. It sets all three axes."
            self._slider = server.gui.add_slider(
                "Alpha", 0.0, 1.0, 0.05, settings.haptics.alpha[2], hint=hint
            )
            self._slider.visible = bool(settings.haptics.objects)
            self._slider.on_update(self._on_slide)

    def show(self) -> None:
        """After each poll."""
        from hrc_cell.view import cards

        state = self._feed.fresh(STATE)
        self._note.content = (
            cards.note(state.message, urgent=state.level != state.OK) if state else ""
        )
        if state and self._slider and (wanted := values_of(state)["wanted_z"]) != self._wanted:
            self._slider.value = self._wanted = wanted

    def _on_slide(self, event: Any) -> None:
        if event.client is not None:  # And not `show`.
            self._alphas.publish(Vector3(**dict.fromkeys("xyz", float(event.target.value))))
