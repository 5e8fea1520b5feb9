"""Large transfers arrive intact, and a reader that stalls holds back the sender instead of filling the proxy."""

import itertools

import pytest

from support.bulk import MIB, blocks, digest, send_all, send_until_stalled
from support.wire import LAST_CHUNK, chunk, request, response

SIZE = 96 * MIB  # Well above what the kernel's socket buffers hold.
GROWTH_ALLOWED = 8 * MIB


def framed(framing):
    """The header that announces a body of SIZE bytes, and the body's pieces."""
    if framing == "chunked":
        return ["Transfer-Encoding: chunked"], itertools.chain(map(chunk, blocks(SIZE)), [LAST_CHUNK])
    return [f"Content-Length: {SIZE}"] if framing == "sized" else [], blocks(SIZE)


@pytest.fixture
def check_flow(proxy, background, bystander):
    """Sends until the flow stalls, then reads. The proxy must not spin, grow, lose a byte or hold up others."""
    def check(sender, pieces, received, then_close=False):
        before = proxy.memory()
        rest = send_until_stalled(sender, pieces)
        cpu = proxy.cpu_seconds()
        assert sender.is_quiet(0.25)
        assert proxy.cpu_seconds() - cpu < 0.1
        bystander.assert_served()
        reading = background(digest, received)
        send_all(sender, itertools.chain([rest], pieces))
        if then_close:
            sender.half_close()
        assert reading.result() == digest(blocks(SIZE))
        assert proxy.memory("VmHWM") - before < GROWTH_ALLOWED

    return check


@pytest.mark.parametrize("order", [1, -1], ids=["up", "down"])
def test_a_tunnel_holds_back_its_sender(proxy, listener, check_flow, order):
    sender, receiver = (proxy.tunnel("origin.test", listener.port), listener.accept())[::order]
    check_flow(sender, blocks(SIZE), iter(receiver.read_some, b""), then_close=True)


@pytest.mark.parametrize("framing", ["sized", "chunked"])
@pytest.mark.weighs_memory
def test_an_upload_holds_back_its_sender(forward, check_flow, framing):
    headers, pieces = framed(framing)
    client, server = forward(*headers, method="PUT")
    check_flow(client, pieces, server.body_pieces(server.request))
    server.send(response(status="201 Created"))
    assert client.read_response().status == 201


@pytest.mark.parametrize("framing", ["sized", "chunked", "until close"])
@pytest.mark.weighs_memory
def test_a_download_holds_back_its_sender(forward, check_flow, framing):
    headers, pieces = framed(framing)
    client, server = forward()
    server.send(response(*headers, body=None))
    check_flow(server, pieces, client.body_pieces(client.read_response_head()), then_close=not headers)


def test_a_tunnel_splices_bulk_in_both_directions_at_once(proxy, tunnel, background):
    readers = [background(digest, iter(end.read_some, b"")) for end in reversed(tunnel)]
    writers = [background(send_all, end, blocks(SIZE, seed)) for seed, end in enumerate(tunnel)]
    for writer, end in zip(writers, tunnel):
        writer.result()
        end.half_close()
    assert [reader.result() for reader in readers] == [digest(blocks(SIZE, seed)) for seed in range(2)]
    assert proxy.metric("srt_proxy_spliced_bytes_total") > SIZE
    assert proxy.metric("srt_proxy_bytes_total") == 2 * SIZE


@pytest.mark.parametrize("listen", ["127.0.0.1:0", "unix:{}/p.sock"], ids=["tcp", "unix"])
def test_tunnels_that_share_a_worker_never_mix_their_bytes(start_proxy, echo, background, tmp_path, listen):
    proxy = start_proxy(allow=["127.0.0.1"], listen=[listen.format(tmp_path)])

    def round_trip(seed):
        with proxy.tunnel(echo.host, echo.port) as client:
            reading = background(digest, iter(client.read_some, b""))
            send_all(client, blocks(8 * MIB, seed))
            client.half_close()
            return reading.result()

    trips = [background(round_trip, seed) for seed in range(8)]
    assert [trip.result() for trip in trips] == [digest(blocks(8 * MIB, seed)) for seed in range(8)]


def test_what_a_cut_tunnel_left_undelivered_never_reaches_the_next(proxy, listener, background):
    client, server = proxy.tunnel("origin.test", listener.port), listener.accept()
    send_until_stalled(server, blocks(SIZE, seed=1))
    client.reset()
    with pytest.raises(ConnectionResetError):
        server.read_to_end()

    client, server = proxy.tunnel("origin.test", listener.port), listener.accept()
    reading = background(digest, iter(client.read_some, b""))
    send_all(server, blocks(16 * MIB))
    server.close()
    assert reading.result() == digest(blocks(16 * MIB))


def test_a_large_body_ends_exactly_at_its_length(proxy, origin, background):
    body = b"".join(blocks(16 * MIB + 1))
    origin.reply("/large", response(body=body) + response(body=b"planted"))
    client = proxy.client()
    background(client.send, request(origin.url("/large"), method="PUT", body=body) + request(origin.url("/next")))
    assert digest([client.read_response().body]) == digest([origin.requests[0].body]) == digest([body])
    assert client.read_response().body == origin.GREETING
    assert origin.requests[1].target == "/next"


def test_a_pipeline_behind_a_slow_origin_is_held_back(proxy, listener, forward):
    client, _ = forward()
    before = proxy.memory()
    send_until_stalled(client, itertools.repeat(request(listener.url()) * 1000, 2000))
    assert proxy.memory("VmHWM") - before < GROWTH_ALLOWED


def test_a_client_that_sends_during_the_lookup_is_held_back(start_proxy, dns):
    dns.hold()
    proxy = start_proxy(allow=["slow.test"])
    before = proxy.memory()
    for head in request("slow.test:443", method="CONNECT"), request("http://slow.test/", f"Content-Length: {SIZE}"):
        send_until_stalled(proxy.client(), itertools.chain([head], blocks(SIZE)))
    assert proxy.memory("VmHWM") - before < GROWTH_ALLOWED
