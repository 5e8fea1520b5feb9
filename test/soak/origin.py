"""The origins. They keep nothing of past requests."""

import contextlib
import hashlib
import socket
import ssl
import threading

import decider
import transfer
from bodies import Body
from ledger import Ledger
from support.http2 import Peer
from support.servers import Listener
from support.wire import Connection, Cut, response


class Origin:
    """Sends, or checks, the body that a request's path describes."""

    def __init__(self, ledger: Ledger, tls: ssl.SSLContext | None = None) -> None:
        self._ledger, self._tls, self._listener = ledger, tls, Listener()
        self._listener.socket.settimeout(None)
        self.port: int = self._listener.port
        threading.Thread(target=self._accept_all, daemon=True).start()

    def _accept_all(self) -> None:
        with self._ledger.recording("the origin"):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.socket.accept()[0]], daemon=True).start()

    def _serve(self, accepted: socket.socket) -> None:
        # A broken connection is its client's to judge: many are broken on purpose.
        with self._ledger.recording("the origin"), contextlib.suppress(OSError, Cut):
            with Connection(accepted) as connection:
                connection.socket.settimeout(None)
                if self._tls:
                    connection.start_tls(self._tls, server_side=True)
                self._converse(connection)

    def _converse(self, connection: Connection) -> None:
        while not _answer(connection).cut:
            pass


class Http2Origin(Origin):
    """Answers with a receipt for the secret and the decider's header."""

    def _converse(self, connection: Connection) -> None:
        peer = Peer(connection, client_side=False)
        with contextlib.suppress(AssertionError):  # That is how a peer says that the connection has closed.
            while stream := peer.accept():
                request = peer.streams[stream]
                peer.respond(stream, body=receipt(request.header("authorization"), request.header(decider.HEADER)))


def receipt(*values: str | None) -> bytes:
    """A digest, since the proxy would hide the secret itself."""
    return hashlib.sha256(repr(values).encode()).hexdigest().encode()


def _answer(connection: Connection) -> Body:
    request = connection.read_request_head()
    body = Body.from_path(request.target)
    if request.method == "GET":
        transfer.send(connection, response(*body.headers, body=None), body)
    else:
        transfer.receive(connection, request, body)
        if not body.cut:
            connection.send(response(body=body.path.encode()))
    return body
