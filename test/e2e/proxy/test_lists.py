"""Which destinations the lists admit, in every protocol, and what a refusal looks like."""

import pytest

from support.clients import NOT_ALLOWED
from support.servers import Origin
from support.wire import request

# Names resolve to 127.0.0.1, which the table's proxy lists so that the address check keeps it.
ALLOW = ["127.0.0.1", "exact.test", "MiXed.Test", "*.wild.test", "port.test:{port}", "elsewhere.test:1", "both.test",
         "under_score.test", "xn--bcher-kva.test", "127.0.0.2", "127.0.0.3", "127.0.0.4", "*.0.0.5"]
DENY = ["both.test", "*.secret.wild.test", "shut.wild.test:{port}", "open.wild.test:1", "127.2", "DOT.wild.test",
        "[::ffff:127.0.0.3]", "0x7f.0.0.04"]
ADMITTED = {
    "exact.test": "a listed name",
    "EXACT.Test": "the request's case is folded",
    "mixed.test": "the entry's case is folded",
    "exact.test.": "one trailing dot is dropped",
    "a.wild.test": "a wildcard",
    "a.b.c.wild.test": "a wildcard covers any depth",
    "secret.wild.test": "a wildcard deny spares its own stem",
    "port.test": "the entry's port",
    "open.wild.test": "a deny for another port",
    "under_score.test": "an underscore",
    "xn--bcher-kva.test": "an internationalised name",
    "127.1": "a short address",
    "2130706433": "an address as one number",
    "0x7f.0.0.1": "a hexadecimal address",
    "0177.0.0.01": "an octal address",
    "[::ffff:127.0.0.1]": "a mapped address",
}
REFUSED = {
    "unlisted.test": "no entry",
    "sub.exact.test": "a name does not cover its subdomains",
    "inexact.test": "a name is not a suffix",
    "exact.test.other.test": "a name is not a prefix",
    "wild.test": "a wildcard does not cover its stem",
    "notwild.test": "a wildcard ends at a dot",
    "elsewhere.test": "another port",
    "both.test": "a deny wins",
    "BOTH.test.": "a deny holds in every spelling",
    "dot.wild.test": "a deny's case is folded",
    "a.secret.wild.test": "a wildcard deny",
    "shut.wild.test": "a deny for this port",
    "localhost": "an address does not admit its name",
    "[::1]": "one loopback address does not admit the other",
    "127.0.0.2": "a deny written short",
    "127.0.0.3": "a deny written mapped",
    "127.0.0.4": "a deny written in other bases",
    "127.0.0.5": "a wildcard never covers an address",
}


def test_the_lists_decide(start_proxy, origin, dns, attempt, refused_by_list):
    admitted_names = {host.lower().rstrip(".") for host in ADMITTED if "test" in host.lower()}
    for name in admitted_names:
        dns.set(name, "127.0.0.1")
    allow, deny = ([entry.format(port=origin.port) for entry in entries] for entries in (ALLOW, DENY))
    proxy = start_proxy(allow=allow, deny=deny)

    outcomes = {why: attempt(proxy, host, origin.port) for host, why in REFUSED.items()}
    assert outcomes == dict.fromkeys(REFUSED.values(), refused_by_list)
    assert not origin.was_dialled()
    assert dns.queries == []

    outcomes = {why: attempt(proxy, host, origin.port) for host, why in ADMITTED.items()}
    assert outcomes == dict.fromkeys(ADMITTED.values(), "allowed")
    assert {name for name, _ in dns.queries} == admitted_names


def test_empty_lists_admit_nothing(start_proxy, origin, attempt, refused_by_list):
    assert attempt(start_proxy(settings={"network": {}}), origin.host, origin.port) == refused_by_list


def test_a_name_does_not_admit_its_address(start_proxy, origin, attempt, refused_by_list):
    proxy = start_proxy(allow=["localhost"])
    assert attempt(proxy, "localhost", origin.port) == "allowed"
    assert attempt(proxy, "127.0.0.1", origin.port) == refused_by_list


def test_a_star_denies_every_host(start_proxy, origin, keep, attempt, refused_by_list):
    other = keep(Origin())
    one_port = start_proxy(allow=["127.0.0.1"], deny=[f"*:{origin.port}"])
    assert attempt(one_port, origin.host, origin.port) == refused_by_list
    assert attempt(one_port, other.host, other.port) == "allowed"
    assert attempt(start_proxy(allow=["127.0.0.1"], deny=["*"]), other.host, other.port) == refused_by_list


def test_ipv6_is_compared_by_value(start_proxy, keep, attempt):
    origin = keep(Origin("::1"))
    assert attempt(start_proxy(allow=["[0:0::0001]"]), "[::0:1]", origin.port) == "allowed"


@pytest.mark.needs_speed
def test_long_lists_work(start_proxy, origin, hosts, attempt, refused_by_list):
    hosts.set("a.host99999.test", "127.0.0.1")
    proxy = start_proxy(allow=["127.0.0.1", *(f"*.host{n}.test" for n in range(100_000))])
    assert attempt(proxy, "a.host99999.test", origin.port) == "allowed"
    assert attempt(proxy, "a.host100000.test", origin.port) == refused_by_list


def test_an_unreachable_origin_is_a_failure_not_a_refusal(proxy, closed_port, attempt):
    assert attempt(proxy, "origin.test", closed_port) == "failed"
    assert attempt(proxy, "127.0.0.1", closed_port) == "failed"


def test_a_url_without_a_port_means_port_80(start_proxy, keep):
    origin = keep(Origin(port=80))
    assert start_proxy(allow=["127.0.0.1:443"]).get("http://127.0.0.1/").status == 403
    assert start_proxy(allow=["127.0.0.1:80"]).get("http://127.0.0.1/").status == 200
    assert origin.requests[0].header("Host") == "127.0.0.1"


def test_a_list_refusal_has_the_documented_form(proxy):
    for refusal in proxy.get("http://unlisted.test/"), proxy.client().connect("unlisted.test:443"):
        assert refusal.status == 403
        assert refusal.header("Content-Type") == "text/plain"
        assert refusal.header("X-Proxy-Error") == "blocked-by-allowlist"
        assert refusal.body == b"Connection blocked by network allowlist"


def test_a_plain_refusal_has_the_entrys_reason_as_text(start_proxy):
    reasons = {"denied.test": "caf\u00e9 only\r\nX-Injected: 1"}
    refusal = start_proxy(deny=["denied.test"], network={"deniedDomainReasons": reasons}).get("http://denied.test/")
    assert refusal.body.decode() == "Connection blocked by network allowlist: caf\u00e9 only X-Injected: 1\n"
    assert refusal.phrase == refusal.header("X-Proxy-Reason") == "caf? only X-Injected: 1"
    assert refusal.header("X-Injected") is None


def test_a_refused_head_request_gets_no_body(proxy):
    client = proxy.client()
    client.send(request("http://unlisted.test/", "Connection: close", method="HEAD"))
    assert client.read_response_head().status == 403
    assert client.read_to_end() == b""


PHRASES = {
    "not listed": ("unlisted.test", "host is not on the allow list"),
    "denied": ("plain.test", "host is on the deny list"),
    "malformed": ("a!b.test", "malformed host"),
    "userinfo is no part of a host": ("user@plain.test", "malformed host"),
    "the first entry that matches": ("a.first.test", "the wildcard's reason"),
    "a reason cannot add a header": ("lines.test", "one X-Forged: two"),
    "markup and invisible characters": ("markup.test", "b bold/b"),
    "non-ASCII": ("accent.test", "caf? ?"),
    "a long reason": ("long.test", "x" * 500),
}
REASONS = {
    "*.first.test": "the wildcard's reason",
    "a.first.test": "the later entry's reason",
    "lines.test": "one\r\nX-Forged: two",
    "markup.test": " <b>\u200b\u202ebold</b>\t",
    "accent.test": "caf\u00e9 \u2603",
    "long.test": "x" * 600,
}


@pytest.mark.parametrize("host, phrase", PHRASES.values(), ids=PHRASES)
def test_a_refused_connect_gives_the_reason_as_its_phrase(start_proxy, host, phrase):
    proxy = start_proxy(deny=["plain.test", *REASONS], network={"deniedDomainReasons": REASONS})
    refusal = proxy.client().connect(f"{host}:443")
    assert (refusal.status, refusal.phrase) == (403, phrase)


MALFORMED = {
    "empty": b"",
    "NUL before an allowed suffix": b"other.test\0.wild.test",
    "CR LF": b"a\r\nb.wild.test",
    "a space": b"a b.wild.test",
    "a slash": b"other.test/.wild.test",
    "an at sign": b"other.test@a.wild.test",
    "an escape": b"a%2eb.wild.test",
    "non-ASCII": "b\u00fccher.wild.test".encode(),
    "a zone": b"::1%lo",
}


@pytest.mark.parametrize("host", MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_socks_host_is_refused_without_a_lookup(start_proxy, dns, host):
    proxy = start_proxy(allow=["*.wild.test", "[::1]"])
    assert proxy.client().socks(host, 80) == NOT_ALLOWED
    assert proxy.metric("srt_proxy_decisions_total", reason="malformed_host") == 1
    assert dns.queries == []


def test_each_request_on_a_connection_is_judged(proxy, origin):
    client = proxy.client()
    assert client.get(origin.url()).status == 200
    assert client.get(origin.url(host="denied.test"), f"Host: {origin.authority}").status == 403
    assert len(origin.requests) == 1


def test_nothing_behind_a_refused_connect_is_served(proxy, origin):
    client = proxy.client()
    client.send(request("denied.test:443", method="CONNECT") + request(origin.url()))
    assert client.read_response().status == 403
    assert client.read_to_end() == b""
    assert not origin.was_dialled()


def test_the_body_of_a_refused_request_is_never_read_as_a_request(proxy, origin):
    client = proxy.client()
    client.send(request("http://denied.test/", method="POST", body=request(origin.url())))
    client.half_close()
    assert client.read_response().status == 403
    assert client.read_to_end() == b""
    assert not origin.was_dialled()


def test_a_refusal_reaches_a_client_that_uploads_before_it_reads(proxy):
    assert proxy.client().exchange(request("http://denied.test/", method="POST", body=bytes(8 << 20))).status == 403
