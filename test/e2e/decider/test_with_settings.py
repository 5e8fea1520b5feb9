"""A decider beside a settings file: both must allow."""

import contextlib
import json

import pytest

from support.programs import SRT_PROXY, run
from support.wire import request

NAME = "origin.test"
BOTH = [NAME, "127.0.0.1"]


@pytest.fixture
def settings(tmp_path):
    """settings(...) gives the flags for a file with these keys under `network`."""
    def write(**network):
        path = tmp_path / "settings.json"
        path.write_text(json.dumps({"network": {"allowedDomains": BOTH, "deniedDomains": [], **network}}))
        return "--settings", path

    return write


@pytest.fixture
def terminate(authority):
    return authority.as_settings


def test_the_verdict_decides_what_the_file_admits(start_proxy, settings, route, refusal):
    proxy = start_proxy(*settings())
    client = route.send(proxy)
    proxy.decider.answer("deny", status=403)
    assert refusal(client.read_response()) == (403, "decider")
    assert not route.origin.was_dialled()
    assert route.allowed(proxy).read_response().body == route.origin.GREETING


LISTS = {
    "the file does not list it": ({"allowedDomains": ["127.0.0.1"]}, {}),
    "the file denies it": ({"deniedDomains": [NAME]}, {}),
    "the decider does not list it": ({}, {"allow": ["127.0.0.1"]}),
    "the decider denies it": ({}, {"deny": [NAME]}),
}


@pytest.mark.parametrize("network, hello", LISTS.values(), ids=LISTS)
def test_a_host_must_pass_both_pairs_of_lists(start_proxy, settings, origin, refusal, network, hello):
    proxy = start_proxy(*settings(**network), **hello)
    assert refusal(proxy.get(origin.url(host=NAME))) == (403, "host_not_allowed")
    assert refusal(proxy.client().connect(f"{NAME}:{origin.port}")) == (403, "host_not_allowed")
    assert proxy.decider.is_quiet() and not origin.was_dialled()


ADDRESSES = {
    "only the decider lists it": ({"allowedDomains": [NAME]}, {}),
    "only the file lists it": ({}, {"allow": [NAME]}),
    "the file denies it": ({"deniedDomains": ["127.0.0.1"]}, {}),
    "the decider denies it": ({}, {"deny": ["127.0.0.1"]}),
}


@pytest.mark.parametrize("network, hello", ADDRESSES.values(), ids=ADDRESSES)
def test_an_address_must_pass_both_checks(start_proxy, settings, route, refusal, network, hello):
    proxy = start_proxy(*settings(**network), **hello)
    assert refusal(route.allowed(proxy).read_response()) == (403, "address_not_allowed")
    assert not route.origin.was_dialled()


@pytest.mark.parametrize("source", ["--ca-fd", "tlsTerminate"])
def test_the_files_rules_apply_with_an_authority_from_either(start_proxy, settings, terminate, route, refusal, source):
    network = {"tlsTerminate": terminate} if source == "tlsTerminate" else {}
    proxy = start_proxy(*settings(denyWrite=[f"{NAME}/admin"], **network), with_ca=not network)
    status, reason = refusal(route.send(proxy, "/admin", method="POST", body=b"").read_response())
    assert status == 403 and reason not in (None, "decider")
    proxy.assert_nothing_was_asked()
    assert route.allowed(proxy, "/admin").read_response().status == 200
    assert [seen.method for seen in route.origin.requests] == ["GET"]


def test_the_decider_judges_the_target_that_the_origin_gets(start_proxy, settings, route):
    proxy = start_proxy(*settings(denyRead=["other.test"], ambiguousRequestTarget="normalize"))
    client = route.send(proxy, "/public/../private")
    asked = proxy.decider.answer("allow")
    assert client.read_response().status == 200
    assert asked["path"] == route.origin.requests[0].target


def test_two_authorities_are_an_error(settings, terminate, ca_fd):
    fd = ca_fd()
    result = run(SRT_PROXY, "--listen", "127.0.0.1:0", "--decider-command", "cat >/dev/null", "--ca-fd", fd,
                 *settings(tlsTerminate=terminate), pass_fds=[fd], timeout=8)
    assert result.returncode == 2
    assert "--ca-fd" in result.stderr and "tlsTerminate" in result.stderr


def test_with_no_authority_there_is_no_tunnel(start_proxy, settings, listener, refusal):
    proxy = start_proxy(*settings(), with_ca=False)
    assert refusal(proxy.client().connect(listener.authority)) == (403, "opaque_tunnel")
    assert not listener.was_dialled()


def test_a_host_excluded_from_termination_gets_no_tunnel(start_proxy, settings, terminate, listener, refusal):
    proxy = start_proxy(*settings(tlsTerminate={**terminate, "excludeDomains": [NAME]}), with_ca=False)
    assert refusal(proxy.client().connect(f"{NAME}:{listener.port}")) == (403, "opaque_tunnel")
    assert not listener.was_dialled()


def test_a_tunnel_that_is_not_tls_is_closed(start_proxy, settings, listener):
    client = start_proxy(*settings()).tunnel(NAME, listener.port)
    client.send(request("/", f"Host: {NAME}"))
    assert client.read_to_any_end() == b""
    assert not listener.was_dialled()


def test_socks_leads_nowhere(start_proxy, settings, listener):
    client = start_proxy(*settings()).client()
    client.send(b"\x05\x01\x00" + b"\x05\x01\x00\x01\x7f\x00\x00\x01" + listener.port.to_bytes(2, "big") + b"data")
    with contextlib.suppress(OSError):
        client.half_close()
    assert not client.read_to_any_end().startswith(b"\x05\x00\x05\x00")
    assert not listener.was_dialled()
