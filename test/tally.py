"""Sums the unit and end-to-end results into one line, `N passed, N failed`.

Whatever did not run and pass is a failure: a skip, an error, a crashed program, a missing report.
"""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

DOCTEST_SUMMARY = re.compile(r"\[doctest\] test cases: *\d+ \| *(\d+) passed \| *(\d+) failed \| *(\d+) skipped")


class Count(NamedTuple):
    passed: int
    failed: int


def count(passed: int, failed: int, ended_well: bool) -> Count:
    """A run that ended badly, or ran nothing, has failed even if it blames no case."""
    return Count(passed, failed if ended_well and passed else max(failed, 1))


def doctest_count(output: str, ended_well: bool) -> Count:
    summaries = DOCTEST_SUMMARY.findall(output)
    passed, failed, skipped = map(int, summaries[-1]) if summaries else (0, 0, 0)
    return count(passed, failed + skipped, ended_well)


def unit_counts(meson_log: Path) -> list[Count]:
    programs = [json.loads(line) for line in meson_log.read_text().splitlines()] if meson_log.exists() else []
    return [doctest_count(program["stdout"], program["result"] == "OK") for program in programs] or [Count(0, 1)]


def pytest_count(junit_report: Path, status: int) -> Count:
    cases = list(ElementTree.parse(junit_report).iter("testcase")) if junit_report.exists() else []
    failed = sum(any(child.tag in ("failure", "error", "skipped") for child in case) for case in cases)
    return count(len(cases) - failed, failed, status == 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meson_log", type=Path)
    parser.add_argument("junit_report", type=Path)
    parser.add_argument("pytest_status", type=int)
    args = parser.parse_args()
    counts = [*unit_counts(args.meson_log), pytest_count(args.junit_report, args.pytest_status)]
    failed = sum(each.failed for each in counts)
    print(f"{sum(each.passed for each in counts)} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
