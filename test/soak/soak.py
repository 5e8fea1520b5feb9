"""Runs srt-proxy under mixed traffic, reloads and faults, and fails if a byte is wrong or a resource leaks."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "e2e"))

import course  # noqa: E402
import verdict  # noqa: E402
from ledger import Failure, Ledger  # noqa: E402
from rig import isolated_rig  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="of traffic at least, warm-up included (default 10)")
    minutes = parser.parse_args().minutes
    if not minutes > 0:
        parser.error("--minutes must be positive")

    ledger = Ledger()
    with tempfile.TemporaryDirectory(prefix="srt-soak-") as scratch, ledger.recording("the run"):
        with isolated_rig(Path(scratch), ledger) as rig, ledger.recording("the run"):
            readings = course.run(rig, 60 * minutes)
            verdict.print_figures(ledger, readings)
            for complaint in verdict.complaints(rig, readings):
                ledger.fail("at the end", Failure(complaint))
    for failure in ledger.failures:
        print(f"soak: FAILED: {failure}", file=sys.stderr)
    if not ledger.failures:
        print("soak: passed")
    return 1 if ledger.failures else 0


if __name__ == "__main__":
    sys.exit(main())
