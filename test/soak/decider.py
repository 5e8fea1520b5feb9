"""A decider on a Unix socket. It denies one path, and has every other request carry the name of its workload."""

import json
import socket
import threading
from io import BufferedRWPair
from pathlib import Path

from ledger import Ledger

DENIED_PATH, HEADER = "/denied", "x-workload"


def start(path: Path, ledger: Ledger, allowed: list[str]) -> None:
    server = socket.create_server(str(path), family=socket.AF_UNIX)

    def serve() -> None:
        with ledger.recording("the decider"), server, server.accept()[0].makefile("rwb") as link:
            _send(link, t="hello", proto=1, allowedDomains=allowed, deniedDomains=[], identity=True)
            while size := link.read(4):
                _answer(link, link.read(int.from_bytes(size, "big")))

    threading.Thread(target=serve, daemon=True).start()


def _answer(link: BufferedRWPair, frame: bytes) -> None:
    asked = json.loads(frame)
    if asked["t"] != "req":
        return
    if asked["path"].endswith(DENIED_PATH):
        _send(link, t="verdict", id=asked["id"], action="deny", status=403, reason="soak")
    else:
        _send(link, t="verdict", id=asked["id"], action="allow", setHeaders={HEADER: [asked["workload"]]})


def _send(link: BufferedRWPair, **message: object) -> None:
    frame = json.dumps(message).encode()
    link.write(len(frame).to_bytes(4, "big") + frame)
    link.flush()
