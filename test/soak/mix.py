"""Runs every kind of traffic and fault at once, each in a thread of its own."""

import random
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import faults
import traffic
from held import HeldTunnels
from reloads import Reloader
from rig import Rig
from routes import ROUTES

PROGRESS_SECONDS = 60


class Activity(NamedTuple):
    name: str
    round: Callable[[], int]  # Returns how many bytes it checked.
    pause: float  # The mean, in seconds, between rounds.


def activities(rig: Rig, held: HeldTunnels) -> list[Activity]:
    return [
        *(Activity(f"small requests, {way}", partial(traffic.small_requests, rig, way), 0.03) for way in ROUTES),
        Activity("HTTP/2 streams", partial(traffic.http2_streams, rig), 0.2),
        Activity("bulk transfers", partial(traffic.bulk_transfers, rig), 0.3),
        Activity("held tunnels", held.use_some, 0.2),
        Activity("reloads, four a round", Reloader(rig).cycle, 2),
        Activity("cut downloads", partial(faults.cut_download, rig), 0.1),
        Activity("cut uploads", partial(faults.cut_upload, rig), 0.1),
        Activity("stalled readers", partial(faults.stalled_reader, rig), 0.1),
        Activity("silent clients", partial(faults.silent_clients, rig), 0.1),
        Activity("refused hosts", partial(faults.refused_host, rig), 0.05),
        Activity("unknown names", partial(faults.unknown_name, rig), 0.1),
        Activity("unanswered lookups", partial(faults.unanswered_lookup, rig), 1),
    ]


def run(rig: Rig, mix: list[Activity], seconds: float) -> None:
    """Returns when the time is up or something has failed, and every round under way has ended."""
    stop = threading.Event()
    threads = [threading.Thread(target=_repeat, args=[rig, activity, stop], daemon=True) for activity in mix]
    for thread in threads:
        thread.start()
    try:
        _watch(rig, time.monotonic() + seconds)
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


def _watch(rig: Rig, deadline: float) -> None:
    while (left := deadline - time.monotonic()) > 0 and not rig.ledger.failed.wait(min(left, PROGRESS_SECONDS)):
        print(f"soak: {rig.ledger.rounds.total()} rounds, {rig.metric('process_resident_memory_bytes') >> 10} KiB, "
              f"{rig.metric('process_open_fds')} descriptors", file=sys.stderr)
