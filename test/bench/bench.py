"""Measures srt-proxy and srt-launch beside other proxies and sandboxes. test/bench/README.md gives the method."""

import argparse
import json
import math
import os
import sys
import time
from collections.abc import Callable

import chart
import fixtures
import isolation
from layout import CLIENT_CPU, CPUS, PROXY_CPU
from report import Report
from results import Schedule
from scenarios import SCENARIOS
from servers import running

SCENARIO_BUDGET_SECS = 36


def names_from(known: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"unknown: {', '.join(unknown)}; choose from {', '.join(known)}")
        return names

    return parse


def parse_arguments() -> argparse.Namespace:
    scenarios = list(SCENARIOS)
    peers = sorted({peer for scenario in SCENARIOS.values() for peer in scenario.peers})
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--only", metavar="SCENARIOS", type=names_from(scenarios), default=scenarios,
                        help="comma-separated, from: " + ", ".join(scenarios))
    parser.add_argument("--peers", type=names_from(peers), default=peers,
                        help="comma-separated, from: " + ", ".join(peers))
    parser.add_argument("--rounds", type=int, help="exactly this many rounds, however long they take")
    parser.add_argument("--secs", type=float, default=0.6, help="length of one peer's turn in a round (default 0.6)")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="medians, ratios and every round's samples, as JSON")
    output.add_argument("--markdown", action="store_true", help="the tables as Markdown, for docs/performance.md")
    output.add_argument("--chart", action="store_true", help="the tables on standard error, and an SVG of the ratios")
    args = parser.parse_args()
    if not 0 < args.secs < math.inf or (args.rounds is not None and args.rounds < 1):
        parser.error("--rounds and --secs must be positive")
    if not any(set(SCENARIOS[name].peers) & set(args.peers) for name in args.only):
        parser.error("none of those peers takes part in those scenarios")
    if len(CPUS) < 2:
        parser.error("needs two CPUs")
    return args


def measure(name: str, peers: list[str], args: argparse.Namespace) -> Report:
    began = time.monotonic()
    schedule = Schedule(args.rounds, args.secs, deadline=math.inf if args.rounds else began + SCENARIO_BUDGET_SECS)
    with running("origin"):
        results = SCENARIOS[name].measure(peers, schedule)
    return Report(name, SCENARIOS[name], results, time.monotonic() - began)


def main() -> int:
    args = parse_arguments()
    if not isolation.is_inside():
        return isolation.rerun_inside()
    began = time.monotonic()
    isolation.furnish()
    fixtures.prepare()
    load_average = os.getloadavg()[0]
    reports, tables = [], sys.stderr if args.chart else sys.stdout
    for name in args.only:
        if peers := [peer for peer in SCENARIOS[name].peers if peer in args.peers]:
            reports.append(report := measure(name, peers, args))
            if not args.json:
                print(report.markdown() if args.markdown else report.text(), flush=True, file=tables)
    seconds = time.monotonic() - began
    if args.json:
        machine = {"cpus": {"client": CLIENT_CPU, "proxy": PROXY_CPU}, "load_average": load_average}
        scenarios = {report.name: report.data() for report in reports}
        print(json.dumps({**machine, "seconds": seconds, "scenarios": scenarios}, indent=1))
    else:
        print(f"Figures are medians. The run took {seconds:.0f} s, from a load average of {load_average:.1f}.",
              file=tables)
    if args.chart:
        print(chart.draw(chart.bars_of(reports)), end="")
    return 1 if any(report.results.went_wrong() for report in reports) else 0


if __name__ == "__main__":
    sys.exit(main())
