"""What a process and its descendants use, read from /proc. The load generator never counts."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Process(NamedTuple):
    pid: int
    parent: int
    reaped_ticks: int  # User and system time of the children that it has waited for.


def _processes() -> list[Process]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):
            head, _, rest = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")
            if not head.endswith("(loadgen"):
                fields = rest.split()
                found.append(Process(int(pid), int(fields[1]), int(fields[13]) + int(fields[14])))
    return found


def tree(root: int) -> list[Process]:
    everything = _processes()
    children = defaultdict(list)
    for process in everything:
        children[process.parent].append(process)
    found = [process for process in everything if process.pid == root]
    for process in found:  # The list grows as it is walked.
        found.extend(children[process.pid])
    return found


def cpu_seconds(root: int) -> float:
    """User and system time of every thread, live or ended, and of every reaped child."""
    total = 0.0
    for process in tree(root):
        with suppress(OSError):
            total += time.clock_gettime(~process.pid << 3 | 2)  # clock_getcpuclockid(pid), which Python lacks.
            total += process.reaped_ticks / os.sysconf("SC_CLK_TCK")
    return total


def pss_kib(root: int) -> int:
    total = 0
    for process in tree(root):
        with suppress(OSError, IndexError):
            total += int(Path(f"/proc/{process.pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0])
    return total


def descriptors(root: int) -> int:
    total = 0
    for process in tree(root):
        with suppress(OSError):
            total += len(os.listdir(f"/proc/{process.pid}/fd"))
    return total
