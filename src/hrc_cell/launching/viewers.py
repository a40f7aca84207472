"""Which viewing nodes a launch starts: rviz2 with its markers, and the browser view."""

import ipaddress
import shutil
import socket
from collections.abc import Mapping

from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import ARGUMENTS, NodePlan, truth_value


def viewers(
    arguments: Mapping[str, str],
    namespace: str,
    parameters: Mapping[str, str],
    *,
    use_sim_time: bool = False,
) -> list[NodePlan]:
    """The nodes that `rviz`, `view`, `view_address` and `view_port` in `arguments` ask for.

    `parameters` are those that every node of the cell gets: `cell`, `robot`, `driver` and `prefix`.
    With `use_sim_time` the viewers follow `/clock`, and the browser view has no buttons.
    """
    given = {key: argument.default for key, argument in ARGUMENTS.items()} | dict(arguments)
    shared: dict[str, str | bool] = {**parameters, "use_sim_time": use_sim_time}
    nodes = []
    if truth_value("rviz", given["rviz"]):
        require_rviz()
        nodes += [NodePlan(name, namespace, shared, optional=True) for name in ("rviz", "markers")]
    address, port = listening_place(given["view_address"], given["view_port"])
    jog = truth_value("view_jog", given["view_jog"])
    if jog and not truth_value("view", given["view"]):
        raise InputError("view_jog:=true needs view:=true.")
    if truth_value("view", given["view"]):
        check_free(address, port)
        place = {"address": address, "port": str(port)}
        place |= {"jog": "true"} if jog else {}
        nodes.append(NodePlan("view", namespace, shared | place, optional=True))
    return nodes


def require_rviz(asked: str = "rviz:=true", instead: str = "view:=true") -> None:
    """Refuse `rviz:=true` on a machine that lacks it."""
    if shutil.which("rviz2") is None:
        raise InputError(
            f"{asked} needs rviz2, which is not on PATH. Source a ROS 2 installation that "
            f"has it, or use {instead}, which shows the same in a browser."
        )


def listening_place(address: str, port: str) -> tuple[str, int]:
    """The browser view's address and port, checked."""
    try:
        ipaddress.IPv4Address(address)
    except ValueError:
        raise InputError(
            f"view_address:={address} must be an IPv4 address of this machine, such as 127.0.0.1."
        ) from None
    if not (port.isascii() and port.isdigit() and len(port) <= 5 and 1 <= int(port) <= 65535):
        raise InputError(f"view_port:={port} must be a whole number from 1 to 65535.")
    return address, int(port)


def check_free(address: str, port: int) -> None:
    """Refuse a place that is taken: a browser sent there would show some other cell."""
    try:
        socket.create_server((address, port)).close()
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0].lower()
        raise InputError(
            f"the browser view cannot listen on {address}:{port}: {reason}. "
            "Give another port or address."
        ) from error
