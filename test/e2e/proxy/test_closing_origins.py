"""A request that cannot be repeated, and an origin that is closing the connection which it might take."""

import ctypes
import socket
import struct
import subprocess
import time

import pytest

from support.waiting import wait_until
from support.wire import request, response

PATIENT = "Keep-Alive: timeout=60"
SO_ATTACH_FILTER, SO_DETACH_FILTER = 26, 27


def post(url, body=b"once"):
    return request(url, method="POST", body=body)


def serve(client, server, *headers):
    """Answers the next request, and returns it."""
    seen = server.read_request()
    server.send(response(*headers))
    assert client.read_response().status == 200
    return seen


@pytest.fixture
def pooled(proxy, listener):
    """pooled(*headers) is a client, and the origin's end of a connection that went into the pool with these."""
    def make(*headers):
        client = proxy.client()
        client.send(request(listener.url()))
        server = listener.accept()
        serve(client, server, *headers)
        return client, server

    return make


def test_posts_in_a_row_share_connections(proxy, origin):
    for _ in range(50):
        with proxy.client() as client:
            assert client.exchange(post(origin.url())).status == 200
    assert len(origin.connections) < 10


def test_after_a_pause_only_a_request_that_can_be_repeated_takes_the_connection(pooled, listener):
    client, server = pooled()
    time.sleep(0.3)
    client.send(post(listener.url()))
    serve(client, listener.accept(), "Connection: close")
    client.send(request(listener.url()))
    assert serve(client, server).method == "GET"


def test_an_announced_timeout_lets_a_post_take_it_later(pooled, listener):
    client, server = pooled("Keep-Alive: max=100, Timeout=60")
    time.sleep(0.3)
    client.send(post(listener.url()))
    assert serve(client, server).body == b"once"


@pytest.mark.parametrize("seconds", [0, 1])
def test_a_connection_is_given_up_before_its_announced_timeout(pooled, listener, seconds):
    client, _ = pooled(f"Keep-Alive: timeout={seconds}")
    time.sleep(0.6 * seconds)
    client.send(request(listener.url()))
    serve(client, listener.accept())


def test_an_origin_that_closed_earlier_than_it_said_is_not_believed_again(pooled, listener):
    client, server = pooled(PATIENT)
    client.send(request(listener.url()))
    server.read_request()
    server.close()
    serve(client, listener.accept(), PATIENT)
    time.sleep(0.3)
    client.send(post(listener.url()))
    assert serve(client, listener.accept()).body == b"once"


def close_while_in_flight(server, proxy, client, message):
    """The origin's kernel drops the request, which is then still on its way when the origin closes."""
    def reused():
        return proxy.metric("srt_proxy_upstream_connections_total", kind="reused")

    drop_all = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))
    server.socket.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", 1, ctypes.addressof(drop_all)))
    client.send(message)
    wait_until(lambda: reused() == 1)
    with socket.socket(fileno=server.socket.detach()) as closing:
        closing.shutdown(socket.SHUT_RDWR)
        closing.setsockopt(socket.SOL_SOCKET, SO_DETACH_FILTER, 0)


@pytest.mark.parametrize("message, body", [
    (lambda url: post(url, None), b""),
    (post, b"once"),
    (lambda url: request(url, "Transfer-Encoding: chunked", method="POST") + b"4\r\nonce\r\n0\r\n\r\n", b"once"),
], ids=["no body", "length", "chunked"])
def test_a_post_that_crossed_the_close_goes_to_a_new_connection(proxy, pooled, listener, message, body):
    client, server = pooled(PATIENT)
    close_while_in_flight(server, proxy, client, message(listener.url()))
    seen = serve(client, listener.accept())
    assert (seen.method, seen.body) == ("POST", body)


def test_one_that_is_too_long_to_be_kept_finds_its_own_connection_closed(proxy, pooled, listener):
    client, server = pooled(PATIENT)
    close_while_in_flight(server, proxy, client, post(listener.url(), bytes(20_000)))
    assert client.read_to_end() == b""
    assert not listener.has_waiting_connection()


@pytest.mark.parametrize("read", [False, True], ids=["unread", "read"])
def test_a_post_that_meets_a_reset_is_not_sent_again_and_its_client_is_closed(pooled, listener, read):
    client, server = pooled(PATIENT)
    client.send(post(listener.url(), None))
    assert server.read_request() if read else not server.is_quiet(5)
    server.reset()
    assert client.read_to_end() == b""
    assert not listener.has_waiting_connection()


def test_an_origin_that_half_closes_and_still_reads_gets_a_post_only_once(pooled, listener):
    client, server = pooled(PATIENT)
    client.send(post(listener.url(), None))
    assert not server.is_quiet(5)
    server.half_close()
    assert server.read_request().method == "POST"
    assert client.read_response().status == 502
    assert not listener.has_waiting_connection()


APPLICATION = """
def application(environment, start):
    body = environment["wsgi.input"].read() + b" " + environment["REMOTE_PORT"].encode()
    start("200 OK", [("Content-Length", str(len(body)))])
    return [body]
"""


def test_a_post_keeps_clear_of_the_moment_at_which_gunicorn_closes(proxy, listener, keep, tmp_path):
    (tmp_path / "echo.py").write_text(APPLICATION)
    fd = listener.socket.fileno()
    gunicorn = keep(subprocess.Popen(["gunicorn", "--threads=2", "--keep-alive=1", f"--bind=fd://{fd}", "echo"],
                                     cwd=tmp_path, pass_fds=[fd]))
    try:
        answers = []
        for pause in 0, 0.95:
            time.sleep(pause)
            answers.append(proxy.client().exchange(post(listener.url())).body.split())
    finally:
        gunicorn.terminate()
    (first, first_port), (second, second_port) = answers
    assert first == second == b"once" and first_port != second_port
