"""The scenarios that repeat one operation as fast as it goes, and charge the proxy's CPU time to it."""

import time
from contextlib import ExitStack
from dataclasses import dataclass

from layout import FILE_SIZES
from peer import Load, Peer, Via
from results import Results, Row, Schedule
from servers import running


@dataclass(frozen=True)
class Throughput:
    via: Via
    keep_alive: bool = False
    tls: bool = False
    file: str = "small"
    hosts: int = 0
    disguise: bool = False

    @property
    def bulk(self) -> bool:
        return self.file != "small"

    def measure(self, names: list[str], schedule: Schedule) -> Results:
        results, peers = Results(), {}
        with ExitStack() as stack:
            for name in names:
                with results.row(name) as row:
                    peers[name] = stack.enter_context(running(name, self.via, self.tls))
                    needs_jit = name.startswith("ref") and not self.bulk
                    self._turn(peers[name], row, schedule.turn_secs * (5 if needs_jit else 0.5))  # To warm up.
            for name in results.turns(names, schedule, usual_rounds=5):
                with results.row(name) as row:
                    self._record(row, *self._turn(peers[name], row, schedule.turn_secs))
        return results

    def _turn(self, peer: Peer, row: Row, secs: float) -> tuple[Load, float]:
        conns = 4 if self.bulk else 32
        if self.keep_alive:
            row.observe(peer.load("open", conns, 2))
        before = peer.cpu_seconds()
        load = peer.load("reuse" if self.keep_alive else "churn", conns, secs, self.file, self.hosts, self.disguise)
        time.sleep(0.03)  # For the proxy's share of closing the last connections.
        cpu = peer.cpu_seconds() - before
        peer.close_held()
        if not load.ops:
            raise peer.failure(load.error)
        row.observe(load)
        return load, cpu

    def _record(self, row: Row, load: Load, cpu: float) -> None:
        if self.bulk:
            gigabytes = load.ops * FILE_SIZES["bulk"] / 1e9
            row.add(gb_per_s=gigabytes / load.secs, cpu_s_per_gb=cpu / gigabytes, proxy_busy=cpu / load.secs)
            return
        row.add(ops_per_s=load.ops / load.secs, cpu_us_per_op=cpu / load.ops * 1e6, proxy_busy=cpu / load.secs,
                p50_ms=load.p50_ms, p99_ms=load.p99_ms)
        if self.keep_alive:
            row.add(reconnects_per_op=load.reconnects / load.ops)
