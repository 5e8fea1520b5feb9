#!/usr/bin/env python3
"""A decider that lets git fetch from one host, and push only to one organisation's repositories, never to `main`.

    srt-proxy --listen 127.0.0.1:3128 --ca-fd 3 --decider-command 'example.py my-org' 3<ca.pem

It allows only what it understands in full. srt-decider(7) describes the protocol.
"""

import argparse
import base64
import json
import re
import sys
from typing import Any

Message = dict[str, Any]

ALLOW: Message = {"action": "allow"}
PROTECTED = b"refs/heads/main"
COMMANDS_SIZE = 1 << 20  # A push starts with its list of refs; the pack behind that does not matter here.

# No escape, dot segment or empty segment, so that the server cannot read the path as another.
SEGMENT = r"(?!\.\.?/)[A-Za-z0-9._-]+"
PATH = re.compile(rf"/({SEGMENT})/{SEGMENT}/(info/refs|git-upload-pack|git-receive-pack)")
FETCH = {("GET", "info/refs", "service=git-upload-pack"), ("POST", "git-upload-pack", None)}
PUSH = {("GET", "info/refs", "service=git-receive-pack"), ("POST", "git-receive-pack", None)}

# The lines of gitprotocol-pack(5), but for those of a signed push.
OBJECT = rb"(?:[0-9a-f]{40}|[0-9a-f]{64})"
SHALLOW = re.compile(rb"shallow %s\n?" % OBJECT)
COMMAND = re.compile(rb"%s %s (refs(?:/[^/.\0- ][^/\0- ]*)+)(?:\0[^\0\n]*)?\n?" % (OBJECT, OBJECT))


def deny(reason: str) -> Message:
    return {"action": "deny", "status": 403, "reason": reason}


def judge_request(request: Message, organisation: str) -> Message:
    path = PATH.fullmatch(request["path"])
    step = path and (request["method"], path[2], request.get("query"))
    if step in FETCH:
        return ALLOW
    if not path or step not in PUSH:
        return deny("only git's fetch and push are allowed")
    if path[1].lower() != organisation.lower():
        return deny(f"only {organisation} takes pushes")
    if request["method"] == "GET":
        return ALLOW
    headers = request.get("headers", {})
    if "content-encoding" in headers or headers.get("transfer-encoding", ["chunked"]) != ["chunked"]:
        return deny("a push may not be compressed")
    return {"action": "need_body", "max": COMMANDS_SIZE}


def judge_push(body: bytes) -> Message:
    at = 0
    while re.fullmatch(rb"[0-9a-f]{4}", prefix := body[at:at + 4]):
        size = int(prefix, 16)
        if size == 0:
            return ALLOW  # The list is whole.
        line = body[at + 4:at + size]
        command = COMMAND.fullmatch(line)
        if not command and not SHALLOW.fullmatch(line):
            break
        if command and command[1].lower() == PROTECTED:
            return deny("main takes no pushes")
        at += size
    return deny("the push's list of refs cannot be read")


def receive() -> Message | None:
    size = int.from_bytes(sys.stdin.buffer.read(4), "big")
    frame = sys.stdin.buffer.read(size)
    return json.loads(frame) if size and len(frame) == size else None


def send(message: Message) -> None:
    frame = json.dumps(message, separators=(",", ":")).encode()
    sys.stdout.buffer.write(len(frame).to_bytes(4, "big") + frame)
    sys.stdout.buffer.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("organisation")
    parser.add_argument("--host", default="github.com:443", help="HOST:PORT of the git server (%(default)s)")
    parser.add_argument("--address", action="append", default=[], help="a private address that the host may have")
    options = parser.parse_args()
    if not re.fullmatch(r"[a-z0-9.-]+:[1-9][0-9]*", options.host):
        parser.error("--host must be HOST:PORT, in lower case")

    if receive() != {"t": "hello", "proto": 1}:
        sys.exit("example.py: standard input is not a link that speaks protocol 1")
    send({"t": "hello", "proto": 1, "allowedDomains": [options.host, *options.address], "deniedDomains": []})
    while message := receive():
        if message["t"] == "body":
            verdict = judge_push(base64.b64decode(message["data"]))
        elif f"{message['host']}:{message['port']}" != options.host:
            verdict = deny(f"only {options.host} is allowed")
        else:
            verdict = judge_request(message, options.organisation)
        send({"t": "verdict", "id": message["id"], **verdict})


if __name__ == "__main__":
    main()
