"""What the group makes of its robots' messages, and the whole of it under a live interlock."""

import json
import math
import time
from unittest.mock import Mock

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import String

from cells import changed, shipped
from hrc_cell.errors import CancelledError
from hrc_cell.mechanisms.transport import state
from hrc_cell.mechanisms.transport.pilot import Pilot
from hrc_cell.nodes import convert
from hrc_cell.nodes import transport_names as names
from hrc_cell.nodes.runtime import RELIABLE
from hrc_cell.nodes.transport_client import TransportClient
from hrc_cell.nodes.transport_links import RobotLinks
from live import PATIENT, hrc, launched


@pytest.fixture
def links():
    node, latch = Mock(now=time.time), Mock()
    made = RobotLinks(node, pilot := Pilot(shipped("transport").settings.transport), latch)
    takers = {call.args[1]: call.args[2] for call in node.create_subscription.call_args_list}
    return made, pilot, lambda topic, message: takers[f"robot_1/{topic}"](message), latch


def odom(x=0.4, frame="world", w=1.0, age=0.0):
    message = Odometry()
    message.header.frame_id, message.header.stamp = frame, convert.stamp(time.time() - age)
    message.pose.pose.position.x, message.pose.pose.orientation.w = x, w
    return message


def scan(ranges, sweep=math.tau):
    return LaserScan(angle_increment=sweep / len(ranges), range_max=8.0, ranges=ranges)


@pytest.mark.parametrize(
    ("topic", "message", "words"),
    [
        ("odom", lambda: odom(frame="odom"), "frame 'odom'"),
        ("odom", lambda: odom(x=math.nan), "no upright pose"),
        ("odom", lambda: odom(w=0.0), "no upright pose"),
        ("odom", lambda: odom(age=30), "clock"),
        ("odom", lambda: odom(age=-30), "in the future"),
        ("joint_states", lambda: JointState(name=["lift"], position=[0.5]), "efforts"),
        (
            "joint_states",
            lambda: JointState(name=names.JOINTS, position=[9.0], effort=[0.0] * 3),
            "swing",
        ),
        ("scan", lambda: scan([math.nan] * 360), "blind"),
        ("scan", lambda: scan([0.0] * 360), "blind"),
        ("scan", lambda: scan([1.0] * 360, sweep=4), "all round"),
    ],
)
def test_a_bad_message_is_trouble_and_no_news(links, topic, message, words):
    made, pilot, hear, _ = links
    hear(topic, message())
    assert f"robot_1/{topic}" in made.trouble()
    assert words in made.trouble()
    assert (pilot.sensed[0, state.POSE_TIME :] == -math.inf).all()
    pilot.present[0] = 0
    assert not made.trouble()


def test_a_repeated_stamp_is_no_news_and_a_jump_latches(links):
    _, pilot, hear, latch = links
    hear("odom", first := odom())
    heard = pilot.sensed[0, state.POSE_TIME]
    hear("odom", first)
    assert pilot.sensed[0, state.POSE_TIME] == heard
    latch.assert_not_called()
    hear("odom", odom(x=3.0))
    latch.assert_called_once_with("the pose of robot_1 has jumped")


def test_a_lifter_is_first_told_to_stay_where_it_is(links):
    _, pilot, hear, _ = links
    angle = pilot.design.angle(0.4)
    hear("joint_states", JointState(name=names.JOINTS, position=[angle], effort=[0.0] * 3))
    assert pilot.command[0, state.RAISE] == pytest.approx(0.4)


@pytest.mark.parametrize("topic", ["robot_2/cmd_vel", "robot_4/odom", "robot_1/lift_command"])
def test_a_second_publisher_is_trouble_while_it_is_there(topic):
    node, speakers = Mock(resolve_topic_name=str), {topic: ["ours", "theirs"]}
    node.get_publishers_info_by_topic = lambda name: [
        Mock(node_namespace="/", node_name=one) for one in speakers.get(name, ["ours", "ours"])
    ]
    made = RobotLinks(node, Pilot(shipped("transport").settings.transport), Mock())
    for trouble in (f"{topic} has a second publisher: /ours, /theirs", ""):
        for _ in range(20):
            made.look_for_rivals()
        assert made.trouble() == trouble
        speakers.clear()


def test_no_goal_is_sent_after_ctrl_c():
    client = Mock()
    with pytest.raises(CancelledError):
        TransportClient(client).carry({}, print, lambda: True)
    client.action.return_value.send_goal_async.assert_not_called()


@pytest.mark.live
def test_a_silent_robot_latches_the_cell_until_it_is_taken_out(tmp_path):
    timeouts = {
        f"safety__{kind}__0__timeout": 1.0
        for kind in ("curtains", "mats", "emergency_stops", "reset_buttons")
    }
    patient = {"transport__links__stamped": True, "transport__links__silence": 0.6}
    with launched(tmp_path, changed("transport", **PATIENT, **timeouts, **patient)) as live:
        client, group = live.client, TransportClient(live.client, 120)
        events = client.node.create_publisher(String, names.EVENT, RELIABLE)
        client.watch(DiagnosticStatus, names.TRUTH, RELIABLE)
        assert "Reset it first" in group.carry({}, print)["message"]
        client.reset_simulation()

        def drives():
            robots = names.values_of(live.latest(names.TRUTH))["robots"]
            return max(abs(robot[4]) + abs(robot[5]) for robot in robots) > 0.4

        def fail_once_one_drives():
            if drives():
                events.publish(String(data="fail robot_2"))

        assert group.carry({}, print, drives)["message"] == "cancelled"
        assert not drives()
        result = group.carry({}, print, fail_once_one_drives)
        assert result["status"] == 1
        assert "robot_2 is silent" in result["message"]
        assert not client.trigger("safety/reset")[0]
        assert "robot_2 is out" in group.set_in_service("robot_2", serving=False)
        client.reset_simulation()
        shown = hrc("transport", "status", "--json", "--namespace", client.node.get_namespace())
        assert json.loads(shown.stdout)["robots"]["robot_2"] == "out"
        assert names.values_of(live.latest(names.TRUTH))["collisions"] == 0
