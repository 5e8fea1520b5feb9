"""The tunnels that stay open from start to end. Both ends are here, so they need no thread each."""

import itertools
import random

from bodies import Body
from ledger import Failure, expect
from rig import OPAQUE, PATIENCE, Rig
from routes import open_tunnel
from support.servers import Listener
from support.wire import Connection

COUNT = 8200
ROOM_FOR_TRAFFIC = 200

Tunnel = tuple[Connection, Connection]


class HeldTunnels:
    def __init__(self, rig: Rig) -> None:
        limit = rig.metric("srt_proxy_connections_limit")
        if limit < COUNT + ROOM_FOR_TRAFFIC:
            raise Failure(f"the proxy admits only {limit} connections: raise the hard limit on open files to 20000")
        with Listener() as listener:
            self._tunnels = [_open(rig, listener, ("connect", "socks")[number % 2]) for number in range(COUNT)]
            listener.connections.clear()  # They outlive it.
        self._turns = itertools.cycle(self._tunnels)

    def use_some(self) -> int:
        return sum(map(_use, itertools.islice(self._turns, 50)))

    def use_all(self) -> int:
        return sum(map(_use, self._tunnels))

    def close(self) -> None:
        """Nothing may be left over in either direction."""
        for ends in self._tunnels:
            for closer, other in _either_way_first(ends):
                closer.half_close()
                expect("what was left in a held tunnel", other.read_to_end(), b"")
            for end in ends:
                end.close()


def _open(rig: Rig, listener: Listener, protocol: str) -> Tunnel:
    client = rig.client()
    open_tunnel(client, protocol, OPAQUE, listener.port)
    server = listener.accept()
    server.socket.settimeout(PATIENCE)
    client.send(b"hello")  # An opening that began like TLS would be held back for its server name.
    expect("the first bytes of a held tunnel", server.read(5), b"hello")
    return client, server


def _either_way_first(ends: Tunnel) -> list[Tunnel]:
    return random.sample([ends, (ends[1], ends[0])], 2)


def _use(ends: Tunnel) -> int:
    checked = 0
    for sender, receiver in _either_way_first(ends):
        body = Body(random.randint(1, 4096))
        sender.send(body.content())
        checked += body.check(receiver.read(body.size))
    return checked
