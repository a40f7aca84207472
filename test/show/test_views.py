"""Markers as they arrive, a browser's scene as viser holds it, and rviz's configurations."""

from types import SimpleNamespace

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from visualization_msgs.msg import Marker, MarkerArray

from cells import shipped
from hrc_cell.msg import Heartbeat
from hrc_cell.nodes import convert
from hrc_cell.nodes.feeders_view import FeedersView
from hrc_cell.nodes.sketch_markers import SketchPublisher
from hrc_cell.nodes.sketch_reader import SketchReader
from hrc_cell.recording.motion import framing
from hrc_cell.robot import sketch as draw
from hrc_cell.robot.frames import transform
from hrc_cell.robot.sketch import Body, Lines, Sketch
from hrc_cell.view import cards, rviz, stage
from hrc_cell.view.playback import Playback
from hrc_cell.view.scene import Scene
from hrc_cell.view.server import start_server
from hrc_cell.view.show import viewpoint
from hrc_cell.view.sketch import SketchView
from sketches import toy


@pytest.fixture
def sent():
    """What a subscriber gets for a sketch."""
    wire = []
    topic = SimpleNamespace(publish=lambda message: wire.append(serialize_message(message)))
    publisher = SketchPublisher(SimpleNamespace(create_publisher=lambda *_: topic), "markers")
    return lambda sketch: publisher.show(sketch) or deserialize_message(wire.pop(), MarkerArray)


@pytest.fixture(scope="module")
def server():
    server = start_server("127.0.0.1", 0, "test")
    yield server
    server.stop()


def nodes(server, root, kind):
    handles = server.scene._handle_from_node_name.items()
    return [h for name, h in handles if name.startswith(f"{root}/") and kind in type(h).__name__]


def seen(points, position, aim):
    """The tangents of the angles to the right of a camera's axis, and above it."""
    ahead = (aim - position) / np.linalg.norm(aim - position)
    right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])
    x, y, z = np.array([right, np.cross(right, ahead), ahead]) @ (points - position).T
    assert (z > 0).all()
    return np.abs([x / z, y / z]).max(axis=1)


def test_rviz_ends_up_with_each_moment_and_nothing_else(sent):
    shown, reader, arms = {}, SketchReader(), set()
    for sketch in [*toy().sketches, toy().sketches[3]]:
        for marker in (message := sent(sketch)).markers:
            shown[marker.ns, marker.id] = marker
            if marker.action == Marker.DELETE:
                del shown[marker.ns, marker.id]
        assert {marker.header.frame_id for marker in message.markers} == {"world"}
        assert {convert.seconds(marker.lifetime) for marker in shown.values()} == {1.0}
        back = reader.read(list(shown.values()))
        assert back.caption == sketch.caption
        assert {name: len(body.parts) for name, body in back.bodies.items()} == {
            f"bodies/{name}": len(body.parts) for name, body in sketch.bodies.items()
        }
        arms.add(back.bodies["bodies/an/arm"].parts)
        assert np.allclose(*(np.sort(draw.span(one), axis=0) for one in (back, sketch)))
    assert len(arms) == 1


def test_what_rviz_would_refuse_is_not_sent(sent):
    flat, lost = [draw.box((1, 1, 0))], transform((np.nan, 0, 0))
    lines = {"none": Lines(np.empty((0, 2, 3)), draw.RED, 0.1)}
    lines["lost"] = Lines(np.full((1, 2, 3), np.inf), draw.RED, 0.1)
    (marker,) = sent(
        Sketch({"flat": Body(flat, np.eye(4)), "lost": Body(flat, lost)}, lines)
    ).markers
    assert convert.xyz(marker.scale).min() > 0


def test_a_pose_that_is_changed_in_place_still_moves(sent):
    sketch = Sketch({"": Body((draw.ball(1.0),), pose := np.eye(4))})
    sent(sketch)
    pose[0, 3] = 2.0
    assert sent(sketch).markers[0].pose.position.x == 2.0


def test_wrong_markers_are_left_out_of_the_browser(sent):
    balls = sent(Sketch({"": Body([draw.ball(1.0)] * 6, np.eye(4))})).markers
    balls[0].pose.position.x, balls[1].scale.x = float("nan"), -1.0
    balls[2].pose.orientation.w, balls[3].header.frame_id = 0.0, "elsewhere"
    balls[4].type, balls[4].mesh_resource = Marker.MESH_RESOURCE, "file:///a.stl"
    assert sum(len(body.parts) for body in SketchReader().read(balls).bodies.values()) == 1


def test_a_browser_keeps_its_meshes_and_loses_what_is_gone(server):
    view, sketches = SketchView(server.scene, "/toy", 1.0), toy().sketches
    view.show(sketches[1])
    before = nodes(server, "/toy", "Mesh")
    view.show(sketches[-1])
    after = nodes(server, "/toy", "Mesh")
    assert len(after) == len(before) - 1
    assert all(any(mesh is old for old in before) for mesh in after)
    trail = sketches[-1].lines["trail"].segments.astype(np.float32)
    assert any(np.array_equal(one.points, trail) for one in nodes(server, "/toy", "Line"))


class Feed:
    def __init__(self):
        self.watched, self.news = set(), {}
        self.fresh = lambda topic: self.news.get(topic) if topic in self.watched else None
        self.watch, self.forget = lambda _, topic: self.watched.add(topic), self.watched.discard


def test_a_silent_feeder_turns_faint_and_the_panel_says_so(server, sent):
    view = FeedersView(server.scene, shipped("cable"), feed := Feed())
    view.show(watched=False)
    assert feed.watched == {"cable/heartbeat"}
    beat = Heartbeat(latched=True, reason="<b>slack</b>")
    feed.news = {"cable/heartbeat": beat, "cable/markers": sent(toy().sketches[2])}
    assert view.show(watched=True) == []
    assert "latched: &lt;b&gt;slack&lt;/b&gt;; t = 0.2 s" in cards.details({}, [], view.states())
    opacities = [mesh.opacity for mesh in nodes(server, "/cable", "Mesh")]
    heard, feed.news = feed.news, {}
    assert [view.show(watched=True) for _ in range(50)][-1] == ["cable/markers"]
    assert '"stale"><b>cable</b> is silent' in cards.details({}, [], view.states())
    assert max(mesh.opacity for mesh in nodes(server, "/cable", "Mesh")) == stage.FAINT
    feed.news = heard
    view.show(watched=True)
    assert [mesh.opacity for mesh in nodes(server, "/cable", "Mesh")] == opacities


@pytest.mark.parametrize("name", ["cable", "transport"])
def test_both_views_of_a_cell_take_in_its_feeder(server, name):
    feeder = (cell := shipped(name)).settings.feeders[name]
    corners = np.vstack([np.insert(feeder.floor, 2, z, axis=1) for z in (0, feeder.height)])
    across, up = seen(corners, *Scene(server, cell).viewpoint(close=False))
    assert max(across / 1.2, up) < np.tan(stage.FIELD_OF_VIEW / 2)
    manager = rviz.configuration(cell, "")["Visualization Manager"]
    topics = {display["Topic"]["Value"] for display in manager["Displays"] if "Topic" in display}
    assert topics & {"cable/markers", "transport/markers"} == {f"{name}/markers"}
    view = manager["Views"]["Current"]
    farthest = np.linalg.norm(corners - list(view["Focal Point"].values()), axis=1).max()
    assert farthest < view["Distance"] * np.sin(np.pi / 8)


@pytest.mark.parametrize("size", [0.1, 10.0])
def test_the_camera_frames_a_finger_and_a_hall(size):
    whole = framing((motion := toy(size)).sketches)
    for angles in [(-1.0, 0.4), (0.0, 0.0), (2.0, np.pi / 2)]:
        filled = seen(whole.points, *viewpoint(whole, *angles)) / np.tan(stage.FIELD_OF_VIEW / 2)
        assert 0.8 < filled.max() < 1
    view = rviz.for_motion(motion)["Visualization Manager"]["Views"]["Current"]
    assert view["Near Clip Distance"] < size < view["Distance"] < 4 * size


def test_playback_loops_pauses_and_steps():
    playback = Playback([1.0, 2.0, 2.0, 4.0], speed=2.0)
    rows = [playback.advance(0.5) or playback.row for _ in range(8)]
    assert rows == [2, 2, 3, 3, 3, 3, 0, 2]
    playback.seek(float("nan"))
    assert playback.playing
    playback.seek(-5.0)
    playback.advance(1.0)
    ways = [False, True, True, True, False]
    assert [playback.step(forward=way) or playback.time for way in ways] == [1, 2, 4, 4, 2]
