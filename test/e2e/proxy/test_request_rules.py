"""Rules about methods and paths, and the switches that govern what is forwarded."""

import pytest

from support.clients import NOT_ALLOWED
from support.http2 import Peer, offering
from support.servers import Origin
from support.wire import request, response

APP, API = "app.rules.test", "api.rules.test"
BY_RULE = "blocked-by-sandbox-runtime"
DENIED, UNLISTED = "a network rule denies this", "request is not on the allow list"
GENERAL_FAILURE = 1


@pytest.fixture
def start(start_proxy, hosts, ca):
    """Starts a proxy that terminates TLS. Keyword arguments are keys of `network`; None leaves one out."""
    for name in APP, API:
        hosts.set(name, "127.0.0.1")

    def start(allow=(APP, API), exclude=(), **network):
        tls = {**ca.as_settings, "excludeDomains": list(exclude)}
        network = {key: value for key, value in {"tlsTerminate": tls, **network}.items() if value is not None}
        return start_proxy("--debug", "--upstream-ca", ca.cert_path, allow=[*allow, "127.0.0.1"], network=network)

    return start


class Site:
    """An origin, and how to ask for its paths through a proxy."""

    def __init__(self, origin, ca, scheme):
        self.origin, self.port, self.scheme, self._ca = origin, origin.port, scheme, ca

    def open(self, proxy, host=APP):
        if self.scheme == "http":
            return proxy.client()
        return proxy.tunnel(host, self.port).start_tls(self._ca.client_context(), server_hostname=host)

    def message(self, path, *headers, host=APP, **options):
        if not any(header.startswith("Host:") for header in headers):
            headers = (f"Host: {host}:{self.port}", *headers)
        return request(self.origin.url(path, host) if self.scheme == "http" else path, *headers, **options)

    def ask(self, proxy, path, *headers, host=APP, **options):
        with self.open(proxy, host) as client:
            return client.exchange(self.message(path, *headers, host=host, **options))

    def served(self, *args, **options):
        """Returns the request as the origin saw it."""
        assert self.ask(*args, **options).body == Origin.GREETING
        return self.origin.requests[-1]

    def refused(self, *args, status=403, tag=BY_RULE, **options):
        """Returns the body of the refusal."""
        before = len(self.origin.requests)
        answer = self.ask(*args, **options)
        assert (answer.status, answer.header("X-Proxy-Error")) == (status, tag)
        assert answer.header("Content-Type").startswith("text/plain")
        assert len(self.origin.requests) == before
        return answer.body.decode()


@pytest.fixture
def secure(keep, ca):
    return Site(keep(Origin(tls=ca.server_context(APP, API))), ca, "https")


@pytest.fixture(params=["http", "https"])
def site(request, origin, ca):
    return request.getfixturevalue("secure") if request.param == "https" else Site(origin, ca, "http")


def violations(proxy):
    return [line.removeprefix("srt proxy: ") for line in proxy.wait_for_log("srt proxy: deny ")]


def test_allow_read_admits_a_host_for_reads_only(start, site):
    proxy = start(allow=[API], allowRead=[APP, API])
    for host in APP, API:
        site.served(proxy, "/x", "Content-Length: 0", host=host)
        assert site.refused(proxy, "/x", method="POST", host=host) == UNLISTED + "\n"
    site.refused(proxy, "/x", body=b"data")
    for header in "Transfer-Encoding: chunked", "X_HTTP_Method_Override: DELETE":
        site.refused(proxy, "/x", header)
    site.refused(proxy, "/x", "Connection: Upgrade", "Upgrade: websocket")


def test_allow_paths_are_narrow(start, site):
    proxy = start(allow=[], allowWrite=[f"{APP}/repo", f"{APP}/files/*.txt", f"{APP}:1/other"])
    for path in "/repo", "/REPO/a?b", "/r%65po", "/files/a.txt":
        seen = site.served(proxy, path, method="PUT", body=b"x")
        assert (seen.target, seen.body) == (path, b"x")
    for path in "/", "/repository", "/repo.json", "/files/a/b.txt", "/files/a.txt/more", "/other":
        site.refused(proxy, path)


def test_deny_paths_are_broad(start, site):
    proxy = start(denyRead=[f"{APP}/admin", "ap*.test/v1/*/keys"])
    for path in "/Admin/x", "/%61dmin", "/admin.json", "/admin;v=1", "/admin#x", "/v1//a%2Fb/keys":
        assert site.refused(proxy, path) == DENIED + "\n"
    site.served(proxy, "/administrator")
    site.served(proxy, "/admin", host=API)


def test_exceptions_questions_and_conditions(start, site):
    proxy = start(denyWrite=[{"path": f"{APP}/**/push", "unless": [f"{APP}/ours"], "reason": "Ours\r\n<only>"}],
                  askWrite=[{"path": f"{APP}/ask", "reason": "Needs review"}],
                  denyRead=[{"path": f"{APP}/if", "when": "weekend"}])
    site.served(proxy, "/ours/r/push", method="POST")
    site.served(proxy, "/ask")
    assert site.refused(proxy, "/theirs/push", method="POST") == "Ours only\n"
    assert site.refused(proxy, "/ask", method="POST") == "Needs review\n"
    assert site.refused(proxy, "/if") == "a network rule's condition failed\n"


def test_each_request_on_a_connection_is_judged(start, site):
    client = site.open(start(denyRead=[f"{APP}/admin"]))
    client.send(site.message("/a") + site.message("/admin"))
    assert [client.read_response().status for _ in range(2)] == [200, 403]
    assert [seen.target for seen in site.origin.requests] == ["/a"]


def test_a_refusal_is_recorded_without_its_query(start, site):
    proxy = start(denyWrite=[APP])
    site.refused(proxy, "/a?token=secret", method="POST")
    assert violations(proxy) == [f"deny http-request POST {site.origin.url('/a', APP)}?… ({DENIED})"]
    assert not site.origin.was_dialled()


@pytest.mark.parametrize("key", ["denyRead", "askRead"])
def test_a_whole_host_rule_refuses_the_connection(start, attempt, refused_by_list, listener, key):
    proxy = start(tlsTerminate=None, **{key: [{"path": APP, "reason": "Closed"}]})
    assert attempt(proxy, APP, listener.port) == refused_by_list
    assert violations(proxy) == [f"deny network-outbound {APP}:{listener.port} (Closed)"]
    assert not listener.was_dialled()


def test_a_whole_host_grant_needs_no_termination(start, attempt, origin):
    assert attempt(start(allow=[], tlsTerminate=None, allowWrite=[APP]), APP, origin.port) == "allowed"


@pytest.mark.parametrize("options", [{"tlsTerminate": None}, {"exclude": [APP]}], ids=["off", "excluded"])
def test_a_rule_that_cannot_be_applied_refuses(start, attempt, refused_by_list, listener, options):
    proxy = start(denyWrite=[f"{APP}/admin"], **options)
    assert attempt(proxy, APP, listener.port) == refused_by_list
    assert "termination" in violations(proxy)[0]
    assert not listener.was_dialled()


@pytest.mark.parametrize("key", ["allowRead", "askWrite", "denyWrite"])
def test_a_host_that_must_be_read_takes_no_opaque_tunnel(start, listener, key):
    proxy = start(**{key: [APP]})
    assert proxy.client().socks(APP, listener.port) == NOT_ALLOWED
    client = proxy.tunnel(APP, listener.port)
    client.send(b"POST / HTTP/1.1\r\n\r\n")
    assert client.read_to_any_end() == b""
    proxy.wait_for_log(f"deny network-outbound {APP}:{listener.port} (", 2)
    assert not listener.was_dialled()


def test_a_path_with_several_readings_is_refused_where_rules_read_it(start, site):
    proxy = start(denyRead=[f"{APP}/admin"])
    for path in "/a%2F..%2Fadmin", "/a;x/b", "/%252e", "/a%00", "/a%ff":
        site.refused(proxy, path)
        assert site.served(proxy, path, host=API).target == path


@pytest.mark.parametrize("rules", [[], [f"{APP}/admin"]], ids=["no rules", "rules"])
def test_a_target_arrives_as_spelled(start, site, rules):
    proxy = start(denyRead=rules)
    for path in "/@a%2Fb", "/a//b", "/a%2fb;c", "/a?x=../..", "/{a}", "/a?":
        assert site.served(proxy, path).target == path


def test_any_rule_makes_every_host_strict(start, site):
    proxy = start(denyRead=["elsewhere.test"])
    for path in "/a/../b", "/a/%2e%2E/b", "/./a", "//a", "/a\\b":
        site.refused(proxy, path, status=400, tag="ambiguous-request-target")
    assert violations(proxy)[0].startswith(f"deny http-request GET {site.origin.url('/a/../b', APP)} (")
    site.refused(proxy, "/", method="TRACE", status=405)
    assert site.served(proxy, "/a?b#/../c").target == "/a?b"


def test_without_rules_nothing_is_ambiguous(start, site):
    assert site.served(start(), "/a/../b", method="TRACE").target == "/a/../b"


def test_the_forms_of_a_target_in_a_tunnel(start, secure):
    proxy = start(denyRead=[f"{APP}/admin"])
    assert secure.served(proxy, "*", method="OPTIONS").target == "*"
    assert secure.served(proxy, f"https://{API}/a").header("Host") == f"{APP}:{secure.port}"
    secure.refused(proxy, f"https://{API}/admin")
    for target in "*", f"ftp://{APP}/a":
        secure.refused(proxy, target, status=400)


@pytest.mark.parametrize("mode, forwarded", [("asSpelled", "//a\\..\\b?/../"), ("normalize", "/b?/../")])
def test_an_ambiguous_target_may_pass_where_no_rule_reads_it(start, site, mode, forwarded):
    proxy = start(denyRead=[f"{APP}/admin"], ambiguousRequestTarget=mode)
    assert site.served(proxy, "//a\\..\\b?/../", host=API).target == forwarded
    site.refused(proxy, "/a/../b")


def test_named_response_headers_are_stripped(start, site):
    site.origin.reply("/", response("Set-Cookie: a", "set_cookie: b", "X-Token: c", "X-Tokens: d", body=b"body"))
    answer = site.ask(start(stripResponseHeaders=["set-cookie", "X.Token"]), "/")
    assert (sorted(answer.fields), answer.body) == ([("content-length", "4"), ("x-tokens", "d")], b"body")


def test_stripping_a_framing_header_leaves_the_body_framed(start, site):
    assert site.ask(start(stripResponseHeaders=["Content-Length"]), "/").body == Origin.GREETING


def test_host_is_rebuilt_unless_it_must_match(start, site):
    assert site.served(start(), "/", f"Host: {API}").header("Host") == f"{APP}:{site.port}"
    proxy = start(requireHostMatch=True)
    site.served(proxy, "/", f"Host: {APP.upper()}:{site.port}")
    for host in f"{API}:{site.port}", APP, f"{APP}:1", f"{APP}.:{site.port}":
        site.refused(proxy, "/", f"Host: {host}", status=421)
    site.refused(proxy, "/", *[f"Host: {APP}:{site.port}"] * 2, status=421)
    assert violations(proxy)[0].startswith(f"deny http-request GET {site.origin.url('/', APP)} (")


def test_the_server_name_and_the_target_must_match_too(start, secure, ca):
    proxy = start(requireHostMatch=True)
    secure.refused(proxy, f"https://{API}:{secure.port}/", status=421)
    context = ca.client_context()
    context.check_hostname = False
    for name, status in (API, 421), (None, 200):
        client = proxy.tunnel(APP, secure.port).start_tls(context, server_hostname=name)
        assert client.socket.getpeercert()["subjectAltName"] == (("DNS", APP),)
        assert client.exchange(secure.message("/")).status == status


def test_refusing_opaque_tunnels_spares_what_can_be_read(start, site):
    proxy = start(refuseOpaqueTunnels=True)
    site.served(proxy, "/")
    site.refused(proxy, "/", "Connection: Upgrade", "Upgrade: websocket")


def test_opaque_tunnels_are_refused_on_request(start, listener):
    proxy, port = start(refuseOpaqueTunnels=True, exclude=[API]), listener.port
    assert proxy.client().socks(APP, port) == GENERAL_FAILURE
    assert violations(proxy) == [f"deny socks-tunnel {APP}:{port} (refuseOpaqueTunnels)"]

    answer = proxy.client().connect(f"{API}:{port}")
    assert (answer.status, answer.header("X-Proxy-Error")) == (403, BY_RULE)
    proxy.wait_for_log(f"srt proxy: deny http-request CONNECT {API}:{port} (")

    client = proxy.tunnel(APP, port)
    client.send(b"SSH-2.0-client\r\n")
    assert client.read_to_any_end() == b""
    proxy.wait_for_log(f"srt proxy: deny http-request CONNECT {APP}:{port} (")
    assert not listener.was_dialled()


def test_an_http2_get_that_streams_a_body_is_a_write(start_proxy, hosts, ca, tls_origin):
    hosts.set("origin.test", "127.0.0.1")
    terminate = ca.as_settings
    proxy = start_proxy("--upstream-ca", ca.cert_path, allow=["127.0.0.1"],
                        network={"tlsTerminate": terminate, "allowRead": ["origin.test"]})
    client = Peer(proxy.tunnel("origin.test", tls_origin.port).start_tls(
        offering(ca.client_context(), "h2"), server_hostname="origin.test"))
    assert client.whole(client.request(end=False)).status == 403
    assert client.get().status == 200
