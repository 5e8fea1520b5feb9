"""Follows a proxy from process to process."""

import contextlib
import itertools
import os
import re
import signal
from pathlib import Path

from .waiting import wait_until


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False


class Generations:
    """The processes that have served for one proxy, which all write to its log."""

    def __init__(self, proxy):
        self.proxy, self.pids, self._tries = proxy, [proxy.process.pid], itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.signal(signal.SIGTERM)
        wait_until(lambda: not any(map(is_running, self.pids)))
        assert self.proxy.wait() == 0

    def signal(self, number):
        if is_running(self.pids[-1]):
            os.kill(self.pids[-1], number)

    def upgrade(self):
        self.signal(signal.SIGUSR2)
        found = re.search(
            r"process (\d+) serves now", self.proxy.wait_for_log("srt proxy: upgrade", next(self._tries))[-1]
        )
        self.pids += [int(found[1])] if found else []
        if hasattr(self.proxy, "admin"):
            self.proxy.admin.close()
        return bool(found)
