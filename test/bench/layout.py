"""Where things are in the benchmark's private world: names, ports, files and cores."""

import os
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
WORK_VARIABLE = "SRT_BENCH_WORK"  # Set only for the run inside the namespaces.
WORK = Path(os.environ.get(WORK_VARIABLE, "."))

HOST = "origin.test"
ALLOWED = [HOST, "127.0.0.1"]
MANY_HOSTS = [f"h{number}.{HOST}" for number in range(1000)]
HTTP_PORT, TLS_PORT = 8080, 8443
DYING_HTTP_PORT, DYING_TLS_PORT = 8081, 8444
HTTP2_PORT, FAR_PORT = 8445, 8446
GATEWAY_PORT, DNS_PORT = 8129, 8053
FIRST_PEER_PORT = 9000
METRICS_PORT_OFFSET = 1000

FILE_SIZES = {"small": 128, "upload": 128, "bulk": 16 << 20, "huge": 96 << 20}
IDLE_TUNNELS = 5000
WORKLOADS = 100_000

CPUS = sorted(os.sched_getaffinity(0))
CLIENT_CPU, PROXY_CPU = CPUS[0], CPUS[-1]
