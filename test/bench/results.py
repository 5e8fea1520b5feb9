"""Collects a scenario's samples, and gives the peers their turns."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from peer import Load
from programs import Skip


class Schedule(NamedTuple):
    rounds: int | None  # None leaves it to the scenario.
    turn_secs: float
    deadline: float  # No round starts that would end later.


@dataclass
class Row:
    samples: dict[str, list[float]] = field(default_factory=dict)  # For each metric, one value a round.
    notes: dict[str, str] = field(default_factory=dict)
    tls: str = ""
    errors: int = 0
    first_error: str = ""
    failed: str = ""
    skipped: str = ""

    def add(self, **metrics: float) -> None:
        for metric, value in metrics.items():
            self.samples.setdefault(metric, []).append(value)

    def observe(self, load: Load) -> None:
        self.tls = load.tls or self.tls
        self.errors += load.errors
        self.first_error = self.first_error or load.error

    def medians(self) -> dict[str, float]:
        return {metric: median(values) for metric, values in self.samples.items()}


class Results:
    def __init__(self) -> None:
        self.rows: dict[str, Row] = {}

    @contextmanager
    def row(self, name: str) -> Iterator[Row]:
        """A peer that fails or is skipped in this block says so in its row, and the others go on."""
        row = self.rows.setdefault(name, Row())
        try:
            yield row
        except Skip as reason:
            row.skipped = str(reason)
        except (RuntimeError, OSError, ValueError) as error:
            row.failed = str(error) or repr(error)

    def turns(self, names: list[str], schedule: Schedule, usual_rounds: int) -> Iterator[str]:
        """Every live row once a round, from a different first row each time, while there is time."""
        took = 0.0
        for number in range((schedule.rounds or usual_rounds) if names else 0):
            began = time.monotonic()
            if number and began + took > schedule.deadline:
                return
            first = number % len(names)
            yield from filter(self._is_live, names[first:] + names[:first])
            took = time.monotonic() - began

    def went_wrong(self) -> bool:
        return any(row.failed or row.errors for row in self.rows.values())

    def _is_live(self, name: str) -> bool:
        row = self.rows.get(name, Row())
        return not (row.skipped or row.failed)
