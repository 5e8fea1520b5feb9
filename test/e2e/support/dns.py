"""The name server that resolv.conf names inside the tests' namespaces."""

import ipaddress
import socket
import struct
import threading
from dataclasses import dataclass, field

from .isolation import NAMESERVER

TYPES = {"A": 1, "CNAME": 5, "AAAA": 28}
TYPE_NAMES = {number: name for name, number in TYPES.items()}
NOERROR, SERVFAIL, NXDOMAIN = 0, 2, 3
HEADER_SIZE = 12


@dataclass
class Entry:
    addresses: tuple = ()
    ttl: int = 60
    cname: str = ""
    delay: dict = field(default_factory=dict)  # Seconds, by type.
    lose: tuple = ()  # Types that are never answered.
    fail: tuple = ()  # Types that are answered with SERVFAIL.


def _encode_name(name):
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


def _record(name, kind, ttl, data):
    return _encode_name(name) + struct.pack("!HHIH", TYPES[kind], 1, ttl, len(data)) + data


def _parse_question(packet):
    labels, at = [], HEADER_SIZE
    while size := packet[at]:
        labels.append(packet[at + 1:at + 1 + size].decode("latin-1"))
        at += 1 + size
    number, = struct.unpack_from("!H", packet, at + 1)
    return ".".join(labels).lower(), TYPE_NAMES.get(number, str(number)), packet[HEADER_SIZE:at + 5]


class NameServer:
    """Answers over UDP, with NXDOMAIN for what was not `set`, and lists each (name, type) in `queries`."""

    def __init__(self, address=NAMESERVER):
        self.queries = []
        self._entries = {}
        self._timers = []
        self._held = None
        self._lock = threading.Lock()
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind((address, 53))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.sendto(b"", self._socket.getsockname())
        self._thread.join()
        for timer in self._timers:
            timer.cancel()
            timer.join()
        self._socket.close()

    def set(self, name, *addresses, **options):
        """Defines or replaces a name. The options are the fields of Entry."""
        self._entries[name] = [Entry(addresses, **options)]

    def set_changing(self, name, *addresses, ttl=0):
        """Each A query gets the next of these IPv4 addresses, and the last one stays."""
        self._entries[name] = [Entry((address,), ttl) for address in addresses]

    def hold(self):
        """Keeps all answers back until `release`."""
        self._held = []

    def release(self):
        with self._lock:
            held, self._held = self._held, None
        for answer, client in held:
            self._socket.sendto(answer, client)

    def count(self, name, kind="A"):
        return self.queries.count((name, kind))

    def _serve(self):
        while (received := self._socket.recvfrom(4096))[0]:
            self._answer(*received)

    def _answer(self, packet, client):
        name, kind, question = _parse_question(packet)
        self.queries.append((name, kind))
        entries = self._entries.get(name, [Entry()])
        entry = entries.pop(0) if kind == "A" and len(entries) > 1 else entries[0]
        if kind in entry.lose:
            return
        code = SERVFAIL if kind in entry.fail else NOERROR if name in self._entries else NXDOMAIN
        records = self._records(name, entry, kind) if code == NOERROR else []
        header = packet[:2] + struct.pack("!5H", 0x8180 | code, 1, len(records), 0, 0)
        answer = header + question + b"".join(records)
        if kind in entry.delay:
            self._timers.append(threading.Timer(entry.delay[kind], self._send, [answer, client]))
            self._timers[-1].start()
        else:
            self._send(answer, client)

    def _records(self, name, entry, kind):
        if entry.cname:
            alias = _record(name, "CNAME", entry.ttl, _encode_name(entry.cname))
            return [alias, *self._records(entry.cname, self._entries[entry.cname][0], kind)]
        addresses = [ipaddress.ip_address(text) for text in entry.addresses]
        version = {"A": 4, "AAAA": 6}.get(kind)
        return [_record(name, kind, entry.ttl, address.packed) for address in addresses if address.version == version]

    def _send(self, answer, client):
        with self._lock:
            if self._held is None:
                self._socket.sendto(answer, client)
            else:
                self._held.append((answer, client))
