"""Where the proxy listens, its workers, and how it stops."""

import contextlib
import os
import select
import signal
import socket
import time
from pathlib import Path

import pytest

from support.clients import Client, is_accepting
from support.programs import SRT_PROXY, run
from support.waiting import wait_until
from support.wire import request, response

ALLOW = ["127.0.0.1"]


@pytest.fixture
def failed_start(tmp_path):
    def start(*flags, **options):
        (tmp_path / "settings.json").write_text('{"network": {}}')
        result = run(SRT_PROXY, "--settings", tmp_path / "settings.json", *flags, timeout=8, **options)
        assert result.returncode == 2, result.stderr
        assert "srt proxy: serving" not in result.stderr
        return result.stderr

    return start


def assert_serves_every_protocol(address, origin):
    with Client(address) as plain, Client(address) as connect, Client(address) as socks:
        assert plain.get(origin.url()).body == origin.GREETING
        assert connect.connect(origin.authority).status == 200
        assert socks.socks(origin.host, origin.port) == 0
        for tunnel in connect, socks:
            assert tunnel.get("/", "Host: origin.test").body == origin.GREETING


@pytest.mark.parametrize("workers", [1, 3])
def test_every_listener_is_announced_and_serves_every_protocol(start_proxy, origin, tmp_path, workers):
    listen = ["127.0.0.2:0", "[::1]:0", "localhost:0", f"unix:{tmp_path}/p.sock"]
    proxy = start_proxy(allow=ALLOW, listen=listen, workers=workers)
    assert [text.rpartition(":")[0] for text in proxy.listening] == ["127.0.0.2", "::1", "127.0.0.1", "unix"]
    for address in proxy.addresses:
        assert_serves_every_protocol(address, origin)


@pytest.mark.parametrize("listen", ["0.0.0.0:0", ":0"])
def test_any_interface_is_served_with_a_warning(start_proxy, origin, listen):
    proxy = start_proxy("--listen-any-interface", allow=ALLOW, listen=[listen])
    assert_serves_every_protocol(("127.0.0.9", proxy.port), origin)
    assert [line for line in proxy.log if "warning" in line.lower()]


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX], ids=["tcp", "unix"])
def test_an_inherited_listener_is_served(start_proxy, origin, keep, tmp_path, family, workers):
    address = str(tmp_path / "p.sock") if family == socket.AF_UNIX else ("127.0.0.1", 0)
    inherited = keep(socket.create_server(address, family=family))
    fd = inherited.fileno()
    proxy = start_proxy("--listen-fd", fd, allow=ALLOW, listen=[], workers=workers, pass_fds=[fd])
    assert proxy.listening == [f"fd {fd}"]
    assert_serves_every_protocol(inherited.getsockname(), origin)


def test_an_inherited_listener_wins_over_an_address(start_proxy, listener, tmp_path):
    fd = listener.socket.fileno()
    proxy = start_proxy("--listen-fd", fd, listen=[f"unix:{tmp_path}/p.sock"], pass_fds=[fd])
    assert proxy.listening == [f"fd {fd}"]
    assert not (tmp_path / "p.sock").exists()


def test_an_inherited_descriptor_must_be_a_listening_stream_socket(failed_start, keep):
    for unfit in open(os.devnull), socket.socket(), socket.socket(type=socket.SOCK_DGRAM):
        fd = keep(unfit).fileno()
        assert str(fd) in failed_start("--listen-fd", fd, pass_fds=[fd])


def test_a_port_in_use_stops_the_start(failed_start, listener):
    assert listener.authority in failed_start("--listen", "127.0.0.1:0", "--listen", listener.authority)
    assert listener.authority in failed_start("--listen", "127.0.0.1:0", "--metrics-listen", listener.authority)


def test_two_proxies_never_share_a_port(start_proxy, failed_start):
    taken = start_proxy(workers=2).listening[0]
    assert taken in failed_start("--listen", taken, "--workers", 2)


def test_a_restart_can_take_the_port_at_once(start_proxy, origin):
    first = start_proxy(allow=ALLOW)
    with first.client() as client:
        client.send(request(origin.url(), "Connection: close"))
        client.read_to_end()
    assert first.stop() == 0
    assert start_proxy(allow=ALLOW, listen=first.listening).get(origin.url()).status == 200


def test_a_stale_socket_file_is_replaced_and_ours_is_removed(start_proxy, origin, tmp_path):
    path = tmp_path / "p.sock"
    socket.create_server(str(path), family=socket.AF_UNIX).close()
    proxy = start_proxy(allow=ALLOW, listen=[f"unix:{path}"])
    assert proxy.get(origin.url()).status == 200
    assert proxy.stop() == 0
    assert not path.exists()


def test_a_live_socket_is_left_alone(start_proxy, failed_start, origin, tmp_path):
    first = start_proxy(allow=ALLOW, listen=[f"unix:{tmp_path}/p.sock"])
    assert "p.sock" in failed_start("--listen", first.listening[0])
    assert first.get(origin.url()).status == 200


def test_another_kind_of_file_is_left_alone(failed_start, tmp_path):
    (tmp_path / "notes").write_text("precious")
    assert "notes" in failed_start("--listen", f"unix:{tmp_path}/notes")
    assert (tmp_path / "notes").read_text() == "precious"


def test_a_failed_start_leaves_no_socket_file(failed_start, listener, tmp_path):
    failed_start("--listen", f"unix:{tmp_path}/p.sock", "--listen", listener.authority)
    assert not (tmp_path / "p.sock").exists()


def test_there_is_one_worker_for_each_usable_core_by_default(start_proxy):
    def threads(**options):
        proxy = start_proxy(**options)
        assert proxy.scrape("/healthz").status == 200
        return len(os.listdir(f"/proc/{proxy.process.pid}/task"))

    cores = os.sched_getaffinity(0)
    assert threads(workers=None) == threads(workers=len(cores))
    assert threads(workers=None, prefix=["taskset", "--cpu-list", str(min(cores))]) == threads(workers=1)
    assert threads(workers=4) >= threads(workers=1) + 3


def test_every_worker_watches_the_listener_and_takes_its_turn(start_proxy, origin):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        fd, address = listening.fileno(), listening.getsockname()
        proxy = start_proxy("--listen-fd", fd, allow=ALLOW, listen=[], workers=3, pass_fds=[fd])
        inode = f" ino:{os.fstat(fd).st_ino:x} "

    def sizes_of_epoll_sets():
        texts = []
        for path in Path(f"/proc/{proxy.process.pid}/fdinfo").iterdir():
            with contextlib.suppress(FileNotFoundError):
                texts.append(path.read_text())
        return [text.count("tfd:") for text in texts if inode in text]

    def one_more_evens_them_out():
        assert proxy.client(address).connect(f"127.0.0.1:{origin.port}").status == 200
        return min(sizes_of_epoll_sets()) > 20

    wait_until(lambda: len(sizes_of_epoll_sets()) == 3)
    wait_until(one_more_evens_them_out)


def test_a_client_is_served_although_another_process_was_woken_for_it(start_proxy, origin, background):
    with socket.create_server(("127.0.0.1", 0)) as listening, select.epoll() as first_in_line:
        fd = listening.fileno()
        first_in_line.register(fd, select.EPOLLIN | select.EPOLLEXCLUSIVE)
        background(first_in_line.poll, 10)
        proxy = start_proxy("--listen-fd", fd, allow=ALLOW, listen=[], pass_fds=[fd])
        time.sleep(0.1)
        assert proxy.client(listening.getsockname()).get(origin.url()).status == 200


def test_several_workers_serve_many_clients_and_count_as_one(start_proxy, origin, background):
    proxy = start_proxy(allow=ALLOW, workers=4)
    for client in [background(assert_serves_every_protocol, proxy.address, origin) for _ in range(60)]:
        client.result()
    assert proxy.metric("srt_proxy_decisions_total", outcome="allow") == 180


@pytest.mark.parametrize("workers", [1, 3])
def test_sigterm_stops_accepting_lets_work_finish_and_cuts_the_rest(start_proxy, listener, echo, workers):
    proxy = start_proxy(allow=ALLOW, workers=workers)
    lingering, waiting = proxy.tunnel(echo.host, echo.port), proxy.client()
    waiting.send(request(listener.url()))
    server = listener.accept()
    server.read_request()

    started = time.monotonic()
    proxy.process.terminate()
    wait_until(lambda: not is_accepting(proxy.address))
    server.send(response(body=b"just in time"))
    assert waiting.read_response().body == b"just in time"
    assert lingering.read_to_any_end() == b""
    assert proxy.wait() == 0
    assert time.monotonic() - started < 4
    assert proxy.log[-1] == "srt proxy: stopped (SIGTERM)"


def test_a_response_cut_by_a_stop_does_not_look_complete(proxy, forward):
    client, server = forward(version="1.0")
    server.send(response(body=None) + b"the first half")
    client.read_through(b"the first half")
    assert proxy.stop() == 0
    with pytest.raises(ConnectionResetError):
        client.read_to_end()


def test_a_stop_during_a_lookup_is_clean(start_proxy, dns):
    dns.hold()
    proxy = start_proxy(allow=["slow.test"])
    proxy.client().send(request("http://slow.test/"))
    wait_until(lambda: dns.queries)
    assert proxy.stop() == 0


def test_an_interrupt_keeps_its_default_action(start_proxy):
    assert start_proxy(prefix=["env", "--default-signal"]).stop(signal.SIGINT) == -signal.SIGINT
