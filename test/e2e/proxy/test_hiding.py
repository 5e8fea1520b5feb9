"""However an origin wraps a secret in HTTP, the client does not get it."""

import base64
import gzip
import html
import json
import os
import re
import struct
import time
import zlib
from urllib.parse import quote, quote_plus

import brotli
import pytest

from support.bulk import MIB
from support.wire import LAST_CHUNK, Cut, chunk, request, response

HOST, SECRET = "origin.test", 'made/up+secret "é" 0123456789=='
REAL = SECRET.encode()
STARS = b"*" * len(REAL)
CODERS = {"gzip": gzip.compress, "X-Gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress}


@pytest.fixture
def proxy(start_proxy, hosts, ca, tmp_path):
    hosts.set(HOST, "127.0.0.1")
    (tmp_path / "token").write_bytes(REAL)
    inject = [{"hosts": [HOST], "file": str(tmp_path / "token"), "as": "bearer"}]
    return start_proxy("--debug", "--upstream-ca", ca.cert_path, settings={
        "network": {"allowedDomains": [HOST, "127.0.0.1"], "tlsTerminate": ca.as_settings},
        "credentials": {"inject": inject}})


@pytest.fixture
def enter(proxy, ca):
    return lambda port, host=HOST, protocol="connect": proxy.tunnel(host, port, protocol).start_tls(
        ca.client_context(), server_hostname=host)


@pytest.fixture
def fetch(enter, tls_origin):
    """fetch(reply, *headers) is what the client gets if the origin gives that reply."""
    def fetch(reply, *headers, host=HOST, protocol="connect"):
        tls_origin.reply("/", reply)
        return enter(tls_origin.port, host, protocol).exchange(request("/", f"Host: {host}", *headers))
    return fetch


@pytest.fixture
def ends(enter, listener, ca):
    """ends(*headers) sends a request. Returns the client's end, and the origin's with the head read."""
    def send(*headers):
        client = enter(listener.port)
        client.send(request("/", f"Host: {HOST}", *headers))
        server = listener.accept().start_tls(ca.server_context(HOST), server_side=True)
        server.request = server.read_request_head()
        return client, server
    return send


SPELLINGS = {
    "JSON": json.dumps(SECRET)[1:-1],
    "JSON as PHP writes it": json.dumps(SECRET)[1:-1].replace("/", "\\/"),
    "JSON with all escaped": "".join(f"\\u{ord(c):04X}" for c in SECRET),
    "JSON of a header read as Latin-1": json.dumps(REAL.decode("latin-1"))[1:-1],
    "JSON in JSON": json.dumps(json.dumps(SECRET, ensure_ascii=False)[1:-1])[1:-1],
    "a URL": quote(SECRET),
    "a URL in lower case": quote(SECRET, safe="").lower(),
    "a URL in a URL": quote(quote(SECRET, safe="")),
    "a URL in a URL, with its slashes": quote(quote(SECRET)),
    "Gson's JSON in JSON": json.dumps(json.dumps(SECRET, ensure_ascii=False)[1:-1].replace("=", "\\u003d"))[1:-1],
    ".NET's JSON in JSON": json.dumps(SECRET.replace("+", "\\u002B").replace('"', "\\u0022"))[1:-1],
    "a form": quote_plus(SECRET),
    "HTML": html.escape(SECRET),
    "HTML as Go writes it": SECRET.replace("+", "&#43;").replace('"', "&#34;"),
    "HTML with all escaped": "".join(f"&#x{ord(c):X};" for c in SECRET),
    "HTML with names": SECRET.replace("+", "&plus;").replace("/", "&sol;").replace("=", "&equals;"),
    "HTML in HTML": html.escape(html.escape(SECRET)),
    "HTML in Go's JSON": html.escape(SECRET).replace("&", "\\u0026"),
    "JSON in HTML": html.escape(json.dumps(SECRET)[1:-1]),
    "JSON in a URL": quote(json.dumps(SECRET)[1:-1]),
}


@pytest.mark.parametrize("spelling", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize("padding", [b"", bytes(MIB)], ids=["short", "long"])
def test_an_escaped_secret_is_hidden(fetch, spelling, padding):
    location = f"Location: /?{spelling}".encode().decode("latin-1")
    answer = fetch(response(location, body=padding + f"100%<{spelling}>\\".encode()))
    stars = r"\*+((?: |%2520|%20)\*+)*"  # Under two layers its blanks stay, as the ends of wrapped lines would.
    assert re.fullmatch(rf"100%<{stars}>\\".encode(), answer.body.removeprefix(padding))
    assert re.fullmatch(rf"/\?{stars}", answer.header("Location"))
    assert answer.header("Content-Length") == str(len(answer.body))


@pytest.mark.parametrize("before", ["%", "%0", "\\", "\\u"])
def test_the_start_of_an_escape_before_it_does_not_uncover_it(fetch, tmp_path, before):
    (tmp_path / "token").write_text("3fab0made+up+secret==")
    body = fetch(response(body=before.encode() + rb"3fab0made%2Bup+secret\u003d=")).body
    assert body.rstrip(b"*") == before.encode()


def test_nor_does_it_if_the_origin_wraps_its_lines(fetch, tmp_path):
    (tmp_path / "token").write_bytes(token := b"0123456789abcdef" * 4)
    assert fetch(response(body=in_lines(b"%" + token, 60, b"\n"))).body == in_lines(b"%" + b"*" * 64, 60, b"\n")


def test_a_secret_is_hidden_whole_if_its_lines_come_one_by_one(ends):
    client, server = ends()
    server.send(response("Transfer-Encoding: chunked", body=None) + chunk(b"key: ma\n"))
    pieces = client.body_pieces(client.read_response_head())
    assert next(pieces) == b"key: "
    server.send(chunk(REAL[2:]) + LAST_CHUNK)
    assert b"".join(pieces) == b"**\n" + STARS[2:]


@pytest.mark.parametrize("is_coded", [False, True])
def test_a_line_that_ends_like_a_secret_by_chance_does_not_wait_for_the_next(ends, is_coded):
    (client, server), coder, decoder = ends(), zlib.compressobj(), zlib.decompressobj()
    server.send(response("Transfer-Encoding: chunked", *["Content-Encoding: deflate"] * is_coded, body=None))
    pieces = None
    for line in b"a comma\n", b"50%\n":
        server.send(chunk(coder.compress(line) + coder.flush(zlib.Z_SYNC_FLUSH) if is_coded else line))
        pieces, got = pieces or client.body_pieces(client.read_response_head()), b""
        while got != line:
            got += decoder.decompress(next(pieces)) if is_coded else next(pieces)


def test_the_last_line_of_a_response_that_is_cut_arrives(ends):
    (client, server), got = ends(), b""
    server.send(response("Transfer-Encoding: chunked", body=None) + chunk(b"out of ram\n"))
    server.close()
    with pytest.raises((Cut, ConnectionResetError)):
        for piece in client.body_pieces(client.read_response_head()):
            got += piece
    assert got == b"out of ram\n"


def test_a_word_at_the_end_of_a_secret_is_no_secret(fetch, tmp_path):
    (tmp_path / "token").write_text("3f0a-password")
    assert fetch(response(body=b"reset-password password")).body == b"reset-password password"


def test_pythons_repr_does_not_uncover_it(fetch, tmp_path):
    (tmp_path / "token").write_text("""made'up"secret""")
    assert re.fullmatch(rb"'\*+'", fetch(response(body=repr("""made'up"secret""").encode())).body)


@pytest.mark.parametrize("user", ["", "a", "me"])
def test_a_login_in_base64_is_hidden_whatever_its_user(fetch, user):
    login = base64.b64decode(fetch(response(body=base64.b64encode(f"{user}:{SECRET}\n".encode()))).body)
    assert STARS[2:] in login and len(login) == len(user) + len(REAL) + 2


def in_lines(text, width, end):
    return end.join(text[at:at + width] for at in range(0, len(text), width))


ENCODINGS = {
    "base64 as in mail": (base64.encodebytes, base64.decodebytes),
    "base64 as in GitHub's API": (
        lambda data: json.dumps(in_lines(base64.b64encode(data).decode(), 60, "\n")).replace("/", "\\/").encode(),
        lambda text: base64.b64decode(json.loads(text).replace("\n", ""))),
    "base64 that is indented": (lambda data: in_lines(base64.b64encode(data), 64, b"\r\n    "), base64.b64decode),
    "folded text": (lambda data: in_lines(data, 76, b"\r\n "), lambda text: text.replace(b"\r\n ", b"")),
    "base64 that was unfolded": (lambda data: in_lines(base64.b64encode(data), 76, b" "), base64.b64decode),
    "flowed text": (lambda data: in_lines(data, 50, b" \r\n"), lambda text: text.replace(b" \r\n", b"")),
    "base64 for URLs": (base64.urlsafe_b64encode, base64.urlsafe_b64decode),
    "hexadecimal": (lambda data: in_lines(data.hex(), 60, "\n").encode(), lambda text: bytes.fromhex(text.decode())),
    "hexadecimal in capitals": (base64.b16encode, base64.b16decode),
    **{name: (lambda data, name=name: data.decode().encode(name), lambda text, name=name: text.decode(name).encode())
       for name in ("utf-16-le", "utf-16-be")},
}


@pytest.mark.parametrize("encode, decode", ENCODINGS.values(), ids=ENCODINGS)
def test_an_encoded_secret_is_hidden_wherever_it_starts_and_the_rest_still_decodes(fetch, tmp_path, encode, decode):
    secret = b"made-up~~~secret>>>0123456789-ABCDEF"
    (tmp_path / "token").write_bytes(secret)
    text = b"".join(b"." * gap + secret for gap in range(3, 64)) + b"..."
    got = decode(fetch(response(body=encode(text))).body)
    assert len(got) == len(text) and got.count(b"*" * (len(secret) - 2)) == text.count(secret)


def test_only_a_host_with_a_secret_is_asked_for_identity(fetch, tls_origin):
    for host in HOST, "127.0.0.1":
        fetch(response(), "Accept-Encoding: gzip, br", "Range: bytes=9000-9001", host=host)
    assert [seen.values("Accept-Encoding") for seen in tls_origin.requests] == [["identity"], ["gzip, br"]]
    assert tls_origin.requests[1].header("Range") == "bytes=9000-9001"


@pytest.mark.parametrize("coding", CODERS)
@pytest.mark.parametrize("content", [b"", REAL[:-1], os.urandom(MIB).hex().encode()], ids=["empty", "near", "long"])
def test_a_coded_body_with_no_secret_arrives_byte_for_byte(fetch, coding, content):
    coded = CODERS[coding](content)
    answer = fetch(response(f"Content-Encoding: {coding}", body=coded))
    assert (answer.body, answer.header("Content-Encoding"), answer.header("Content-Length")) == (
        coded, coding, str(len(coded)))


def test_a_gzip_file_may_have_several_members_and_padding(fetch):
    coded = gzip.compress(b"one") + gzip.compress(b"two") + bytes(512)
    assert fetch(response("Content-Encoding: gzip", body=coded)).body == coded


REFUSED = {
    **{coding: (coding, coder(b"a " * 50 + REAL), "holds a credential") for coding, coder in CODERS.items()},
    "escaped": ("gzip", gzip.compress(json.dumps(SECRET).encode()), "holds a credential"),
    "across members": ("gzip", gzip.compress(REAL[:9]) + gzip.compress(REAL[9:]), "holds a credential"),
    "as the file's name": ("gzip", b"\x1f\x8b\x08\x08" + bytes(6) + REAL + b"\0" + gzip.compress(b"")[10:],
                           "holds a credential"),
    "twice": ("gzip, gzip", gzip.compress(gzip.compress(REAL)), "not one of gzip"),
    "unknown": ("zstd", b"\x28\xb5\x2f\xfd", "not one of gzip"),
    "corrupt": ("gzip", b"not gzip at all", "not valid gzip"),
    "followed by more": ("br", brotli.compress(b"a") + gzip.compress(REAL * 2), "not valid br"),
    "a bomb": pytest.param("br", brotli.compress(bytes(40 * MIB), quality=5), "expands too much",
                           marks=pytest.mark.needs_speed),
}


@pytest.mark.parametrize("coding, body, reason", REFUSED.values(), ids=REFUSED)
def test_a_coded_body_that_is_not_known_to_be_clean_is_refused(fetch, coding, body, reason):
    answer = fetch(response(f"Content-Encoding: {coding}", body=body))
    assert answer.status == 502 and reason in answer.body.decode()


@pytest.mark.parametrize("label", ["identity", "UTF-8", "UTF8", "ISO-8859-1", "aws-chunked"])
def test_a_coding_that_changes_nothing_is_read_as_it_is(fetch, label):
    assert fetch(response(f"Content-Encoding: {label}", body=REAL)).body == STARS


def test_a_coded_stream_flows_and_is_cut_before_the_start_of_a_secret(ends):
    (client, server), coder, decoder = ends(), zlib.compressobj(), zlib.decompressobj()

    def send(text):
        server.send(chunk(coder.compress(text) + coder.flush(zlib.Z_SYNC_FLUSH)))

    server.send(response("Transfer-Encoding: chunked", "Content-Encoding: deflate", body=None))
    send(b"data: 1\n\n")
    pieces = client.body_pieces(client.read_response_head())
    assert decoder.decompress(next(pieces)) == b"data: 1\n\n"
    send(REAL[:-1])
    time.sleep(0.1)
    send(REAL[-1:])
    with pytest.raises((Cut, ConnectionResetError)):
        next(pieces)


def grpc_message(payload, compressed):
    return struct.pack(">BI", compressed, len(payload)) + payload


def test_compressed_grpc_messages_are_checked_one_by_one(fetch):
    head = ["Content-Type: application/grpc-web", "grpc-encoding: gzip"]
    clean = grpc_message(gzip.compress(b"one"), True) + grpc_message(gzip.compress(b"two"), True)
    assert fetch(response(*head, body=clean + grpc_message(REAL, False))).body == clean + grpc_message(STARS, False)
    assert fetch(response(*head, body=clean + grpc_message(gzip.compress(REAL * 2), True))).status == 502


def stored(content, *headers, longest=None):
    """An origin's script that serves one range of the content, as web servers do."""
    def serve(seen, connection):
        asked = re.fullmatch(r"bytes=(\d*)-(\d*)", seen.header("Range") or "")
        if not asked:
            return connection.send(response(*headers, body=content))
        first = int(asked[1]) if asked[1] else max(0, len(content) - int(asked[2]))
        part = content[first:int(asked[2]) + 1 if asked[1] and asked[2] else None][:longest]
        place = f"{first}-{first + len(part) - 1}" if part else "*"
        connection.send(response(*headers, f"Content-Range: bytes {place}/{len(content)}", body=part,
                                 status="206 Partial Content" if part else "416 Range Not Satisfiable"))
    return serve


NOISE = os.urandom(2500).hex().encode()
CONTENT, HIDDEN = NOISE + REAL + NOISE, NOISE + STARS + NOISE


def test_ranges_do_not_piece_a_secret_together(fetch):
    parts = [fetch(stored(CONTENT), f"Range: bytes={at}-{at + 6}") for at in range(4995, 5040, 7)]
    assert b"".join(part.body for part in parts) == HIDDEN[4995:5044]
    assert (parts[0].status, parts[0].header("Content-Range")) == (206, f"bytes 4995-5001/{len(CONTENT)}")


def test_the_range_header_of_azure_is_widened_too(fetch, tls_origin):
    fetch(response(), "x-ms-range: bytes=5-9", "Range: bytes=0-1")
    assert tls_origin.requests[0].header("x-ms-range").startswith("bytes=0-")
    assert tls_origin.requests[0].header("Range") is None


def test_a_range_under_a_signature_that_stays_is_sent_as_it_is_and_refused(fetch, tls_origin):
    signed = ("Authorization: AWS4-HMAC-SHA256 Credential=OTHER/20300101/eu-west-1/s3/aws4_request, "
              "SignedHeaders=host;range, Signature=0")
    assert b"ask for the whole" in fetch(stored(CONTENT), signed, "Range: bytes=5-9").body
    assert tls_origin.requests[0].header("Range") == "bytes=5-9"


@pytest.mark.parametrize("asked, status, part", [
    ("0-0", 206, HIDDEN[:1]), ("0-", 206, HIDDEN), ("5010-", 206, HIDDEN[5010:]), ("-5010", 206, HIDDEN[-5010:]),
    ("-99999", 206, HIDDEN), ("9990-99999999999999999", 206, HIDDEN[9990:]), (f"{len(HIDDEN)}-", 416, b""),
    ("99999-", 416, b""), ("-0", 416, b""), ("0-5010,5011-", 200, HIDDEN), ("9-1", 200, HIDDEN),
], ids=lambda value: value if isinstance(value, str) else "")
def test_each_form_of_range_gets_its_answer(fetch, asked, status, part):
    answer = fetch(stored(CONTENT), f"Range: bytes={asked}")
    assert (answer.status, answer.body) == (status, part)


def test_a_range_that_the_origin_shortens_ends_before_what_could_not_be_checked(fetch):
    answer = fetch(stored(CONTENT, "Content-MD5: x", longest=5010), "Range: bytes=0-")
    assert 0 < len(answer.body) <= len(NOISE) and answer.body == NOISE[:len(answer.body)]
    assert answer.header("Content-Range") == f"bytes 0-{len(answer.body) - 1}/{len(CONTENT)}"
    assert answer.header("Content-MD5") is None


def test_a_coded_object_can_be_had_in_a_range_only_from_its_start(fetch):
    coded = gzip.compress(NOISE * 2, compresslevel=0)
    script = stored(coded, "Content-Encoding: gzip")
    assert fetch(script, "Range: bytes=0-99").body == coded[:100]
    assert b"ask for the whole" in fetch(script, "Range: bytes=5000-").body


def test_bytes_that_were_asked_for_by_another_name_are_refused(fetch):
    def part(unit):
        return response(f"Content-Range: {unit} 0-8/99", status="206 Partial Content", body=REAL[:9])

    assert [fetch(part(unit), "Range: items=0-8").status for unit in ("items", "bytes")] == [206, 502]


UPGRADE = ["Connection: Upgrade", "Upgrade: websocket"]


def frame(first_byte, payload):
    size = bytes([len(payload)]) if len(payload) < 126 else struct.pack(">BQ", 127, len(payload))
    return bytes([first_byte]) + size + payload


def test_websocket_messages_are_hidden_across_fragments(ends):
    def frames(text):
        return (frame(0x81, b"ends like one: made") + frame(0x01, text[:9]) + frame(0x89, text) +
                frame(0x80, text[9:]) + frame(0x82, bytes(MIB) + text))

    client, server = ends(*UPGRADE, "Sec-WebSocket-Extensions: permessage-deflate")
    assert server.request.header("Sec-WebSocket-Extensions") is None
    server.send(response(*UPGRADE, status="101 Switching Protocols", body=None))
    assert client.read_response_head().status == 101
    server.send(frames(REAL)[:200])
    assert client.read(200) == frames(STARS)[:200]
    server.send(frames(REAL)[200:])
    assert client.read(len(frames(STARS)) - 200) == frames(STARS)[200:]
    server.send(frame(0xc1, zlib.compress(REAL)))
    assert client.read_to_any_end() == b""


def test_no_switch_is_made_to_what_cannot_be_read(ends):
    assert ends("Connection: Upgrade", "Upgrade: SPDY/3.1")[1].request.header("Upgrade") is None
    client, server = ends(*UPGRADE)
    server.send(response(*UPGRADE, "Sec-WebSocket-Extensions: permessage-deflate", status="101 Go", body=None))
    assert client.read_response().status == 502


def test_tls_in_socks_is_read_too(fetch):
    assert fetch(response(body=REAL), protocol="socks").body == STARS


def test_its_host_cannot_be_named_in_an_opaque_tunnel_to_another(proxy, tls_origin, ca):
    with pytest.raises(OSError):
        proxy.tunnel("127.0.0.1", tls_origin.port, "socks").start_tls(ca.client_context(), server_hostname=HOST)
    proxy.wait_for_log("may not pass in a tunnel to another")


def test_plain_http_in_a_tunnel_is_read_too(proxy, origin, tunnel_protocol):
    origin.reply("/", response("Transfer-Encoding: chunked", body=None) + chunk(REAL) + LAST_CHUNK)
    assert proxy.tunnel(HOST, origin.port, tunnel_protocol).exchange(request("/", f"Host: {HOST}")).body == STARS
    assert origin.requests[0].header("Authorization") is None


def test_another_protocol_passes_at_once_until_it_carries_the_secret(proxy, echo, tunnel_protocol):
    client = proxy.tunnel(HOST, echo.port, tunnel_protocol)
    for text in b"SSH-2.0-x\r\n", bytes(MIB // 16), b"made/up":
        client.send(text)
        assert client.read(len(text)) == text
    client.send(REAL)
    assert client.read_to_any_end() == b""
    proxy.wait_for_log("the origin sent a credential")


@pytest.mark.parametrize("answer", [b"HTTP/1.1 200 OK\r\n", b"\x16\x03\x03\0\x7a", b"\0\0\x06\x04\0\0\0\0\0"],
                         ids=["HTTP/1.1", "TLS", "HTTP/2"])
def test_http_and_tls_cannot_pass_as_another_protocol(proxy, listener, tunnel_protocol, answer):
    client = proxy.tunnel(HOST, listener.port, tunnel_protocol)
    client.send(b"\r\nGET / HTTP/1.1\r\n\r\n")
    listener.accept().send(answer)
    assert client.read_to_any_end() == b""
    proxy.wait_for_log("may not pass unread")
