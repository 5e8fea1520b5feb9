"""The scenarios that change a proxy's workloads: what each takes, and what changes and scrapes do to other traffic."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from layout import WORKLOADS
from orchestrator import Orchestrator
from peer import Peer
from results import Results, Row, Schedule
from servers import running

CHANGES_PER_SECOND, SCRAPES_PER_SECOND = 2000, 20
CONNECTIONS = 32


def measure_growth(names: list[str], schedule: Schedule) -> Results:
    results = Results()
    for name in results.turns(names, schedule, usual_rounds=3):
        with results.row(name) as row, running("srt-1workload") as peer, closing(Orchestrator(peer)) as orchestrator:
            _grow(peer, orchestrator, row)
    return results


def _grow(peer: Peer, orchestrator: Orchestrator, row: Row) -> None:
    row.observe(peer.load("churn", CONNECTIONS, 0.2))
    kib_before, cpu_before, began = peer.pss_kib(), peer.cpu_seconds(), time.monotonic()
    for number in range(1, WORKLOADS + 1):
        orchestrator.put(number)
    seconds, cpu = time.monotonic() - began, peer.cpu_seconds() - cpu_before
    peer.users, served = WORKLOADS, 0
    while served < WORKLOADS:  # What a workload keeps after its first use counts too.
        row.observe(load := peer.load("churn", CONNECTIONS, 1))
        if not load.ops:
            raise peer.failure(load.error)
        served += load.ops
    row.add(kib_per_workload=(peer.pss_kib() - kib_before) / WORKLOADS, changes_per_s=WORKLOADS / seconds,
            cpu_us_per_change=cpu / WORKLOADS * 1e6)


def measure_disturbance(names: list[str], schedule: Schedule) -> Results:
    results = Results()
    with running("srt-fleet", "forward") as peer, closing(Orchestrator(peer)) as orchestrator:
        changes = ((change, number) for number in itertools.count(WORKLOADS)
                   for change in (orchestrator.put, orchestrator.delete))

        def change_one() -> None:
            change, number = next(changes)
            change(number)

        beside = {"srt-quiet": (change_one, 0), "srt-changed": (change_one, CHANGES_PER_SECOND),
                  "srt-scraped": (orchestrator.scrape, SCRAPES_PER_SECOND)}
        for name in results.turns(names, schedule, usual_rounds=9):
            with results.row(name) as row:
                _disturb(peer, row, *beside[name], schedule.turn_secs)
    return results


def _disturb(peer: Peer, row: Row, act: Callable[[], None], rate: int, secs: float) -> None:
    row.observe(peer.load("open", CONNECTIONS, 2))
    with ThreadPoolExecutor() as thread:
        acts = thread.submit(_repeat, act, rate, secs)
        row.observe(load := peer.load("reuse", CONNECTIONS, secs))
    peer.close_held()
    row.add(p99_ms=load.p99_ms, p50_ms=load.p50_ms, ops_per_s=load.ops / load.secs, calls_per_s=acts.result() / secs)


def _repeat(act: Callable[[], None], rate: int, secs: float) -> int:
    """Returns how many times it acted, which is fewer than asked if the proxy cannot keep up."""
    began, done = time.monotonic(), 0
    while done < rate * secs and time.monotonic() < began + secs:
        time.sleep(max(0, began + done / rate - time.monotonic()))
        act()
        done += 1
    return done
