"""Renders a scenario's results as text, Markdown or JSON data."""

from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

from results import Results, Row
from scenarios import Scenario


@dataclass(frozen=True)
class Report:
    name: str
    scenario: Scenario
    results: Results
    seconds: float

    def text(self) -> str:
        lines = [f"{self.name}: {self.scenario.title} [{self.seconds:.0f} s]"]
        lines += ["  " + "   ".join(cells) for cells in _aligned(self._table())]
        lines += [f"  {name}: {remark}" for name, row in self.results.rows.items() for remark in _remarks(row)]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        table = _aligned(self._table())
        if table:
            first, *others = (len(heading) for heading in table[0])
            table.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
        rows = {name: row for name, row in self.results.rows.items() if not row.skipped}
        blocks = [
            f"### `{self.name}`: {self.scenario.title}",
            "\n".join(f"| {' | '.join(cells)} |" for cells in table),
            "\n".join(f"- `{name}`: {remark}" for name, row in rows.items() for remark in _remarks(row)),
        ]
        return "\n\n".join(filter(None, blocks)) + "\n"

    def data(self) -> dict[str, Any]:
        rows = {name: {**asdict(row), "median": row.medians(), "ratio": self.ratio(name)}
                for name, row in self.results.rows.items()}
        return {"seconds": self.seconds, "peers": rows}

    def _table(self) -> list[list[str]]:
        """The headings, then a line for each peer that has figures."""
        measured = {name: row for name, row in self.results.rows.items() if row.samples}
        if not measured:
            return []
        headline = self.scenario.headline
        others = [metric for metric in next(iter(measured.values())).samples if metric != headline]
        table = [["peer", headline, f"vs {self.scenario.baseline}", "range", "rounds", *others]]
        for name, row in measured.items():
            medians, samples, ratio = row.medians(), row.samples[headline], self.ratio(name)
            spread = f"{_number(min(samples))}-{_number(max(samples))}"
            table.append([name, _number(medians[headline]), f"{ratio:.2f}" if ratio else "-", spread,
                          str(len(samples)), *(_number(medians[metric]) for metric in others)])
        return table

    def ratio(self, name: str) -> float | None:
        """The median of each round's ratio, since the machine's speed drifts between rounds.

        A row named `PEER CASE` is compared with the baseline's row for the same case.
        """
        _, space, case = name.partition(" ")
        rounds = zip(self._headline(name), self._headline(self.scenario.baseline + space + case))
        ratios = [own / baseline for own, baseline in rounds if baseline]
        return median(ratios) if ratios else None

    def _headline(self, name: str) -> list[float]:
        return self.results.rows.get(name, Row()).samples.get(self.scenario.headline, [])


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"


def _aligned(table: list[list[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*table)]
    return [[name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])] for name, *figures in table]


def _remarks(row: Row) -> list[str]:
    errors = f"{row.errors}, the first being {row.first_error}" if row.errors else ""
    remarks = {"tls": row.tls, "errors": errors, "failed": row.failed, "skipped": row.skipped, **row.notes}
    return [f"{topic}: {text}" for topic, text in remarks.items() if text]
