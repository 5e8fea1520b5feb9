"""The scenario that describes, without figures to compare, how a proxy takes bad conditions."""

import itertools
import socket
import ssl
import struct
import threading
import time
from base64 import b64encode
from contextlib import ExitStack, suppress
from http.client import HTTPException, HTTPResponse

from layout import DYING_HTTP_PORT, DYING_TLS_PORT, FILE_SIZES, HOST, WORK
from peer import Peer, Via
from results import Results, Schedule
from servers import running

ROUTES: list[tuple[str, Via, bool]] = [
    ("tunnel", "connect", False),
    ("plain", "forward", False),
    ("tls", "connect", True),
]
FRAMINGS = {
    "length": b"Content-Length: 8192\r\n\r\n",
    "chunked": b"Transfer-Encoding: chunked\r\n\r\n2000\r\n",
    "unframed": b"Connection: close\r\n\r\n",
}
DEATHS = ["length-fin", "length-rst", "chunked-fin", "chunked-rst", "unframed-rst"]


def measure(names: list[str], _: Schedule) -> Results:
    for port in (DYING_HTTP_PORT, DYING_TLS_PORT):
        listener = socket.create_server(("127.0.0.1", port))
        threading.Thread(target=_serve_and_die, args=(listener, port == DYING_TLS_PORT), daemon=True).start()
    results = Results()
    for name, (route, via, tls) in itertools.product(names, ROUTES):
        if route == "tunnel" and (name == "direct" or name.endswith("-decider")):
            continue
        with results.row(f"{name} {route}") as row, running(name, via, tls, 2000 if name == "ref" else None) as peer:
            _describe(peer, row.notes)
    return results


def _describe(peer: Peer, notes: dict[str, str]) -> None:
    _get(peer, peer.origin_port, "/small").read()
    notes["slow reader"] = _slow_reader(peer)
    notes["origin dies"] = ", ".join(f"{death}: {_origin_dies(peer, death)}" for death in DEATHS)
    if peer.tls and peer.name != "direct":
        notes["1,000 tunnels" + (f" (maxTunnels {peer.max_tunnels})" if peer.max_tunnels else "")] = _crowd(peer)
        time.sleep(0.3)
    body = _get(peer, peer.origin_port, "/small").read()
    notes["afterwards"] = "serves" if len(body) == FILE_SIZES["small"] else "BROKEN"


def _slow_reader(peer: Peer) -> str:
    kib_before, received = peer.pss_kib(), 0
    with _get(peer, peer.origin_port, "/huge") as response:
        for _ in range(6):
            received += len(response.read(8192))
            time.sleep(0.1)
        grew = (peer.pss_kib() - kib_before) / 1024
        while chunk := response.read(1 << 20):
            received += len(chunk)
    body = "whole" if received == FILE_SIZES["huge"] else "SHORT"
    return f"96 MiB offered, read at 80 kB/s: PSS {grew:+.1f} MiB; body then {body}"


def _origin_dies(peer: Peer, death: str) -> str:
    try:
        with _get(peer, DYING_TLS_PORT if peer.tls else DYING_HTTP_PORT, "/" + death) as response:
            response.read()
    except TimeoutError:
        return "HANGS"
    except (OSError, RuntimeError, HTTPException) as error:
        return type(error).__name__
    return "LOOKS COMPLETE"


def _crowd(peer: Peer) -> str:
    kib_before, load = peer.pss_kib(), peer.load("open", 1000, 5)
    text = f"{load.ops} opened in {load.secs:.1f} s"
    if not load.errors:  # Now all at once, opening any that are missing.
        load = peer.load("reuse", 1000, 1)
        text += f"; all 1,000 busy: {load.ops / load.secs:.0f} req/s, p99 {load.p99_ms:.0f} ms"
    grew, alive = (peer.pss_kib() - kib_before) / 1024, peer.close_held()
    failed = f"{load.errors} failed ({load.error})" if load.errors else "none failed"
    return f"{text}; {failed}; {alive} open at the end; PSS {grew:+.0f} MiB"


def _get(peer: Peer, port: int, path: str) -> HTTPResponse:
    """A blocking GET through the peer. The body is left unread."""
    stream = socket.create_connection(("127.0.0.1", port if peer.via == "none" else peer.port), timeout=2)
    token = b64encode(f"{peer.user}:{peer.password}".encode()).decode()
    credentials = f"Proxy-Authorization: Basic {token}\r\n" if peer.user else ""
    authority = f"{HOST}:{port}"
    if peer.via == "connect":
        stream.sendall(f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n{credentials}\r\n".encode())
        if b" 200" not in (reply := stream.recv(4096)):
            raise RuntimeError(f"CONNECT: {reply[:60]!r}")
        credentials = ""
    elif peer.via == "forward":
        path = f"http://{authority}{path}"
    if peer.tls:
        context = ssl.create_default_context(cafile=peer.ca)
        stream = context.wrap_socket(stream, server_hostname=HOST, suppress_ragged_eofs=False)
    with stream:
        stream.sendall(f"GET {path} HTTP/1.1\r\nHost: {authority}\r\n{credentials}\r\n".encode())
        response = HTTPResponse(stream)
    response.begin()
    if response.status != 200:
        raise RuntimeError(f"status {response.status}")
    return response


def _serve_and_die(listener: socket.socket, tls: bool) -> None:
    """Answers /FRAMING-HOW with the start of a body, then goes away with a FIN or a RST."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(WORK / "origin.pem")
    while True:
        with suppress(OSError, IndexError), ExitStack() as stack:
            stream = stack.enter_context(listener.accept()[0])
            stream.settimeout(1)
            if tls:
                stream = stack.enter_context(context.wrap_socket(stream, server_side=True))
            framing, how = stream.recv(4096).split()[1].decode()[1:].split("-")
            stream.sendall(b"HTTP/1.1 200 OK\r\n" + FRAMINGS[framing] + b"x" * 4096)
            time.sleep(0.05)
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", how == "rst", 0))
