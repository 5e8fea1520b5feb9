"""A client of the admin API, and the logins of the workloads that it adds."""

import base64
import hashlib
import http.client
import json
import socket
from typing import NamedTuple

from .waiting import PATIENCE


class Answer(NamedTuple):
    status: int
    body: object


class Admin(http.client.HTTPConnection):
    """Python's own client, on the Unix socket at `path`."""

    def __init__(self, path):
        super().__init__("localhost")
        self.path = path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(4 * PATIENCE)
        self.sock.connect(str(self.path))

    def call(self, method, target, body=None):
        self.request(method, target, json.dumps(body) if isinstance(body, dict) else body)
        answer = self.getresponse()
        return Answer(answer.status, json.loads(answer.read() or "null"))

    def put(self, name, **workload):
        """Unless it has a `match`, its clients give login(name)."""
        return self.call("PUT", f"/v1/workloads/{name}", {"match": by_password(name), **workload})

    def get(self, name):
        return self.call("GET", f"/v1/workloads/{name}")

    def delete(self, name):
        return self.call("DELETE", f"/v1/workloads/{name}")


def by_password(name):
    return {"passwordHash": "sha256:" + hashlib.sha256(f"made-up-{name}".encode()).hexdigest()}


def login(name, password=None):
    return "Proxy-Authorization: Basic " + base64.b64encode(f"{name}:{password or 'made-up-' + name}".encode()).decode()
