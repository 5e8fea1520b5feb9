"""Origins on loopback: one that the test drives by hand, and some that serve by themselves."""

import contextlib
import select
import socket
import threading

from .programs import output_of
from .waiting import PATIENCE
from .wire import Connection, Cut, response


class Listener:
    """A listening socket. The test accepts, and then plays the origin's part itself."""

    def __init__(self, host="127.0.0.1", port=0, backlog=1024):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.socket = socket.create_server((host, port), family=family, backlog=backlog)
        self.socket.settimeout(PATIENCE)
        self.host, self.port = host, self.socket.getsockname()[1]
        self.authority = f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"
        self.connections = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def url(self, path="/", host=None, scheme="http"):
        return f"{scheme}://{f'{host}:{self.port}' if host else self.authority}{path}"

    def accept(self):
        self.connections.append(Connection(self.socket.accept()[0]))
        return self.connections[-1]

    def has_waiting_connection(self):
        poll = select.poll()
        poll.register(self.socket, select.POLLIN)
        return bool(poll.poll(0))

    def was_dialled(self):
        return self.has_waiting_connection() or bool(self.connections)

    def close(self):
        self.socket.close()
        for connection in self.connections:
            connection.close()


class Blackhole(Listener):
    """An address that never answers a dial: its accept queue is full, so the kernel drops each SYN."""

    def __init__(self, host="127.0.0.1", port=0):
        super().__init__(host, port, backlog=0)
        self.connections.append(Connection(socket.create_connection((host, self.port))))

    def is_being_dialled(self):
        return bool(output_of("ss", "--no-header", "--tcp", "state", "syn-sent", "dst", self.authority))


class Server(Listener):
    """Calls `serve` in a new thread for each connection."""

    def __init__(self, host="127.0.0.1", port=0):
        super().__init__(host, port)
        self.socket.settimeout(None)
        self._threads = []
        self._acceptor = threading.Thread(target=self._accept_all, daemon=True)
        self._acceptor.start()

    def serve(self, connection):
        raise NotImplementedError

    def close(self):
        self.socket.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        for connection in self.connections:
            with contextlib.suppress(OSError):
                connection.socket.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            thread.join(PATIENCE)
        super().close()

    def _accept_all(self):
        with contextlib.suppress(OSError):
            while True:
                self._threads.append(threading.Thread(target=self._run, args=[self.accept()], daemon=True))
                self._threads[-1].start()

    def _run(self, connection):
        connection.socket.settimeout(None)
        with connection, contextlib.suppress(OSError, Cut):
            self.serve(connection)


class Echo(Server):
    """Sends back every byte, and closes after its client does."""

    def serve(self, connection):
        while data := connection.read_some():
            connection.send(data)


class Origin(Server):
    """An HTTP origin, or with `tls` an HTTPS one, that lists in `requests` each request whose head arrived."""

    GREETING = b"hello from the origin\n"

    def __init__(self, host="127.0.0.1", port=0, tls=None):
        self.requests = []
        self._tls = tls
        self._replies = {}
        self._headers = ["Content-Type: text/plain"]
        super().__init__(host, port)

    def url(self, path="/", host=None):
        return super().url(path, host, "https" if self._tls else "http")

    def reply(self, path, script, close=False):
        """Answers `path` with these raw bytes, or by calling script(request, connection)."""
        self._replies[path] = (script, close)

    def announce_timeout(self):
        """Otherwise a request that cannot be repeated reuses a connection only if it comes at once."""
        self._headers.append("Keep-Alive: timeout=60")

    def default_reply(self, request):
        whole = response(*self._headers, body=self.GREETING)
        return whole.removesuffix(self.GREETING) if request.method == "HEAD" else whole

    def serve(self, connection):
        if self._tls:
            connection.start_tls(self._tls, server_side=True)
        while self._serve_request(connection):
            pass

    def _serve_request(self, connection):
        request = connection.read_request_head()
        request.connection = self.connections.index(connection) + 1
        self.requests.append(request)
        connection.read_body(request)
        script, close = self._replies.get(request.target.partition("?")[0]) or (self.default_reply(request), False)
        if callable(script):
            script(request, connection)
        else:
            connection.send(script)
        return not close and request.header("Connection") != "close"


@contextlib.contextmanager
def public_origin(names, hosts, ca):
    """One on port 443 under these names. A policy rightly keeps them from resolving to 127.0.0.0/8, so an address from
    a range for documentation is routed to the loopback interface of the tests' network namespace."""
    address = "203.0.113.80"
    route = ["local", address, "dev", "lo"]
    output_of("ip", "route", "add", *route)
    for name in names:
        hosts.set(name, address)
    try:
        with Origin(address, 443, tls=ca.server_context(*names)) as origin:
            yield origin
    finally:
        output_of("ip", "route", "delete", *route)
