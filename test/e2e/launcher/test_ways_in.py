"""CONNECT, SOCKS5, plain HTTP, transparent connections and HTTP/2 all meet one gate."""

import itertools
import json
import random
import shutil

import pytest
from support.programs import run
from support.servers import Origin

NAMES = ["a.test", "b.a.test", "c.b.a.test", "d.test"]
WAYS = {
    "connect": "--proxy $HTTP_PROXY --http1.1 https",
    "http2": "--proxy $HTTP_PROXY --http2 https",
    "socks": "--proxy socks5h://${HTTP_PROXY#*//} https",
    "plain": "--proxy $HTTP_PROXY http",
    "transparent": "--proxy '' https",
    "transparent-plain": "--proxy '' http",
}


def spelt(name, chance):
    return "".join(chance.choice([letter, letter.upper()]) for letter in name)


@pytest.mark.parametrize("box", ["root"], indirect=True)
@pytest.mark.parametrize("seed", range(4))
def test_every_way_in_agrees_with_explain(box, hosts, ca, origin, keep, seed):
    chance = random.Random(seed)
    ports = {"http": origin.port, "https": keep(Origin(tls=ca.server_context(*NAMES))).port}
    for name in NAMES:
        hosts.set(name, "127.0.0.1")
    box.env["NODE_EXTRA_CA_CERTS"] = str(shutil.copy(ca.cert_path, box.other / "roots.pem"))
    entries = [f"{star}{name}{port}" for star in ("", "*.") for name in NAMES
               for port in ("", *(f":{number}" for number in ports.values()))]
    network = {"allowedDomains": ["127.0.0.1", *chance.sample(entries, 10)], "deniedDomains": chance.sample(entries, 2),
               "tlsTerminate": {"preferHttp2": True}}

    trials = [(way, f"://{spelt(name, chance)}:{ports[WAYS[way].split()[-1]]}/")
              for way, name in itertools.product(WAYS, NAMES)]
    script = "\n".join(f"curl -sf -o /dev/null --noproxy '' {WAYS[way]}{rest} && echo allow || echo deny"
                       for way, rest in trials)
    seen = dict(zip(trials, box.ok(script, network=network).split(), strict=True))

    def explained(way, rest):
        done = run(box.bin / "srt-proxy", "explain", "--settings", box.settings, "--address", "127.0.0.1",
                   WAYS[way].split()[-1] + rest)
        return {0: "allow", 1: "deny"}[done.returncode]

    assert seen == {trial: explained(*trial) for trial in trials}, json.dumps(network)
    assert set(seen.values()) == {"allow", "deny"}
