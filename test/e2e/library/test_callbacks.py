"""Questions for the embedding program."""

import json

import pytest

STATUS = "curl -s --noproxy '' -o /dev/null -w '%{http_code}'"
LOCAL = {"allowedDomains": ["127.0.0.1"], "tlsTerminate": {}}


def outcome(process):
    return process.communicate(timeout=30)[0]


def test_a_host_is_approved_after_the_callback_has_returned(host, manager, origin):
    manager.initialize("host")
    process = manager.wrap(f"{STATUS} {origin.url()}", id="mine", text="fetch").start()
    question = host.event()
    assert [question[key] for key in ("id", "command", "host", "port")] == ["mine", "fetch", "127.0.0.1", origin.port]
    assert host.within(question, "is_open") and not origin.was_dialled()
    host("allow", name=question["name"])
    host("deny", name=question["name"])
    assert outcome(process) == "200" and not host("is_open", name=question["name"])


@pytest.mark.parametrize("verb, reason, shown", [
    ("deny", "not <b>today\r\nX: y", "not btoday X: y"), ("deny", "", "user denied"),
    ("drop", "", "permission prompt failed"), ("throw", "", "permission prompt failed")])
def test_anything_but_a_yes_denies(host, manager, origin, verb, reason, shown):
    manager.initialize("host")
    process = manager.wrap(f"{STATUS} {origin.url()}", id="mine").start()
    host.within(host.event(), verb, reason=reason)
    assert outcome(process) == "403" and not origin.was_dialled()
    assert manager.lines("mine") == [f"deny network-outbound {origin.authority} ({shown})"]


def test_blocked_callbacks_hold_up_only_their_own_connections(host, manager, origin):
    manager.initialize("host")
    manager.wrap("curl -sZ --parallel-immediate 'http://slow[1-40].test/'").start()
    assert len({host.event()["host"] for _ in range(40)}) == 40
    process = manager.wrap(f"{STATUS} {origin.url()}").start()
    host.within(host.event(), "allow")
    assert outcome(process) == "200"


def test_a_question_closes_when_its_command_ends(host, manager):
    manager.initialize("host")
    process = manager.wrap("curl -s http://slow.test/ & read").start()
    question = host.event()
    outcome(process)
    assert not host.within(question, "is_open")


def test_a_callback_may_use_the_manager(host, manager, origin):
    manager.initialize("host")
    process = manager.wrap(f"{STATUS} {origin.url()} {origin.url()} -o /dev/null", id="x" * 22).start()
    question = host.event()
    host.within(question, "register", manager=manager.name, id="x" * 22, domains=["127.0.0.1"])
    host("allow", name=question["name"])
    assert outcome(process) == "200200" and host.events.empty()


@pytest.mark.parametrize("from_within", [False, True])
def test_the_manager_may_be_destroyed_with_a_question_open(host, manager, origin, from_within):
    manager.initialize("host")
    process = manager.wrap(f"{STATUS} {origin.url()}").start()
    question = host.event()
    if from_within:
        host.within(question, "destroy", name=manager.name)
    else:
        host("destroy", name=manager.name)
    host("allow", name=question["name"])
    assert outcome(process) != "200" and not origin.was_dialled()
    assert host.proxies() == [] and host.events.empty()


@pytest.mark.parametrize("verb, status", [("allow", "200"), ("deny", "403")])
def test_a_rule_asks(host, manager, origin, verb, status):
    rule = {"path": "127.0.0.1/push", "reason": "it publishes", "yesLasts": "session"}
    manager.initialize("rule", network={**LOCAL, "askWrite": [rule]})
    process = manager.wrap(f"{STATUS} -d x {origin.url('/push')}").start()
    question = host.event()
    assert [question[key] for key in ("method", "url", "reason", "yesLasts")] == [
        "POST", origin.url("/push"), "it publishes", "session"]
    host.within(question, verb)
    assert outcome(process) == status


@pytest.mark.parametrize("verb, holds, status", [("judge", True, "403"), ("judge", False, "200"),
                                                 ("drop_condition", False, "403"), ("throw", False, "403")])
def test_the_condition_of_a_deny_rule_is_judged(host, manager, origin, verb, holds, status):
    manager.initialize("condition", network={**LOCAL, "denyRead": [{"path": "127.0.0.1/a", "when": {"branch": "x"}}]})
    process = manager.wrap(f"{STATUS} {origin.url('/a')}").start()
    question = host.event()
    assert json.loads(question["when"]) == {"branch": "x"}
    host.within(question, verb, holds=holds)
    assert outcome(process) == status


def test_the_filter_sees_requests_inside_tls(start_host, tls_origin, ca):
    host = start_host(NODE_EXTRA_CA_CERTS=str(ca.cert_path))
    manager = host.manager()
    manager.initialize("request", network=LOCAL)
    process = manager.wrap(f"curl -s --noproxy '' -H 'X-Why: work' '{tls_origin.url('/{a,b}')}'", id="mine").start()
    question = host.event()
    assert (question["url"], question["headers"]["X-Why"]) == (tls_origin.url("/a"), "work")
    host.within(question, "allow")
    host.within(host.event(), "deny", reason="not b")
    assert outcome(process) == "hello from the origin\nnot b\n"
    assert manager.lines("mine") == [f"deny http-request GET {tls_origin.url('/b')} (not b)"]
