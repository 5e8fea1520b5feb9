"""credentials.inject, and that a secret does not come back."""

import base64
import json
import time

import pytest

from support.bulk import MIB
from support.programs import SRT_PROXY, run
from support.wire import LAST_CHUNK, Cut, chunk, request, response

HOST, SECRET, PLACEHOLDER = "origin.test", "made-up-secret-0123456789", "MY-PLACEHOLDER"
STARS = "*" * len(SECRET)
LOGIN = base64.b64encode(f"git:{SECRET}".encode()).decode()
BEARER, IN_PLACE = {"as": "bearer"}, {"as": "placeholder", "placeholder": PLACEHOLDER}
IN_BODY = {**IN_PLACE, "injectInto": ["body"]}


@pytest.fixture
def token(tmp_path):
    path = tmp_path / "token"
    path.write_text(SECRET + "\n")
    return path


@pytest.fixture
def settings(token, ca):
    def settings(entry, **network):
        terminate = ca.as_settings
        source = {} if "env" in entry else {"file": str(token)}
        return {"network": {"allowedDomains": [HOST, "127.0.0.1"], "tlsTerminate": terminate, **network},
                "credentials": {"inject": [{"hosts": [HOST], **source, **entry}]}}
    return settings


@pytest.fixture
def start(start_proxy, settings, hosts, ca):
    hosts.set(HOST, "127.0.0.1")
    return lambda entry, env=None, **network: start_proxy(
        "--debug", "--upstream-ca", ca.cert_path, settings=settings(entry, **network), env=env)


@pytest.fixture
def enter(ca, tls_origin):
    return lambda proxy, host=HOST: proxy.tunnel(host, tls_origin.port).start_tls(
        ca.client_context(), server_hostname=host)


def inner(*headers, path="/", **options):
    return request(path, f"Host: {HOST}", *headers, **options)


@pytest.mark.parametrize("entry, name, value", [
    (BEARER, "authorization", f"Bearer {SECRET}"),
    ({"as": "basic", "user": "git"}, "authorization", f"Basic {LOGIN}"),
    ({"as": "header", "header": "X-Api-Key"}, "x-api-key", SECRET),
    (IN_PLACE, "x-note", f"a {SECRET}"),
    ({**BEARER, "env": "TOKEN"}, "authorization", f"Bearer {SECRET}"),
])
def test_each_placement_replaces_what_the_client_sent_there(start, enter, tls_origin, entry, name, value):
    client = enter(start(entry, env={"TOKEN": SECRET}))
    client.exchange(inner("Authorization: mine", "X-Api-Key: mine", "X_Api_Key: mine", f"X-Note: a {PLACEHOLDER}"))
    assert [seen for field, seen in tls_origin.requests[0].fields if field.replace("_", "-") == name] == [value]


def test_it_goes_only_to_its_hosts_and_only_over_tls(start, enter, origin, tls_origin):
    proxy = start(BEARER)
    proxy.get(origin.url(host=HOST))
    enter(proxy, "127.0.0.1").exchange(inner())
    proxy.get(tls_origin.url(host=HOST))
    assert [seen.header("Authorization") for seen in origin.requests + tls_origin.requests] == [
        None, None, f"Bearer {SECRET}"]


def test_a_request_that_a_rule_refuses_gets_nothing(start, enter, tls_origin):
    assert enter(start(BEARER, denyWrite=[HOST])).exchange(inner(method="POST", body=b"")).status == 403
    assert not tls_origin.was_dialled()


def test_the_file_is_read_again_when_it_changes_and_refuses_while_it_is_bad(start, enter, token, tls_origin):
    proxy, statuses = start(BEARER), []
    client = enter(proxy)
    for content in b"first", None, b"two\nlines", b"", "\ufeffsecond\r\n".encode():
        token.unlink(missing_ok=True)
        if content is not None:
            token.write_bytes(content)
        statuses.append(client.exchange(inner()).status)
    assert statuses == [200, 403, 403, 403, 200]
    assert [seen.header("Authorization") for seen in tls_origin.requests] == ["Bearer first", "Bearer second"]


@pytest.mark.parametrize("into, header, body", [(None, SECRET, PLACEHOLDER), (["headers"], SECRET, PLACEHOLDER),
                                                (["body"], PLACEHOLDER, SECRET), (["body", "headers"], SECRET, SECRET)])
def test_a_body_gets_the_secret_only_if_that_is_asked_for(start, enter, tls_origin, into, header, body):
    client = enter(start({**IN_PLACE, "injectInto": into} if into else IN_PLACE))
    client.exchange(inner(f"X-Note: {PLACEHOLDER}", method="POST", body=PLACEHOLDER.encode()))
    assert (tls_origin.requests[0].header("X-Note"), tls_origin.requests[0].body.decode()) == (header, body)


@pytest.mark.parametrize("size, framing", [(0, "Content-Length"), (MIB - 14, "Content-Length"),
                                           (MIB, "Transfer-Encoding")])
def test_a_body_keeps_an_exact_length_up_to_a_mebibyte(start, enter, tls_origin, size, framing):
    enter(start(IN_BODY)).exchange(inner(method="PUT", body=bytes(size) + PLACEHOLDER.encode()))
    seen = tls_origin.requests[0]
    assert seen.body == bytes(size) + SECRET.encode()
    assert seen.header(framing)


def test_a_placeholder_is_found_at_every_offset_across_reads(start, enter, tls_origin):
    client, text = enter(start(IN_BODY)), PLACEHOLDER.encode()
    for at in range(1, len(text)):
        client.send(inner("Transfer-Encoding: chunked", method="PUT") + chunk(text[:at]))
        time.sleep(0.01)
        client.exchange(chunk(text[at:]) + LAST_CHUNK)
    assert {seen.body for seen in tls_origin.requests} == {SECRET.encode()}


@pytest.mark.parametrize("entry, stand_in", [(BEARER, STARS), (IN_PLACE, PLACEHOLDER)])
@pytest.mark.parametrize("padding", [0, 3 * MIB])
def test_a_repeated_secret_comes_back_as_its_sentinel(start, enter, tls_origin, entry, stand_in, padding):
    def body(text):
        return f"<{text}>".encode() + bytes(padding) + text.encode()

    tls_origin.reply("/", response(f"X-Echo: a {SECRET}", f"{SECRET}: 1", status=f"200 {SECRET}", body=body(SECRET)))
    client = enter(start(entry))
    for _ in range(2):
        answer = client.exchange(inner())
        assert (answer.phrase, answer.header("X-Echo"), answer.body) == (stand_in, f"a {stand_in}", body(stand_in))
        assert SECRET.encode() not in answer.head and answer.header(stand_in) is None


@pytest.mark.parametrize("entry", [BEARER, {"as": "basic", "user": "git"}, IN_PLACE], ids=lambda entry: entry["as"])
def test_it_is_in_no_metric_and_no_log(start_proxy, settings, hosts, ca, enter, tls_origin, tmp_path, entry):
    hosts.set(HOST, "127.0.0.1")
    audit = tmp_path / "audit.log"
    proxy = start_proxy("--debug", "--audit-log", audit, "--upstream-ca", ca.cert_path, settings=settings(entry))
    tls_origin.reply("/bad", f"HTTP/1.1 200 OK\r\n{SECRET} {LOGIN}\r\n\r\n".encode())
    assert [enter(proxy).exchange(inner(f"X-Note: {PLACEHOLDER}", path=path, method=method)).status
            for method, path in [("GET", f"/{PLACEHOLDER}"), ("GET", "/bad"), ("TRACE", "/")]] == [200, 502, 405]
    metrics = proxy.scrape().body.decode()
    assert proxy.stop() == 0 and "/bad" in audit.read_text() and "srt_proxy_" in metrics
    for text in metrics, audit.read_text(), "".join(proxy.log):
        assert SECRET not in text and LOGIN not in text


def test_an_encoded_login_and_a_retired_value_do_not_come_back_either(start, enter, tls_origin, token):
    tls_origin.reply("/", response(body=LOGIN.encode()))
    client = enter(start({"as": "basic", "user": "git"}))
    token.write_text("another-made-up-secret")
    assert client.exchange(inner()).body == b"*" * len(LOGIN)


def test_hiding_delays_no_event_and_spans_chunks(start, listener, ca):
    client = start(BEARER).tunnel(HOST, listener.port).start_tls(ca.client_context(), server_hostname=HOST)
    client.send(inner())
    server = listener.accept().start_tls(ca.server_context(HOST), server_side=True)
    server.send(response("Transfer-Encoding: chunked", body=None))
    events = client.body_pieces(client.read_response_head())
    for sent, seen in [("data: 1\n\n", "data: 1\n\n"), ("data: " + SECRET[:9], "data: "),
                       (SECRET[9:] + "\n", STARS + "\n")]:
        server.send(chunk(sent.encode()))
        assert next(events).decode() == seen


@pytest.mark.parametrize("entry, key", [
    ({**BEARER, "env": "UNSET"}, "inject.0.env"),
    ({**BEARER, "env": "TOKEN", "file": "/x"}, "inject.0.file"),
    ({**BEARER, "env": "BROKEN"}, "inject.0.env"),
    ({**BEARER, "value": SECRET}, "inject.0.value"),
    ({**BEARER, "user": "git"}, "inject.0.user"),
    ({**BEARER, "hosts": []}, "inject.0.hosts"),
    ({**BEARER, "injectInto": ["body"]}, "inject.0.injectInto"),
    ({**IN_PLACE, "injectInto": []}, "inject.0.injectInto"),
    ({**IN_PLACE, "injectInto": ["url"]}, "inject.0.injectInto.0"),
    ({"as": "basic"}, "inject.0.user"),
    ({"as": "header", "header": "Content_Length"}, "inject.0.header"),
    ({"as": "placeholder", "placeholder": "short"}, "inject.0.placeholder"),
], ids=str)
def test_a_bad_entry_stops_the_proxy_and_is_named_without_its_value(settings, tmp_path, entry, key):
    path = tmp_path / "settings.json"
    path.write_text(json.dumps(settings(entry)))
    done = run(SRT_PROXY, "--settings", path, "--listen", "127.0.0.1:0", env={"BROKEN": SECRET + "\nmore"})
    assert done.returncode == 2
    assert f"credentials.{key}" in done.stderr and SECRET not in done.stderr


@pytest.mark.parametrize("entry", [BEARER, IN_PLACE], ids=["same length", "framed anew"])
@pytest.mark.parametrize("framing, ending", [("sized", "close"), ("sized", "reset"), ("chunked", "close"),
                                             ("chunked", "reset"), ("until close", "reset")])
def test_a_cut_response_never_looks_complete(start, listener, ca, entry, framing, ending):
    client = start(entry).tunnel(HOST, listener.port).start_tls(ca.client_context(), server_hostname=HOST)
    client.send(inner())
    server = listener.accept().start_tls(ca.server_context(HOST), server_side=True)
    server.read_request_head()
    server.send({"sized": response("Content-Length: 8", body=None) + b"tick",
                 "chunked": response("Transfer-Encoding: chunked", body=None) + chunk(b"tick"),
                 "until close": response(body=None) + b"tick"}[framing])
    pieces = client.body_pieces(client.read_response_head())
    assert next(pieces) == b"tick"
    getattr(server, ending)()
    with pytest.raises((Cut, ConnectionResetError)):
        next(pieces)
