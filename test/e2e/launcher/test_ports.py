"""allowLocalPorts leads from the sandbox's loopback to the host's, and --publish the other way."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.daemons import free_port, is_listening
from support.programs import output_of
from support.servers import Origin
from support.waiting import PATIENCE

ECHO_SERVER = """
import socket, socketserver, sys

class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(65536):
            self.request.sendall(data)

class Server(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
    request_queue_size = 1024

server = Server((sys.argv[1], int(sys.argv[2])), Echo)
print("up", flush=True)
server.serve_forever()
"""


@pytest.mark.parametrize("transparent", [True, False])
@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_a_listed_port_is_reached_at_localhost_and_no_other_is(box, keep, listener, address, transparent):
    origin = keep(Origin(address))
    network = {"allowLocalPorts": [origin.port], "transparent": transparent}
    urls = " ".join(origin.url(host=host) for host in ("localhost", "127.0.0.1", "[::1]"))
    assert box.ok(f"curl -fsS {urls}", network=network) == origin.GREETING.decode() * 3
    for place in (f"127.0.0.1/{listener.port}", f"127.0.0.2/{origin.port}"):
        assert "Connection refused" in box.run(f": > /dev/tcp/{place}", network=network).stderr
    assert not listener.was_dialled()


def test_a_listed_port_is_not_thereby_open_to_proxied_requests(box, origin):
    script = f"curl -s --noproxy '' -o /dev/null -w '%{{http_code}}' {origin.url(host='localhost')}"
    assert box.ok(script, network={"allowLocalPorts": [origin.port]}) == "403"


def test_a_listed_port_with_no_server_resets(box):
    port = free_port()
    assert "reset" in box.run(f"cat < /dev/tcp/127.0.0.1/{port}", network={"allowLocalPorts": [port]}).stderr


def test_as_many_ports_as_the_limits_allow(box, origin):
    flags = [f"--publish={port}" for port in range(20000, 20064)]
    ports = [*range(21000, 21255), origin.port]
    result = box.execute(box.argv(*flags, "curl", "-fsS", origin.url(), network={"allowLocalPorts": ports}))
    assert (result.stdout, result.stderr) == (origin.GREETING.decode(), "")
    assert "more than 256 ports" in box.run("true", network={"allowLocalPorts": [*ports, 2000]}).stderr


def serve(box, flag, address, port, **settings):
    argv = box.argv("--publish", flag, "python3", "-c", ECHO_SERVER, address, str(port), **settings)
    return box.spawn_until_up(argv)


def echoed(address, port, data):
    with socket.create_connection((address, port), timeout=PATIENCE) as peer, ThreadPoolExecutor() as pool:
        pool.submit(lambda: (peer.sendall(data), peer.shutdown(socket.SHUT_WR)))
        return peer.makefile("rb").read()


@pytest.mark.parametrize("address", ["127.0.0.1", "::1", "0.0.0.0"])
def test_a_published_server_is_reached_on_the_hosts_loopback_only(box, address):
    port, data = free_port(), os.urandom(4 << 20)
    process = serve(box, f"{port}:8000", address, 8000)
    assert "srt-proxy" not in box.children(process.pid).values()
    assert echoed("127.0.0.1", port, data) == data and echoed("::1", port, b"six") == b"six"
    listening = output_of("ss", "--no-header", "--listening", "--tcp", "--numeric", "sport", f":{port}")
    assert {line.split()[3] for line in listening.splitlines()} == {f"127.0.0.1:{port}", f"[::1]:{port}"}
    process.terminate()
    process.wait()
    assert not is_listening(port)


def test_many_clients_at_once(box):
    port = free_port()
    serve(box, str(port), "127.0.0.1", port, network={"transparent": False})
    peers = [socket.create_connection(("127.0.0.1", port), timeout=PATIENCE) for _ in range(400)]
    for number, peer in enumerate(peers):
        peer.sendall(b"%3d" % number)
    for number, peer in enumerate(peers):
        with peer:
            assert peer.recv(3) == b"%3d" % number


def test_a_published_port_with_no_server_resets(box):
    port = free_port()
    box.spawn_until_up(box.argv("--publish", f"{port}:8000", "-c", "echo up; read"))
    with pytest.raises(ConnectionResetError):
        socket.create_connection(("127.0.0.1", port), timeout=PATIENCE).recv(1)


def test_a_servers_last_answer_arrives_though_it_ends_at_once(box):
    port, size = free_port(), 2 << 20
    source = ("import os, socket; server = socket.create_server(('', 8000)); print('up', flush=True);"
              f"server.accept()[0].sendall(bytes({size})); os._exit(0)")
    box.spawn_until_up(box.argv("--publish", f"{port}:8000", "python3", "-c", source))
    with socket.create_connection(("127.0.0.1", port), timeout=PATIENCE) as peer:
        assert len(peer.makefile("rb").read()) == size


def test_a_port_that_is_taken_stops_the_launch(box, listener):
    result = box.execute(box.argv("--publish", f"{listener.port}:8000", "echo", "ran"))
    assert (result.returncode, result.stdout) == (1, "")
    assert f"the host's port {listener.port}: Address already in use" in result.stderr


def test_the_plan_shows_the_ports_and_opens_none(box, listener):
    argv = box.argv("--dry-run", "--publish", f"{listener.port}:80", network={"allowLocalPorts": [5432]})
    assert {"local     5432", f"published {listener.port} -> 80", "replaced  /etc/hosts",
            "network   transparent, if the kernel can"} <= set(box.execute(argv).stdout.splitlines())
