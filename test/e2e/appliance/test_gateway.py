"""Machines that know nothing of a proxy, behind the rules that `srt-proxy firewall` prints."""

import contextlib
import json
import shutil
import signal
import time
from pathlib import Path

import pytest

from support.admin import by_password
from support.ca import Authority
from support.daemons import Redis, Sshd
from support.isolation import callers_path
from support.programs import SRT_PROXY, output_of, run
from support.servers import Echo, Origin
from support.upgrades import Generations
from support.waiting import wait_until

from .test_workload_deciders import DECIDER

GATEWAY_PORT, DNS_PORT = 3129, 3153
LISTENERS = [
    {"name": "gateway", "address": f"[::]:{GATEWAY_PORT}", "gateway": True},
    {"name": "dns", "address": f"[::]:{DNS_PORT}", "dns": True},
]
GREETING = "hello from the origin\n"
NODE = shutil.which("node", path=callers_path())
PING = "import socket, sys; s = socket.create_connection(sys.argv[1:3], 20); s.send(b'\\0ping'); print(s.recv(9))"
# The preface, a POST and 48 KiB of its body, before the server has said anything.
EAGER_UPLOAD = """
import contextlib, socket, sys
frame = lambda kind, flags, stream, data: len(data).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + data
s = socket.create_connection(sys.argv[1:3], 20)
s.sendall(b"PRI * HTTP/2.0\\r\\n\\r\\nSM\\r\\n\\r\\n" + frame(4, 0, 0, b"")
          + frame(1, 4, 1, b"\\x83\\x86\\x84\\x01\\x06a.test") + 3 * frame(0, 0, 1, bytes(16384)))
s.shutdown(socket.SHUT_WR)
with contextlib.suppress(ConnectionResetError):
    while s.recv(4096):
        pass
"""
PONG = "b'\\x00ping'\n"


def allowing(name, machine, *hosts, network={}, **more):
    return {
        "name": name,
        "match": {"sources": [machine.address, machine.address6]},
        "network": {"allowedDomains": [*hosts, "127.0.0.1"], **network},
        **more,
    }


def load_rules(keep, settings, *flags):
    rules = output_of(SRT_PROXY, "firewall", "--settings", settings, *flags)
    for _ in range(2):  # The second replaces the first.
        output_of("nft", "-f", "-", input=rules)
    keep(contextlib.ExitStack()).callback(output_of, "nft", "flush", "ruleset")


@pytest.fixture
def one(machine):
    return machine(1)


@pytest.fixture
def gateway(appliance, keep, one, ca, hosts):
    """Starts the proxy and loads its rules. Unless told otherwise, machine one may reach a.test."""
    hosts.set("origin.test", "127.0.0.1")

    def start(*workloads, flags=(), listeners=LISTENERS, firewall=(), **settings):
        proxy = appliance(
            "--upstream-ca",
            ca.cert_path,
            *flags,
            listeners=listeners,
            workloads=list(workloads) or [allowing("one", one, "a.test")],
            **settings,
        )
        load_rules(keep, proxy.settings, "--interface", "work1", "--interface", "work2", *firewall)
        return proxy

    return start


@pytest.fixture
def outside(machine, keep):
    """A host beyond the gateway, which would route to it. `packets()` counts all that it gets but for neighbours."""
    for path in map(Path, ["/proc/sys/net/ipv4/ip_forward", "/proc/sys/net/ipv6/conf/all/forwarding"]):
        keep(contextlib.ExitStack()).callback(path.write_text, path.read_text())
        path.write_text("1")
    return counting(machine(9))


def counting(host):
    host.output_of(
        "nft",
        f"""table inet seen {{ counter seen {{ }}; chain input {{ type filter hook input priority 0;
        icmpv6 type {{ nd-neighbor-solicit, nd-neighbor-advert }} accept;
        ip daddr {host.address} counter name seen; ip6 daddr {host.address6} counter name seen; }}; }}""",
    )
    host.packets = lambda: json.loads(host.output_of("nft", "-j", "list", "counters"))["nftables"][1]["counter"][
        "packets"
    ]
    return host


@pytest.fixture(scope="session")
def go_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("go") / "fetch"
    output_of("go", "build", "-o", program, Path(__file__).with_name("fetch.go"), env={"CGO_ENABLED": "0"}, timeout=300)
    return program


def address_of(machine, name, *options):
    return machine.output_of("dig", "+short", "+tries=1", *options, name).strip()


@pytest.mark.parametrize("client", ["curl", "node", "go"])
@pytest.mark.parametrize("terminated", [False, True])
def test_a_web_client_reaches_an_allowed_host_and_no_other(gateway, one, keep, ca, request, client, terminated):
    argv = {
        "curl": lambda: ["curl", "-fsS"],
        "go": lambda: [request.getfixturevalue("go_program")],
        "node": lambda: [NODE, "-e", "fetch(process.argv[1]).then(r => r.text()).then(t => process.stdout.write(t))"],
    }
    origin = keep(Origin(tls=ca.server_context("a.test", "b.test")))
    proxy = gateway(network={"tlsTerminate": ca.as_settings} if terminated else {})
    trust = dict.fromkeys(["SSL_CERT_FILE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"], str(ca.cert_path))
    allowed, refused = (one.run(*argv[client](), origin.url(host=name), env=trust) for name in ("a.test", "b.test"))
    assert (allowed.stdout, refused.stdout, len(origin.requests)) == (GREETING, "", 1) and refused.returncode != 0
    lines = set(proxy.endings("workload", "listener", "host", "cause", "path"))
    assert ("one", "dns", "b.test", "not_listed", None) in lines
    assert (("one", "gateway", "a.test", None, "/") in lines) == terminated


def test_ssh(gateway, one, keep, tmp_path):
    server, _ = keep(Sshd(tmp_path)), gateway()
    options = [
        "-F",
        "none",
        "-i",
        server.key_path,
        "-p",
        server.port,
        "-oBatchMode=yes",
        "-oStrictHostKeyChecking=no",
        "-oUserKnownHostsFile=/dev/null",
        "-l",
        Sshd.USER,
    ]
    allowed, refused = (one.run("ssh", *options, name, "echo in") for name in ("a.test", "b.test"))
    assert (allowed.stdout, refused.returncode) == ("in\n", 255) and "resolve" in refused.stderr


def test_redis_cli(gateway, one, keep, tmp_path):
    redis, _ = keep(Redis(tmp_path)), gateway()
    results = [one.run("redis-cli", "-h", name, "-p", redis.port, "set", name, "here") for name in ("a.test", "b.test")]
    assert [each.returncode for each in results] == [0, 1] and redis.ask("keys", "*") == "a.test"


@pytest.mark.parametrize("host", ["a.test", "198.18.1.1"])
def test_the_server_may_speak_first(gateway, one, keep, host):
    class Greeter(Echo):
        def serve(self, connection):
            connection.send(b"220 ready")

    server = keep(Greeter("0.0.0.0"))
    gateway(allowing("one", one, "a.test", f"{one.router}:{server.port}"))
    source = "import socket, sys; print(socket.create_connection(sys.argv[1:3], 20).recv(9))"
    assert one.output_of("python3", "-c", source, host, server.port) == "b'220 ready'\n"


def test_a_machine_with_only_ipv6(gateway, one, origin):
    proxy = gateway()
    one.output_of("ip", "address", "del", f"{one.address}/24", "dev", "eth0")
    one.use_name_server("2001:db8::53")
    assert address_of(one, "a.test", "+tcp", "-t", "aaaa").startswith("fd73:7274::")
    assert one.output_of("curl", "-fsS", origin.url(host="a.test")) == GREETING
    assert all(client.startswith(f"[{one.address6}]") for (client,) in proxy.endings("client"))


def test_two_machines_get_their_own_policies_and_one_a_token(gateway, one, machine, ca, keep, tmp_path):
    two, origin = machine(2), keep(Origin(tls=ca.server_context("a.test", "b.test", "origin.test")))
    (tmp_path / "token").write_text("the-token-of-one")
    inject = {"inject": [{"hosts": ["origin.test"], "file": str(tmp_path / "token"), "as": "bearer"}]}
    gateway(
        allowing("one", one, "a.test", "origin.test", credentials=inject),
        allowing("two", two, "b.test", "origin.test"),
        network={"tlsTerminate": ca.as_settings},
    )

    def reaches(client, name, *options):
        return client.run("curl", "-fsS", "--cacert", ca.cert_path, *options, origin.url(host=name)).stdout == GREETING

    assert [reaches(each, "origin.test") for each in (one, two)] == [True, True]
    assert [each.header("Authorization") for each in origin.requests] == ["Bearer the-token-of-one", None]
    assert [reaches(each, name) for each in (one, two) for name in ("a.test", "b.test")] == [True, False, False, True]
    assert not reaches(two, "a.test", "--resolve", f"a.test:{origin.port}:{address_of(one, 'a.test')}")


def test_nothing_reaches_a_host_that_the_policy_refuses(gateway, one, machine, outside, ca, keep, dns):
    two, origin = counting(machine(2)), keep(Origin(tls=ca.server_context("a.test")))
    for host in outside, two:
        one.output_of("ping", "-c1", host.address)
        one.output_of("ping", "-c1", host.address6)
    before = outside.packets(), two.packets()
    assert min(before) > 0
    proxy = gateway(allowing("one", one, "a.test", "*.many.test"))

    def try_everything(address):
        host = f"[{address}]" if ":" in address else address
        one.run("bash", "-c", f"echo secret > /dev/udp/{address}/443")
        assert one.run("ping", "-c1", "-W0.2", address).returncode == 1
        assert one.run("curl", "-f", f"http://{host}/").returncode != 0
        misled = one.run(
            "curl", "--cacert", ca.cert_path, "--resolve", f"a.test:{origin.port}:{host}", origin.url(host="a.test")
        )
        asked = [
            one.run("dig", "+short", "+tries=1", "+timeout=1", way, f"@{address}", "secret.many.test")
            for way in ("+notcp", "+tcp")
        ]
        return misled.stdout, [each.returncode for each in asked]

    for address in outside.address, outside.address6, two.address, two.address6:
        assert try_everything(address) == (GREETING, [0, 0])
    assert proxy.stop() == 0
    assert try_everything(outside.address) == ("", [9, 9])
    assert (outside.packets(), two.packets()) == before and dns.queries == []


FORGE = """
import socket, struct, sys
source, target = (socket.inet_pton(socket.AF_INET6, each) for each in sys.argv[1:])
raw = socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_RAW)
solicitation, unknown_option = bytes([135, 0, 0, 0]), bytes([59, 0, 0x9e, 4, 0, 0, 0, 0])
for next_header, start in (58, solicitation), (0, unknown_option):
    data = start + b"secret" * 9
    raw.sendto(struct.pack("!IHBB", 6 << 28, len(data), next_header, 1) + source + target + data, (sys.argv[2], 0))
"""


def test_the_routers_errors_carry_nothing_to_a_forged_source(gateway, one, outside):
    forge = ["python3", "-c", FORGE, outside.address6, "fd00:9::77"]
    one.output_of("ping", "-c1", outside.address6)  # So that no neighbour is still to be found.
    one.output_of(*forge)
    wait_until(lambda: outside.packets() == 3)
    gateway()
    one.output_of(*forge)
    assert address_of(one, "a.test") and outside.packets() == 3


def test_a_flood_of_refused_lookups_is_bounded_in_the_log(gateway, one):
    source = """
import socket, time
sender = socket.socket(type=socket.SOCK_DGRAM)
for number in range(2000):
    sender.sendto(b"id\\1\\0\\0\\1" + bytes(6) + b"\\4%04d\\4test\\0\\0\\1\\0\\1" % number, ("198.18.1.1", 53))
    time.sleep(0.0002)"""
    proxy, began = gateway(), time.monotonic()
    one.output_of("python3", "-c", source)
    assert address_of(one, "a.test") and proxy.metric("srt_proxy_lookups_shed_total") > 0
    assert 200 <= len(proxy.endings("host")) <= 200 * (1 + time.monotonic() - began)


def test_the_gateways_own_ports_are_out_of_reach(appliance, keep, one):
    service = keep(Origin("0.0.0.0"))
    listeners = [*LISTENERS, {"name": "proxy", "address": "0.0.0.0:3128"}]
    proxy = appliance(listeners=listeners, workloads=[allowing("one", one, "a.test", f"{one.router}:3128")])
    load_rules(keep, proxy.settings, "--interface", "work*")
    for port in service.port, 3128, GATEWAY_PORT, DNS_PORT, proxy.metrics_address[1]:
        answer = one.run("curl", "-i", f"http://{one.router}:{port}/metrics").stdout
        assert answer.startswith("HTTP/1.1 403"), port
    assert not service.was_dialled()
    by_proxy = ["curl", "-fsS", "-x", f"{one.router}:3128", "-p", service.url(host="a.test")]
    assert one.run(*by_proxy).stdout == ""
    load_rules(keep, proxy.settings, "--interface", "work*", "--listener", "proxy")
    assert one.output_of(*by_proxy) == GREETING


def test_a_client_that_resolved_elsewhere_is_judged_by_the_name_that_it_gives(gateway, one, keep):
    origin = keep(Origin("0.0.0.0"))
    proxy = gateway(allowing("one", one, "a.test", f"{one.router}:{origin.port}"))

    def status(address, host):
        return one.output_of("curl", "-so/dev/null", "-w%{http_code}", "-H", f"Host: {host}", origin.url(host=address))

    tries = [
        ("203.0.113.7", "a.test"),
        ("240.0.9.9", "a.test"),
        (one.router, "b.test"),
        (one.router, one.router),
        ("203.0.113.7", "127.0.0.1"),
        ("240.0.9.9", "240.0.9.9"),
    ]
    assert [status(*each) for each in tries] == ["200", "200", "403", "200", "403", "403"]
    assert [host for host, cause in proxy.endings("host", "cause") if cause] == ["b.test", "203.0.113.7", "240.0.9.9"]


def test_request_rules_and_budgets_hold(gateway, one, origin):
    gateway(
        allowing("one", one, "a.test", network={"denyRead": ["a.test/secret"]}, limits={"requestBodyBytes": 4}),
        network={"tlsTerminate": {}},
    )
    calls = [
        [origin.url("/secret", host="a.test")],
        ["-d12345", origin.url(host="a.test")],
        [origin.url(host="a.test")],
    ]
    assert [one.output_of("curl", "-so/dev/null", "-w%{http_code}", *each) for each in calls] == ["403", "429", "200"]


def test_a_decider_judges_each_request(gateway, one, origin, echo, tmp_path):
    (tmp_path / "decider.py").write_text(DECIDER)
    decider = {"command": f"python3 {tmp_path}/decider.py '{{\"identity\": true}}'", "plaintextHeaderSet": True}
    gateway(allowing("one", one, "a.test", decider=decider))
    assert one.output_of("curl", "-fsS", origin.url(host="a.test")) == GREETING
    assert json.loads(origin.requests[0].header("x-told"))["client"].startswith(one.address)
    assert one.run("python3", "-c", PING, "a.test", echo.port).stdout == "" and not echo.was_dialled()


def test_an_unknown_source_gets_no_answer(gateway, machine, origin):
    two, proxy = machine(2), gateway()
    for transport in "+notcp", "+tcp":
        assert two.run("dig", "+tries=1", "+timeout=1", transport, "a.test").returncode == 9
    assert two.run("curl", "-f", "-H", "Host: a.test", origin.url(host="203.0.113.7")).returncode == 22
    assert proxy.endings("workload", "cause") == [(None, "no_workload")] and not origin.was_dialled()


def test_an_unknown_source_is_not_asked_for_a_login_that_it_cannot_give(gateway, one, origin):
    proxy = gateway({"name": "other", "match": by_password("other")})
    assert "403" in one.run("curl", "-fsS", "-H", "Host: a.test", origin.url(host="203.0.113.7")).stderr
    assert proxy.endings("workload", "cause") == [(None, "no_workload")]


def test_an_unknown_source_that_uploads_in_http2_harms_nobody(gateway, machine, one, origin):
    two, _ = machine(2), gateway()
    two.output_of("python3", "-c", EAGER_UPLOAD, "203.0.113.7", origin.port)
    assert one.output_of("curl", "-fsS", origin.url(host="a.test")) == GREETING


def test_listeners_on_one_address_serve_too(gateway, one, origin):
    gateway(listeners=[{**each, "address": each["address"].replace("[::]", one.router)} for each in LISTENERS])
    assert one.output_of("curl", "-fsS", origin.url(host="a.test")) == GREETING


def test_one_workload_cannot_push_out_anothers_names(gateway, one, machine, echo):
    two = machine(2)
    gateway(
        allowing("one", one, "a.test"), allowing("two", two, "*.many.test"), network={"syntheticRange": "100.99.0.0/24"}
    )
    kept = address_of(one, "a.test")
    flood = two.output_of("dig", "+short", *(f"{number}.many.test" for number in range(300))).split()
    assert len(set(flood)) == 192 and kept.startswith("100.99.0.")
    assert one.output_of("python3", "-c", PING, kept, echo.port) == PONG


def test_addresses_and_a_ca_in_memory_outlast_an_upgrade(gateway, one, keep, echo):
    proxy = gateway(network={"tlsTerminate": {}})
    generations = keep(Generations(proxy))
    kept, trusted = address_of(one, "a.test"), one.output_of("curl", "-fsS", "http://ca.srt.internal/ca.pem")
    for _ in range(2):
        assert generations.upgrade()
        assert one.output_of("python3", "-c", PING, kept, echo.port) == PONG
    assert address_of(one, "a.test") == kept
    assert one.output_of("curl", "-fsS", "http://ca.srt.internal/ca.pem") == trusted and "PRIVATE" not in trusted


def test_a_deleted_workloads_connections_are_cut(gateway, one, echo):
    proxy = gateway()
    source = (
        PING
        + "; import os; os.kill(int(sys.argv[3]), int(sys.argv[4]))\ntry: print(s.recv(9))\nexcept OSError: print(b'')"
    )
    proxy.rewrite(json.dumps({**proxy.first_settings, "workloads": []}))
    assert (
        one.output_of("python3", "-c", source, "a.test", echo.port, proxy.process.pid, int(signal.SIGHUP))
        == PONG + "b''\n"
    )


def test_a_ca_is_rotated_with_an_overlap(gateway, one, ca, keep, tmp_path):
    authorities = []
    for name in "old", "new":
        (tmp_path / name).mkdir()
        authorities.append(Authority(tmp_path / name, name))
    old, new = authorities
    (tmp_path / "both").write_text(new.key_path.read_text() + new.cert_path.read_text())
    origin = keep(Origin(tls=ca.server_context("a.test")))
    proxy = gateway(network={"tlsTerminate": {**old.as_settings, "extraCaCertPaths": [str(tmp_path / "both")]}})
    one.output_of("curl", "-fsSo", tmp_path / "fetched", "http://ca.srt.internal/ca.pem")
    assert (tmp_path / "fetched").read_text() == old.cert_path.read_text() + new.cert_path.read_text()
    fetch = ["curl", "-fsS", "--cacert", tmp_path / "fetched", origin.url(host="a.test")]
    assert one.output_of(*fetch) == GREETING
    assert proxy.reload(network={"tlsTerminate": new.as_settings})
    assert one.output_of(*fetch) == GREETING


def test_a_client_of_the_proxy_fetches_the_ca_too(terminating, ca):
    proxy = terminating()
    assert proxy.get("http://ca.srt.internal/ca.pem").body == ca.cert_path.read_bytes()
    assert proxy.get("http://ca.srt.internal/ca.key").status == 400
    assert proxy.endings("host", "status") == [("ca.srt.internal", 200), ("ca.srt.internal", 400)]


def test_the_machines_on_a_bridge_are_kept_from_each_other(one, machine, keep, tmp_path):
    two = machine(2)
    keep(contextlib.ExitStack()).callback(run, "ip", "link", "delete", "joint")
    output_of(
        "ip",
        "-batch",
        "-",
        input="link add joint up type bridge\nlink set work1 master joint\nlink set work2 master joint\n",
    )
    two.output_of("ip", "address", "add", "198.18.1.3/24", "dev", "eth0")
    one.output_of("ping", "-c1", "-w10", "198.18.1.3")
    (tmp_path / "settings").write_text(json.dumps({"listeners": LISTENERS, "workloads": []}))
    flags = ["firewall", "--settings", tmp_path / "settings", "--interface", "joint"]
    refused = run("unshare", "--mount", "sh", "-ec", 'mount -t sysfs none /sys; exec "$@"', "sh", SRT_PROXY, *flags)
    assert refused.returncode == 2 and "--bridge-port" in refused.stderr
    by_port = run(
        "unshare", "--mount", "sh", "-ec", 'mount -t sysfs none /sys; exec "$@"', "sh", SRT_PROXY, *flags[:-1], "work*"
    )
    assert by_port.returncode == 2 and "is a port of joint" in by_port.stderr
    load_rules(keep, *flags[2:], "--bridge-port", "work*")
    assert one.run("ping", "-c1", "-W0.3", "198.18.1.3").returncode == 1


@pytest.mark.parametrize(
    "listeners, flags, complaint",
    [
        ([], ["--interface", "a"], "no listener with gateway"),
        (LISTENERS, ["--interface", 'a" accept'], "name of an interface"),
        (LISTENERS, [], "--interface"),
        (LISTENERS, ["--interface", "a", "--listener", "dns"], "--listener"),
        ([{**LISTENERS[0], "address": "127.0.0.1:3129"}], ["--interface", "a"], "machines can reach"),
        ([{**LISTENERS[0], "dns": True}], ["--interface", "a"], "listeners.0.dns"),
        ([{**LISTENERS[0], "proxyProtocol": {"from": ["::1"]}}], ["--interface", "a"], "listeners.0.proxyProtocol"),
    ],
)
def test_no_rules_are_printed_that_could_not_work(tmp_path, listeners, flags, complaint):
    (tmp_path / "settings").write_text(json.dumps({"listeners": listeners, "workloads": []}))
    result = run(SRT_PROXY, "firewall", "--settings", tmp_path / "settings", *flags)
    assert (result.returncode, result.stdout) == (2, "") and complaint in result.stderr
