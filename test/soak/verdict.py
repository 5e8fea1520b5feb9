"""The figures of a finished run, and whether they are good enough."""

import json
from collections.abc import Iterator

from course import Readings
from ledger import Ledger
from rig import WORKERS, Rig

# The allocator keeps what the busiest moment needed, and a longer stage has a busier one.
GROWTH_ALLOWED_KIB = 2048
NEW_SERIES_ALLOWED = 5  # One appears on first use, and some failures are rare.
IDLE_PIPE_ENDS = WORKERS * 4 * 2  # Each worker keeps up to four pipes for the next bulk flow.


def print_figures(ledger: Ledger, readings: Readings) -> None:
    print(f"{'':26}{'rounds':>12}{'MiB checked':>14}")
    for name, rounds in sorted(ledger.rounds.items(), key=lambda item: item[0].lower()):
        print(f"{name:26}{rounds:12}{ledger.checked_bytes[name] / 2**20:14.1f}")
    print(f"\n{'the proxy at rest':26}{'connections':>12}{'descriptors':>14}{'pipe ends':>12}{'resident KiB':>14}"
          f"{'series':>8}")
    for name, reading in zip(("at the start", "after the warm-up", "at the end", "with all closed"), readings):
        print(f"{name:26}{reading.connections:12}{reading.descriptors:14}{reading.pipe_ends:12}"
              f"{reading.resident_kib:14}{reading.series:8}")
    print(f"\nAllowed: {GROWTH_ALLOWED_KIB} KiB and {NEW_SERIES_ALLOWED} series more than after the warm-up, "
          f"{IDLE_PIPE_ENDS} ends of idle pipes, and no other new descriptor.", flush=True)


def complaints(rig: Rig, readings: Readings) -> Iterator[str]:
    yield from _leaks(readings)
    yield from _audit_gaps(rig)


def _leaks(readings: Readings) -> Iterator[str]:
    start, warm, end, closed = readings
    if (growth := end.resident_kib - warm.resident_kib) > GROWTH_ALLOWED_KIB:
        yield f"memory grew by {growth} KiB after the warm-up"
    if end.series > warm.series + NEW_SERIES_ALLOWED:
        yield f"series grew from {warm.series} to {end.series} after the warm-up"
    if end.descriptors > warm.descriptors:
        yield f"descriptors grew from {warm.descriptors} to {end.descriptors} after the warm-up"
    if closed.descriptors > start.descriptors:
        yield f"{closed.descriptors} descriptors are open with all closed, and {start.descriptors} were at the start"
    if (kept := max(end.pipe_ends, closed.pipe_ends) - start.pipe_ends) > IDLE_PIPE_ENDS:
        yield f"{kept} ends of pipes were kept at rest"


def _audit_gaps(rig: Rig) -> Iterator[str]:
    if lost := rig.metric("srt_proxy_audit_lines_lost_total"):
        yield f"{lost} audit lines were lost"
    with rig.audit_log.open() as log:
        logged = sum(json.loads(line)["event"] == "connection" for line in log)
    if logged != (accepted := rig.metric("srt_proxy_connections_total")):
        yield f"the audit log has {logged} connections of {accepted}"
