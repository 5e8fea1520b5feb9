"""The scenario that downloads from an HTTP/2 origin 50 ms away."""

import json
import os
from contextlib import ExitStack

import launch
from fixtures import settings
from layout import CLIENT_CPU, CPUS, FAR_PORT, HOST, HTTP2_PORT, WORK
from peer import Peer
from programs import tool
from results import Results, Schedule

SIZE = 200 << 20


def measure(names: list[str], schedule: Schedule) -> Results:
    with open(WORK / "www/far", "wb") as file:
        file.truncate(SIZE)
    document = settings([])
    document["network"]["tlsTerminate"] = {}
    (WORK / "far.json").write_text(json.dumps(document))
    with ExitStack() as stack:
        origin, link = Peer("nghttpd", HTTP2_PORT, "none", True, None), Peer("delay", FAR_PORT, "none", True, None)
        stack.callback(origin.stop)
        stack.callback(link.stop)
        keys = WORK / "origin.key", WORK / "origin.crt"
        origin.serve(tool("nghttpd"), "-d", WORK / "www", HTTP2_PORT, *keys, cpu=CLIENT_CPU)
        link.serve(WORK / "delay", FAR_PORT, HTTP2_PORT, 25, cpu=CLIENT_CPU)
        os.sched_setaffinity(0, CPUS)
        download = f"{tool('h2load')} -n 1 --npn-list=h2 https://{HOST}:{FAR_PORT}/far | grep -q '1 succeeded'"
        whole = ["sh", "-c", download]
        commands = {name: ([*launch.command_prefix(name, WORK / "far.json"), *whole], WORK / "www") for name in names}
        results = launch.take_turns(Results(), commands, schedule)
    return results
