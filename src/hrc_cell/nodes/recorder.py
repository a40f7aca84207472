"""The `recorder` node: records the cell's topics, or only the time around each fault."""

import sys
import time
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from rclpy.clock import Clock, ClockType
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, JointState, LaserScan
from std_msgs.msg import Bool, String
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray

from hrc_cell.cell.cameras import CameraTopics
from hrc_cell.cell.load import Cell
from hrc_cell.cell.teleop import ROLES
from hrc_cell.errors import InputError
from hrc_cell.msg import (
    ArmStatus,
    PickPlaceStatus,
    SafetyInputs,
    SafetyState,
    Sightings,
    SimTruth,
    StepLog,
    TeleopState,
)
from hrc_cell.nodes import convert, sightings
from hrc_cell.nodes.definitions import definitions, type_name
from hrc_cell.nodes.runtime import RELIABLE, CellNode, run_node, side_node
from hrc_cell.nodes.transport import widen_receive_buffers
from hrc_cell.recording.archive import Archive
from hrc_cell.recording.bag import channel_for
from hrc_cell.recording.storage.base import Record

_WRITE_PERIOD, _DIAGNOSTICS_PERIOD, _LAST_WORDS = 0.4, 1.0, 0.1
_QUEUE = 400
"""Messages of each topic that can wait: 4 s of the fastest."""
_STREAM = QoSProfile(depth=_QUEUE)
_PICTURES = QoSProfile(depth=30)
_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_SENSOR = QoSProfile(depth=_QUEUE, reliability=ReliabilityPolicy.BEST_EFFORT)


def recorded_topics(cell: Cell) -> dict[str, tuple[type, QoSProfile]]:
    """No topic here is a command or a permit, so playing a bag cannot move an arm."""
    topics: dict[str, tuple[type, QoSProfile]] = {
        "joint_states": (JointState, _STREAM),
        "robot_description": (String, _LATCHED),
        "/tf": (TFMessage, _STREAM),
        "/tf_static": (TFMessage, _LATCHED),
        "/diagnostics": (DiagnosticArray, _STREAM),
        "safety/state": (SafetyState, _LATCHED),
        "safety/steps": (StepLog, _STREAM),
        **{f"{view.arm.name}/steps": (StepLog, _STREAM) for view in cell.views},
        "safety/inputs": (SafetyInputs, _SENSOR),
        "sim/truth": (SimTruth, _STREAM),
    }
    for limb in cell.all_limbs:
        topics[f"{limb.name}/status"] = (ArmStatus, _LATCHED)
        topics[f"{limb.name}/pose"] = (PoseStamped, _STREAM)
        for name in ("wrench", "wrench_raw") if cell.view(limb.name).wrench_source else ():
            topics[f"{limb.name}/{name}"] = (WrenchStamped, _STREAM)
    for role in ROLES if cell.settings.teleop else ():
        topics[f"teleop/{role}/state"] = (TeleopState, _STREAM)
    if cell.settings.teleop and cell.settings.teleop.haptics:
        topics["haptics/state"] = (DiagnosticStatus, _STREAM)
    for scanner in cell.settings.safety.scanners:
        topics[scanner.topic] = (LaserScan, _SENSOR)
    if cell.settings.wire or cell.camera:
        topics[(cell.camera.topics if cell.camera else CameraTopics()).info] = (CameraInfo, _SENSOR)
    if cell.settings.pick_place:
        topics["pick_place/status"] = (PickPlaceStatus, _LATCHED)
    if cell.settings.vision:
        topics["vision/steps"] = (StepLog, _PICTURES)
        topics[sightings.SIGHTINGS] = (Sightings, _STREAM)
        topics[sightings.DETECTIONS] = (Detection3DArray, _STREAM)
        topics[sightings.ANNOTATED + sightings.JPEG] = (CompressedImage, _PICTURES)
    if cell.settings.wire:
        topics["wire/photo/compressed"] = (CompressedImage, _LATCHED)
        topics["wire/steps"] = (StepLog, _LATCHED)
        topics["wire/path"] = (PathMessage, _LATCHED)
        topics["wire/touch"] = (Bool, _SENSOR)
    return topics | _of_feeders(cell)


def _of_feeders(cell: Cell) -> dict[str, tuple[type, QoSProfile]]:
    topics: dict[str, tuple[type, QoSProfile]] = {}
    if cell.settings.cable:
        topics |= dict.fromkeys(("cable/pose", "cable/reference"), (PoseStamped, _SENSOR))
        topics |= dict.fromkeys(("cable/winches", "sim/cable/tensions"), (JointState, _SENSOR))
        topics["cable/status"] = (DiagnosticArray, _SENSOR)
        topics["sim/cable/truth"] = (Odometry, _SENSOR)
    if transport := cell.settings.transport:
        for name in transport.names:
            topics[f"{name}/odom"] = (Odometry, _SENSOR)
            topics[f"{name}/joint_states"] = (JointState, _SENSOR)
        topics["transport/status"] = (DiagnosticStatus, _LATCHED)
        topics["sim/transport/truth"] = (DiagnosticStatus, _SENSOR)
    return topics


class Recorder(CellNode):
    """A write that fails ends its bag with a message, and leaves the cell running."""

    def __init__(self) -> None:
        super().__init__("recorder")
        folder, record = self.text_parameter("folder"), self.text_parameter("record")
        if record not in ("true", "false"):
            raise InputError(f"the parameter 'record' must be true or false, not '{record[:80]}'.")
        topics = {
            channel_for(
                self.resolve_topic_name(name),
                type_name(kind),
                definitions(kind),
                latched=qos is _LATCHED,
            ): (kind, qos)
            for name, (kind, qos) in recorded_topics(self.cell).items()
        }
        log = self.get_logger()
        self._archive = Archive(
            Path(folder).absolute(),
            self.cell.to_yaml(),
            list(topics),
            # rclpy ties a severity to the line that logs.
            say=lambda text: log.info(text),  # noqa: PLW0108
            complain=lambda text: log.error(text),  # noqa: PLW0108
        )
        if record == "true":
            self._archive.start_recording()
        if self.cell.settings.vision:
            widen_receive_buffers()
        # No executor serves these: waking one for each message would cost a fifth of a core.
        self._listener, _ = side_node(self, f"_{self.get_name()}_listener")
        self._topics = [
            (self._listener.create_subscription(kind, channel.topic, lambda _: None, qos), channel)
            for channel, (kind, qos) in topics.items()
        ]
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_WRITE_PERIOD, self._write, clock=steady)
        self.create_timer(_DIAGNOSTICS_PERIOD, self._publish_diagnostics, clock=steady)

    def wind_down(self) -> None:
        """Take what is still on its way, and close the bags."""
        # `ros2 launch` ends every node at once, and the latches that this causes are no faults.
        signalled = time.time_ns() - int(_LAST_WORDS * 1e9)
        time.sleep(_LAST_WORDS)
        records, now = self._take(), time.monotonic()
        self._archive.add(now, [record for record in records if record[0] < signalled])
        self._archive.add(now, [r for r in records if r[0] >= signalled], watch=False)
        self._archive.close()

    def _write(self) -> None:
        self._archive.add(time.monotonic(), self._take())

    def _take(self) -> list[Record]:
        records = []
        for subscription, channel in self._topics:
            with subscription.handle:
                for _ in range(_QUEUE):
                    if not (taken := subscription.handle.take_message(subscription.msg_type, True)):
                        break
                    arrived = taken[1]["received_timestamp"] or time.time_ns()
                    records.append((arrived, channel, taken[0]))
        return sorted(records, key=lambda record: record[0])

    def _publish_diagnostics(self) -> None:
        bag, trouble = self._archive.recording, self._archive.trouble
        level = DiagnosticStatus.ERROR if trouble else DiagnosticStatus.OK
        text = trouble or ("recording" if bag else "saving only faults")
        name, values = f"{self.get_fully_qualified_name()}: bags", {"bag": bag.path if bag else ""}
        at = convert.stamp(self.now())
        self._diagnostics.publish(convert.diagnostics(at, name, level, text, values))


def main() -> int:
    """Run the node."""
    return run_node(Recorder)


if __name__ == "__main__":
    sys.exit(main())
