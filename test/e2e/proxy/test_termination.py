"""TLS termination: what the client is shown, what the origin must show, and that bytes pass faithfully."""

import hmac
import itertools
import signal
import socket
import ssl
import time

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from support.bulk import MIB, blocks, digest, send_all
from support.ca import Authority
from support.git import GitOrigin, git
from support.programs import output_of
from support.servers import Origin
from support.waiting import wait_until
from support.wire import LAST_CHUNK, Cut, chunk, request, response

HOST = "origin.test"
UPGRADE = ("Connection: keep-alive, Upgrade", "Upgrade: websocket")
SWITCH = response("Connection: Upgrade", "Upgrade: websocket", status="101 Switching Protocols", body=None)


@pytest.fixture(scope="module")
def proxy_ca(tmp_path_factory):
    """Not the origins' authority, so a client that trusts only this one knows that its TLS was terminated."""
    return Authority(tmp_path_factory.mktemp("proxy-ca"))


@pytest.fixture
def start(start_proxy, hosts, ca, proxy_ca):
    hosts.set(HOST, "127.0.0.1")

    def start(network=None, flags=("--upstream-ca", ca.cert_path), workers=1, **terminate):
        return start_proxy(*flags, allow=[HOST, "127.0.0.1"], workers=workers,
                           network={"tlsTerminate": {**proxy_ca.as_settings, **terminate}, **(network or {})})
    return start


@pytest.fixture
def proxy(start):
    return start()


@pytest.fixture
def enter(proxy_ca):
    """enter(proxy, origin) is a client inside a terminated tunnel."""
    def enter(proxy, origin, host=HOST, context=None, **options):
        options.setdefault("server_hostname", host)
        return proxy.tunnel(host, origin.port).start_tls(context or proxy_ca.client_context(), **options)
    return enter


@pytest.fixture
def pair(proxy, enter, listener, ca):
    """pair(request) gives the client's end and the origin's, which has read the head."""
    def send(data):
        client = enter(proxy, listener)
        client.send(data)
        server = listener.accept().start_tls(ca.server_context(HOST), server_side=True)
        server.request = server.read_request_head()
        return client, server
    return send


def inner(path="/", *headers, **options):
    return request(path, f"Host: {HOST}", *headers, **options)


def test_curl_goes_through(proxy, proxy_ca, tls_origin):
    url = tls_origin.url("/@a%2Fb?x=%2F", HOST)
    assert output_of("curl", "-sS", "--cacert", proxy_ca.cert_path, "-x", proxy.url(), url) == Origin.GREETING.decode()
    assert tls_origin.requests[0].target == "/@a%2Fb?x=%2F"


def test_git_clones_and_pushes(proxy, proxy_ca, ca, keep, tmp_path):
    origin = keep(GitOrigin(tmp_path, tls=ca.server_context(HOST)))
    env, clone = {"https_proxy": proxy.url(), "GIT_SSL_CAINFO": str(proxy_ca.cert_path)}, tmp_path / "clone"
    git("clone", origin.url("/repo.git", HOST), clone, env=env)
    git("-C", clone, "commit", "--allow-empty", "-m", "Pushed")
    git("-C", clone, "push", env=env)
    assert git("-C", origin.repository, "log", "-1", "--format=%s") == "Pushed\n"


@pytest.mark.parametrize("host", [HOST, "127.0.0.1"])
def test_openssl_accepts_the_chain_under_strict_rules(proxy, proxy_ca, enter, tls_origin, tmp_path, host):
    leaf = tmp_path / "leaf.pem"
    leaf.write_text(ssl.DER_cert_to_PEM_cert(enter(proxy, tls_origin, host).socket.getpeercert(True)))
    check = "-verify_hostname" if host == HOST else "-verify_ip"
    assert output_of("openssl", "verify", "-x509_strict", "-purpose", "sslserver", check, host,
                     "-CAfile", proxy_ca.cert_path, leaf).endswith("OK\n")


def test_the_server_name_chooses_the_leaf_and_nothing_else(proxy, enter, tls_origin):
    client = enter(proxy, tls_origin, server_hostname="other.test")
    assert client.exchange(request("https://other.test/x")).status == 200
    assert (tls_origin.requests[0].target, tls_origin.requests[0].header("Host")) == ("/x", f"{HOST}:{tls_origin.port}")


@pytest.mark.parametrize("fault", ["unknown root", "another name", "the proxy's own authority", "no TLS"])
def test_an_origin_that_cannot_prove_its_name_gets_no_request(start, enter, ca, proxy_ca, keep, fault):
    context = {"unknown root": lambda: ca.server_context(HOST), "another name": lambda: ca.server_context("other.test"),
               "the proxy's own authority": lambda: proxy_ca.server_context(HOST), "no TLS": lambda: None}[fault]()
    origin = keep(Origin(tls=context))
    if not context:
        origin.serve = lambda connection: connection.send(response())
    proxy = start(flags=()) if fault == "unknown root" else start()
    answer = enter(proxy, origin).exchange(inner())
    assert (answer.status, answer.header("X-Proxy-Error"), origin.requests) == (502, None, [])


def test_an_https_url_in_the_clear_is_fetched_over_verified_tls(proxy, tls_origin):
    assert proxy.get(tls_origin.url("/", HOST)).body == Origin.GREETING


def test_tunnels_share_a_connection_to_their_origin(proxy, enter, tls_origin):
    for _ in range(3):
        assert enter(proxy, tls_origin).exchange(inner()).status == 200
    assert [seen.connection for seen in tls_origin.requests] == [1, 1, 1]


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_a_client_resumes_its_session_on_any_worker(start, enter, proxy_ca, tls_origin, version):
    proxy, context = start(workers=2), proxy_ca.client_context()
    context.maximum_version = version
    first = enter(proxy, tls_origin, context=context)
    first.exchange(inner())
    for _ in range(20):  # The workers take turns.
        assert enter(proxy, tls_origin, context=context, session=first.socket.session).socket.session_reused


def test_the_proxy_resumes_its_session_with_an_origin(proxy, enter, tls_origin):
    resumed = []

    def answer(_, connection):
        resumed.append(connection.socket.session_reused)
        connection.send(response("Connection: close"))

    tls_origin.reply("/", answer, close=True)
    client = enter(proxy, tls_origin)
    assert [client.exchange(inner()).status for _ in range(2)] == [200, 200]
    assert resumed == [False, True]


@pytest.mark.weighs_memory
def test_a_reload_leaves_no_session_with_an_origin_behind(proxy, enter, tls_origin):
    reloads = itertools.count(1)

    def memory_after(rounds):
        for count in itertools.islice(reloads, rounds):
            with enter(proxy, tls_origin) as client:
                assert client.exchange(inner()).status == 200
            proxy.process.send_signal(signal.SIGHUP)
            proxy.wait_for_log("reloaded", count)
        return proxy.memory()

    # The heap of a thread that reloads may grow once. A leak shows in every stretch.
    readings = [memory_after(rounds) for rounds in (30, 100, 100, 100)]
    assert min(after - before for before, after in itertools.pairwise(readings)) < MIB // 4


def test_a_hello_right_behind_the_connect_is_kept(proxy, proxy_ca, tls_origin):
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    with pytest.raises(ssl.SSLWantReadError):
        proxy_ca.client_context().wrap_bio(incoming, outgoing, server_hostname=HOST).do_handshake()
    client = proxy.client()
    client.send(request(f"{HOST}:{tls_origin.port}", method="CONNECT") + outgoing.read())
    assert client.read_response_head().status == 200
    assert client.read(2) == b"\x16\x03"


@pytest.mark.parametrize("opening", [b"S", b"\x16\x04", b"\x16\x03\x04"])
def test_other_bytes_make_an_opaque_tunnel_that_holds_no_slot(start, echo, opening):
    proxy = start(maxTunnels=1)
    for _ in range(2):
        client = proxy.tunnel("127.0.0.1", echo.port)
        client.send(opening)
        assert client.read(len(opening)) == opening


def test_a_slot_is_free_again_after_the_handshake_deadline(start, tls_origin):
    proxy = start(maxTunnels=1, handshakeTimeoutMs=500)
    silent = proxy.tunnel(HOST, tls_origin.port)
    assert proxy.client().connect(tls_origin.authority).header("X-Proxy-Error") == "too-many-tunnels"
    assert silent.read_to_end() == b""
    wait_until(lambda: proxy.client().connect(tls_origin.authority).status == 200)


def test_a_server_sent_event_arrives_as_it_is_sent(pair):
    client, server = pair(inner())
    server.send(response("Content-Type: text/event-stream", "Transfer-Encoding: chunked", body=None))
    events = client.body_pieces(client.read_response_head())
    for event in b"data: 1\n\n", b"data: 2\n\n":
        server.send(chunk(event))
        assert next(events) == event


@pytest.mark.parametrize("framed", [True, False], ids=["with a length", "ended by the close"])
def test_a_slow_reader_gets_all_of_a_response_whose_origin_closed_at_once(pair, background, framed):
    body = b"".join(blocks(2_000_000))
    client, server = pair(inner())

    def send_and_close():
        server.send(response(body=body) if framed else response(body=None) + body)
        server.close()

    sending, received = background(send_and_close), b""
    for count, piece in enumerate(client.body_pieces(client.read_response_head())):
        received += piece
        if count < 10:
            time.sleep(0.05)
    sending.result()
    assert received == body


@pytest.mark.parametrize("ending", ["reset", "in mid-record"])
def test_a_cut_response_does_not_look_complete(pair, bystander, ending):
    client, server = pair(inner())
    server.send(response(body=None) + b"half")
    pieces = client.body_pieces(client.read_response_head())
    assert next(pieces) == b"half"
    if ending == "reset":
        server.reset()
    else:
        socket.socket.send(server.socket, b"\x17\x03\x03\x01\x00partial")
        server.close()
    with pytest.raises((Cut, ConnectionResetError, ssl.SSLError)):
        list(pieces)
    bystander.assert_served()


@pytest.mark.weighs_memory
def test_two_gigabytes_pass_each_way_in_little_memory(proxy, pair, background):
    size = 2_000_000_000
    client, server = pair(inner("/", f"Content-Length: {size}", method="PUT"))
    expected = background(digest, blocks(size))

    sending = background(send_all, client, blocks(size))
    uploaded = digest(server.body_pieces(server.request))
    sending.result()

    server.send(response("Transfer-Encoding: chunked", body=None))
    sending = background(send_all, server, itertools.chain(map(chunk, blocks(size)), [LAST_CHUNK]))
    downloaded = digest(client.body_pieces(client.read_response_head()))
    sending.result()

    assert uploaded == downloaded == expected.result()
    assert proxy.memory("VmHWM") < 50 * MIB


@pytest.fixture(params=["terminated", "plain"])
def upgrading(request, pair, forward):
    """Both ends after a request with these headers."""
    return (lambda *headers: pair(inner("/", *headers))) if request.param == "terminated" else forward


def test_a_websocket_loses_no_byte_that_comes_with_the_switch(upgrading):
    client, server = upgrading(*UPGRADE)
    assert (server.request.header("Connection"), server.request.header("Upgrade")) == ("Upgrade", "websocket")
    client.send(b"early")
    server.send(SWITCH + b"first frame")
    switched = client.read_response_head()
    assert (switched.status, switched.header("Upgrade"), client.read(11)) == (101, "websocket", b"first frame")
    assert server.read(5) == b"early"
    server.close()
    assert client.read_to_end() == b""


def test_an_upgrade_that_the_origin_declines_is_an_ordinary_exchange(upgrading):
    client, server = upgrading(*UPGRADE)
    server.send(response(status="426 No", body=b"no"))
    assert client.read_response().body == b"no"
    client.send(b"not HTTP\r\n\r\n")
    assert client.read_response().status == 400


@pytest.mark.parametrize("offered", ["h2c", "TLS/1.3", "other"])
def test_a_switch_to_more_http_or_to_what_was_not_offered_is_refused(upgrading, offered):
    client, server = upgrading("Connection: Upgrade", f"Upgrade: {offered}")
    assert server.request.header("Upgrade") == ("other" if offered == "other" else None)
    server.send(SWITCH.replace(b"websocket", b"h2c"))
    assert client.read_response().status == 502


@pytest.mark.parametrize("network", [{"refuseOpaqueTunnels": True}, {"denyWrite": [HOST]}], ids=str)
def test_an_upgrade_is_a_write_and_an_opaque_tunnel(start, enter, tls_origin, network):
    client = enter(start(network), tls_origin)
    assert [client.exchange(inner("/", *headers)).status for headers in ((), UPGRADE)] == [200, 403]
    assert len(tls_origin.requests) == 1


def test_no_path_is_the_proxys_own(proxy, origin):
    assert proxy.get(origin.url("/srt.crl")).body == Origin.GREETING


def test_connect_inside_a_tunnel_is_not_forwarded(proxy, enter, tls_origin):
    assert enter(proxy, tls_origin).exchange(inner("/x", method="CONNECT")).status == 400
    assert tls_origin.requests == []


def test_a_body_that_ends_because_the_client_half_closed_does_not_look_complete(forward):
    client, server = forward()
    server.send(response(body=None) + b"half")
    pieces = client.body_pieces(client.read_response_head())
    assert next(pieces) == b"half"
    client.half_close()
    assert server.read_to_end() == b""
    server.close()
    with pytest.raises((Cut, ConnectionResetError)):
        list(pieces)


def client_write_keys(key_log, server_random):
    """Of TLS 1.2 with AES-128-GCM and SHA-256 (RFC 5246, section 6.3)."""
    client_random, master = map(bytes.fromhex, key_log.read_text().split()[-2:])
    chain = seed = b"key expansion" + server_random + client_random
    block = b""
    while len(block) < 36:
        chain = hmac.digest(master, chain, "sha256")
        block += hmac.digest(master, chain + seed, "sha256")
    return AESGCM(block[:16]), block[32:36]


def test_a_client_that_keeps_asking_to_renegotiate_is_cut_off(proxy, proxy_ca, tls_origin, tmp_path):
    context, incoming, outgoing = proxy_ca.client_context(), ssl.MemoryBIO(), ssl.MemoryBIO()
    context.maximum_version, context.keylog_filename = ssl.TLSVersion.TLSv1_2, tmp_path / "keys"
    context.set_ciphers("ECDHE-ECDSA-AES128-GCM-SHA256")
    client, tls, heard = proxy.tunnel(HOST, tls_origin.port), context.wrap_bio(incoming, outgoing, False, HOST), b""
    while tls.version() is None:
        try:
            tls.do_handshake()
        except ssl.SSLWantReadError:
            client.send(outgoing.read())
            heard += (data := client.read_some())
            incoming.write(data)

    cipher, salt = client_write_keys(tmp_path / "keys", heard[11:43])
    number, kind, hellos = (1).to_bytes(8, "big"), b"\x16\x03\x03", b"\x01\x00\x00\x00" * 4000
    sealed = number + cipher.encrypt(salt + number, hellos, number + kind + len(hellos).to_bytes(2, "big"))
    client.send(kind + len(sealed).to_bytes(2, "big") + sealed)
    client.socket.settimeout(5)  # Less than the time that any tunnel has for its first request.
    assert len(client.read_to_any_end()) < 200_000
