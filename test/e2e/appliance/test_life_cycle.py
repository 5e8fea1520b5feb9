"""Reloading, draining, and what a service manager is told."""

import signal
import socket
import sys
import time

import pytest

from support.bystander import assert_echoes
from support.clients import Client, is_accepting
from support.programs import SOURCE
from support.waiting import wait_until
from support.wire import chunk, request, response

BOTH = {"allowedDomains": ["a.test", "b.test", "127.0.0.1"]}


def test_a_hundred_reloads_under_load_lose_no_allowed_request(appliance, origin, echo, load):
    proxy = appliance(network=BOTH)
    tunnel = proxy.tunnel("a.test", echo.port)

    def two_requests():
        with Client(proxy.address) as client:
            assert [client.get(origin.url(host="a.test")).status for _ in range(2)] == [200, 200]

    with load(two_requests) as traffic:
        for number in range(100):
            before = traffic.done
            assert proxy.reload(network={**BOTH, "deniedDomains": ["b.test"] * (number % 2)})
            assert proxy.get(origin.url(host="b.test")).status == (403 if number % 2 else 200)
            wait_until(lambda: traffic.done > before or traffic.failures)
    assert traffic.failures == []
    assert_echoes(tunnel)
    assert proxy.metric("srt_proxy_reloads_total", result="success") == 100


@pytest.mark.parametrize("network", [{"allowedDomains": ["b.test", "127.0.0.1"]}, {**BOTH, "deniedDomains": ["a.test"]},
                                     {"allowedDomains": ["a.test"]}, {**BOTH, "refuseOpaqueTunnels": True}],
                         ids=["unlisted", "denied", "its address", "opaque"])
def test_a_revoked_tunnel_closes_within_a_second(appliance, echo, network):
    proxy = appliance(network=BOTH)
    tunnels = [proxy.tunnel("a.test", echo.port, protocol) for protocol in ("connect", "socks")]
    assert proxy.reload(network=network)
    for tunnel in tunnels:
        assert not tunnel.is_quiet(1) and tunnel.read_to_any_end() == b""
    assert [line["outcome"] for line in proxy.audit("connection")] == ["revoked"] * 2


def test_a_stream_from_a_revoked_host_is_cut_and_an_idle_connection_is_not(appliance, listener, origin):
    proxy = appliance(network=BOTH)
    idle, streaming = proxy.client(), proxy.client()
    idle.get(origin.url(host="a.test"))
    streaming.send(request(listener.url(host="a.test")))
    listener.accept().send(response("Transfer-Encoding: chunked", body=None) + chunk(b"x"))
    streaming.read_through(chunk(b"x"))
    assert proxy.reload(network={**BOTH, "deniedDomains": ["a.test"]})
    assert streaming.read_to_any_end() == b""
    assert [idle.get(origin.url(host=host)).status for host in ("a.test", "b.test")] == [403, 200]


def test_a_client_that_loses_its_workload_is_cut_off(appliance, workload, echo):
    proxy = appliance(workloads=[workload("one")])
    tunnel = proxy.tunnel("127.0.0.1", echo.port)
    assert proxy.reload(workloads=[workload("other", sources=["127.0.0.9"]), workload("one")])
    assert_echoes(tunnel)
    assert proxy.metric("srt_proxy_workload_connections_open", workload="one") == 1
    assert proxy.reload(workloads=[workload("other"), workload("one")])
    assert tunnel.read_to_any_end() == b""


@pytest.mark.parametrize("text, named", [
    ("{", "settings.json"),
    ('{"network": {"allowedDomains": ["*"]}}', "network.allowedDomains.0"),
    ('{"network": {}, "listeners": []}', "listeners"),
    ('{"network": {}, "listeners": [{"name": "main", "address": "127.0.0.1:0"}]}', "workloads"),
])
def test_a_bad_file_leaves_the_old_policy_in_force(appliance, workload, origin, text, named):
    proxy = appliance(workloads=[workload("one")])
    assert not proxy.reload(text)
    assert named in "\n".join(proxy.log)
    assert (proxy.get(origin.url()).status, proxy.metric("srt_proxy_last_reload_successful")) == (200, 0)
    assert proxy.reload() and proxy.metric("srt_proxy_last_reload_successful") == 1


def test_a_drain_stops_accepting_and_lets_open_work_finish(appliance, listener):
    proxy = appliance(network=BOTH, limits={"drainTimeoutMs": 20_000})
    client = proxy.client()
    client.send(request(listener.url()))
    server = listener.accept()
    assert proxy.scrape("/readyz").status == 200
    proxy.process.send_signal(signal.SIGTERM)
    wait_until(lambda: proxy.scrape("/readyz").status == 503)
    wait_until(lambda: not is_accepting(proxy.address))
    time.sleep(1.5)  # Past the default.
    server.send(response(body=b"late"))
    answer = client.read_response()
    assert (answer.body, answer.header("Connection")) == (b"late", "close")
    client.close()
    assert proxy.wait() == 0


def test_one_of_two_replicas_behind_haproxy_is_drained_and_no_request_fails(
        appliance, workload, origin, load, spawn, tmp_path):
    settings = {"listeners": [{"name": "lb", "address": "127.0.0.1:0", "proxyProtocol": {"from": ["127.0.0.1"]}}],
                "workloads": [workload("one", sources=["127.0.0.7"])],
                "limits": {"drainDelayMs": 3000, "drainTimeoutMs": 5000}}
    first, second = replicas = appliance(**settings), appliance(**settings)
    config = (SOURCE / "docs/examples/haproxy.cfg").read_text().replace("10.0.0.2:3128", "127.0.0.2:3128")
    for address, replica in zip(("10.0.0.3:3129", "10.0.0.4:3129"), replicas):
        config = config.replace(address, f"127.0.0.1:{replica.port} port {replica.metrics_address[1]}")
    assert "10.0." not in config
    (tmp_path / "haproxy.cfg").write_text(config)
    spawn("haproxy", "-db", "-n", "100", "-f", tmp_path / "haproxy.cfg")

    def through_the_balancer():
        with socket.create_connection(("127.0.0.2", 3128), 8, source_address=("127.0.0.7", 0)) as client:
            client.sendall(request(origin.url(), "Connection: close"))
            assert client.makefile("rb").read().endswith(origin.GREETING)

    wait_until(lambda: socket.socket().connect_ex(("127.0.0.2", 3128)) == 0)
    with load(through_the_balancer) as traffic:
        wait_until(lambda: all(each.metric("srt_proxy_decisions_total", outcome="allow") > 20 for each in replicas))
        assert first.stop() == 0
        before = traffic.done
        wait_until(lambda: traffic.done > before + 20 or traffic.failures)
    assert traffic.failures == []


ACTIVATE = """import os, sys
os.dup2(int(sys.argv[1]), 3)
os.environ.update(LISTEN_PID=str(os.getpid()), LISTEN_FDS="1", LISTEN_FDNAMES="web")
os.execv(sys.argv[2], sys.argv[2:])"""


def test_a_service_manager_passes_the_socket_and_is_told_of_each_state(appliance, origin, keep, tmp_path):
    manager = keep(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    passed = keep(socket.create_server(("127.0.0.1", 0)))
    manager.bind(str(tmp_path / "notify"))
    manager.settimeout(8)
    proxy = appliance(network=BOTH, listeners=[{"name": "web", "address": "systemd:web"}], options={
        "prefix": [sys.executable, "-c", ACTIVATE, str(passed.fileno())], "pass_fds": [passed.fileno()],
        "env": {"NOTIFY_SOCKET": str(tmp_path / "notify")}})
    assert proxy.client(passed.getsockname()).get(origin.url()).status == 200
    assert proxy.reload()
    told = [manager.recv(200).split(b"\n")[0] for _ in range(3)]
    assert proxy.stop() == 0
    assert told + [manager.recv(200)] == [b"READY=1", b"RELOADING=1", b"READY=1", b"STOPPING=1"]
