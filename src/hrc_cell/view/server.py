"""viser's server, closed to other web pages and to the outside.

viser itself accepts a WebSocket from any page that the browser has open, moves to another port if
its own is taken, and opens a tunnel to its makers' relay when a client asks. It has no setting for
any of these.
"""

import asyncio
import contextlib
import ipaddress
import socket
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Any

import rich
import viser
import websockets.asyncio.server
from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

from hrc_cell.errors import HrcError, InputError

_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
"""The page loads nothing from elsewhere, and no other page may lay itself over the buttons."""
_LARGEST_MESSAGE = 2**16
Handler = Callable[[ServerConnection], Awaitable[None]]


class _Server(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Never."""


class _LoopsEvent(asyncio.Event):
    """viser sets its event from our thread, which raises now and then as a browser connects."""

    def set(self) -> None:
        """Only in the event loop, where viser sets it once more."""
        with contextlib.suppress(RuntimeError):
            asyncio.get_running_loop()
            super().set()


def start_server(
    address: str, port: int, label: str, routes: Mapping[str, Handler] | None = None
) -> viser.ViserServer:
    """Listen exactly there; port 0 takes any that is free. `routes` serve other WebSockets."""
    module: Any = websockets.asyncio.server
    serve, guarded = module.serve, []

    def guarded_serve(
        handler: Handler, *arguments: Any, process_request: Any, **options: Any
    ) -> Any:
        guarded.append(True)
        options |= {"process_request": _guard(process_request), "max_size": _LARGEST_MESSAGE}

        async def routed(connection: ServerConnection) -> None:
            path = connection.request.path if connection.request else ""
            await (routes or {}).get(path, handler)(connection)

        return serve(routed, *arguments, **options)

    rich.get_console().quiet = True  # viser prints a banner whatever `verbose` says.
    module.serve = guarded_serve
    try:
        server = _Server(address, port, label, verbose=False)
    finally:
        module.serve = serve
    if not guarded:
        server.stop()
        raise HrcError(f"viser {viser.__version__} cannot be closed to other pages. Install 1.1.")
    server._websock_server._broadcast_buffer.message_event.__class__ = _LoopsEvent  # noqa: SLF001
    if port not in {0, server.get_port()}:
        server.stop()
        raise InputError(f"the browser view cannot listen on {address}:{port}. Give another port.")
    return server


def is_own_page(hosts: list[str], origins: list[str]) -> bool:
    """Whether a request with these Host and Origin headers comes from the view's own page.

    A host name that is not this machine's is refused: its owner can point it at any address.
    """
    if len(hosts) != 1 or origins not in ([], [f"http://{hosts[0]}"]):
        return False
    name, machine = hosts[0].partition(":")[0].lower(), socket.gethostname().lower()
    try:
        ipaddress.IPv4Address(name)
    except ValueError:
        return name in {"localhost", machine, f"{machine}.local"}
    return True


def _guard(
    respond: Callable[[ServerConnection, Request], Response | None],
) -> Callable[[ServerConnection, Request], Response | None]:
    def guarded(connection: ServerConnection, request: Request) -> Response | None:
        if not is_own_page(request.headers.get_all("Host"), request.headers.get_all("Origin")):
            advice = "Open the view directly, by this machine's IPv4 address or as localhost.\n"
            return connection.respond(HTTPStatus.FORBIDDEN, advice)
        if response := respond(connection, request):
            response.headers["Content-Security-Policy"] = _POLICY
        return response

    return guarded
