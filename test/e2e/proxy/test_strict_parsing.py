"""Messages that two parsers might read differently. llhttp accepts many of them, some even in strict mode."""

import re

import pytest

from support.programs import output_of
from support.wire import Cut, request

# In requests, AUTHORITY stands for the origin's.
LINE = b"POST http://AUTHORITY/ HTTP/1.1\r\n"
HOST = b"Host: AUTHORITY\r\n"
STATUS = b"HTTP/1.1 200 OK\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n"
EMPTY = b"Content-Length: 0\r\n"

# What follows the start line and Host, through to the end of the message.
BAD_FIELDS = {
    "CR and any byte ending the head": EMPTY + b"\rX",
    "CR and any byte ending an empty value": b"X-Name:\rX" + EMPTY + b"\r\n",
    "an empty name": b": value\r\n" + EMPTY + b"\r\n",
    "no colon": b"X-Name\r\n" + EMPTY + b"\r\n",
    "a folded length": b"Content-Length:\r\n 0\r\n\r\n",
    "a folded coding": b"Transfer-Encoding:\r\n chunked\r\n\r\n0\r\n\r\n",
    "bare CR in a value": b"X-Name: one\rtwo\r\n" + EMPTY + b"\r\n",
    "NUL in a value": b"X-Name: one\0two\r\n" + EMPTY + b"\r\n",
    "DEL in a value": b"X-Name: one\x7ftwo\r\n" + EMPTY + b"\r\n",
    "an empty coding": b"Transfer-Encoding: \r\n\r\n",
    "an empty coding beside a length": b"Transfer-Encoding: \r\n" + EMPTY + b"\r\n",
    "gzip, chunked": b"Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
    "chunked, gzip": b"Transfer-Encoding: chunked, gzip\r\n\r\n0\r\n\r\n",
    "chunked, chunked": b"Transfer-Encoding: chunked, chunked\r\n\r\n0\r\n\r\n",
    "chunked on two lines": CHUNKED * 2 + b"\r\n0\r\n\r\n",
    "a length, then chunked": EMPTY + CHUNKED + b"\r\n0\r\n\r\n",
    "chunked, then a length": CHUNKED + EMPTY + b"\r\n0\r\n\r\n",
    "lengths that differ": EMPTY + b"Content-Length: 1\r\n\r\na",
    "a list of lengths that differ": b"Content-Length: 0, 1\r\n\r\na",
    "an empty length": b"Content-Length: \r\n\r\n",
    "a signed length": b"Content-Length: +0\r\n\r\n",
    "a hexadecimal length": b"Content-Length: 0x0\r\n\r\n",
    "an overflowing length": b"Content-Length: 18446744073709551616\r\n\r\n",
}

BAD_CHUNKING = {
    "any two bytes after the data": b"4\r\nbodyXX0\r\n\r\n",
    "CR and any byte ending a size": b"4\rXbody\r\n0\r\n\r\n",
    "CR and any byte ending the trailers": b"0\r\n\rX",
    "bare LF in an extension": b"4;a\nb\r\nbody\r\n0\r\n\r\n",
    "a trailer with no name": b"0\r\n: 1\r\n\r\n",
    "a length as a trailer": b"0\r\nContent-Length: 4\r\n\r\n",
    "Host as a trailer": b"0\r\nHost: denied.test\r\n\r\n",
    "a size with 0x": b"0x4\r\nbody\r\n0\r\n\r\n",
    "a signed size": b"+4\r\nbody\r\n0\r\n\r\n",
    "no size": b"\r\nbody\r\n0\r\n\r\n",
    "an overflowing size": b"10000000000000004\r\nbody\r\n0\r\n\r\n",
    "a huge extension": b"4;" + b"x" * (1 << 20) + b"\r\nbody\r\n0\r\n\r\n",
    "a huge run of leading zeros": b"0" * (1 << 20) + b"4\r\nbody\r\n0\r\n\r\n",
    "a huge trailer": b"0\r\nX-Sum: " + b"x" * (1 << 20) + b"\r\n\r\n",
}

# These have one meaning, so they are mended in a response.
UNTIDY_FIELDS = {
    "a space before the colon": b"X-Name : value\r\n" + EMPTY + b"\r\n",
    "a space before the colon of a length": b"Content-Length : 0\r\n\r\n",
    "a line folded by a space": b"X-Name: one\r\n two\r\n" + EMPTY + b"\r\n",
    "a line folded by a tab": b"X-Name: one\r\n\ttwo\r\n" + EMPTY + b"\r\n",
    "bare LF ending the head": EMPTY + b"\n",
    "bare LF ending a field": b"X-Name: value\n" + EMPTY + b"\r\n",
    "bare LF ending an empty value": b"X-Name:\n" + EMPTY + b"\r\n",
    "a space in a name": b"X Name: value\r\n" + EMPTY + b"\r\n",
    "the coding identity": b"Transfer-Encoding: identity\r\n" + EMPTY + b"\r\n",
    "a repeated length": EMPTY * 2 + b"\r\n",
    "a list of lengths": b"Content-Length: 0, 0\r\n\r\n",
}

UNTIDY_CHUNKING = {
    "bare LF after the data": b"4\r\nbody\n0\r\n\r\n",
    "bare LF ending a size": b"4\nbody\r\n0\r\n\r\n",
    "bare LF ending the trailers": b"4\r\nbody\r\n0\r\nX-Sum: 1\r\n\n",
    "bare LF ending no trailers": b"4\r\nbody\r\n0\r\n\n",
    "a space in a trailer's name": b"4\r\nbody\r\n0\r\nX Sum: 1\r\n\r\n",
    "a folded trailer": b"4\r\nbody\r\n0\r\nX-Sum: 1\r\n 2\r\n\r\n",
}

BAD_REQUEST_LINES = {
    "a tab in the target": b"GET http://AUTHORITY/a\tb HTTP/1.1\r\n",
    "a form feed in the target": b"GET http://AUTHORITY/a\fb HTTP/1.1\r\n",
    "a space in the target": b"GET http://AUTHORITY/a b HTTP/1.1\r\n",
    "non-ASCII in the path": b"GET http://AUTHORITY/caf\xc3\xa9 HTTP/1.1\r\n",
    "non-ASCII in the host": b"GET http://b\xc3\xbccher.test/ HTTP/1.1\r\n",
    "a backslash in the authority": b"GET http://denied.test\\@AUTHORITY/ HTTP/1.1\r\n",
    "a backslash ending the authority": b"GET http://AUTHORITY\\.denied.test/ HTTP/1.1\r\n",
    "bare LF ending the line": b"GET http://AUTHORITY/ HTTP/1.1\n",
    "no version": b"GET http://AUTHORITY/\r\n",
    "HTTP/0.9": b"GET http://AUTHORITY/ HTTP/0.9\r\n",
    "HTTP/2.0": b"GET http://AUTHORITY/ HTTP/2.0\r\n",
    "RTSP/1.0": b"OPTIONS http://AUTHORITY/ RTSP/1.0\r\n",
    "ICE/1.0": b"SOURCE http://AUTHORITY/ ICE/1.0\r\n",
    "two spaces after the method": b"GET  http://AUTHORITY/ HTTP/1.1\r\n",
    "two spaces after the target": b"GET http://AUTHORITY/  HTTP/1.1\r\n",
    "stray leading CRs": b"\r\rGET http://AUTHORITY/ HTTP/1.1\r\n",
    "a folded first field": b"GET http://AUTHORITY/ HTTP/1.1\r\n X-Name: value\r\n",
    "CONNECT with a path": b"CONNECT AUTHORITY/path HTTP/1.1\r\n",
}

CONNECT = b"CONNECT AUTHORITY HTTP/1.1\r\n" + HOST
BAD_REQUESTS = {
    **{why: line + HOST + b"\r\n" for why, line in BAD_REQUEST_LINES.items()},
    **{why: LINE + HOST + fields for why, fields in (BAD_FIELDS | UNTIDY_FIELDS).items()},
    "no Host": LINE + b"\r\n",
    "two Hosts": LINE + HOST * 2 + b"\r\n",
    "chunked on HTTP/1.0": LINE.replace(b"1.1", b"1.0") + HOST + CHUNKED + b"\r\n0\r\n\r\n",
    "CONNECT with a length": CONNECT + b"Content-Length: 4\r\n\r\nbody",
    "CONNECT with chunking": CONNECT + CHUNKED + b"\r\n0\r\n\r\n",
    "the HTTP/2 preface": b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
}

BAD_STATUS_LINES = {
    "CR and any byte ending the line": b"HTTP/1.1 200 OK\rX",
    "a status of two digits": b"HTTP/1.1 20 OK\r\n",
    "a status of four digits": b"HTTP/1.1 0200 OK\r\n",
    "a status below 100": b"HTTP/1.1 099 OK\r\n",
    "a control byte in the phrase": b"HTTP/1.1 200 O\x1bK\r\n",
    "NUL in the phrase": b"HTTP/1.1 200 O\0K\r\n",
    "HTTP/0.9": b"HTTP/0.9 200 OK\r\n",
    "HTTP/2.0": b"HTTP/2.0 200 OK\r\n",
    "RTSP/1.0": b"RTSP/1.0 200 OK\r\n",
    "ICE/1.0": b"ICE/1.0 200 OK\r\n",
    "stray leading CRs": b"\r\rHTTP/1.1 200 OK\r\n",
    "another protocol": b"SSH-2.0-server\r\n",
}

BAD_RESPONSES = {
    **{why: line + EMPTY + b"\r\n" for why, line in BAD_STATUS_LINES.items()},
    **{why: STATUS + fields for why, fields in BAD_FIELDS.items()},
    "chunked on HTTP/1.0": b"HTTP/1.0 200 OK\r\n" + CHUNKED + b"\r\n0\r\n\r\n",
}


@pytest.mark.parametrize("why", BAD_REQUESTS)
def test_a_bad_request_head_is_400_and_nothing_is_dialled(proxy, listener, why):
    message = BAD_REQUESTS[why].replace(b"AUTHORITY", listener.authority.encode())
    # The check must not depend on where the reads fall.
    for cut in 0, message.index(b"\n") + 1, message.rindex(b"\n", 0, -1) + 1, len(message) - 1:
        with proxy.client() as client:
            client.send(message[:cut])
            client.is_quiet(0.002)
            client.send(message[cut:] + request(listener.url()))
            assert client.read_response().status == 400
            assert client.read_to_any_end() == b""
    assert not listener.was_dialled()


def test_a_later_request_is_parsed_as_strictly_as_the_first(proxy, origin):
    statuses = {}
    for why, message in BAD_REQUESTS.items():
        with proxy.client() as client:
            client.send(request(origin.url("/good")) + message.replace(b"AUTHORITY", origin.authority.encode()))
            statuses[why] = [client.read_response().status for _ in range(2)]
    assert statuses == dict.fromkeys(BAD_REQUESTS, [200, 400])
    assert {seen.target for seen in origin.requests} == {"/good"}


def test_an_unparsable_request_is_not_a_policy_refusal(proxy):
    refusal = proxy.client().exchange(b"nonsense\r\n\r\n")
    assert (refusal.status, refusal.header("X-Proxy-Error")) == (400, None)


@pytest.mark.parametrize("why", BAD_CHUNKING | UNTIDY_CHUNKING)
def test_a_badly_chunked_request_never_arrives_complete(forward, background, why):
    client, server = forward("Transfer-Encoding: chunked", method="POST")
    background(client.send, (BAD_CHUNKING | UNTIDY_CHUNKING)[why])
    with pytest.raises((Cut, ConnectionResetError)):
        server.read_body(server.request)
    assert client.read_to_any_end()[:12] in (b"", b"HTTP/1.1 400")


def test_a_request_after_connection_close_is_not_served(proxy, origin):
    client = proxy.client()
    client.send(request(origin.url("/first"), "Connection: close") + request(origin.url("/second")))
    assert client.read_response().body == origin.GREETING
    assert client.read_to_end() == b""
    assert [seen.target for seen in origin.requests] == ["/first"]


def test_spaces_around_a_value_are_not_part_of_it(proxy, origin):
    proxy.client().exchange(request(origin.url(), "Content-Length:  4  ", "X-Name:\t a \t", method="POST") + b"body")
    assert b"\r\nx-name: a\r\n" in origin.requests[0].head.lower()
    assert b"\r\ncontent-length: 4\r\n" in origin.requests[0].head.lower()


@pytest.mark.parametrize("why", BAD_RESPONSES)
def test_a_bad_response_head_is_502_and_its_connection_is_dropped(forward, why):
    client, server = forward()
    server.send(BAD_RESPONSES[why])
    failure = client.read_response()
    assert (failure.status, failure.header("X-Proxy-Error")) == (502, None)
    assert server.read_to_any_end() == b""


@pytest.mark.parametrize("why", BAD_CHUNKING)
def test_a_badly_chunked_response_never_arrives_complete(forward, background, why):
    client, server = forward()
    server.send(STATUS + CHUNKED + b"\r\n")
    answer = client.read_response_head()
    background(server.send, BAD_CHUNKING[why])
    with pytest.raises((Cut, ConnectionResetError)):
        client.read_body(answer)


UNTIDY_RESPONSES = {
    **{why: (STATUS + fields, b"") for why, fields in UNTIDY_FIELDS.items()},
    **{why: (STATUS + CHUNKED + b"\r\n" + chunks, b"body") for why, chunks in UNTIDY_CHUNKING.items()},
    "the status line": (b"HTTP/1.1  200\tOK\n" + EMPTY + b"\r\n", b""),
}


@pytest.mark.parametrize("sent, body", UNTIDY_RESPONSES.values(), ids=UNTIDY_RESPONSES)
def test_an_untidy_response_that_curl_accepts_is_written_afresh(proxy, origin, sent, body):
    origin.reply("/", sent, close=True)
    assert output_of("curl", "-sS", origin.url()) == body.decode()
    answer = proxy.get(origin.url())
    assert (answer.start_line, answer.body) == ("HTTP/1.1 200 OK", body)
    assert re.fullmatch(rb"([\w-]+: [ -~]*\r\n)+\r\n", answer.head.removeprefix(STATUS))
    assert answer.header("Content-Length") == (None if body else "0")


@pytest.mark.parametrize("status", [204, 304])
def test_framing_cannot_be_ambiguous_where_there_is_no_body(forward, status):
    client, server = forward()
    server.send(b"HTTP/1.1 %d None\r\n" % status + CHUNKED + EMPTY + b"\r\n")
    answer = client.read_response()
    assert (answer.status, answer.header("Transfer-Encoding"), server.read_to_any_end()) == (status, None, b"")
