"""A proxy in decider mode, with the test playing the decider."""

import json
import os
import socket

import pytest

from support.ca import Authority
from support.proxy import Proxy
from support.wire import Connection, request

NAME = "origin.test"


class Decider(Connection):
    """The decider's end of the link."""

    @staticmethod
    def frame(**message):
        payload = json.dumps(message).encode()
        return len(payload).to_bytes(4, "big") + payload

    @classmethod
    def hello(cls, allow=(NAME, "127.0.0.1"), deny=()):
        return cls.frame(t="hello", proto=1, allowedDomains=list(allow), deniedDomains=list(deny))

    @classmethod
    def verdict(cls, asked, action, **fields):
        return cls.frame(t="verdict", id=asked["id"], action=action, **fields)

    def next(self):
        return json.loads(self.read(int.from_bytes(self.read(4), "big")))

    def answer(self, action, **fields):
        """Gives this verdict on the next frame, and returns that frame."""
        asked = self.next()
        self.send(self.verdict(asked, action, **fields))
        return asked


class DecidedProxy(Proxy):
    """Has its `decider`, if the test plays that, and the `authority` that signs its leaves."""

    def secure(self, port, host=NAME):
        return self.tunnel(host, port).start_tls(self.authority.client_context(), server_hostname=host)

    def assert_nothing_was_asked(self):
        """The link is alive, and its next frame is about a request that is made only now."""
        with self.client() as client:
            client.send(request(f"http://{NAME}/marker"))
            assert self.decider.answer("deny", status=418).get("path") == "/marker"
            assert client.read_response().status == 418


class Route:
    """Plain or tunnelled requests to one origin."""

    def __init__(self, origin, tunnelled):
        self.origin, self.tunnelled = origin, tunnelled
        self.authority = f"{NAME}:{origin.port}"

    def connect(self, proxy):
        return proxy.secure(self.origin.port) if self.tunnelled else proxy.client()

    def request(self, path="/", *headers, **options):
        target = path if self.tunnelled else f"http://{self.authority}{path}"
        return request(target, f"Host: {self.authority}", *headers, **options)

    def send(self, proxy, path="/", *headers, **options):
        """Returns the new connection on which it was sent."""
        client = self.connect(proxy)
        client.send(self.request(path, *headers, **options))
        return client

    def allowed(self, proxy, path="/", *headers, **options):
        client = self.send(proxy, path, *headers, **options)
        proxy.decider.answer("allow")
        return client


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """The proxy's own, which is not the one that its origins' certificates come from."""
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def frames():
    return Decider


@pytest.fixture
def ca_fd(keep, authority):
    """ca_fd() is a pipe that holds the authority's certificate and key."""
    def open_pipe():
        read, write = os.pipe()
        with open(write, "wb") as file:
            file.write(authority.cert_path.read_bytes() + authority.key_path.read_bytes())
        return keep(open(read, "rb")).fileno()

    return open_pipe


@pytest.fixture
def start_linked(keep, hosts, ca, authority, ca_fd):
    """Starts a proxy whose link is among the flags."""
    hosts.set(NAME, "127.0.0.1")

    def start(*flags, with_ca=True, workers=1, pass_fds=(), **options):
        if with_ca:
            pass_fds = (*pass_fds, ca_fd())
            flags += ("--ca-fd", pass_fds[-1])
        proxy = keep(DecidedProxy("--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0", "--workers", workers,
                                  "--upstream-ca", ca.cert_path, *flags, pass_fds=pass_fds, **options))
        proxy.authority = authority
        return proxy

    return start


@pytest.fixture
def start_proxy(keep, start_linked):
    """Starts a proxy whose decider, played by the test, has sent these lists."""
    def start(*flags, allow=(NAME, "127.0.0.1"), deny=(), **options):
        ours, theirs = socket.socketpair()
        decider = keep(Decider(ours))
        decider.send(Decider.hello(allow, deny))
        with theirs:
            proxy = start_linked("--decider-fd", theirs.fileno(), *flags, pass_fds=[theirs.fileno()], **options)
        assert decider.next() == {"t": "hello", "proto": 1}
        proxy.decider = decider
        return proxy

    return start


@pytest.fixture
def proxy(start_proxy):
    return start_proxy()


@pytest.fixture
def plain(origin):
    return Route(origin, tunnelled=False)


@pytest.fixture
def tunnelled(tls_origin):
    return Route(tls_origin, tunnelled=True)


@pytest.fixture(params=["plain", "tunnelled"])
def route(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def refusal():
    """refusal(response) is its status and its X-Deny-Reason."""
    def describe(answer):
        assert answer.header("X-Proxy-Error") is None
        return answer.status, answer.header("X-Deny-Reason")

    return describe
