"""The ways through the proxy to an origin."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

import transfer
from bodies import Body
from ledger import expect
from rig import OPAQUE, TERMINATED, Rig
from support.clients import SUCCEEDED, Client
from support.wire import request

ROUTES = ("plain", "connect", "socks", "tls")


def open_tunnel(client: Client, protocol: str, host: str, port: int) -> None:
    if protocol == "socks":
        expect("the SOCKS reply", client.socks(host, port), SUCCEEDED)
    else:
        expect("the answer to CONNECT", client.connect(f"{host}:{port}").status, 200)


def open_terminated(rig: Rig, client: Client, version: str) -> None:
    open_tunnel(client, "connect", TERMINATED, rig.tls_origin.port)
    client.start_tls(rig.tls[version], server_hostname=TERMINATED, suppress_ragged_eofs=False)


@dataclass
class Route:
    """A connection that takes HTTP/1.1 requests. `download` and `upload` return how many bytes were checked."""

    client: Client
    authority: str
    absolute: bool = False

    def ask_for(self, body: Body) -> None:
        self.client.send(self._head("GET", body))

    def receive(self, body: Body) -> int:
        head = self.client.read_response_head()
        expect(f"the status for {body}", head.status, 200)
        return transfer.receive(self.client, head, body)

    def download(self, body: Body) -> int:
        self.ask_for(body)
        return self.receive(body)

    def send(self, body: Body) -> None:
        transfer.send(self.client, self._head("PUT", body, *body.headers), body)

    def upload(self, body: Body) -> int:
        self.send(body)
        receipt = self.client.read_response()
        expect("the receipt for an upload", (receipt.status, receipt.body), (200, body.path.encode()))
        return body.size

    def _head(self, method: str, body: Body, *headers: str) -> bytes:
        target = f"http://{self.authority}{body.path}" if self.absolute else body.path
        return bytes(request(target, f"Host: {self.authority}", *headers, method=method))


@contextlib.contextmanager
def open_route(rig: Rig, name: str) -> Iterator[Route]:
    with rig.client() as client:
        if name == "tls":
            open_terminated(rig, client, "http/1.1")
            yield Route(client, f"{TERMINATED}:{rig.tls_origin.port}")
            return
        if name != "plain":
            open_tunnel(client, name, OPAQUE, rig.origin.port)
        yield Route(client, f"{OPAQUE}:{rig.origin.port}", absolute=name == "plain")
