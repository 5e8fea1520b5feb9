"""What goes wrong on purpose. Each function checks the documented answer, and returns how many bytes it checked."""

import random
import time

import bodies
import transfer
from bodies import Body
from ledger import expect
from rig import DENIED, UNANSWERED, Rig
from routes import ROUTES, open_route
from support.bulk import MIB
from support.clients import HOST_UNREACHABLE, NOT_ALLOWED

STALL_SECONDS = 2
MORE_THAN_SOCKETS_HOLD = 24 * MIB


def cut_download(rig: Rig) -> int:
    """A reset may overtake the head. The client then gets 502, or in a tunnel the reset alone."""
    body = bodies.cut("sized", "chunked", "unframed")
    with open_route(rig, random.choice(ROUTES)) as route:
        if body.cut != "reset":
            return route.download(body)
        route.ask_for(body)
        try:
            head = route.client.read_response_head()
        except ConnectionResetError:
            return 0
        return 0 if head.status == 502 else transfer.receive(route.client, head, body)


def cut_upload(rig: Rig) -> int:
    """The origin judges this one."""
    with open_route(rig, random.choice(ROUTES)) as route:
        route.send(bodies.cut("sized", "chunked"))
    return 0


def stalled_reader(rig: Rig) -> int:
    """It then reads on, or leaves the proxy holding bytes that must reach nobody else."""
    body = Body(MORE_THAN_SOCKETS_HOLD)
    with open_route(rig, random.choice(ROUTES)) as route:
        route.ask_for(body)
        time.sleep(STALL_SECONDS)
        if random.getrandbits(1):
            return route.receive(body)
        route.client.reset()
    return 0


def silent_clients(rig: Rig) -> int:
    """Each read ends when the proxy closes the connection, and times out if it never does."""
    clients = {opening: rig.client() for opening in (b"", b"\x05\x01\x00", b"GET http://", b"CONNECT ")}
    for opening, client in clients.items():
        client.send(opening)
    for client in clients.values():
        with client:
            client.read_to_any_end()
    return 0


def refused_host(rig: Rig) -> int:
    return _expect_refusal(rig, random.choice([DENIED, f"{_new_label()}.unlisted.test"]), 403, NOT_ALLOWED)


def unknown_name(rig: Rig) -> int:
    return _expect_refusal(rig, f"{_new_label()}.soak.test", 502, HOST_UNREACHABLE, "plain", "socks")


def unanswered_lookup(rig: Rig) -> int:
    return _expect_refusal(rig, UNANSWERED, 502, HOST_UNREACHABLE, "plain", "socks")


def _new_label() -> str:
    """Never the same twice, so that anything kept for each name shows as growth."""
    return f"n{random.getrandbits(64):x}"


def _expect_refusal(rig: Rig, host: str, status: int, socks_reply: int, *ways: str) -> int:
    # A CONNECT that may be terminated has its 200 before any lookup, so only the lists can refuse it.
    way = random.choice(ways or ("plain", "connect", "socks"))
    with rig.client() as client:
        if way == "socks":
            expect(f"the SOCKS reply for {host}", client.socks(host, 80), socks_reply)
        else:
            answer = client.get(f"http://{host}/") if way == "plain" else client.connect(f"{host}:80")
            expect(f"the status for {host} ({way})", answer.status, status)
    return 0
