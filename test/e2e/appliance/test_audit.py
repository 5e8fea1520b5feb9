"""The audit log, report mode, and a policy made from them."""

import json
import os
import resource

import pytest

from support.bystander import Bystander
from support.programs import SRT_PROXY, output_of, run
from support.waiting import wait_until
from support.wire import request

LOOPBACK = {"allowedDomains": ["127.0.0.1"]}


def picked(line, *keys):
    return tuple(line.get(key) for key in keys)


def test_each_decision_and_each_connection_has_a_line(appliance, origin, echo):
    proxy = appliance(options={"workers": 1},
                      network={"allowedDomains": ["a.test", "127.0.0.1"], "deniedDomains": ["b.test"]})
    proxy.get(origin.url("/x?token=made-up", "A.test"))
    proxy.get(origin.url(host="b.test"))
    with proxy.tunnel("a.test", echo.port, "socks") as tunnel:
        tunnel.send(b"12345")
        tunnel.read(5)
    proxy.client().socks(b'evil"\n\xff', 1)

    decisions = proxy.audit("decision")
    assert [picked(line, "protocol", "host", "outcome", "rule", "address", "method", "path") for line in decisions] == [
        ("http", "a.test", "allow", "a.test", origin.authority, "GET", "/x"),
        ("http", "b.test", "deny", "b.test", None, "GET", "/"),
        ("socks", "a.test", "allow", "a.test", echo.authority, None, None),
        ("socks", 'evil"\n\ufffd', "deny", None, None, None, None)]
    assert picked(decisions[0], "v", "workload", "listener") == (1, "default", "main")
    assert decisions[0]["client"].startswith("127.0.0.1:") and "made-up" not in proxy.audit_path.read_text()
    ended = {line["connection"]: line for line in proxy.audit("connection")}
    assert len(ended) == 4
    assert picked(ended[decisions[2]["connection"]], "bytesToOrigin", "bytesToClient", "port") == (5, 5, echo.port)


def test_a_hang_up_opens_the_file_again(appliance, origin):
    proxy = appliance(network=LOOPBACK)
    proxy.get(origin.url("/before"))
    wait_until(lambda: "/before" in proxy.audit_path.read_text())
    rotated = proxy.audit_path.rename(proxy.audit_path.with_suffix(".1"))
    proxy.reload()
    proxy.get(origin.url("/after"))
    assert [line["path"] for line in proxy.audit("decision")] == ["/after"]
    assert "/after" not in rotated.read_text()


@pytest.mark.parametrize("fault", ["a full disk", "a size limit", "a stalled reader"])
def test_a_log_that_cannot_be_written_holds_up_nothing_and_is_counted(appliance, origin, tmp_path, keep, fault):
    path = "/dev/full" if fault == "a full disk" else tmp_path / "log"
    if fault == "a stalled reader":
        os.mkfifo(path)
        keep(open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)))
    proxy = appliance(options={"audit": path}, network=LOOPBACK)
    resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
    client, bystander = proxy.client(), Bystander(proxy, keep)
    for _ in range(8500 if fault == "a stalled reader" else 5):
        assert client.get("http://unlisted.test/" + "x" * 2000).status == 403
    assert client.get(origin.url()).status == 200
    wait_until(lambda: proxy.metric("srt_proxy_audit_lines_lost_total") > 0)
    bystander.assert_served()


def test_a_hang_up_frees_the_log_from_a_stalled_reader(appliance, origin, tmp_path, keep):
    os.mkfifo(path := tmp_path / "log")
    keep(open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)))
    proxy = appliance(options={"audit": path}, network=LOOPBACK)
    for _ in range(100):
        proxy.get("http://unlisted.test/" + "x" * 2000)
    path.unlink()
    proxy.reload()
    proxy.get(origin.url("/after"))
    wait_until(lambda: "/after" in path.read_text())


def test_report_mode_admits_only_what_the_allow_lists_alone_refuse(appliance, origin, hosts):
    hosts.set("inner.test", "127.0.0.3")
    proxy = appliance(mode="report", network={**LOOPBACK, "deniedDomains": ["b.test"]})
    names = "a.test", "b.test", "inner.test", "127.0.0.3", "127.0.0.1"
    assert [proxy.get(origin.url(host=name)).status for name in names] == [200, 403, 403, 403, 200]
    assert [picked(line, "outcome", "cause") for line in proxy.audit("decision")] == [
        ("report", None), ("deny", "deny_list"), ("deny", "address_check"), ("deny", "address_check"), ("allow", None)]


@pytest.mark.parametrize("with_base", [False, True])
def test_a_suggested_policy_admits_the_same_traffic_and_no_other(appliance, origin, echo, with_base):
    def statuses(proxy):
        return [proxy.get(origin.url(host="a.test")).status, proxy.client().connect(f"b.test:{echo.port}").status]

    learning = appliance(mode="report", network=LOOPBACK)
    assert statuses(learning) == [200, 200]
    learning.audit("decision")
    with open(learning.audit_path, "a") as log:
        log.write('{"v":1,"time":"cut short')
    suggested = run(SRT_PROXY, "suggest", *["--settings", learning.settings] * with_base, learning.audit_path)
    assert "1 line(s) could not be read" in suggested.stderr

    enforcing = appliance(**json.loads(suggested.stdout))
    assert statuses(enforcing) == [200, 200]
    assert [enforcing.get(origin.url(host=host)).status for host in ("b.test", "c.test")] == [403, 403]


def test_a_suggestion_extends_allow_rules_and_takes_no_wildcard_from_a_client(appliance, workload, origin):
    one = workload("one")
    one["network"].update(allowRead=["a.test/docs"], tlsTerminate={})
    learning = appliance(mode="report", workloads=[one, workload("unused", "b.test", sources=["127.0.0.9"])])
    traffic = [request(origin.url("/*", "a.test")), request(origin.url("/up", "a.test"), method="PUT", body=b"x")]
    assert [learning.client().exchange(each).status for each in traffic] == [200, 200]
    learning.audit("decision")
    suggested = json.loads(output_of(SRT_PROXY, "suggest", "--settings", learning.settings, learning.audit_path))
    assert suggested["workloads"][1]["network"]["allowedDomains"] == []

    enforcing = appliance(**suggested)
    assert [enforcing.client().exchange(each).status for each in traffic] == [200, 200]
    assert enforcing.get(origin.url("/other", "a.test")).status == 403


@pytest.mark.parametrize("content, cause", [("", "no line of an audit log"), ('{"v":2}', "format 2")])
def test_suggest_refuses_what_is_not_its_log(content, cause):
    done = run(SRT_PROXY, "suggest", "-", input=content)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def suggest(tmp_path, settings, *lines):
    """Unless it says otherwise, a line reports a request to c.test:80 under the template t."""
    (tmp_path / "s.json").write_text(json.dumps(settings))
    usual = {"v": 1, "event": "decision", "outcome": "report", "workload": "job", "template": "t", "host": "c.test",
             "port": 80}
    log = "".join(json.dumps({**usual, **line}) + "\n" for line in lines)
    done = run(SRT_PROXY, "suggest", "--settings", tmp_path / "s.json", "-", input=log)
    return json.loads(done.stdout), done.stderr


@pytest.mark.parametrize("mode, workloads, lines, grows", [
    ("report", [], [], True),
    ("enforce", [], [], False),
    ("report", [{"name": "strict", "template": "t", "match": {}, "mode": "enforce"}], [], False),
    ("report", [], [{"workload": "strict", "outcome": "deny", "cause": "not_listed"}], False)])
def test_a_suggestion_widens_no_template_for_workloads_that_enforce(tmp_path, mode, workloads, lines, grows):
    templates = [{"name": "t", "mode": mode, "network": {"allowedDomains": ["a.test"]}}]
    suggested, warnings = suggest(tmp_path, {"templates": templates, "workloads": workloads}, {}, *lines)
    assert sorted(suggested["templates"][0]["network"]["allowedDomains"]) == ["a.test"] + ["c.test:80"] * grows
    assert ("c.test:80 was reported for job" in warnings) != grows


def test_a_suggestion_takes_nothing_from_a_template(tmp_path):
    templates = [{"name": name, "network": {"allowedDomains": ["a.test", "b.test"]}} for name in ("t", "idle")]
    workloads = [{"name": "job", "template": "t", "match": {}, "mode": "report"}]
    suggested, _ = suggest(tmp_path, {"templates": templates, "workloads": workloads}, {},
                           {"outcome": "allow", "host": "a.test"})
    assert suggested["templates"] == templates
    assert suggested["workloads"][0]["network"]["allowedDomains"] == ["c.test:80"]


@pytest.mark.parametrize("path", ["/", "//"])
def test_a_request_for_the_root_does_not_suggest_the_whole_host(tmp_path, path):
    settings = {"mode": "report", "network": {"tlsTerminate": {}, "allowRead": ["c.test/docs"]}}
    suggested, warnings = suggest(tmp_path, settings, {"workload": "default", "path": path, "access": "write"})
    (tmp_path / "s.json").write_text(json.dumps(suggested))
    explain = SRT_PROXY, "explain", "--settings", tmp_path / "s.json", "--method", "POST"
    assert [run(*explain, "http://c.test" + each).returncode for each in ("/", "/admin/users")] == [0, 1]
    assert "c.test:80/* also covers" in warnings
