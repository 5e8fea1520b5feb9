"""What healthy clients do. Each function uses one connection, and returns how many bytes were checked."""

import random

import bodies
from bodies import Body
from ledger import expect
from rig import TERMINATED, Rig
from routes import ROUTES, open_route, open_terminated
from support.bulk import MIB
from support.http2 import Peer


def small_requests(rig: Rig, way: str) -> int:
    with open_route(rig, way) as route:
        return sum(random.choice([route.download, route.upload])(bodies.small()) for _ in range(random.randint(1, 8)))


def bulk_transfers(rig: Rig) -> int:
    with open_route(rig, random.choice(ROUTES)) as route:
        return route.download(bodies.bulk()) + route.upload(bodies.bulk())


def http2_streams(rig: Rig) -> int:
    """Downloads side by side, with an upload among them and one that the origin cuts."""
    wanted = [*(bodies.small() for _ in range(4)), Body(random.randrange(MIB)), Body(100_000, cut="close")]
    with rig.client() as client:
        open_terminated(rig, client, "h2")
        peer = Peer(client)
        streams = {peer.request(body.path, authority=TERMINATED): body for body in wanted}
        checked = _upload_stream(peer, Body(random.randrange(MIB // 2)))
        return checked + sum(_check_stream(peer, stream, body) for stream, body in streams.items())


def _upload_stream(peer: Peer, body: Body) -> int:
    length = [("content-length", str(body.size))] if body.framing == "sized" else []
    stream = peer.request(body.path, *length, method="PUT", authority=TERMINATED, end=False)
    peer.send(stream, body.content(), end=True)
    expect("the receipt for an upload", bytes(peer.whole(stream).body), body.path.encode())
    return body.size


def _check_stream(peer: Peer, stream: int, body: Body) -> int:
    answer = peer.whole(stream)
    if answer.fields:  # A reset may overtake the head.
        expect(f"the status for {body}", answer.status, 200)
    return body.check(bytes(answer.body), looked_complete=answer.ended)
