"""The stages of a run, and the readings taken between them."""

import os
import time
from pathlib import Path
from typing import NamedTuple

import mix
from held import COUNT, HeldTunnels
from ledger import Failure, expect
from rig import PATIENCE, Rig
from turnover import TOTAL, Fleet

WARM_UP_SHARE = 0.2
POOL_SECONDS = 6  # An idle connection to an origin is kept for 4.


class Reading(NamedTuple):
    connections: int
    descriptors: int  # Those of pipes aside.
    pipe_ends: int
    resident_kib: int
    series: int


class Readings(NamedTuple):
    start: Reading
    warm: Reading
    end: Reading
    closed: Reading


def run(rig: Rig, seconds: float) -> Readings:
    start = _settled(rig, 0)
    held, fleet = HeldTunnels(rig), Fleet(rig)
    activities = mix.activities(rig, held, fleet)

    def stage(share: float) -> Reading:
        deadline, workloads = time.monotonic() + share * seconds, fleet.added + share * TOTAL
        mix.run(rig, activities, lambda: time.monotonic() >= deadline and fleet.added >= workloads)
        if rig.ledger.failures:
            raise Failure("stopped early")
        fleet.shrink_to(0)
        rig.ledger.count("held tunnels", held.use_all())
        return _settled(rig, COUNT)

    warm, end = stage(WARM_UP_SHARE), stage(1 - WARM_UP_SHARE)
    held.close()
    return Readings(start, warm, end, _settled(rig, 0))


def _read(rig: Rig) -> Reading:
    # Before any scrape, whose own socket would count. The root of these namespaces may look, dumpable or not.
    targets = [os.readlink(link) for link in Path(f"/proc/{rig.proxy.process.pid}/fd").iterdir()]
    pipe_ends = sum(target.startswith("pipe:") for target in targets)
    return Reading(rig.metric("srt_proxy_connections_open"), len(targets) - pipe_ends, pipe_ends,
                   rig.metric("process_resident_memory_bytes") >> 10, len(rig.proxy.metrics().samples))


def _settled(rig: Rig, connections: int) -> Reading:
    deadline = time.monotonic() + PATIENCE
    while rig.metric("srt_proxy_connections_open") != connections and time.monotonic() < deadline:
        time.sleep(0.2)
    time.sleep(POOL_SECONDS)
    reading = _read(rig)
    expect("connections open once the traffic had stopped", reading.connections, connections)
    return reading
