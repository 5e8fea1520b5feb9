"""Descriptors and memory: what the proxy holds, and what it does when they run out."""

import contextlib
import re
import resource
import time
from pathlib import Path

import pytest

from support.bystander import assert_echoes
from support.bulk import MIB, blocks, digest
from support.clients import socks_request
from support.servers import Blackhole
from support.waiting import wait_until
from support.wire import Cut, request

ALLOW = ["127.0.0.1"]


def limited(soft, hard):
    return ["prlimit", f"--nofile={soft}:{hard}"]


@contextlib.contextmanager
def no_new_descriptors(proxy):
    limits = resource.prlimit(proxy.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(proxy.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    yield
    resource.prlimit(proxy.process.pid, resource.RLIMIT_NOFILE, limits)


def connect_status(proxy, listener):
    """The status of a CONNECT on a connection that stays open, or None if it was closed unanswered."""
    try:
        return proxy.client().connect(listener.authority).status
    except (Cut, ConnectionError):
        return None


def assert_rests(proxy, quiet_connection):
    before = proxy.cpu_seconds()
    assert quiet_connection.is_quiet(0.5)
    assert proxy.cpu_seconds() - before < 0.1


def test_the_limit_is_raised_and_the_cap_follows_it(start_proxy):
    small, large = (start_proxy(prefix=limited(64, hard)) for hard in (256, 2048))
    assert resource.prlimit(large.process.pid, resource.RLIMIT_NOFILE) == (2048, 2048)
    assert large.metric("process_max_fds") == 2048
    assert 0 < small.metric("srt_proxy_connections_limit") <= 128 < large.metric("srt_proxy_connections_limit") <= 1024


@pytest.mark.parametrize("workers", [1, 2])
def test_clients_over_the_cap_are_shed_until_there_is_room(start_proxy, echo, workers):
    proxy = start_proxy(allow=ALLOW, prefix=limited(200, 200), workers=workers)
    cap = int(proxy.metric("srt_proxy_connections_limit"))
    tunnels = [proxy.tunnel(echo.host, echo.port) for _ in range(cap)]

    assert {connect_status(proxy, echo) for _ in range(250)} <= {503, None}
    assert proxy.metric("srt_proxy_connections_shed_total") == 250
    assert_rests(proxy, tunnels[0])
    assert_echoes(tunnels[0])

    tunnels.pop().close()
    wait_until(lambda: proxy.metric("srt_proxy_connections_open") < cap)
    assert_echoes(proxy.tunnel(echo.host, echo.port))


def test_a_listener_takes_no_descriptor_of_each_workers(start_proxy):
    def descriptors(listeners):
        proxy = start_proxy(allow=ALLOW, workers=8, listen=["127.0.0.1:0"] * listeners)
        time.sleep(0.2)
        return proxy.descriptors()

    assert descriptors(5) - descriptors(1) < 8


@pytest.mark.parametrize("workers", [1, 4])
def test_running_out_of_descriptors_neither_spins_nor_lasts(start_proxy, echo, workers):
    proxy = start_proxy(allow=ALLOW, workers=workers)
    tunnel = proxy.tunnel(echo.host, echo.port)
    # UBSan needs a pipe to check a type that it has not met, so it meets those of a relay and a scrape first.
    assert_echoes(tunnel)
    assert proxy.metric("srt_proxy_connections_open") == 1
    _, hard = limits = resource.prlimit(proxy.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(proxy.process.pid, resource.RLIMIT_NOFILE, (proxy.descriptors() + 3, hard))

    crowd = [proxy.client() for _ in range(50)] + [proxy.client(proxy.metrics_address)]
    assert_rests(proxy, tunnel)
    assert_echoes(tunnel)
    wait_until(lambda: sum(not client.is_quiet() for client in crowd[:50]) >= 45)
    answers = [client.read_to_any_end()[:12] for client in crowd[:50] if not client.is_quiet()]
    assert set(answers) == {b"HTTP/1.1 503"}

    resource.prlimit(proxy.process.pid, resource.RLIMIT_NOFILE, limits)
    wait_until(lambda: connect_status(proxy, echo) == 200)
    assert proxy.scrape("/healthz").status == 200
    assert proxy.metric("srt_proxy_connections_shed_total") >= len(answers)


def test_a_dial_for_which_there_is_no_descriptor_is_502(proxy, origin, closed_port, bystander):
    # UBSan needs a pipe to check a type that it has not met, so it meets those of a failed dial first.
    assert proxy.get(f"http://127.0.0.1:{closed_port}/").status == 502
    wait_until(lambda: proxy.metric("srt_proxy_connections_open") == 1)
    client = proxy.client()
    wait_until(lambda: proxy.metric("srt_proxy_connections_open") == 2)
    with no_new_descriptors(proxy):
        assert client.get(origin.url()).status == 502
        bystander.assert_tunnel_works()
    bystander.assert_served()


def test_bulk_is_copied_when_no_pipe_can_be_had(proxy, tunnel, bystander, background):
    client, server = tunnel
    with no_new_descriptors(proxy):
        reading = background(digest, iter(client.read_some, b""))
        for piece in blocks(32 * MIB):
            server.send(piece)
            bystander.assert_tunnel_works()
        server.close()
        assert reading.result() == digest(blocks(32 * MIB))
    assert proxy.metric("srt_proxy_spliced_bytes_total") == 0


def test_every_kind_of_ending_gives_its_descriptors_back(proxy, echo, closed_port):
    openings = [b"", b"\x05", b"GET http://", b"nonsense\r\n\r\n", request("http://denied.test/"),
                request(f"http://origin.test:{closed_port}/"), request(echo.url(), "Content-Length: 9", method="PUT"),
                request(echo.authority, method="CONNECT") + b"ping"]
    before = proxy.descriptors()
    for opening in openings * 10:
        for ending in "close", "reset":
            client = proxy.client()
            client.send(opening)
            client.is_quiet(0.002)
            getattr(client, ending)()
    wait_until(lambda: proxy.metric("srt_proxy_connections_total") == len(openings) * 20)
    wait_until(lambda: proxy.metric("srt_proxy_connections_open") == 0)
    wait_until(lambda: proxy.descriptors() <= before)


@pytest.mark.parametrize("opening", ["http", "connect", "socks"])
def test_a_client_that_resets_during_the_dial_is_let_go(proxy, keep, opening):
    silent, client = keep(Blackhole()), proxy.client()
    client.send({"http": request(silent.url()), "connect": request(silent.authority, method="CONNECT"),
                 "socks": b"\x05\x01\x00" + socks_request(silent.host, silent.port)}[opening])
    wait_until(silent.is_being_dialled)
    client.reset()
    wait_until(lambda: proxy.metric("srt_proxy_connections_open") == 0, timeout=2)
    assert not silent.is_being_dialled()


@pytest.mark.weighs_memory
def test_an_idle_tunnel_holds_two_descriptors_and_at_most_3_kib(proxy, listener):
    def open_used_tunnels(count):
        for _ in range(count):
            ends = proxy.tunnel("origin.test", listener.port), listener.accept()
            for sender, receiver in ends, reversed(ends):
                sender.send(bytes(8192))
                receiver.read(8192)

    open_used_tunnels(50)
    memory, descriptors = proxy.memory(), proxy.descriptors()
    open_used_tunnels(1000)
    assert proxy.descriptors() - descriptors == 2000
    assert (proxy.memory() - memory) / 1000 <= 3 << 10


def test_every_thread_is_confined_before_the_first_client(start_proxy):
    threads = list(Path(f"/proc/{start_proxy(workers=3).process.pid}/task").iterdir())
    own_filters = int(re.search(r"Seccomp_filters:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    assert len(threads) >= 3
    for thread in threads:
        status = (thread / "status").read_text()
        assert "NoNewPrivs:\t1\n" in status and f"Seccomp_filters:\t{own_filters + 1}\n" in status
