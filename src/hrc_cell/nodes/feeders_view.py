"""The feeders in the cell's browser view: their sketches, and a line on each for the panel."""

import numpy as np
import viser
from visualization_msgs.msg import MarkerArray

from hrc_cell.cell.load import Cell
from hrc_cell.msg import Heartbeat
from hrc_cell.nodes.feed import Feed
from hrc_cell.nodes.permit_relay import HEARTBEAT_TOPIC
from hrc_cell.nodes.sketch_reader import SketchReader
from hrc_cell.view.rviz import FEEDER_TOPIC
from hrc_cell.view.sketch import SketchView
from hrc_cell.view.status import Feeder

_PATIENCE = 40
"""Calls of `show` after a page has opened, in which the first markers may be on their way."""


class FeedersView:
    """It takes markers only while a page is open, so a feeder makes none for nobody."""

    def __init__(self, scene: viser.SceneApi, cell: Cell, feed: Feed) -> None:
        self._feed, self._views, self._watched_for = feed, {}, 0
        self._captions = dict.fromkeys(cell.settings.feeders, "")
        for name, feeder in cell.settings.feeders.items():
            radius = float(np.linalg.norm(np.ptp(feeder.floor, axis=0))) / 2
            self._views[name] = SketchReader(), SketchView(scene, f"/{name}", max(radius, 1.0))
            feed.watch(Heartbeat, HEARTBEAT_TOPIC.format(arm=name))

    def show(self, *, watched: bool) -> list[str]:
        """After each poll. Returns the topics that are wanted and silent."""
        feed, silent = self._feed, []
        self._watched_for = self._watched_for + 1 if watched else 0
        for name, (reader, view) in self._views.items():
            topic = FEEDER_TOPIC.format(name)
            if watched:
                feed.watch(MarkerArray, topic)
            else:
                feed.forget(topic)
            if (message := feed.fresh(topic)) is None:
                view.show(None)
                self._captions[name] = ""
                silent += [topic] * (self._watched_for > _PATIENCE)
            elif topic in feed.news:
                view.show(sketch := reader.read(message.markers))
                self._captions[name] = sketch.caption.removeprefix(f"{name}: ")
        return silent

    def states(self) -> dict[str, Feeder | None]:
        """None for one whose heartbeat is silent."""
        beats = {name: self._feed.fresh(HEARTBEAT_TOPIC.format(arm=name)) for name in self._views}
        return {
            name: beat and Feeder(beat.latched, beat.moving, beat.reason, self._captions[name])
            for name, beat in beats.items()
        }
