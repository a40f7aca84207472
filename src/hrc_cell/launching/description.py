"""The plan of `hrc launch` as a `LaunchDescription`, for the launch files."""

import difflib
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import (
    GROUPS,
    LAUNCHES,
    RESPAWN_DELAY,
    NodePlan,
    node_environment,
    parse_arguments,
)


def describe(launch: str, file: str = "") -> LaunchDescription:
    """What `ros2 launch hrc_cell <launch>.launch.py` starts. `file` is that file's path."""
    needed: list[Node] = []

    def nodes(context: Any) -> list[Node]:
        configured = context.launch_configurations
        given = {key: configured[key] for key in LAUNCHES[launch]}
        given |= {key: configured[key] for key in configured if _is_a_setting(key)}
        # `ros2 launch` ignores a misspelt argument. Where this file is the one that was launched,
        # every argument on the command line is ours to check.
        by_path = any(os.path.realpath(word) == os.path.realpath(file) for word in sys.argv if file)
        if by_path or {"hrc_cell", f"{launch}.launch.py"} <= set(sys.argv):
            given |= parse_arguments(w for w in context.argv if not w.startswith("launch-prefix"))
        actions = [(_node(node), node.optional) for node in _plan(launch, given)]
        needed[:] = [action for action, optional in actions if not optional]
        return [action for action, _ in actions]

    def on_exit(event: Any, _: Any) -> list[Shutdown]:
        refused = event.action in needed and event.returncode == InputError.exit_status
        return [Shutdown(reason=f"{event.process_name} refused to start")] if refused else []

    declarations = [
        DeclareLaunchArgument(key, default_value=default, description=description)
        for key, (default, description) in LAUNCHES[launch].items()
    ]
    handler = RegisterEventHandler(OnProcessExit(on_exit=on_exit))
    return LaunchDescription([*declarations, handler, OpaqueFunction(function=nodes)])


def _is_a_setting(key: str) -> bool:
    """Or a misspelt one. A file that includes ours passes its own arguments on as well."""
    group, dot, _ = key.partition(".")
    return bool(dot and difflib.get_close_matches(group, GROUPS, cutoff=0.7))


def _plan(launch: str, arguments: Mapping[str, str]) -> list[NodePlan]:
    """Ask the Python that the nodes will run in: the first on PATH, such as an active venv's."""
    words = [f"{key}:={value}" for key, value in arguments.items()]
    command = ["python3", "-P", "-m", "hrc_cell.cli", "launch", "--plan", "--", launch, *words]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if "ModuleNotFoundError" in answer.stderr:
        raise InputError(
            f"{answer.stderr.splitlines()[-1]}. Activate the venv that has hrc_cell's libraries; "
            "docs/install.md shows how to make it."
        )
    if answer.returncode:
        raise InputError(answer.stderr.strip())
    return [NodePlan(*node) for node in json.loads(answer.stdout)["nodes"]]


def _node(node: NodePlan) -> Node:
    plain = {key: value for key, value in node.parameters.items() if "." not in key}
    parameters = {k: ParameterValue(v, value_type=type(v)) for k, v in plain.items()}
    # launch_ros would write a serial such as 0189 unquoted, which the node then reads as a number.
    settings = [
        f"{key}:={json.dumps(value, ensure_ascii=False)}"
        for key, value in node.parameters.items()
        if key not in plain
    ]
    return Node(
        package="hrc_cell",
        executable=node.executable,
        name=node.name if node.robot else None,
        namespace=node.namespace.strip("/") or None,
        parameters=[parameters],
        ros_arguments=[word for setting in settings for word in ("-p", setting)] or None,
        additional_env=node_environment(),
        output="screen",
        respawn=not node.optional,
        respawn_delay=RESPAWN_DELAY,
    )
