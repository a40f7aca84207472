"""The `view` node: serves a live picture of the cell to a browser. It is an ordinary ROS client."""

import os
import sys
import time

import numpy as np
from geometry_msgs.msg import WrenchStamped
from nav_msgs.msg import Path
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import Image, JointState, LaserScan

from hrc_cell.cell.cameras import CameraTopics
from hrc_cell.cell.devices import Scanner
from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import truth_value
from hrc_cell.launching.viewers import check_free, listening_place
from hrc_cell.nodes import convert, vision_feed
from hrc_cell.nodes.feed import STALE, Feed
from hrc_cell.nodes.feeders_view import FeedersView
from hrc_cell.nodes.jogger import Jogger
from hrc_cell.nodes.picture_input import raw_image
from hrc_cell.nodes.runtime import LATCHED, LATEST, LOSSY, CellNode, run_node
from hrc_cell.nodes.teleop_view import TeleopView
from hrc_cell.nodes.view_buttons import Buttons
from hrc_cell.robot.frames import Array
from hrc_cell.view.panel import Panel
from hrc_cell.view.scene import Scene
from hrc_cell.view.server import Handler, start_server
from hrc_cell.vision.decoding import rgb_of
from hrc_cell.vision.images import Rgb

_PERIOD = 0.05
_TICKS_PER_PLOT = 4
_NICENESS = 5
_IMAGE_STALE = 2.0


class View(CellNode):
    """With `use_sim_time` it shows a replay, and can send nothing."""

    def __init__(self) -> None:
        super().__init__("view")
        os.nice(_NICENESS)
        address, port = listening_place(self.text_parameter("address"), self.text_parameter("port"))
        check_free(address, port)
        cell, namespace = self.cell, self.get_namespace().rstrip("/")
        replay = self.get_parameter("use_sim_time").value
        kind = "replay" if replay else "simulated" if cell.arm.simulated else ""
        label = ", ".join(filter(None, [*(v.robot.name for v in cell.views), kind, namespace]))
        routes: dict[str, Handler] = {}
        self._server = start_server(address, port, label, routes)
        self._scene = Scene(self._server, cell)
        self._buttons = None if replay else Buttons(self, self._answer)
        actions = self._buttons.actions if self._buttons else {}
        jogs = truth_value("view_jog", self.text_parameter("jog")) and not replay
        self._jogger = Jogger(self, (limb.name for limb in cell.all_limbs)) if jogs else None
        self._panel = Panel(self._server, cell, self._scene, actions, self._jogger)
        if self._panel.jog:
            routes["/jog"] = self._panel.jog.serve
        if self._buttons and "Walk in" in actions:
            self._scene.on_lead(self._buttons.lead)
        self._feed = feed = Feed(self)
        feed.watch_arms(limb.name for limb in cell.all_limbs)
        feed.watch_people()
        feed.watch_parts()
        feed.watch(JointState, "joint_states", LOSSY if cell.others else LATEST)
        self._positions: dict[str, tuple[float, float]] = {}
        """By joint: when it was heard of, and where it was."""
        feed.watch(Path, "wire/path", LATCHED)
        for scanner in cell.settings.safety.scanners:
            feed.watch(LaserScan, scanner.topic)
        for limb in self._panel.plots:
            feed.watch(WrenchStamped, f"{limb}/wrench", LOSSY)
        self._teleop = cell.settings.teleop and TeleopView(
            self, self._server, feed, routes, may_move=jogs
        )
        self._feeders = FeedersView(self._server.scene, cell, feed)
        self._ticks = 0
        self._timer = self.create_timer(
            _PERIOD, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        self.get_logger().info(f"the cell is shown at http://{address}:{port}")

    def wind_down(self) -> None:
        """Leave the browsers with a picture that says that it is no longer live."""
        self._timer.cancel()
        self._scene.show_safety(None)
        self._scene.show_joints(None)
        self._feeders.show(watched=False)
        self._panel.show(None, dict.fromkeys(self._feed.arms), {}, [])
        self._server.flush()
        time.sleep(2 * _PERIOD)
        self._server.stop()

    def _answer(self, text: str, urgent: bool) -> None:
        self._panel.answer(text, urgent)

    def _tick(self) -> None:
        feed, scene = self._feed, self._scene
        feed.poll()
        if self._buttons:
            self._buttons.tick()
        self._ticks += 1
        safety, q, scanners = feed.safety(), self._joints(), self.cell.settings.safety.scanners
        streams = [scanner.topic for scanner in scanners]
        streams += [f"{limb}/wrench" for limb in self._panel.plots]
        silent = ["joint_states"] * (q is None) + [t for t in streams if feed.fresh(t) is None]
        watched = bool(self._server.get_clients())
        silent += self._feeders.show(watched=watched)
        self._panel.show(safety, feed.arm_states(), self._feeders.states(), silent)
        if self._teleop:
            self._teleop.show()
        scene.show_safety(safety)
        scene.show_joints(q)
        scene.show_person(feed.person())
        for _, path in feed.news.get("wire/path", []):
            scene.show_path(
                np.array([convert.xyz(p.pose.position) for p in path.poses]).reshape(-1, 3)
            )
        scene.parts.show(feed.parts() if watched else None)
        self._show_camera(wanted=watched and self._panel.camera.value)
        self._show_forces(watched=watched)
        if self.cell.settings.vision:
            scene.show_sightings(vision_feed.outlines(feed))
            self._panel.show_look(vision_feed.new_images(feed, latched=bool(self._buttons)))
        for scanner in scanners if self._ticks % 2 else ():
            scan = feed.fresh(scanner.topic)
            scene.show_scan(scanner.name, _echoes(scanner, scan) if scan and watched else None)

    def _joints(self) -> Array | None:
        joints = [joint for view in self.cell.views for joint in view.robot.joints]
        for at, state in self._feed.news.get("joint_states", []):
            heard = zip(state.name, state.position, strict=False)
            self._positions |= {joint: (at, q) for joint, q in heard if joint in joints}
        times, q = np.array([self._positions.get(joint, (0.0, np.nan)) for joint in joints]).T
        return q if np.isfinite(q).all() and time.monotonic() - times.min() < STALE else None

    def _show_forces(self, *, watched: bool) -> None:
        forces = {}
        for limb, plot in self._panel.plots.items():
            news = [
                (at, convert.xyz(m.wrench.force))
                for at, m in self._feed.news.get(f"{limb}/wrench", [])
            ]
            plot.add((at, force) for at, force in news if np.isfinite(force).all())
            if watched and self._ticks % _TICKS_PER_PLOT == 0:
                plot.draw(time.monotonic())
            latest = self._feed.fresh(f"{limb}/wrench")
            forces[limb] = convert.xyz(latest.wrench.force) if latest else None
        self._scene.show_forces(forces)

    def _show_camera(self, *, wanted: bool) -> None:
        """The simulator renders only while somebody subscribes."""
        topic = (self.cell.camera.topics if self.cell.camera else CameraTopics()).colour
        if wanted:
            self._feed.watch(Image, topic)
        else:
            self._feed.forget(topic)
        if (image := self._feed.fresh(topic, _IMAGE_STALE)) is None or topic in self._feed.news:
            self._panel.show_image(_pixels(topic, image) if image else None)


def _echoes(scanner: Scanner, scan: LaserScan) -> Array:
    """In the world frame."""
    ranges = np.frombuffer(scan.ranges, np.float32)
    valid = np.isfinite(ranges) & (ranges >= scan.range_min) & (ranges <= scan.range_max)
    angles = scan.angle_min + scan.angle_increment * np.flatnonzero(valid)
    points = ranges[valid, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    world_T_scanner = scanner.pose.matrix
    return np.asarray(points @ world_T_scanner[:3, :2].T + world_T_scanner[:3, 3])


def _pixels(topic: str, image: Image) -> Rgb | None:
    """None for an unknown encoding, or for a size that does not add up."""
    try:
        return rgb_of(raw_image(topic, image))
    except InputError:
        return None


def main() -> int:
    """Run the node."""
    return run_node(View)


if __name__ == "__main__":
    sys.exit(main())
