"""Nobody can take the death of the proxy for the end of the data."""

import signal
import socket

import pytest

from support.clients import Client
from support.wire import chunk, response


def assert_killing_resets(proxy, *ends):
    proxy.stop(signal.SIGKILL)
    for end in ends:
        with pytest.raises(ConnectionResetError):
            end.read_to_end()


def test_both_ends_of_a_tunnel(proxy, tunnel):
    client, server = tunnel
    server.send(b"half")
    assert client.read(4) == b"half"
    assert_killing_resets(proxy, client, server)


def test_the_open_direction_of_a_half_closed_tunnel(proxy, tunnel):
    client, server = tunnel
    client.half_close()
    assert server.read_to_end() == b""
    assert_killing_resets(proxy, client)


def test_a_response_and_an_upload(proxy, forward):
    client, server = forward("Transfer-Encoding: chunked", method="POST")
    client.send(chunk(b"half"))
    server.read_through(chunk(b"half"))
    server.send(response("Content-Length: 8", body=None) + b"half")
    client.read_through(b"half")
    assert_killing_resets(proxy, client, server)


def test_a_connection_that_was_waiting_on_an_inherited_listener(start_proxy, keep, listener):
    inherited = keep(socket.create_server(("127.0.0.1", 0)))
    client = keep(Client(inherited.getsockname()))
    proxy = start_proxy("--listen-fd", inherited.fileno(), allow=["127.0.0.1"], listen=[],
                        pass_fds=[inherited.fileno()])
    assert client.connect(listener.authority).status == 200
    assert_killing_resets(proxy, client)
