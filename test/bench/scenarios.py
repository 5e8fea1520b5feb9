"""The table of scenarios: what each measures, on which peers, and against whom."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import far
import files
import fleet
import gateway
import idle
import launch
import stress
from layout import MANY_HOSTS
from results import Results, Schedule
from throughput import Throughput


@dataclass(frozen=True)
class Scenario:
    title: str
    measure: Callable[[list[str], Schedule], Results]
    peers: list[str]
    baseline: str = ""  # The peer whose headline figure the others' are divided by.
    headline: str = "cpu_us_per_op"


OURS_AND_REFERENCE = ["ref", "ref-sandbox", "srt", "srt-sandbox"]
LOADED = ["srt-100k", "srt-audit", "srt-2workers"]
DECIDING = ["ref-decider", "srt-decider"]
FLEET = ["srt-1workload", "srt-fleet"]
TUNNELLING = ["haproxy-tcp", "squid", "tinyproxy", "dante", "microsocks", *OURS_AND_REFERENCE]
TERMINATING = ["direct", "haproxy-tls", "squid", "ref", "srt", *DECIDING]

SCENARIOS = {
    "connect": Scenario(
        "new CONNECT tunnels, one small exchange each",
        Throughput("connect").measure,
        ["direct", "haproxy-tcp", "floor", "squid", "tinyproxy", *OURS_AND_REFERENCE, *LOADED],
        baseline="haproxy-tcp",
    ),
    "hosts": Scenario(
        "new CONNECT tunnels to 1,000 names in turn",
        Throughput("connect", hosts=len(MANY_HOSTS)).measure,
        ["haproxy-tcp", "srt"],
        baseline="haproxy-tcp",
    ),
    "socks": Scenario(
        "new SOCKS5 tunnels, one small exchange each",
        Throughput("socks").measure,
        ["direct", "haproxy-tcp", "dante", "microsocks", *OURS_AND_REFERENCE],
        baseline="haproxy-tcp",
    ),
    "bulk": Scenario(
        "download through 4 tunnels",
        Throughput("connect", keep_alive=True, file="bulk").measure,
        ["direct", *TUNNELLING],
        baseline="haproxy-tcp",
        headline="cpu_s_per_gb",
    ),
    "upload": Scenario(
        "plain HTTP uploads on 4 connections",
        Throughput("forward", keep_alive=True, file="upload").measure,
        ["direct", "haproxy-http", "srt"],
        baseline="haproxy-http",
        headline="cpu_s_per_gb",
    ),
    "http": Scenario(
        "plain HTTP forwarding, keep-alive",
        Throughput("forward", keep_alive=True).measure,
        ["direct", "haproxy-http", "squid", "tinyproxy", *OURS_AND_REFERENCE, *DECIDING, *LOADED],
        baseline="haproxy-http",
    ),
    "tls": Scenario(
        "TLS-terminated requests, keep-alive",
        Throughput("connect", keep_alive=True, tls=True).measure,
        TERMINATING,
        baseline="haproxy-tls",
    ),
    "tls-bulk": Scenario(
        "download through 4 terminated tunnels",
        Throughput("connect", keep_alive=True, tls=True, file="bulk").measure,
        ["direct", "haproxy-tls", "ref", "srt"],
        baseline="haproxy-tls",
        headline="cpu_s_per_gb",
    ),
    "tls-new": Scenario(
        "new TLS-terminated connections, one request each",
        Throughput("connect", tls=True).measure,
        [*TERMINATING, "haproxy-tls-ec"],
        baseline="haproxy-tls-ec",
    ),
    "idle": Scenario(
        "memory per idle tunnel",
        idle.measure,
        TUNNELLING,
        baseline="haproxy-tcp",
        headline="kib_per_tunnel",
    ),
    "idle-tls": Scenario(
        "memory per held terminated connection",
        partial(idle.measure, tls=True),
        ["haproxy-tls-ec", "ref", "srt"],
        baseline="haproxy-tls-ec",
        headline="kib_per_tunnel",
    ),
    "rules": Scenario(
        "as `tls`, with path rules on the host",
        Throughput("connect", keep_alive=True, tls=True).measure,
        ["srt-100rules", "srt-100krules"],
        baseline="srt-100rules",
    ),
    "far": Scenario("200 MiB from an HTTP/2 origin 50 ms away", far.measure, ["direct", "srt"], "direct", "wall_ms"),
    "gateway": Scenario(
        "as `connect`, by the gateway",
        gateway.redirected(Throughput("connect", disguise=True).measure),
        ["srt-tunnel", "srt-gateway"],
        baseline="srt-tunnel",
    ),
    "gateway-http": Scenario(
        "new connections to the gateway, one plain request each",
        gateway.redirected(Throughput("connect").measure),
        ["srt-tunnel", "srt-gateway"],
        baseline="srt-tunnel",
    ),
    "gateway-tls": Scenario(
        "new connections to the gateway, with TLS that is not terminated",
        gateway.redirected(Throughput("connect", tls=True).measure),
        ["srt-tunnel", "srt-gateway"],
        baseline="srt-tunnel",
    ),
    "fleet-http": Scenario(
        "as `http`, each connection from another of 100,000 workloads",
        Throughput("forward", keep_alive=True).measure,
        FLEET,
        baseline="srt-1workload",
    ),
    "fleet-connect": Scenario(
        "as `connect`, each tunnel from another of 100,000 workloads",
        Throughput("connect").measure,
        FLEET,
        baseline="srt-1workload",
    ),
    "fleet-growth": Scenario("adding 100,000 workloads", fleet.measure_growth, ["srt"], headline="kib_per_workload"),
    "fleet-latency": Scenario(
        "as `fleet-http`, beside changes or scrapes",
        fleet.measure_disturbance,
        ["srt-quiet", "srt-changed", "srt-scraped"],
        baseline="srt-quiet",
        headline="p99_ms",
    ),
    "launch": Scenario(
        "launching `true`",
        launch.measure,
        ["direct", "bwrap", "ref", "srt"],
        baseline="bwrap",
        headline="wall_ms",
    ),
    "launch-https": Scenario(
        "launching curl for one HTTPS request",
        launch.measure_request,
        ["direct", "ref", "srt"],
        baseline="direct",
        headline="wall_ms",
    ),
    "launch-profiles": Scenario("launching `true` with profiles", launch.measure_profiles, ["srt"], headline="wall_ms"),
    "wrapped": Scenario("`true`, from Node.js", launch.measure_wrapped, ["ref", "srt"], "ref", "wall_ms"),
    "launch-masks": Scenario("launching with many masked values", launch.measure_masks, ["srt"], "srt-3000", "wall_ms"),
    "launch-large": Scenario("launching `true` among 200,000 files", launch.measure_large, ["srt"], headline="wall_ms"),
    "unpack": Scenario("unpacking 20,000 files", files.unpack, ["direct", "srt"], "direct", "wall_ms"),
    "checkout": Scenario("git checkout of 20,000 files", files.checkout, ["direct", "srt"], "direct", "wall_ms"),
    "build": Scenario("a parallel C build", files.build, ["direct", "srt"], "direct", "wall_ms"),
    "read": Scenario("searching 20,000 files", files.read, ["direct", "srt"], "direct", "wall_ms"),
    "stress": Scenario(
        "slow reader, 1,000 terminated tunnels, dying origin",
        stress.measure,
        ["direct", "ref", "srt", *DECIDING],
    ),
}
