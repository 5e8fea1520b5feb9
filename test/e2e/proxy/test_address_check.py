"""What a name may resolve to, and that no destination leads back to the proxy. Only loopback is ever named."""

import socket

import pytest

from support.servers import Listener, Origin

NAME = "name.test"
REFUSALS = {
    "loopback": (NAME, ["127.0.0.1"], [], "a loopback address"),
    "IPv6 loopback": (NAME, ["::1"], [], "a loopback address"),
    "mapped loopback": (NAME, ["::ffff:127.0.0.1"], [], "a loopback address"),
    "a deny entry beats an allow entry": (NAME, ["127.0.0.2"], ["127.0.0.2"], "a deny-listed address"),
    "a deny entry holds for localhost": ("app.localhost", ["127.0.0.1"], ["127.0.0.1"], "a deny-listed address"),
    "classes come in table order": (NAME, ["127.0.0.1", "127.0.0.2"], ["127.0.0.2"],
                                    "a deny-listed address / a loopback address"),
}


@pytest.mark.parametrize("name, addresses, deny, classes", REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_names_the_class_and_never_the_address(start_proxy, hosts, listener, name, addresses, deny, classes):
    hosts.set(name, *addresses)
    proxy = start_proxy(allow=[name, "127.0.0.2"], deny=deny)
    plain, connect = proxy.get(listener.url(host=name)), proxy.client().connect(f"{name}:{listener.port}")
    assert connect.phrase == f"resolved to {classes}"
    for refusal in plain, connect:
        assert (refusal.status, refusal.header("X-Proxy-Error")) == (403, "blocked-by-sandbox-runtime")
        assert refusal.header("Content-Type") == "text/plain"
        assert name in refusal.body.decode() and f"resolved to {classes}" in refusal.body.decode()
        assert [address for address in addresses if address.encode() in refusal.head + refusal.body] == []
    assert not listener.was_dialled()


def test_an_alias_does_not_hide_its_address(start_proxy, dns, listener, attempt, refused_by_address):
    dns.set(NAME, cname="app.localhost")
    dns.set("app.localhost", "127.0.0.1")
    assert attempt(start_proxy(allow=[NAME, "app.localhost"]), NAME, listener.port) == refused_by_address
    assert not listener.was_dialled()


def test_only_the_addresses_that_pass_are_dialled(start_proxy, dns, keep, closed_port, attempt):
    forbidden = keep(Listener("127.0.0.66", closed_port))
    dns.set(NAME, "127.0.0.66", "127.0.0.2")
    proxy = start_proxy(allow=[NAME, "127.0.0.2"])
    assert attempt(proxy, NAME, closed_port) == "failed"
    keep(Origin("127.0.0.2", closed_port))
    assert attempt(proxy, NAME, closed_port) == "allowed"
    assert not forbidden.was_dialled()


def test_names_under_localhost_may_be_loopback(start_proxy, hosts, origin, attempt):
    hosts.set("app.localhost", "127.0.0.1")
    proxy = start_proxy(allow=["localhost", "app.localhost"])
    for name in "localhost", "LOCALHOST.", "app.localhost":
        assert attempt(proxy, name, origin.port) == "allowed"


OWN_NAMES = ["127.0.0.1", "127.1", "2130706433", "[::ffff:127.0.0.1]", NAME, "0.0.0.0"]
EVERY_NAME = ["127.0.0.1", "127.0.0.2", "[::1]", "0.0.0.0", "[::]", "localhost", NAME]


def test_the_proxy_never_dials_itself(start_proxy, hosts, attempt, refused_by_address):
    hosts.set(NAME, "127.0.0.1")
    proxy = start_proxy(allow=EVERY_NAME, listen=["127.0.0.1:0", "127.0.0.1:0", "[::1]:0"])
    first, second, third = (port for _, port in proxy.addresses)
    own = [(name, port) for name in OWN_NAMES for port in (first, second, proxy.metrics_address[1])]
    own += [("[::1]", third), ("[::]", third)]
    assert {destination: attempt(proxy, *destination) for destination in own} == dict.fromkeys(own, refused_by_address)
    assert proxy.metric("srt_proxy_connections_total") == len(own)


def test_a_name_with_other_addresses_does_not_lead_to_the_proxy(start_proxy, attempt, refused_by_address):
    proxy = start_proxy(allow=["localhost"])
    assert attempt(proxy, "localhost", proxy.port) in ("failed", refused_by_address)  # ::1 is left, and is closed.
    assert proxy.metric("srt_proxy_connections_total") == 1


@pytest.mark.parametrize("listen, hosts_reached", [
    ("0.0.0.0:0", ["127.0.0.1", "127.0.0.2", "0.0.0.0"]), ("[::]:0", ["[::1]", "[::]"])], ids=["IPv4", "IPv6"])
def test_a_listener_on_every_interface_owns_every_local_address(start_proxy, listen, hosts_reached):
    proxy = start_proxy("--listen-any-interface", allow=EVERY_NAME, listen=["127.0.0.1:0", listen])
    for host in hosts_reached:
        refusal = proxy.client().connect(f"{host}:{proxy.addresses[1][1]}")
        assert (refusal.status, refusal.header("X-Proxy-Error")) == (403, "blocked-by-sandbox-runtime"), host


@pytest.mark.parametrize("address, options", [
    ("127.0.0.1", {}), ("::", {"family": socket.AF_INET6, "dualstack_ipv6": True})], ids=["IPv4", "dual stack"])
def test_an_inherited_listener_is_the_proxys_own_too(start_proxy, keep, address, options):
    inherited = keep(socket.create_server((address, 0), **options))
    fd, port = inherited.fileno(), inherited.getsockname()[1]
    proxy = start_proxy("--listen-fd", fd, allow=EVERY_NAME, listen=[], pass_fds=[fd])
    assert proxy.client(("127.0.0.1", port)).connect(f"127.0.0.1:{port}").status == 403


def test_the_same_port_on_another_address_is_not_the_proxy(start_proxy, keep, attempt):
    proxy = start_proxy(allow=EVERY_NAME)
    neighbour = keep(Origin("127.0.0.2", proxy.port))
    assert attempt(proxy, neighbour.host, neighbour.port) == "allowed"
