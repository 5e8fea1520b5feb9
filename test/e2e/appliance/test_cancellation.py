"""Connections are given up at every wait, and each attempt still ends once, with the bytes that passed."""

import collections
import contextlib
import random
import ssl

import pytest

from support.clients import socks_request
from support.http2 import Peer, offering
from support.servers import Blackhole, Listener
from support.waiting import wait_until
from support.wire import request, response

DECLARED = 100_000  # More than any body gets to.


class Attempt:
    """Plays a client and its origin. Each way in is a generator that yields wherever the proxy is waiting."""

    def __init__(self, proxy, name, origin, ca, dns, dice):
        self.name, self.origin, self.ca, self.dns, self.dice = name, origin, ca, dns, dice
        self.client, self.server = proxy.client(), None
        self.authority = f"{name}:{origin.port}"
        self.begun = []  # The protocols of the records that the proxy has had reason to open.
        self.origin_got = self.origin_sent = 0

    def connect(self):
        yield from self._tunnel("connect", request(self.authority, method="CONNECT"), b"\r\n\r\n")

    def socks(self):
        self.client.socks_greet()
        yield from self._tunnel("socks", socks_request(self.name, self.origin.port), bytes(6))

    def http(self):
        yield from self._request(f"http://{self.authority}/")

    def https(self):
        yield from self._terminate("http/1.1")
        yield from self._request("/", secure=True)

    def http2(self):
        yield from self._terminate("h2")
        peer = Peer(self.client)
        stream = peer.request("/", ("content-length", str(DECLARED)), method="PUT", authority=self.name, end=False)
        yield from self._forward(secure=True)
        yield from self._carry(lambda data: peer.send(stream, data),
                               lambda count: peer.until(lambda: len(peer.streams[stream].body) == self.origin_sent))

    def _terminate(self, protocol):
        assert self.client.connect(self.authority).status == 200
        self.begun.append("connect")
        yield "the client's hello"
        self.client.start_tls(offering(self.ca.client_context(), protocol), server_hostname=self.name)
        yield "a request"

    def _tunnel(self, protocol, opening, end_of_answer):
        self.client.send(opening)
        yield from self._dial(protocol)
        self.client.read_through(end_of_answer)
        yield from self._carry(self.client.send, self.client.read, is_http=False)

    def _request(self, target, secure=False):
        self.client.send(request(target, f"Host: {self.authority}", f"Content-Length: {DECLARED}", method="PUT"))
        yield from self._forward(secure)
        heads = iter([self.client.read_response_head])
        yield from self._carry(self.client.send, lambda count: ([read() for read in heads], self.client.read(count)))

    def _dial(self, protocol):
        wait_until(lambda: self.dns.count(self.name))
        self.begun.append(protocol)
        yield "DNS"
        self.dns.release()
        self.dns.hold()
        if isinstance(self.origin, Blackhole):
            wait_until(self.origin.is_being_dialled)
            while True:
                yield "the dial"
        self.server = self.origin.accept()

    def _forward(self, secure):
        yield from self._dial("http")
        if secure:
            yield "the origin's hello"
            self.server.start_tls(self.ca.server_context(self.name), server_side=True)
        self.server.read_request_head()

    def _carry(self, send, receive, is_http=True):
        yield "the first upload"
        for head in response(f"Content-Length: {DECLARED}", body=None) * is_http, b"":
            upload, download = (bytes(self.dice.randrange(1, 9000)) for _ in "ud")
            send(upload)
            self.origin_got += len(self.server.read(len(upload)))
            yield "more of the download" if self.origin_sent else "the response"
            self.server.send(head + download)
            self.origin_sent += len(download)
            receive(len(download))
            yield "more of either"

    def count_the_rest(self):
        with contextlib.suppress(OSError, ssl.SSLError):
            self.origin_got += len(self.server.read_to_any_end())


TUNNELS, REQUESTS, TERMINATED = ["connect", "socks"], ["http"], ["https", "http2"]
CARRYING = ["the first upload", "the response", "more of either", "more of the download"]
WAITS = {**{way: ["DNS", "the dial", *CARRYING] for way in TUNNELS + REQUESTS},
         **{way: ["the client's hello", "a request", "DNS", "the dial", "the origin's hello", *CARRYING]
            for way in TERMINATED}}
ENDS = ["the client resets", "the client closes", "the origin resets", "the proxy stops"]


@pytest.mark.parametrize("seed", [1, 2])
def test_each_attempt_has_one_ending_whose_bytes_the_origin_counted(terminating, ca, dns, keep, seed):
    dice = random.Random(seed)
    cases = [(way, wait, end) for way, waits in WAITS.items() for wait in waits for end in ENDS]
    dice.shuffle(cases)
    proxy = terminating({"tlsTerminate": {**ca.as_settings, "excludeDomains": ["*.opaque.origin.test"]}},
                        limits={"drainTimeoutMs": 1})
    dns.hold()
    attempts = {}
    # What waits for DNS comes last, so that no answer ends its wait.
    for number, (way, wait, end) in enumerate(sorted(cases, key=lambda case: case[1] == "DNS")):
        name = f"n{number}.{'opaque.' * (way in TUNNELS)}origin.test"
        dns.set(name, "127.0.0.1")
        attempt = Attempt(proxy, name, keep(Blackhole() if wait == "the dial" else Listener()), ca, dns, dice)
        attempts[way, wait, end] = attempt
        assert wait in getattr(attempt, way)()
        if end == "the origin resets" and attempt.server:
            attempt.server.reset()
        if end.startswith("the client"):
            attempt.client.reset() if end == "the client resets" else attempt.client.close()

    lines = collections.defaultdict(list)
    for host, *fields in proxy.endings("host", "protocol", "ending", "bytesToOrigin", "bytesToClient"):
        lines[host].append(fields)
    assert len(lines) == len(attempts)
    for (way, wait, end), attempt in attempts.items():
        protocols, endings, to_origin, to_client = zip(*lines[attempt.name])
        if wait in CARRYING:
            attempt.count_the_rest()
        assert sorted(protocols) == sorted(attempt.begun), (way, wait, end)
        assert (sum(to_origin), sum(to_client)) == (attempt.origin_got, attempt.origin_sent), (way, wait, end)
        if wait in CARRYING and end != "the client closes":
            expected = {"the client resets": "cancelled", "the origin resets": "cut" if way in TUNNELS else "failed",
                        "the proxy stops": "cut"}
            assert endings[protocols.index(attempt.begun[-1])] == expected[end], (way, wait, end)
