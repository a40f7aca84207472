"""Writes the table of docs/topics.md from the graphs of running cells, keeping its last column.

Run it with the venv's Python. It launches each kind of simulated cell in turn, and moves nothing.
"""

import os
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from rclpy import action
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from hrc_cell.cell.load import cell_path, load_cell
from hrc_cell.launching.arguments import NodePlan
from hrc_cell.launching.plan import plan
from hrc_cell.launching.supervisor import Supervisor
from hrc_cell.nodes.client import CellClient

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "topics.md"
HEADING = "| Name | Type | From | To | Meaning |\n|---|---|---|---|---|\n"
_OF_EVERY_NODE = re.compile(r"/_action/|parameter|/rosout$|get_type_description$|logger_levels$")
_BESIDE_A_NODE = r"_(targets|permit|feed|listener|sampler|jog|inbox|\d+)$"
_SETTLED = 5.0


class End(NamedTuple):
    """One node's end of a topic, service or action."""

    name: str
    kind: str
    role: str
    """`publishes`, `takes`, or for a service or action `serves`"""
    node: str
    quality: str = ""


def ends(client: CellClient, arms: list[str]) -> set[End]:
    """Those of the nodes in the client's namespace, with each of `arms` called `arm`."""
    own, namespace = client.node.get_name(), client.node.get_namespace()
    an_arm = f"({'|'.join(arms)})"
    return {
        end._replace(
            name=re.sub(rf"(?<!\w){an_arm}/", "arm/", _relative(end.name, namespace)),
            node=re.sub(rf"^_?({an_arm}_)?|{_BESIDE_A_NODE}", "", end.node),
        )
        for name, where in client.node.get_node_names_and_namespaces()
        if where == namespace and name != own
        for end in _ends_of(client.node, name, where)
        if not _OF_EVERY_NODE.search(end.name)
    }


def _relative(name: str, namespace: str) -> str:
    name = re.sub(r"^robot_\d+/", "ROBOT/", name.removeprefix(f"{namespace}/"))
    return re.sub(r"hand/\w+/wrench$", "hand/FINGER/wrench", name)


def _ends_of(node: Any, *whose: str) -> Iterator[End]:
    for topic, (kind, *_) in node.get_publisher_names_and_types_by_node(*whose):
        for one in node.get_publishers_info_by_topic(topic):
            if (one.node_name, one.node_namespace) == whose:
                yield End(topic, kind, "publishes", whose[0], _quality(one.qos_profile))
    for topic, (kind, *_) in node.get_subscriber_names_and_types_by_node(*whose):
        yield End(topic, kind, "takes", whose[0])
    served = node.get_service_names_and_types_by_node(*whose)
    for name, (kind, *_) in served + action.get_action_server_names_and_types_by_node(node, *whose):
        yield End(name, kind, "serves", whose[0])


def _quality(profile: Any) -> str:
    if profile.durability == DurabilityPolicy.TRANSIENT_LOCAL:
        return "latched"
    return "best effort" if profile.reliability == ReliabilityPolicy.BEST_EFFORT else ""


def rows() -> dict[str, list[str]]:
    """The cells of the page's table, by name."""
    lines = PAGE.read_text().partition(HEADING)[2].splitlines()
    table = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return {cells[0].strip("`"): cells for cells in table}


def type_of(end: End) -> str:
    """As the table gives it: ours link to their definitions."""
    package, sort, name = end.kind.split("/")
    note = {"msg": "", "srv": " service", "action": " action"}[sort]
    if package != "hrc_cell":
        return f"{package}/{name}{note}"
    return f"[{name}](../msg/{'' if sort == 'msg' else f'{sort}/'}{name}.{sort}){note}"


def _table(found: set[End]) -> Iterator[str]:
    meanings = {name: cells[-1] for name, cells in rows().items()}
    by_name = defaultdict(list)
    for end in sorted(found):
        by_name[end.name].append(end)
    for name, group in by_name.items():
        kind = ", ".join([type_of(group[0]), *sorted({end.quality for end in group} - {""})])
        sources = sorted({end.node for end in group if end.role == "publishes"})
        sinks = sorted({end.node for end in group if end.role != "publishes"})
        cells = f"`{name}`", kind, ", ".join(sources), ", ".join(sinks), meanings.get(name, "")
        yield f"| {' | '.join(cells)} |\n"


def _launches(folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    yield "cell", {"cell": "wire_bench", "stand_in": "true", "driver": "rtde"}
    yield "cell", {"cell": "force_bench"}
    yield "cell", {"cell": "wire_bench", "here": "wire_loop"}
    yield "cell", {"cell": "wire_bench", "elsewhere": "wire_loop"}
    yield "haptics", {"cell": "haptics_maze", "operator": "false"}
    yield "hand", {"cell": "hand", "operator": "false"}
    yield "replay", {"cell": "wire_bench"}
    yield "pick_place", {"cell": "pick_place"}
    yield "cable", {"cell": "cable"}
    yield "transport", {"cell": "transport"}
    for device in ("haptic", "gamepad", "browser"):
        data = yaml.safe_load(cell_path("teleop_pair").read_text())
        data["teleop"]["leader"] = {"device": device}
        (path := folder / f"{device}.yaml").write_text(yaml.safe_dump(data))
        yield "teleop", {"cell": str(path), "operator": "false"}


def _survey(launch: str, arguments: dict[str, str], namespace: str) -> set[End]:
    planned = plan(launch, arguments | {"namespace": namespace})
    nodes = [node for node in planned if node.executable != "recorder"]
    nodes.append(NodePlan("markers", namespace, {"cell": arguments["cell"]}))  # Without rviz.
    arms = [view.arm.name for view in load_cell(arguments["cell"]).views]
    with Supervisor(nodes, print) as supervisor, CellClient(namespace, supervisor.tend) as client:
        found, since = set[End](), time.monotonic()
        while time.monotonic() - since < _SETTLED:
            time.sleep(0.5)
            supervisor.tend(respawn=False)
            now = ends(client, arms)
            if now - found or {node.executable for node in nodes} - {end.node for end in now}:
                found, since = found | now, time.monotonic()
    return found


def main() -> int:
    """Returns 1 if a name has no meaning yet."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    found = set[End]()
    with tempfile.TemporaryDirectory() as folder:
        for index, (launch, arguments) in enumerate(_launches(Path(folder))):
            found |= _survey(launch, arguments, f"/reference_{os.getpid()}_{index}")
    table = "".join(_table(found))
    PAGE.write_text(PAGE.read_text().partition(HEADING)[0] + HEADING + table)
    if missing := [name for name, cells in rows().items() if not cells[-1]]:
        print(f"Write a meaning for {', '.join(missing)}.", file=sys.stderr)
    return int(bool(missing))


if __name__ == "__main__":
    sys.exit(main())
