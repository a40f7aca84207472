import asyncio
import socket
from http.client import HTTPConnection

import pytest
import viser

from hrc_cell.errors import InputError
from hrc_cell.view.server import start_server

UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Protocol": f"viser-v{viser.__version__}",
}


@pytest.fixture(scope="module")
def server():
    server = start_server("127.0.0.1", 0, "test")
    yield server
    server.stop()


def ask(server, **headers):
    port = server.get_port()
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request("GET", "/", headers={k: v.format(port=port) for k, v in headers.items()})
    response = connection.getresponse()
    connection.close()
    return response


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("127.0.0.1:{port}", "http://127.0.0.1:{port}", 101),
        ("localhost:{port}", "http://localhost:{port}", 101),
        ("127.0.0.1:{port}", "http://other.invalid", 403),
        ("127.0.0.1:{port}", "http://127.0.0.1:1", 403),
        ("127.0.0.1:{port}", "null", 403),
        ("rebound.invalid:{port}", "http://rebound.invalid:{port}", 403),
    ],
)
def test_only_the_views_own_page_gets_a_socket(server, host, origin, status):
    assert ask(server, Host=host, Origin=origin, **UPGRADE).status == status


def test_the_page_may_not_be_framed_or_load_from_elsewhere(server):
    policy = ask(server).headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in policy
    assert policy.startswith("default-src 'self'")


def test_no_tunnel_is_opened(server, monkeypatch):
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *_: pytest.fail("a tunnel"))
    assert server.request_share_url() is None


def test_a_taken_port_is_refused_and_not_swapped_for_another():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="port"):
        start_server("127.0.0.1", taken.getsockname()[1], "test")


def test_only_the_servers_own_loop_wakes_its_clients(server):
    buffer = server._websock_server._broadcast_buffer
    asyncio.run_coroutine_threadsafe(asyncio.sleep(0), buffer.event_loop).result(30)
    buffer.message_event.clear()
    buffer.message_event.set()
    assert not buffer.message_event.is_set()
    server.gui.add_markdown("news")
    asyncio.run_coroutine_threadsafe(buffer.message_event.wait(), buffer.event_loop).result(30)
