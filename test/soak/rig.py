"""The proxy, its settings, and the servers around it, in namespaces of their own."""

import contextlib
import io
import json
import resource
from collections.abc import Iterator
from pathlib import Path

import decider
from ledger import Ledger
from origin import Http2Origin, Origin
from support import isolation
from support.ca import Authority
from support.clients import Client
from support.dns import NameServer
from support.http2 import offering
from support.proxy import Proxy

OPAQUE, TERMINATED, TOGGLED, DENIED = (f"{label}.soak.test" for label in ("opaque", "terminated", "toggled", "denied"))
UNANSWERED = "unanswered.soak.test"
FLEET_HOST = "fleet.test"
WORKERS = 2
PATIENCE = 30  # Seconds: long enough that a busy machine is not taken for a hang.


class Rig:
    def __init__(self, scratch: Path, ledger: Ledger) -> None:
        self.ledger, self.settings, self.audit_log = ledger, scratch / "settings.json", scratch / "audit.log"
        # With two authorities, a handshake succeeds only if the proxy terminated it.
        origins_ca, self._proxy_ca = _authority(scratch / "origins-ca"), _authority(scratch / "proxy-ca")
        self.tls = {name: offering(self._proxy_ca.client_context(), name) for name in ("http/1.1", "h2")}
        self.origin, self.tls_origin = Origin(ledger), Origin(ledger, origins_ca.server_context(TERMINATED))
        self.http2_origin = Http2Origin(ledger, offering(origins_ca.server_context(FLEET_HOST), "h2"))
        self.fleet_network = {"allowedDomains": ["127.0.0.1"], "tlsTerminate": self._proxy_ca.as_settings}
        self.admin_socket, self._decider_socket = scratch / "admin.sock", scratch / "decider.sock"
        decider.start(self._decider_socket, ledger, [FLEET_HOST, "127.0.0.1"])
        self.settings.write_text(self.settings_text())
        self.proxy = Proxy("--settings", self.settings, "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0",
                           "--workers", WORKERS, "--audit-log", self.audit_log, "--upstream-ca", origins_ca.cert_path,
                           "--admin-socket", self.admin_socket)

    def settings_text(self, *also_denied: str) -> str:
        terminate = {**self._proxy_ca.as_settings, "excludeDomains": [OPAQUE, TOGGLED]}
        network = {"allowedDomains": ["*.soak.test", "127.0.0.1"], "deniedDomains": [DENIED, *also_denied],
                   "tlsTerminate": terminate}
        anyone = {"name": "anyone", "match": {}, "network": network, "limits": {"connections": 10_000}}
        job = {"name": "job", "network": self.fleet_network}
        decided = {**job, "name": "decided", "decider": {"socketPath": str(self._decider_socket)}}
        return json.dumps({"workloads": [anyone], "templates": [job, decided]})

    def client(self) -> Client:
        client = Client(self.proxy.address)
        client.socket.settimeout(PATIENCE)
        return client

    def metric(self, name: str) -> int:
        return int(self.proxy.metric(name))


def _authority(directory: Path) -> Authority:
    directory.mkdir()
    return Authority(directory)


@contextlib.contextmanager
def isolated_rig(scratch: Path, ledger: Ledger) -> Iterator[Rig]:
    isolation.isolate(scratch)
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with NameServer() as dns, contextlib.ExitStack() as stack:
        for name in OPAQUE, TERMINATED, TOGGLED, FLEET_HOST:
            dns.set(name, "127.0.0.1", ttl=1)
        dns.set(UNANSWERED, lose=["A", "AAAA"])
        rig = Rig(scratch, ledger)
        stack.callback(_stop_quietly, rig.proxy)
        yield rig


def _stop_quietly(proxy: Proxy) -> None:
    """The log has a line for each reload. If the proxy died, the exception holds it."""
    with contextlib.redirect_stdout(io.StringIO()), proxy:
        pass
