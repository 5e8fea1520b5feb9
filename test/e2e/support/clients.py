"""Raw HTTP and SOCKS5 clients, which send exactly what the test spells."""

import socket
import struct

from .wire import Connection, request

NO_LOGIN, LOGIN = 0, 2
CONNECT, BIND, UDP_ASSOCIATE = 1, 2, 3
SUCCEEDED, NOT_ALLOWED, HOST_UNREACHABLE, COMMAND_NOT_SUPPORTED = 0, 2, 4, 7


def socks_request(host, port, command=CONNECT):
    """`host` is sent as a name if it is str or bytes, and as an address if it comes from `ipaddress`."""
    if isinstance(host, (str, bytes)):
        name = host.encode() if isinstance(host, str) else host
        address = bytes([3, len(name)]) + name
    else:
        address = bytes([1 if host.version == 4 else 4]) + host.packed
    return bytes([5, command, 0]) + address + struct.pack("!H", port)


class Client(Connection):
    """A connection to a proxy at (host, port), or at the path of a Unix socket."""

    def __init__(self, address):
        if isinstance(address, tuple):
            super().__init__(socket.create_connection(address))
        else:
            sock = socket.socket(socket.AF_UNIX)
            sock.connect(str(address))
            super().__init__(sock)

    def get(self, url, *headers):
        return self.exchange(request(url, *headers))

    def connect(self, authority, *headers):
        """Sends CONNECT and returns the response, with its body if it is a refusal."""
        self.send(request(authority, *headers, method="CONNECT"))
        answer = self.read_response_head()
        return answer if answer.status == 200 else self.read_body(answer)

    def socks_greet(self, methods=(NO_LOGIN,)):
        """Returns the method that the proxy chose, having logged in if it asked for that."""
        self.send(bytes([5, len(methods), *methods]))
        version, method = self.read(2)
        assert version == 5
        if method == LOGIN:
            self.send(b"\x01\x04user\x08password")
            assert self.read(2) == b"\x01\x00"
        return method

    def read_socks_reply(self):
        reply = self.read(10)
        assert reply[:1] + reply[2:] == b"\x05\x00\x01" + bytes(6), "the bound address is always 0.0.0.0:0"
        return reply[1]

    def socks(self, host, port, methods=(NO_LOGIN,), command=CONNECT):
        """Greets, sends one request and returns the reply code."""
        assert self.socks_greet(methods) in methods
        self.send(socks_request(host, port, command))
        return self.read_socks_reply()


def is_accepting(address):
    try:
        Client(address).close()
    except (ConnectionRefusedError, ConnectionResetError):
        return False
    return True
