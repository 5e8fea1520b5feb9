"""Workloads that come and go by the admin API. Each may read one path, and has a secret of its own."""

import json
import random
import socket
from collections import deque

import decider
from ledger import expect
from origin import receipt
from rig import FLEET_HOST, PATIENCE, Rig
from support.admin import by_password, login
from support.http2 import Peer
from support.wire import Connection, request

TOTAL, AT_ONCE, BATCH = 200_000, 2000, 250
TTL_SECONDS = 1


class Fleet:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._living, self.added = rig, deque[int](), 0

    def turn_over(self) -> int:
        """Adds a batch, tries some of the living, and ends the oldest batch. Returns how many bytes were checked."""
        numbers = range(self.added, self.added + BATCH)
        self._call([self._put(number) for number in numbers], 201)
        self._living.extend(numbers)
        self.added += BATCH
        checked = sum(self._try(*random.sample(self._living, 2)) for _ in range(3))
        self.shrink_to(AT_ONCE)
        return checked

    def shrink_to(self, count: int) -> None:
        """Half are deleted, and half expire."""
        while len(self._living) > count:
            leaving = [self._living.popleft() for _ in range(BATCH)]
            random.shuffle(leaving)
            self._call([self._put(number, ttlSeconds=TTL_SECONDS) for number in leaving[1::2]], 200)
            self._call([_call("DELETE", number) for number in leaving[::2]], 204)
            with self._rig.client() as client:
                expect("the status for a deleted workload", client.connect(
                    self._authority, login(f"w{leaving[0]}")).status, 403)

    @property
    def _authority(self) -> str:
        return f"{FLEET_HOST}:{self._rig.http2_origin.port}"

    def _put(self, number: int, **more: object) -> bytes:
        """One in ten has no template, and so has series of its own."""
        network = {"allowRead": [f"{FLEET_HOST}/w{number}/"]}
        secret = {"hosts": [FLEET_HOST], "value": _secret_of(number), "as": "bearer"}
        workload = {"match": by_password(f"w{number}"), "network": network, "credentials": {"inject": [secret]}, **more}
        if number % 10:
            workload["template"] = "decided" if _is_decided(number) else "job"
        else:
            workload["network"] = {**network, **self._rig.fleet_network}
        return _call("PUT", number, json.dumps(workload))

    def _call(self, calls: list[bytes], status: int) -> None:
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(str(self._rig.admin_socket))
            admin = Connection(link)
            link.settimeout(PATIENCE)
            admin.send(b"".join(calls))
            read = admin.read_response_head if status == 204 else admin.read_response
            expect("the admin API's statuses", {read().status for _ in calls}, {status})

    def _try(self, number: int, other: int) -> int:
        with self._rig.client() as client:
            expect("the answer to CONNECT", client.connect(self._authority, login(f"w{number}")).status, 200)
            client.start_tls(self._rig.tls["h2"], server_hostname=FLEET_HOST)
            peer = Peer(client)
            own, others, denied = (peer.get(path, authority=self._authority)
                                   for path in (f"/w{number}/", f"/w{other}/", f"/w{number}{decider.DENIED_PATH}"))
        wanted = receipt(f"Bearer {_secret_of(number)}", f"w{number}" if _is_decided(number) else None)
        expect(f"what the origin got from w{number}", bytes(own.body), wanted)
        expect(f"the status for w{number} at the path of w{other}", others.status, 403)
        expect(f"the status for w{number} at the decider's path", denied.status, 403 if _is_decided(number) else 200)
        return len(wanted)


def _is_decided(number: int) -> bool:
    return number % 2 == 1


def _secret_of(number: int) -> str:
    return f"the-secret-of-w{number}-alone"


def _call(method: str, number: int, body: str = "") -> bytes:
    head = request(f"/v1/workloads/w{number}", "Host: localhost", f"Content-Length: {len(body)}", method=method)
    return bytes(head) + body.encode()
