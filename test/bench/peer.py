"""One running proxy, and the load generator that talks to it."""

import json
import os
import select
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import usage
from layout import CLIENT_CPU, CPUS, FILE_SIZES, HOST, HTTP_PORT, PROXY_CPU, TLS_PORT, WORK

Via = Literal["none", "forward", "connect", "socks"]  # How the client asks for the origin.
Child = subprocess.Popen[str]


class Load(NamedTuple):
    """The load generator's account of one command."""

    ops: int
    secs: float
    errors: int
    error: str
    tls: str
    reconnects: int
    p50_ms: float
    p99_ms: float


class Peer:
    def __init__(self, name: str, port: int, via: Via, tls: bool, max_tunnels: int | None) -> None:
        self.name, self.port, self.via, self.tls, self.max_tunnels = name, port, via, tls, max_tunnels
        self.user = self.password = self.address = ""
        self.users = 0  # If not 0, connections take turns at that many numbered users.
        self.origin_port = TLS_PORT if tls else HTTP_PORT
        self.ca = WORK / "proxy-ca.crt"  # Trusting only this proves that TLS was terminated.
        self.proxy: Child | None = None
        self.client: Child | None = None
        self._children: list[Child] = []
        self.folder = WORK / f"{name}.{port}"
        self.folder.mkdir()
        self.folder.chmod(0o777)  # Squid drops root.

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text("".join(line.strip() + "\n" for line in text.splitlines()))
        return path

    def spawn(self, *argv: object, cpu: int | None, **options: Any) -> Child:
        os.sched_setaffinity(0, CPUS if cpu is None else {cpu})
        try:
            with open(self.folder / "log", "a") as log:
                options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **options}
                child = subprocess.Popen([str(word) for word in argv], cwd=self.folder, text=True, **options)
        finally:
            os.sched_setaffinity(0, {CLIENT_CPU})
        self._children.append(child)
        return child

    def spawn_loadgen(self, *launcher: object, cpu: int) -> Child:
        """The load generator moves itself to the client's core, whichever its launcher has."""
        pipe = subprocess.PIPE
        return self.spawn(*launcher, WORK / "loadgen", CLIENT_CPU, cpu=cpu, stdin=pipe, stdout=pipe)

    def serve(self, *argv: object, cpu: int | None = PROXY_CPU, **options: Any) -> None:
        """Starts the proxy and waits until its port answers."""
        self.proxy = self.spawn(*argv, cpu=cpu, **options)
        deadline = time.monotonic() + 10
        while self.proxy.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.02)
        raise self.failure("did not start")

    def stop(self) -> None:
        for child in self._children:
            if child.poll() is None:
                for pid in {child.pid, *(process.pid for process in usage.tree(child.pid))}:
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            with suppress(OSError, ValueError, subprocess.TimeoutExpired):
                child.communicate(timeout=2)

    def failure(self, what: str) -> RuntimeError:
        log_tail = (self.folder / "log").read_text(errors="replace")[-400:]
        return RuntimeError(f"{what}: {' '.join(log_tail.split())}")

    def ask(self, loadgen: Child | None, command: str, keys: dict[str, Any]) -> Any:
        assert loadgen and loadgen.stdin and loadgen.stdout
        print(command, *(f"{key}={value}" for key, value in keys.items()), sep="\t", file=loadgen.stdin, flush=True)
        ready, _, _ = select.select([loadgen.stdout], [], [], keys.get("secs", 0) + 10)
        line = loadgen.stdout.readline() if ready else ""
        if not line:
            raise self.failure("the load generator did not answer")
        return json.loads(line)

    def load(self, command: Literal["churn", "open", "reuse"], conns: int, secs: float, file: str = "small",
             hosts: int = 0, disguise: bool = False) -> Load:
        route = {"via": self.via, "dial": self.port, "user": self.user, "pass": self.password, "users": self.users,
                 "address": self.address}
        origin = {"host": HOST, "port": self.origin_port, "ca": self.ca if self.tls else ""}
        work = {"path": "/" + file, "size": FILE_SIZES[file], "conns": conns, "secs": secs, "hosts": hosts,
                "upload": FILE_SIZES["bulk"] if file == "upload" else 0, "disguise": int(disguise)}
        return Load(**self.ask(self.client, command, {**route, **origin, **work}))

    def close_held(self) -> int:
        """Closes the connections that `open` made, and says how many were still alive."""
        return int(self.ask(self.client, "close", {})["alive"])

    def cpu_seconds(self) -> float:
        return usage.cpu_seconds(self.proxy.pid) if self.proxy else 0.0

    def pss_kib(self) -> int:
        return usage.pss_kib(self.proxy.pid) if self.proxy else 0

    def descriptors(self) -> int:
        return usage.descriptors(self.proxy.pid) if self.proxy else 0

    def processes(self) -> int:
        return len(usage.tree(self.proxy.pid)) if self.proxy else 0
