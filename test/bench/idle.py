"""The scenario that holds thousands of tunnels open, and sees how much a fresh proxy grows."""

import resource
import time

from layout import IDLE_TUNNELS
from peer import Peer
from results import Results, Row, Schedule
from servers import running


def measure(names: list[str], schedule: Schedule, tls: bool = False) -> Results:
    results = Results()
    for name in results.turns(names, schedule, usual_rounds=3):
        with results.row(name) as row, running(name, tls=tls, max_tunnels=IDLE_TUNNELS) as peer:
            _turn(peer, row, schedule.deadline)
    return results


def _turn(peer: Peer, row: Row, deadline: float) -> None:
    peer.load("churn", 4, 0.1)
    time.sleep(0.1)
    kib_before, fds_before = peer.pss_kib(), peer.descriptors()
    load = peer.load("open", _tunnels_for(peer), max(1, min(8, (deadline - time.monotonic()) / 2)))
    time.sleep(0.2)
    kib, fds, processes = peer.pss_kib(), peer.descriptors(), peer.processes()
    alive = peer.close_held()
    if not alive:
        raise peer.failure(load.error)
    row.observe(load)
    row.add(kib_per_tunnel=(kib - kib_before) / alive, tunnels=alive, base_mib=kib_before / 1024,
            total_mib=kib / 1024, fds_per_tunnel=(fds - fds_before) / alive, processes=processes)


def _tunnels_for(peer: Peer) -> int:
    if peer.tls:
        return IDLE_TUNNELS // 5
    if peer.name == "ref-sandbox":  # It forks two processes a tunnel, and 10,000 would crowd the machine.
        return IDLE_TUNNELS // 10
    if peer.name == "ref":  # It holds four descriptors a tunnel, and answers 502 when they run out.
        return min(IDLE_TUNNELS, (resource.getrlimit(resource.RLIMIT_NOFILE)[0] - 100) // 4)
    return IDLE_TUNNELS
