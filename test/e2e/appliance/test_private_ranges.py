"""When names may lead into private ranges. The range is routed to loopback, in the tests' own network namespace."""

import json
import socket

import pytest

from support.programs import SRT_PROXY, output_of, run
from support.servers import Origin

RANGE, INNER = "10.9.8.0/24", "10.9.8.7"
ALLOWED = {"allowedDomains": ["a.test", "b.test"]}
OPENED = {**ALLOWED, "allowedResolvedAddresses": {"a.test": [RANGE]}}


def only_workload(network):
    return [{"name": "one", "match": {}, "network": network}]


@pytest.fixture
def inner(appliance, hosts, keep):
    output_of("ip", "route", "add", "local", RANGE, "dev", "lo")
    for name in "a.test", "b.test":
        hosts.set(name, INNER)
    yield keep(Origin(INNER))
    output_of("ip", "route", "delete", "local", RANGE, "dev", "lo")


@pytest.fixture
def statuses(inner):
    return lambda proxy: [proxy.get(inner.url(host=name)).status for name in ("a.test", "b.test")]


@pytest.mark.parametrize("flags, settings, want", [
    ([], {"network": ALLOWED}, [200, 200]),
    (["--listen-any-interface"], {"network": ALLOWED}, [403, 403]),
    (["--listen-any-interface"], {"network": OPENED}, [200, 403]),
    ([], {"workloads": only_workload(ALLOWED)}, [403, 403]),
    ([], {"workloads": only_workload(OPENED), "network": {"deniedResolvedAddresses": ["10.0.0.0/8"]}}, [200, 403]),
    ([], {"network": {"allowedDomains": ["a.test"]}, "mode": "report"}, [200, 403]),
], ids=["local", "open to others", "opened", "a workload", "under a deny", "report mode"])
def test_the_proxy_and_explain_agree_before_and_after_a_reload(appliance, inner, statuses, flags, settings, want):
    proxy = appliance(*flags, **settings)
    assert statuses(proxy) == want
    assert proxy.reload() and statuses(proxy) == want
    explain = [SRT_PROXY, "explain", "--settings", proxy.settings, *flags, "--address", INNER]
    assert [403 if run(*explain, f"{name}:80").returncode else 200 for name in ("a.test", "b.test")] == want


@pytest.mark.parametrize("address, want", [("127.0.0.1", 200), ("0.0.0.0", 403)])
def test_an_inherited_socket_counts(start_proxy, inner, keep, address, want):
    inherited = keep(socket.create_server((address, 0)))
    proxy = start_proxy("--listen-fd", inherited.fileno(), allow=["a.test"], listen=[], pass_fds=[inherited.fileno()])
    assert proxy.client(("127.0.0.1", inherited.getsockname()[1])).connect(f"a.test:{inner.port}").status == want


def test_a_reload_closes_a_range_and_the_refusal_names_the_key(appliance, inner, statuses):
    proxy = appliance(workloads=only_workload(OPENED))
    assert statuses(proxy) == [200, 403]
    assert proxy.reload(workloads=only_workload(ALLOWED))
    refusal = proxy.get(inner.url(host="a.test"))
    assert refusal.status == 403 and b"network.allowedResolvedAddresses" in refusal.body
    assert INNER.encode() not in refusal.body


def test_a_suggestion_opens_what_was_reached_and_tells_of_what_was_not(appliance, inner, statuses):
    learning = appliance(mode="report", network={"allowedDomains": ["a.test"]})
    assert statuses(learning) == [200, 403]
    learning.audit("decision")
    done = run(SRT_PROXY, "suggest", "--settings", learning.settings, learning.audit_path)
    assert f"b.test:{inner.port} was refused for its private address" in done.stderr
    suggested = json.loads(done.stdout)
    assert suggested["network"]["allowedResolvedAddresses"] == {f"a.test:{inner.port}": [INNER]}
    assert statuses(appliance("--listen-any-interface", **suggested)) == [200, 403]


def test_a_suggestion_undoes_no_deny(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps({"network": {"deniedResolvedAddresses": [RANGE]}}))
    line = {"v": 1, "event": "decision", "outcome": "allow", "workload": "default", "host": "a.test", "port": 80,
            "address": f"{INNER}:80"}
    done = run(SRT_PROXY, "suggest", "--settings", tmp_path / "s.json", "-", input=json.dumps(line))
    assert json.loads(done.stdout)["network"] == {
        "deniedResolvedAddresses": [RANGE], "allowedDomains": ["a.test:80"], "deniedDomains": []}
