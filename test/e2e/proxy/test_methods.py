"""Any token is a method."""

import pytest

from support.http2 import Peer, offering
from support.programs import output_of
from support.wire import request

METHODS = ["LIST", "QUERY", "VERSION-CONTROL", "patch", "get", "x.1~"]


@pytest.fixture
def terminating(start_proxy, ca):
    return start_proxy("--upstream-ca", ca.cert_path, allow=["localhost"], network={"tlsTerminate": ca.as_settings})


@pytest.mark.parametrize("server", ["origin", "tls_origin"])
def test_curl_sends_any_method(terminating, request, ca, server):
    origin = request.getfixturevalue(server)
    for method in METHODS:
        output_of("curl", "-sSf", "-x", terminating.url(), "--cacert", ca.cert_path, "-X", method, "-d", "body",
                  origin.url(host="localhost"))
    assert [(seen.method, seen.body) for seen in origin.requests] == [(method, b"body") for method in METHODS]


def test_so_does_http2(terminating, tls_origin, ca):
    tunnel = terminating.tunnel("localhost", tls_origin.port)
    client = Peer(tunnel.start_tls(offering(ca.client_context(), "h2"), server_hostname="localhost"))
    assert {client.get(method=method, authority="localhost").status for method in METHODS} == {200}
    assert [seen.method for seen in tls_origin.requests] == METHODS


def test_only_get_and_head_in_capitals_are_reads(start_proxy, origin, ca):
    proxy = start_proxy(allow=["localhost"], network={"tlsTerminate": ca.as_settings, "denyWrite": ["localhost"]})
    for method in "GET", *METHODS:
        answer = proxy.client().exchange(request(origin.url(host="localhost"), method=method))
        assert answer.status == (200 if method == "GET" else 403)


@pytest.mark.parametrize("method, status", [("head", 400), ("Connect", 400), ("trace", 400), ("TRACK", 405),
                                            ("track", 405)])
def test_what_an_origin_may_take_for_head_connect_or_trace_is_refused(proxy, listener, method, status):
    refusal = proxy.client().exchange(request(listener.url(), method=method))
    assert refusal.status == status and method.encode() in refusal.body
    assert not listener.was_dialled()
