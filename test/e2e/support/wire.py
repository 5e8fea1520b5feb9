"""One end of a stream socket, with just enough HTTP/1.1 to see exactly what the other end sent."""

import contextlib
import fcntl
import select
import socket
import struct
import termios
import time
from dataclasses import dataclass

from .waiting import PATIENCE


class Cut(Exception):
    """The stream ended before what was being read."""


@dataclass
class Message:
    """A request or a response. `head` is as it arrived; `body` has its chunking removed."""

    head: bytes
    body: bytes = b""
    trailers: bytes = b""
    complete: bool = False

    @property
    def start_line(self):
        return self.head.decode("latin-1").split("\r\n")[0]

    @property
    def fields(self):
        lines = self.head.decode("latin-1").split("\r\n")[1:-2]
        return [(name.lower(), value.strip(" \t")) for name, _, value in (line.partition(":") for line in lines)]

    def values(self, name):
        return [value for field, value in self.fields if field == name.lower()]

    def header(self, name):
        """The value of a field that must not be repeated, or None."""
        values = self.values(name)
        assert len(values) <= 1, f"{name} is repeated in {self.head}"
        return values[0] if values else None


@dataclass
class Request(Message):
    connection: int = 0  # Which of an origin's connections carried it, counted from 1.

    @property
    def method(self):
        return self.start_line.split(" ")[0]

    @property
    def target(self):
        return self.start_line.split(" ")[1]


class Response(Message):
    @property
    def status(self):
        return int(self.start_line.split(" ")[1])

    @property
    def phrase(self):
        return self.start_line.split(" ", 2)[2]


def _encode(start_line, headers, body):
    lines = [start_line, *headers]
    if body is not None:
        lines.append(f"Content-Length: {len(body)}")
    return "".join(line + "\r\n" for line in [*lines, ""]).encode("latin-1") + (body or b"")


def request(url, *headers, method="GET", body=None, version="1.1"):
    """The bytes of a request in absolute form. Host is added unless given, and Content-Length with a body."""
    if not any(header.lower().startswith("host:") for header in headers):
        headers = (f"Host: {url.split('/')[2] if '://' in url else url}", *headers)
    return _encode(f"{method} {url} HTTP/{version}", headers, body)


def response(*headers, status="200 OK", body=b""):
    """The bytes of a response. With body=None there is no Content-Length."""
    return _encode(f"HTTP/1.1 {status}", headers, body)


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


LAST_CHUNK = chunk(b"")


class Connection:
    def __init__(self, sock):
        self.socket = sock
        self.socket.settimeout(PATIENCE)
        self._buffer = bytearray()
        if sock.family != socket.AF_UNIX:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def send(self, data):
        self.socket.sendall(data)

    def trickle(self, data):
        """Sends a byte at a time, pausing so that the peer is likely to read each one alone."""
        for byte in data:
            self.send(bytes([byte]))
            time.sleep(0.001)

    def unacknowledged(self):
        return struct.unpack("i", fcntl.ioctl(self.socket, termios.TIOCOUTQ, bytes(4)))[0]

    def half_close(self):
        self.socket.shutdown(socket.SHUT_WR)

    def close(self):
        self.socket.close()

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def start_tls(self, context, **options):
        assert not self._buffer
        self.socket = context.wrap_socket(self.socket, **options)
        return self

    def is_quiet(self, seconds=0):
        """True if neither a byte nor the end arrives for that long."""
        poll = select.poll()
        poll.register(self.socket, select.POLLIN)
        return not self._buffer and not poll.poll(seconds * 1000)

    def read_some(self):
        """The next bytes, or none at the end of the stream. A reset raises ConnectionResetError."""
        return self._take(len(self._buffer)) or self.socket.recv(1 << 18)

    def read(self, count):
        while len(self._buffer) < count:
            self._fill()
        return self._take(count)

    def read_through(self, delimiter):
        while (found := self._buffer.find(delimiter)) < 0:
            self._fill()
        return self._take(found + len(delimiter))

    def read_to_end(self):
        """Everything up to an orderly end. A reset raises ConnectionResetError."""
        return b"".join(iter(self.read_some, b""))

    def read_to_any_end(self):
        """Everything up to an orderly end or a reset."""
        data = bytearray()
        with contextlib.suppress(ConnectionResetError):
            while piece := self.read_some():
                data += piece
        return bytes(data)

    def read_request_head(self):
        return Request(self.read_through(b"\r\n\r\n"))

    def read_response_head(self):
        return Response(self.read_through(b"\r\n\r\n"))

    def read_request(self):
        return self.read_body(self.read_request_head())

    def read_response(self):
        """A whole response. For one that has no body (to HEAD or CONNECT; 1xx, 204, 304) read only the head."""
        return self.read_body(self.read_response_head())

    def body_pieces(self, message):
        """Yields the body as it arrives. Raises Cut or ConnectionResetError if it is not whole."""
        length, coding = message.header("Content-Length"), message.header("Transfer-Encoding")
        if coding is not None:
            assert (coding, length) == ("chunked", None), f"bad framing in {message.head}"
            while size := int(self.read_through(b"\r\n"), 16):
                yield from self._pieces(size)
                assert self.read(2) == b"\r\n"
            while (line := self.read_through(b"\r\n")) != b"\r\n":
                message.trailers += line
        elif length is not None:
            yield from self._pieces(int(length))
        elif isinstance(message, Response):
            yield from iter(self.read_some, b"")

    def read_body(self, message):
        message.body = b"".join(self.body_pieces(message))
        message.complete = True
        return message

    def exchange(self, request_bytes):
        self.send(request_bytes)
        return self.read_response()

    def _pieces(self, count):
        while count:
            if not self._buffer:
                self._fill()
            piece = self._take(count)
            count -= len(piece)
            yield piece

    def _fill(self):
        data = self.socket.recv(1 << 18)
        if not data:
            raise Cut(f"the stream ended with {bytes(self._buffer[:200])} unread")
        self._buffer += data

    def _take(self, count):
        data = bytes(self._buffer[:count])
        del self._buffer[:count]
        return data
