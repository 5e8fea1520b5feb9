"""Programs that know of no proxy reach what the policy allows, and nothing else."""

import shutil

import pytest
from support.daemons import Redis, Sshd
from support.http2 import offering
from support.programs import output_of
from support.servers import Echo, Origin
from support.waiting import wait_until

pytestmark = pytest.mark.usefixtures("trusted_origins")

ALLOW = {"allowedDomains": ["origin.test", "127.0.0.1"]}
TERMINATE = {**ALLOW, "tlsTerminate": {}}
BUNDLE = "/dev/srt-ca-bundle.pem"
UNLISTED = ["deny network-outbound other.test (host is not on the allow list)"]
MODES = pytest.mark.parametrize("network", [ALLOW, TERMINATE], ids=["opaque", "terminating"])

PING = """
import socket, sys
try:
    with socket.create_connection((sys.argv[1], int(sys.argv[2])), timeout=20) as peer:
        peer.sendall(b"\\0ping")
        print(peer.recv(9)[1:].decode() or "closed")
except socket.gaierror:
    print("no such name")
except ConnectionError:
    print("refused")
"""


def ping(box, host, port, **settings):
    result = box.unaware("python3", "-c", PING, host, port, **settings)
    assert result.returncode == 0, result
    return result.stdout.strip(), result.violations


@MODES
@pytest.mark.parametrize("server", ["origin", "tls_origin"])
def test_node_fetch(box, request, server, network):
    origin = request.getfixturevalue(server)
    script = "fetch(process.argv[1]).then(r => r.text(), e => e.cause.code).then(t => process.stdout.write(t))"
    roots = BUNDLE if network is TERMINATE else "roots.pem"

    def fetch(host):
        result = box.unaware(f"NODE_EXTRA_CA_CERTS={roots}", "node", "-e", script, origin.url(host=host),
                             network=network)
        return result.stdout, result.violations

    assert fetch("origin.test") == (origin.GREETING.decode(), [])
    assert fetch("other.test") == ("ENOTFOUND", UNLISTED)
    assert len(origin.requests) == 1


@MODES
def test_a_raw_socket(box, echo, network):
    assert ping(box, "origin.test", echo.port, network=network) == ("ping", [])
    assert ping(box, "other.test", echo.port, network=network) == ("no such name", UNLISTED)


@MODES
def test_openssh_and_git_over_it(box, keep, tmp_path, git_origin, network):
    sshd = keep(Sshd(tmp_path))
    box.adopt(shutil.copy(sshd.key_path, box.home / "key"))
    (box.home / "known").write_text(f"[origin.test]:{sshd.port} {sshd.host_key}")
    ssh = f"ssh -i {box.home}/key -o UserKnownHostsFile={box.home}/known -o BatchMode=yes"

    def use(host):
        login = f"ssh://{sshd.USER}@{host}:{sshd.port}"
        clone = f"git -c core.sshCommand='{ssh}' clone -q {login}{git_origin.repository} {host}"
        return box.unaware("sh", "-c", f"{ssh} {login} whoami; {clone} && cat {host}/README", network=network)

    refused = use("other.test")
    assert refused.stderr.count("Could not resolve hostname other.test") == 2 and not sshd.was_dialled()
    assert set(refused.violations) == set(UNLISTED)
    allowed = use("origin.test")
    assert (allowed.stdout, allowed.violations) == (f"{sshd.USER}\n{git_origin.README}", []), allowed


@MODES
def test_redis_cli(box, keep, tmp_path, network):
    redis = keep(Redis(tmp_path))
    allowed, refused = (box.unaware("redis-cli", "-h", host, "-p", redis.port, "set", host, "here", network=network)
                        for host in ("origin.test", "other.test"))
    assert (allowed.stdout, allowed.violations) == ("OK\n", [])
    assert (refused.returncode, refused.violations) == (1, UNLISTED)
    assert redis.ask("keys", "*") == "origin.test"


def test_only_the_allowed_port_is_reached(box, echo, listener):
    network = {"allowedDomains": [f"origin.test:{echo.port}", "127.0.0.1"]}
    assert ping(box, "origin.test", echo.port, network=network) == ("ping", [])
    assert ping(box, "origin.test", listener.port, network=network) == (
        "refused", [f"deny network-outbound origin.test:{listener.port} (host is not on the allow list)"])
    assert not listener.was_dialled()


def test_the_address_check_applies(box, listener):
    assert ping(box, "origin.test", listener.port, network={"allowedDomains": ["origin.test"]}) == (
        "refused", [f"deny network-outbound origin.test:{listener.port} (resolved to a loopback address)"])
    assert not listener.was_dialled()


@pytest.mark.parametrize("address, entry", [("192.0.2.7", "192.0.2.7"), ("2001:db8::7", "[2001:db8::7]")])
def test_an_address_is_judged_as_itself(box, keep, request, hosts, address, entry):
    output_of("ip", "address", "add", address, "dev", "lo", *["nodad"] * (":" in address))
    request.addfinalizer(lambda: output_of("ip", "address", "flush", "to", address, "dev", "lo"))
    echo = keep(Echo(address))
    hosts.set("origin.test", address)
    assert ping(box, address, echo.port, network=ALLOW) == (
        "refused", [f"deny network-outbound {address}:{echo.port} (host is not on the allow list)"])
    assert not echo.was_dialled()
    assert ping(box, address, echo.port, network={"allowedDomains": [entry]}) == ("ping", [])


@pytest.mark.parametrize("host, port, reason", [
    ("240.0.9.9", 80, "no name has this address; look the name up again"),
    ("127.0.0.1", 1021, "this port takes only redirected connections"),
    ("::1", 1021, "this port takes only redirected connections"),
])
def test_a_connection_that_is_meant_for_no_host_is_refused(box, host, port, reason):
    assert ping(box, host, port, network=ALLOW) == ("refused", [f"deny network-outbound {host}:{port} ({reason})"])


@pytest.mark.parametrize("host", ["localhost", "app.localhost", "127.0.0.1", "127.45.6.7", "::1"])
def test_loopback_stays_the_sandboxs(box, listener, host):
    source = f"""
import socket
family, *_, address = socket.getaddrinfo("{host}", {listener.port}, flags=socket.AI_ADDRCONFIG)[0]
print(socket.socket(family).connect_ex(address) != 0)
server = socket.create_server(address, family=family)
socket.create_connection(address[:2]).send(b"own")
print(server.accept()[0].recv(9).decode())
datagrams = socket.socket(family, socket.SOCK_DGRAM)
datagrams.bind(address)
datagrams.sendto(b"too", address)
print(datagrams.recv(9).decode())"""
    assert box.python(source, network={"allowedDomains": ["localhost", "127.0.0.1", "[::1]"]}) == "True\nown\ntoo\n"
    assert not listener.was_dialled()


@pytest.mark.parametrize("host, port", [("origin.test", 443), ("192.0.2.7", 123), ("2001:db8::7", 443)])
def test_other_udp_fails_at_once(box, host, port):
    source = f"""
import socket
family, *_, address = socket.getaddrinfo("{host}", {port})[0]
sender = socket.socket(family, socket.SOCK_DGRAM)
for attempt in range(2):
    try:
        sender.sendto(b"x", address)
    except PermissionError:
        print("failed")"""
    assert box.python(source, network={"allowedDomains": ["origin.test", "192.0.2.7"]}) == "failed\n" * 2


@MODES
def test_the_server_may_speak_first(box, listener, network):
    script = f"exec 3<>/dev/tcp/origin.test/{listener.port}; read line <&3; echo got $line >&3; read <&3"
    process = box.spawn(box.argv("-c", script, network=network))
    with listener.accept() as server:
        server.send(b"220 ready\n")
        assert server.read(14) == b"got 220 ready\n"
        server.send(b"\n")
    assert process.wait() == 0


@pytest.mark.parametrize("server", ["origin", "tls_origin"])
def test_request_rules_apply(box, request, server):
    origin = request.getfixturevalue(server)
    urls = [origin.url(path, "origin.test") for path in ("/public", "/private")]
    result = box.unaware("curl", "-s", "--cacert", BUNDLE, "-o", "a", "-o", "b", "-w", "%{http_code} ", *urls,
                         network={**TERMINATE, "denyRead": ["origin.test/private"]})
    assert result.stdout == "200 403 "
    assert result.violations == [f"deny http-request GET {urls[1]} (a network rule denies this)"]
    assert [each.target for each in origin.requests] == ["/public"]


def test_what_a_rule_cannot_read_is_refused(box, listener):
    outcome, (violation,) = ping(box, "origin.test", listener.port,
                                 network={**TERMINATE, "denyRead": ["origin.test/private"]})
    assert outcome == "refused" and "must read this host's requests" in violation and not listener.was_dialled()


def test_a_masked_secret_is_put_in(box, tls_origin):
    box.env["TOKEN"] = "made-up-secret-0123456789"
    script = f"curl -fsS --noproxy '*' -H \"Authorization: Bearer $TOKEN\" {tls_origin.url(host='origin.test')}; env"
    seen = box.ok(script, network=TERMINATE, top={"credentials": {"envVars": [{"name": "TOKEN", "mode": "mask"}]}})
    assert tls_origin.requests[0].header("Authorization") == f"Bearer {box.env['TOKEN']}"
    assert box.env["TOKEN"] not in seen


def test_what_a_command_sends_just_before_it_ends_arrives(box, listener):
    network = {**ALLOW, "allowLocalPorts": [listener.port]}
    for host in ("origin.test", "127.0.0.1"):
        box.ok(f"printf 'last words' > /dev/tcp/{host}/{listener.port}", network=network)
        assert listener.accept().read(10) == b"last words"


def test_a_refusal_just_before_the_end_is_reported(box):
    assert box.unaware("bash", "-c", ": > /dev/tcp/192.0.2.7/80").violations == [
        "deny network-outbound 192.0.2.7:80 (host is not on the allow list)"]


@pytest.mark.parametrize("first_use", ["getent hosts other.test", ": > /dev/tcp/192.0.2.7/80"])
def test_the_proxy_starts_at_the_first_use(box, first_use):
    process = box.start(f"echo up; read; {first_use}; read")
    assert "srt-proxy" not in box.children(process.pid).values()
    print(file=process.stdin, flush=True)
    wait_until(lambda: "srt-proxy" in box.children(process.pid).values())


def test_a_launch_within_a_launch(box, echo):
    top = {"allowNestedUserNamespaces": True, "enableWeakerNestedSandbox": True}
    inner = {"allowedDomains": ["origin.test", "other.test"]}

    def reach(host):
        argv = box.argv("python3", "-c", PING, host, str(echo.port), network=inner, top=top)[len(box.prefix):]
        return box.execute(box.argv(*argv, network=ALLOW, top=top))

    if box.uid == 0:  # Only a process with CAP_SETFCAP may map root.
        assert "cannot map the user" in reach("origin.test").stderr
    else:
        assert (reach("origin.test").stdout, reach("other.test").stdout) == ("ping\n", "refused\n")


def check_only_the_variables_lead_out(box, origin, network):
    assert ping(box, "origin.test", origin.port, network=network) == ("refused", [])
    assert "Network is unreachable" in box.run(": > /dev/tcp/192.0.2.7/80", network=network).stderr
    assert box.ok(f"curl -fsS {origin.url(host='origin.test')}", network=network) == origin.GREETING.decode()


def test_it_can_be_turned_off(box, origin):
    check_only_the_variables_lead_out(box, origin, {**ALLOW, "transparent": False})


def test_it_does_not_lead_round_another_proxy(box, origin, listener):
    network = {**ALLOW, "socksProxyPort": listener.port}
    check_only_the_variables_lead_out(box, origin, network)
    result = box.run("echo ran", network={**network, "transparent": True})
    assert (result.returncode, result.stdout) == (1, "") and "would bypass that proxy" in result.stderr


def test_a_kernel_without_nftables(box, origin):
    assert "ok       transparent networking" in box.launch("--doctor").stdout
    assert box.ok("echo ran", network={"transparent": True}) == "ran\n"
    box.without_nftables()
    check_only_the_variables_lead_out(box, origin, ALLOW)
    doctor, required = box.launch("--doctor"), box.run("echo ran", network={"transparent": True})
    assert doctor.returncode == 0
    assert "missing  transparent networking" in doctor.stdout and "nft_redir" in doctor.stdout
    assert (required.returncode, required.stdout) == (1, "")
    assert "network.transparent" in required.stderr and "nft_redir" in required.stderr


OFFER_IMAP = """
import socket, ssl, sys
context = ssl.create_default_context(cafile="roots.pem")
context.set_alpn_protocols(["imap"])
with socket.create_connection(("origin.test", int(sys.argv[1]))) as peer:
    print(context.wrap_socket(peer, server_hostname="origin.test").selected_alpn_protocol())
"""


def test_tls_for_another_protocol_is_opaque_where_that_is_allowed(box, keep, ca):
    origin = keep(Origin(tls=offering(ca.server_context("origin.test"), "imap")))
    assert box.unaware("python3", "-c", OFFER_IMAP, origin.port, network=TERMINATE).stdout == "imap\n"
    refused = box.unaware("python3", "-c", OFFER_IMAP, origin.port, network={**TERMINATE, "refuseOpaqueTunnels": True})
    assert "no application protocol" in refused.stderr
    assert ["TLS for imap is not HTTP" in line for line in refused.violations] == [True]


def test_a_request_with_any_method_is_read_and_judged(box, origin):
    urls = [origin.url(path, "origin.test") for path in ("/", "/keys")]
    result = box.unaware("curl", "-s", "-o", "a", "-o", "b", "-w", "%{http_code} ", "-X", "LIST", *urls,
                         network={**TERMINATE, "denyWrite": ["origin.test/keys"]})
    assert result.stdout == "200 403 "
