"""What was done and what went wrong, from every thread."""

import contextlib
import threading
import traceback
from collections import Counter
from collections.abc import Iterator
from pathlib import Path


class Failure(Exception):
    """The proxy did something that its manual rules out."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(f"{what}: {found!r} instead of {wanted!r}")


def _describe(error: Exception) -> str:
    if isinstance(error, Failure):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    return f"{error!r} in {' > '.join(f'{Path(frame.filename).name}:{frame.lineno}' for frame in frames[1:])}"


class Ledger:
    def __init__(self) -> None:
        self.rounds: Counter[str] = Counter()
        self.checked_bytes: Counter[str] = Counter()
        self.failures: list[str] = []
        self.failed = threading.Event()
        self._lock = threading.Lock()

    def count(self, activity: str, checked_bytes: int) -> None:
        with self._lock:
            self.rounds[activity] += 1
            self.checked_bytes[activity] += checked_bytes

    def fail(self, activity: str, error: Exception) -> None:
        self.failures.append(f"{activity}: {_describe(error)}")
        self.failed.set()

    @contextlib.contextmanager
    def recording(self, activity: str) -> Iterator[None]:
        """Notes an exception as a failure of this activity, and goes on."""
        try:
            yield
        except Exception as error:
            self.fail(activity, error)
