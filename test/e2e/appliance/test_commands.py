"""srt-proxy check and srt-proxy explain."""

import json

import pytest

from support.programs import SOURCE, SRT_PROXY, run
from support.wire import request

EXAMPLE = SOURCE / "docs/examples/appliance.yaml"
ANYBODY = {"name": "one", "match": {}}


@pytest.fixture
def check(tmp_path):
    def check(settings):
        (tmp_path / "s.json").write_text(json.dumps(settings))
        return run(SRT_PROXY, "check", tmp_path / "s.json")
    return check


def test_the_guides_example_is_clean_and_does_what_the_guide_says():
    checked = run(SRT_PROXY, "check", EXAMPLE)
    assert (checked.returncode, checked.stderr) == (0, "")
    explained = run(SRT_PROXY, "explain", "--settings", EXAMPLE, "--workload", "ci", "https://github.com/")
    assert (explained.returncode, explained.stdout.splitlines()[-1]) == (0, "allow, by github.com:443")


@pytest.mark.parametrize("settings, key", [
    ({"workloads": [{**ANYBODY, "template": "absent"}]}, "workloads.0.template"),
    ({"workloads": [{"name": "one"}]}, "workloads.0.match"),
    ({"workloads": [{"name": "one", "match": {"source": ["10.0.0.1"]}}]}, "workloads.0.match.source"),
    ({"workloads": [{"name": "one", "match": {"sources": []}}]}, "workloads.0.match.sources"),
    ({"workloads": [{"name": "one", "match": {"listeners": ["absent"]}}]}, "workloads.0.match.listeners"),
    ({"workloads": [{"name": "one", "match": {"passwordHash": "plain"}}]}, "workloads.0.match.passwordHash"),
    ({"workloads": [{"name": "one", "match": {"clientNames": ["a"]}}]}, "workloads.0.match.clientNames"),
    ({"workloads": [ANYBODY, ANYBODY]}, "workloads.1.name"),
    ({"workloads": [{**ANYBODY, "name": 'a"b'}]}, "workloads.0.name"),
    ({"workloads": [{**ANYBODY, "network": {"httpProxyPort": 1}}]}, "workloads.0.network.httpProxyPort"),
    ({"workloads": [ANYBODY], "network": {"allowedDomains": ["a.test"]}}, "network.allowedDomains"),
    ({"network": {}, "limits": {"connections": 0}}, "limits.connections"),
    ({"network": {}, "listeners": [{"name": "a", "address": "nowhere"}]}, "listeners.0.address"),
    ({"network": {}, "listeners": [{"name": "a", "address": ":1", "tls": {"certPath": "/no", "keyPath": "/no"}}]},
     "listeners.0.tls.certPath"),
])
def test_check_names_what_is_invalid(check, settings, key):
    done = check(settings)
    assert (done.returncode, done.stdout) == (1, "") and f"s.json: {key}:" in done.stderr


@pytest.mark.parametrize("allow, deny, warned", [
    ("a.b.test", "*.b.test", True), ("*.a.b.test:443", "*.b.test", True), ("a.test:22", "*:22", True),
    ("a.test", "*:22", False), ("*.b.test", "a.b.test", False), ("b.test", "*.b.test", False)])
def test_check_warns_of_an_allow_under_a_wider_deny(check, allow, deny, warned):
    done = check({"network": {"allowedDomains": [allow], "deniedDomains": [deny]}})
    assert (done.returncode, "network.allowedDomains.0" in done.stderr) == (0, warned)


@pytest.mark.parametrize("keys, warned", [
    ({"denyWrite": ["a.test"]}, True), ({"denyRead": ["a.test/admin"]}, True), ({"denyRead": ["a.test"]}, False),
    ({"denyWrite": ["a.test"], "tlsTerminate": {}}, False)])
def test_check_warns_of_a_rule_that_can_read_no_request(check, keys, warned):
    done = check({"network": {"allowedDomains": ["*.a.test"], **keys}})
    assert (done.returncode, "refuses its whole host" in done.stderr) == (0, warned)
    in_template = check({"templates": [{"name": "t", "network": {"allowedDomains": ["*.a.test"], **keys}}]})
    assert (in_template.returncode, "refuses its whole host" in in_template.stderr) == (0, warned)


def test_check_refuses_two_listeners_on_one_address(check):
    done = check({"listeners": [{"name": name, "address": "127.0.0.1:3128"} for name in "ab"]})
    assert done.returncode == 1 and "listeners.1.address" in done.stderr


def test_check_warns_of_a_workload_that_no_client_can_reach(check):
    assert "workloads.1.match: can never apply" in check({"workloads": [ANYBODY, {**ANYBODY, "name": "two"}]}).stderr


@pytest.mark.parametrize("second, warned", [({"userIds": [1001]}, False), ({"sources": ["::1"]}, False),
                                            ({"userIds": [1000]}, True)])
def test_a_workload_for_some_users_hides_only_one_for_the_same_users(check, second, warned):
    first = {**ANYBODY, "match": {"userIds": [1000]}}
    done = check({"workloads": [first, {**ANYBODY, "name": "two", "match": second}]})
    assert (done.returncode, "can never apply" in done.stderr) == (0, warned)


NETWORK = {"allowedDomains": ["a.test", "127.0.0.1", "inner.test"], "deniedDomains": ["denied.test"],
           "tlsTerminate": {}, "allowRead": ["b.test/docs"], "denyWrite": ["a.test/admin"]}


@pytest.mark.parametrize("host, path, method, rule, cause", [
    ("A.test.", "/", "GET", "a.test", None), ("a.test", "/admin", "POST", "a.test/admin", "rule"),
    ("a.test", "/x/../y", "GET", "ambiguousRequestTarget", "ambiguous_target"),
    ("a.test", "/", "TRACE", None, "method_refused"),
    ("b.test", "/docs/x", "GET", "b.test/docs", None), ("b.test", "/", "GET", "b.test/docs", "not_listed"),
    ("denied.test", "/", "GET", "denied.test", "deny_list"), ("c.test", "/", "GET", None, "not_listed"),
    ("inner.test", "/", "GET", None, "address_check")])
def test_explain_agrees_with_the_running_proxy(appliance, origin, hosts, dns, host, path, method, rule, cause):
    hosts.set("inner.test", "127.0.0.3")
    proxy, url = appliance(network=NETWORK), origin.url(path, host)
    done = run(SRT_PROXY, "explain", "--settings", proxy.settings, "--json", "--method", method, url,
               "--address", "127.0.0.3" if host == "inner.test" else "127.0.0.1")
    explained = json.loads(done.stdout)
    assert (done.returncode, explained["rule"], explained["cause"]) == (1 if cause else 0, rule, cause)
    assert not origin.was_dialled()
    proxy.client().exchange(request(url, method=method))
    live = proxy.audit("decision")[0]
    assert (live["outcome"], live.get("rule"), live.get("cause")) == (explained["outcome"], rule, cause)


@pytest.mark.parametrize("words, cause", [
    (["github.com:443"], "--workload must be one of: ci, agents"), (["--workload", "ci", "github.com"], "HOST:PORT"),
    (["--workload", "ci", "--address", "x", "a.test:1"], "not an IP address"), (["--what"], "unknown option --what")])
def test_explain_exits_2_when_it_cannot_tell(words, cause):
    done = run(SRT_PROXY, "explain", "--settings", EXAMPLE, *words)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


@pytest.mark.parametrize("deny, warned", [("a.test:8000", False), ("a.test:8099", False), ("a.test:80-9000", True)])
def test_a_range_of_ports_is_dead_only_if_all_are_denied(check, deny, warned):
    done = check({"network": {"allowedDomains": ["a.test:8000-8099"], "deniedDomains": [deny]}})
    assert (done.returncode, "can never apply" in done.stderr) == (0, warned)


def test_explain_knows_that_a_workloads_decider_shares_the_parent(tmp_path):
    network = {"allowedDomains": ["a.test"], "parentProxy": {"http": "http://127.0.0.1:1"}}
    workloads = [{**ANYBODY, "network": network, "decider": {"command": "true"}}]
    (tmp_path / "s.json").write_text(json.dumps({"workloads": workloads}))
    done = run(SRT_PROXY, "explain", "--settings", tmp_path / "s.json", "--workload", "one", "http://a.test/")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("domains, left, status", [(["x.test"], "none", 1), (["x.test", "y.test"], "api.y.test", 0)])
def test_explain_judges_the_names_of_a_search(tmp_path, domains, left, status):
    network = {"allowedDomains": ["api"], "deniedDomains": ["api.x.test"], "searchDomains": domains}
    (tmp_path / "s.json").write_text(json.dumps({"network": network}))
    done = run(SRT_PROXY, "explain", "--settings", tmp_path / "s.json", "http://api/")
    assert done.returncode == status and f"which leaves {left}\n" in done.stdout


@pytest.mark.parametrize("settings", [
    {"extends": "./absent"},
    {"network": {"tlsTerminate": {}, "allowedDomains": ["a.test"],
                 "originCertificates": [{"hosts": ["a.test"], "certPath": "absent", "keyPath": "absent"}]}}])
def test_check_says_where_it_looked_for_a_file_that_follows_the_settings(tmp_path, settings):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/s.json").write_text(json.dumps(settings))
    said = run(SRT_PROXY, "check", "conf/s.json", cwd=tmp_path).stderr
    assert str(tmp_path / "conf/absent") in said and "working directory" not in said
