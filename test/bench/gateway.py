"""The scenarios that compare a connection to the gateway with a CONNECT tunnel, under the same connection tracking."""

from collections.abc import Callable
from pathlib import Path

from layout import GATEWAY_PORT
from programs import run, tool
from results import Results, Schedule

Measure = Callable[[list[str], Schedule], Results]
SYNTHETIC = "240.0.0.0/5"
RULES = f"""table ip bench {{ chain out {{ type nat hook output priority -100;
    ip daddr {SYNTHETIC} meta l4proto tcp redirect to :{GATEWAY_PORT}; }}; }}"""


def redirected(measure: Measure) -> Measure:
    def with_rules(names: list[str], schedule: Schedule) -> Results:
        run(tool("ip"), "route", "replace", SYNTHETIC, "dev", "lo", "src", "127.0.0.1")
        run(tool("nft"), RULES)
        for state in "time_wait", "close":  # The table of connections would fill up.
            Path(f"/proc/sys/net/netfilter/nf_conntrack_tcp_timeout_{state}").write_text("1")
        try:
            return measure(names, schedule)
        finally:
            run(tool("nft"), "delete table ip bench")

    return with_rules
