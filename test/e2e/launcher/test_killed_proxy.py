"""The death of a private proxy resets what it carried, inside the sandbox and outside."""

import os
import signal
import socket

import pytest
from support.daemons import free_port
from support.wire import Connection

READ_TO_THE_END = """
print(peer.recv(4).decode(), flush=True)
try:
    print(peer.recv(1))
except ConnectionResetError:
    print("reset")
"""
DIAL = "import socket, sys; peer = socket.create_connection((sys.argv[1], int(sys.argv[2])))"
ACCEPT = """import socket
server = socket.create_server(("127.0.0.1", 8000))
print("up", flush=True)
peer, _ = server.accept()"""


def assert_killing_resets(box, launcher, outside):
    outside.send(b"half")
    assert launcher.stdout.readline() == "half\n"
    [proxy] = [pid for pid, name in box.children(launcher.pid).items() if name == "srt-proxy"]
    os.kill(proxy, signal.SIGKILL)
    assert launcher.stdout.readline() == "reset\n"
    with pytest.raises(ConnectionResetError):
        outside.read_to_end()


@pytest.mark.parametrize("host", ["origin.test", "127.0.0.1"], ids=["transparent", "local-port"])
def test_a_connection_from_inside(box, names, listener, host):
    network = {"allowedDomains": ["origin.test", "127.0.0.1"]}
    if host == "127.0.0.1":
        network = {"allowLocalPorts": [listener.port]}
    launcher = box.spawn(box.argv("python3", "-c", DIAL + READ_TO_THE_END, host, str(listener.port), network=network))
    assert_killing_resets(box, launcher, listener.accept())


def test_a_connection_to_a_published_port(box, keep):
    port = free_port()
    launcher = box.spawn_until_up(box.argv("--publish", f"{port}:8000", "python3", "-c", ACCEPT + READ_TO_THE_END))
    assert_killing_resets(box, launcher, keep(Connection(socket.create_connection(("127.0.0.1", port)))))
