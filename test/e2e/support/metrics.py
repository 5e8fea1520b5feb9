"""Reads the Prometheus text format."""

import re

SAMPLE = re.compile(r"([a-zA-Z_:][\w:]*)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Metrics:
    def __init__(self, text):
        self.text = text
        self.samples = []
        for line in text.splitlines():
            if line and not line.startswith("#"):
                name, labels, value = SAMPLE.fullmatch(line).groups()
                self.samples.append((name, dict(LABEL.findall(labels or "")), float(value)))

    def value(self, name, **labels):
        """The sum of the series of `name` that have these labels. The name must exist."""
        series = [(found, value) for sample, found, value in self.samples if sample == name]
        assert series or f"# TYPE {name} " in self.text, f"there is no metric {name}"
        return sum(value for found, value in series if labels.items() <= found.items())
