"""What a fleet's owner does to srt-proxy: puts and deletes workloads, and scrapes the metrics."""

import hashlib
import json
import socket

from layout import METRICS_PORT_OFFSET
from peer import Peer

TEMPLATE, USER, PASSWORD = "job", "w", "made-up"
_BODY = json.dumps({"template": TEMPLATE, "labels": {"team": "bench"},
                    "match": {"passwordHash": "sha256:" + hashlib.sha256(PASSWORD.encode()).hexdigest()}})


class Orchestrator:
    """It shares the client's core, so it speaks the least HTTP that will do: one call at a time, on one connection."""

    def __init__(self, peer: Peer) -> None:
        self._metrics = ("127.0.0.1", peer.port + METRICS_PORT_OFFSET)
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(10)
        self._socket.connect(str(peer.folder / "admin"))

    def close(self) -> None:
        self._socket.close()

    def put(self, number: int) -> None:
        self._call("PUT", number, _BODY, status=201, ending=b"}\n")

    def delete(self, number: int) -> None:
        self._call("DELETE", number, "", status=204, ending=b"\r\n\r\n")

    def scrape(self) -> None:
        with socket.create_connection(self._metrics, timeout=10) as scraper, scraper.makefile("rb") as answer:
            scraper.sendall(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            if b"srt_proxy_connections_total" not in answer.read():
                raise RuntimeError("a scrape got no metrics")

    def _call(self, method: str, number: int, body: str, status: int, ending: bytes) -> None:
        self._socket.sendall(f"{method} /v1/workloads/{USER}{number} HTTP/1.1\r\nHost: localhost\r\n"
                             f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        answer = b""
        while not answer.endswith(ending) and (more := self._socket.recv(4096)):
            answer += more
        if not answer.startswith(b"HTTP/1.1 %d" % status):
            raise RuntimeError(f"{method} got {answer!r}")
