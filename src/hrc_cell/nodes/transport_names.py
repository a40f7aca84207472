"""What the mobile robots' nodes and their clients agree on."""

import json
from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

ACTION, STATUS, UNLOADED = "transport/carry", "transport/status", "transport/unloaded"
IN_SERVICE = "{robot}/in_service"
TRUTH, EVENT = "sim/transport/truth", "sim/transport/event"
JOINTS = ("lift", "plate", "scale")
"""Of a robot's joint_states: the bars' angle, and the efforts across and along the plate."""


def status_of(text: str, values: Mapping[str, object], level: bytes = DiagnosticStatus.OK) -> Any:
    """Each value is written as JSON."""
    pairs = [KeyValue(key=key, value=json.dumps(value)) for key, value in values.items()]
    return DiagnosticStatus(level=level, name="transport", message=text, values=pairs)


def values_of(status: Any) -> dict[str, Any]:
    """The other way."""
    return {pair.key: json.loads(pair.value) for pair in status.values}
