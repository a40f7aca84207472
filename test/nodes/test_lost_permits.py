"""A reset is answered, and the permits' link is made anew, when DDS does not carry them."""

import os

import pytest

from hrc_cell.launching.plan import plan
from hrc_cell.launching.supervisor import Supervisor
from hrc_cell.msg import Heartbeat
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LOSSY
from live import PATIENCE

pytestmark = pytest.mark.live

WIRED = "version: 1\narms: [{cartesian: false}]\nsafety: {own_wiring: true}\n"


def only(executable, folder):
    (folder / "cell.yaml").write_text(WIRED)
    namespace = f"/lost_{executable}_{os.getpid()}"
    nodes = plan("cell", {"cell": str(folder / "cell.yaml"), "namespace": namespace})
    return namespace, Supervisor([node for node in nodes if node.executable == executable], print)


def renewed(client, endpoints):
    seen = set()

    def twice():
        seen.update(bytes(endpoint.endpoint_gid) for endpoint in endpoints())
        return len(seen) > 1

    client.wait(twice, "a second endpoint", PATIENCE)


def test_a_reset_that_the_servo_never_hears_of_is_refused_with_the_cause(tmp_path):
    namespace, safety = only("safety", tmp_path)
    with safety, CellClient(namespace) as client:
        node, reasons = client.node, []
        beats = node.create_publisher(Heartbeat, "arm/heartbeat", LOSSY)
        beat = Heartbeat(arm="arm", servo_id=1, latch_count=1, latched=True, position=[0.0] * 6)
        node.create_timer(0.02, lambda: beats.publish(beat))

        def publishers():
            found = node.get_publishers_info_by_topic(f"{namespace}/arm/permit")
            cleared, reason = client.trigger("safety/reset", PATIENCE)
            assert not cleared
            reasons.append(reason)
            return found

        renewed(client, publishers)
        assert any("the permits did not reach the servo" in reason for reason in reasons)


def test_a_controller_that_hears_no_permit_subscribes_again(tmp_path):
    namespace, controller = only("controller", tmp_path)
    with controller, CellClient(namespace) as client:
        topic = f"{namespace}/arm/permit"
        renewed(client, lambda: client.node.get_subscriptions_info_by_topic(topic))
        controller.tend(respawn=False)
