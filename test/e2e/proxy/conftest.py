"""Fixtures for the tests of srt-proxy."""

import socket

import pytest

from support.bystander import Bystander
from support.wire import request


@pytest.fixture(params=["connect", "socks"])
def tunnel_protocol(request):
    return request.param


@pytest.fixture(params=["http", "connect", "socks"])
def protocol(request):
    return request.param


@pytest.fixture
def attempt(protocol):
    """attempt(proxy, host, port) asks for a destination in each protocol, and names the answer."""
    by_status = {(200, None): "allowed", (403, "blocked-by-allowlist"): "refused by list",
                 (403, "blocked-by-sandbox-runtime"): "refused by address", (502, None): "failed"}

    def over_http(client, authority):
        answer = client.get(f"http://{authority}/") if protocol == "http" else client.connect(authority)
        return by_status.get((answer.status, answer.header("X-Proxy-Error")), answer.start_line)

    def over_socks(client, host, port):
        code = client.socks(host.strip("[]"), port)
        return {0: "allowed", 2: "refused", 4: "failed"}.get(code, f"SOCKS reply {code}")

    def ask(proxy, host, port):
        with proxy.client() as client:
            return over_socks(client, host, port) if protocol == "socks" else over_http(client, f"{host}:{port}")

    return ask


@pytest.fixture
def refused_by_list(protocol):
    return "refused" if protocol == "socks" else "refused by list"


@pytest.fixture
def refused_by_address(protocol):
    return "refused" if protocol == "socks" else "refused by address"


@pytest.fixture
def tunnel(proxy, listener, tunnel_protocol):
    """Both ends of an open tunnel: the client's and the origin's."""
    return proxy.tunnel("origin.test", listener.port, tunnel_protocol), listener.accept()


@pytest.fixture
def forward(proxy, listener):
    """Sends a request on a new connection. Returns the client's end, and the origin's with the head read."""
    def send(*headers, **options):
        client = proxy.client()
        client.send(request(listener.url(), *headers, **options))
        server = listener.accept()
        server.request = server.read_request_head()
        return client, server

    return send


@pytest.fixture
def bystander(proxy, keep):
    return Bystander(proxy, keep)


@pytest.fixture
def closed_port(keep):
    """A port of 127.0.0.1 that refuses connections, and that nothing else can take."""
    sock = keep(socket.socket())
    sock.bind(("127.0.0.1", 0))
    return sock.getsockname()[1]
