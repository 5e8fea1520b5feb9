"""What a workload may upload, and how fast."""

import contextlib
import time

import pytest

from support.waiting import wait_until
from support.wire import chunk, request, response


@pytest.fixture
def limited(appliance, workload):
    return lambda **limits: appliance(workloads=[workload("one", limits=limits)])


def post(proxy, origin, size):
    return proxy.client().exchange(request(origin.url(), method="POST", body=bytes(size))).status


def test_a_body_over_its_limit_is_refused_and_never_arrives_whole(limited, origin, listener):
    proxy = limited(requestBodyBytes=1000)
    assert (post(proxy, origin, 1000), post(proxy, origin, 1001), len(origin.requests)) == (200, 429, 1)
    client = proxy.client()
    client.send(request(listener.url(), "Transfer-Encoding: chunked", method="POST") + chunk(b"a" * 600))
    server = listener.accept()
    server.read_through(b"a" * 600)
    client.send(chunk(b"b" * 600) + chunk(b""))
    assert client.read_response().status == 429 and server.read_to_any_end().strip() == b""
    assert sorted(proxy.endings("cause"), key=str) == [("body_limit",), ("body_limit",), (None,)]


def test_uploads_are_refused_until_the_period_ends(limited, origin):
    proxy = limited(uploadBytes=10_000, uploadPeriodMs=3000)
    assert [post(proxy, origin, size) for size in (6000, 6000, 3000)] == [200, 429, 200]
    assert proxy.get(origin.url("/" + "x" * 2000)).status == 429, "a head is an upload too"
    wait_until(lambda: post(proxy, origin, 6000) == 200)


@pytest.mark.parametrize("protocol", ["connect", "socks"])
def test_an_opaque_tunnel_is_cut_at_the_budget(limited, listener, background, protocol):
    proxy = limited(uploadBytes=1 << 20)
    client = proxy.tunnel(listener.host, listener.port, protocol)
    arrived = background(listener.accept().read_to_any_end)
    with contextlib.suppress(OSError):
        client.send(bytes(16 << 20))
    assert len(arrived.result()) <= 1 << 20
    assert proxy.reload() and proxy.client().connect(listener.authority).status == 429
    assert proxy.endings("cause", "rule") == [("upload_limit", "limits.uploadBytes")] * 2


def test_bandwidth_is_shared_by_tunnels_and_requests(limited, origin, echo, background):
    proxy, data = limited(bytesPerSecond=400_000), bytes(range(256)) * 800
    origin.reply("/", response(body=data))
    began, tunnel = time.monotonic(), proxy.tunnel(echo.host, echo.port)
    download = background(proxy.get, origin.url())
    background(tunnel.send, data)
    assert tunnel.read(len(data)) == download.result().body == data
    assert time.monotonic() - began > 0.9 and proxy.metric("srt_proxy_throttled_seconds_total") > 0
    tunnel.close()
    assert all(waited > 0 for waited, in proxy.endings("throttledMs"))
