"""Sending and receiving a body over HTTP/1.1, at either end."""

import ssl

from bodies import Body
from support.bulk import send_all
from support.wire import Connection, Cut, Message

BROKEN = (Cut, ConnectionError, ssl.SSLError)


def send(connection: Connection, head: bytes, body: Body) -> None:
    connection.send(head)
    send_all(connection, body.on_the_wire())
    if body.cut == "reset":
        connection.reset()
    elif body.cut:
        connection.close()


def receive(connection: Connection, head: Message, body: Body) -> int:
    """Returns how many bytes it checked."""
    pieces = []
    try:
        for piece in connection.body_pieces(head):
            pieces.append(piece)
    except BROKEN:
        return body.check(b"".join(pieces), looked_complete=False)
    return body.check(b"".join(pieces))
