"""An origin that sends, or checks, the body that a request's path describes. It keeps nothing of past requests."""

import contextlib
import socket
import ssl
import threading

import transfer
from bodies import Body
from ledger import Ledger
from support.servers import Listener
from support.wire import Connection, Cut, response


class Origin:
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
                while not _answer(connection).cut:
                    pass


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
