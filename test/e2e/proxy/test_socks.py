"""The SOCKS5 handshake, and the refusal that is spoken in SSH."""

import ipaddress
import struct

import pytest

from support import clients
from support.clients import LOGIN, NO_LOGIN, socks_request
from support.servers import Echo

GREETING = bytes([5, 1, NO_LOGIN])


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
@pytest.mark.parametrize("spell", [str, ipaddress.ip_address], ids=["as a name", "as an address"])
def test_every_address_type_is_served(start_proxy, keep, host, spell):
    echo = keep(Echo(host))
    client = start_proxy(allow=["127.0.0.1", "[::1]"]).tunnel(spell(host), echo.port, "socks")
    client.send(b"ping")
    assert client.read(4) == b"ping"


def test_a_mapped_address_meets_the_ipv4_entries(start_proxy, listener):
    proxy = start_proxy(allow=["[::ffff:127.0.0.1]"], deny=["127.0.0.1"])
    assert proxy.client().socks(ipaddress.ip_address("::ffff:127.0.0.1"), listener.port) == clients.NOT_ALLOWED


@pytest.mark.parametrize("methods", [[NO_LOGIN], [LOGIN], [NO_LOGIN, LOGIN], [1, NO_LOGIN]], ids=str)
def test_a_login_is_neither_needed_nor_checked(proxy, echo, methods):
    assert proxy.client().socks("origin.test", echo.port, methods) == clients.SUCCEEDED


def test_a_client_with_no_usable_method_is_told_so(proxy):
    client = proxy.client()
    assert client.socks_greet([1]) == 0xFF
    assert client.read_to_end() == b""


@pytest.mark.parametrize("command", [clients.BIND, clients.UDP_ASSOCIATE], ids=["BIND", "UDP ASSOCIATE"])
def test_only_connect_is_supported(proxy, listener, command):
    client = proxy.client()
    assert client.socks("127.0.0.1", listener.port, command=command) == clients.COMMAND_NOT_SUPPORTED
    assert client.read_to_end() == b""
    assert not listener.was_dialled()


def test_socks4_is_closed_unanswered(proxy, listener):
    client = proxy.client()
    client.send(struct.pack("!BBH4B", 4, 1, listener.port, 127, 0, 0, 1) + b"user\0")
    assert client.read_to_any_end() == b""
    assert not listener.was_dialled()


@pytest.mark.parametrize("start", [b"\x04\x01\x00\x01", b"\x05\x01\x00\x09"], ids=["version", "address type"])
def test_a_bad_request_never_succeeds(proxy, listener, start):
    client = proxy.client()
    client.socks_greet()
    client.send(start + struct.pack("!4BH", 127, 0, 0, 1, listener.port))
    assert client.read_to_any_end()[1:2] != bytes([clients.SUCCEEDED])
    assert not listener.was_dialled()


def test_a_handshake_and_data_may_come_in_one_piece(proxy, echo):
    client = proxy.client()
    client.send(GREETING + socks_request("origin.test", echo.port) + b"early")
    client.half_close()
    assert client.read(2) == bytes([5, NO_LOGIN])
    assert client.read_socks_reply() == clients.SUCCEEDED
    assert client.read_to_end() == b"early"


def test_a_handshake_may_come_a_byte_at_a_time(proxy, echo):
    client = proxy.client()
    client.trickle(bytes([5, 1, LOGIN]))
    assert client.read(2) == bytes([5, LOGIN])
    client.trickle(b"\x01\x01u\x01p")
    assert client.read(2) == b"\x01\x00"
    client.trickle(socks_request("origin.test", echo.port))
    assert client.read_socks_reply() == clients.SUCCEEDED


def read_disconnect(client):
    """The description in an SSH_MSG_DISCONNECT, which must be all that is left of the stream."""
    length, padding = struct.unpack("!IB", client.read(5))
    assert (length + 4) % 8 == 0 and padding >= 4
    message, code, size = struct.unpack("!BII", client.read(9))
    assert (message, code) == (1, 1)
    description = client.read(size)
    assert client.read(4) == bytes(4), "the language tag is empty"
    assert len(client.read_to_end()) == padding == length - 14 - size
    return description.decode()


SSH_REASONS = {
    "the default": (None, "host is on the deny list"),
    "the entry's": ("use HTTPS <instead>", "use HTTPS <instead>"),
    "control runs": ("one\r\n\x1btwo", "one two"),
    "cut by characters": ("\u00e9" * 1200, "\u00e9" * 1000),
    **{f"padding for {size} bytes": ("x" * size, "x" * size) for size in range(1, 9)},
}


@pytest.mark.parametrize("reason, description", SSH_REASONS.values(), ids=SSH_REASONS)
def test_a_denied_ssh_client_is_told_why_in_ssh(start_proxy, dns, reason, description):
    reasons = {"*:22": reason} if reason else {}
    client = start_proxy(allow=["git.test"], deny=["*:22"], network={"deniedDomainReasons": reasons}).client()
    assert client.socks("git.test", 22) == clients.SUCCEEDED
    client.send(b"SSH-2.0-client\r\n")
    assert client.read_through(b"\r\n") == b"SSH-2.0-policy_refusal\r\n"
    assert read_disconnect(client) == description
    assert dns.queries == []


@pytest.mark.parametrize("methods", [[NO_LOGIN], [NO_LOGIN, LOGIN], [LOGIN]], ids=["no-login", "either", "login"])
@pytest.mark.parametrize("network, description", [
    ({}, "host is not on the allow list"),
    ({"allowedDomains": ["git.test"]}, "resolved to a loopback address"),
    ({"allowedDomains": ["git.test"], "denyRead": [{"path": "git.test", "reason": "ask first"}]}, "ask first")])
def test_ssh_is_told_of_any_refusal_with_or_without_a_login(start_proxy, hosts, methods, network, description):
    hosts.set("git.test", "127.0.0.1")
    client = start_proxy(network=network).client()
    assert client.socks("git.test", 22, methods) == clients.SUCCEEDED
    assert client.read_through(b"\r\n") == b"SSH-2.0-policy_refusal\r\n"
    assert read_disconnect(client) == description


@pytest.mark.parametrize("host, port, reply", [("denied.test", 2222, clients.NOT_ALLOWED),
                                               ("origin.test", 22, clients.HOST_UNREACHABLE)])
def test_other_ports_and_failures_get_a_plain_reply(proxy, host, port, reply):
    client = proxy.client()
    assert client.socks(host, port) == reply
    assert client.read_to_end() == b""
