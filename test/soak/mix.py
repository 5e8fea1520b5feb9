"""Runs every kind of traffic and fault at once, each in a thread of its own."""

import itertools
import random
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import faults
import traffic
from held import HeldTunnels
from reloads import Reloader
from rig import Rig
from routes import ROUTES
from turnover import BATCH, Fleet

PROGRESS_SECONDS = 60


class Activity(NamedTuple):
    name: str
    round: Callable[[], int]  # Returns how many bytes it checked.
    pause: float  # The mean, in seconds, between rounds.


def activities(rig: Rig, held: HeldTunnels, fleet: Fleet) -> list[Activity]:
    return [
        *(Activity(f"small requests, {way}", partial(traffic.small_requests, rig, way), 0.03) for way in ROUTES),
        Activity("HTTP/2 streams", partial(traffic.http2_streams, rig), 0.2),
        Activity("bulk transfers", partial(traffic.bulk_transfers, rig), 0.3),
        Activity("held tunnels", held.use_some, 0.2),
        Activity(f"workloads, {BATCH} a round", fleet.turn_over, 0.02),
        Activity("reloads, four a round", Reloader(rig).cycle, 2),
        Activity("cut downloads", partial(faults.cut_download, rig), 0.1),
        Activity("cut uploads", partial(faults.cut_upload, rig), 0.1),
        Activity("stalled readers", partial(faults.stalled_reader, rig), 0.1),
        Activity("silent clients", partial(faults.silent_clients, rig), 0.1),
        Activity("refused hosts", partial(faults.refused_host, rig), 0.05),
        Activity("unknown names", partial(faults.unknown_name, rig), 0.1),
        Activity("unanswered lookups", partial(faults.unanswered_lookup, rig), 1),
    ]


def run(rig: Rig, mix: list[Activity], is_done: Callable[[], bool]) -> None:
    """Returns when it is done or something has failed, and every round under way has ended."""
    stop = threading.Event()
    threads = [threading.Thread(target=_repeat, args=[rig, activity, stop], daemon=True) for activity in mix]
    for thread in threads:
        thread.start()
    try:
        _watch(rig, is_done)
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _repeat(rig: Rig, activity: Activity, stop: threading.Event) -> None:
    with rig.ledger.recording(activity.name):
        while True:
            rig.ledger.count(activity.name, activity.round())
            if stop.wait(random.uniform(0, 2 * activity.pause)):
                return


def _watch(rig: Rig, is_done: Callable[[], bool]) -> None:
    for second in itertools.count(1):
        if rig.ledger.failed.wait(1) or is_done():
            return
        if second % PROGRESS_SECONDS:
            continue
        print(f"soak: {rig.ledger.rounds.total()} rounds, {rig.metric('process_resident_memory_bytes') >> 10} KiB, "
              f"{rig.metric('process_open_fds')} descriptors", file=sys.stderr)
