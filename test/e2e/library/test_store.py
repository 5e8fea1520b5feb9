"""The violation store."""

import base64
import signal
import subprocess
import time

import pytest


def refusal(name):
    return f"deny network-outbound {name}:80 (host is not on the allow list)"


def test_a_violation_is_attributed_by_id_or_else_by_command(manager):
    manager.initialize()
    script, long_id = "curl -s http://a.test/ #" + "x" * 200, "é" * 150
    manager.wrap(script).run()
    manager.wrap(script, id=long_id, text="fetch").run()
    [unnamed], [named] = manager("violations", id=script), manager("violations", id=long_id)
    assert (unnamed["key"], unnamed["command"], unnamed["line"]) == (script[:100], script, refusal("a.test"))
    assert (base64.b64decode(named["encoded"]).decode(), named["command"]) == (long_id[:100], "fetch")
    assert 0 <= time.time() - named["time"] < 600
    assert manager("annotate", id=long_id, text="oops") == (
        f"oops\n<sandbox_violations>\n{refusal('a.test')}\n</sandbox_violations>")
    assert manager("annotate", id="another", text="oops") == "oops"


def test_a_command_keeps_more_than_the_latest_hundred_until_they_are_cleared(manager):
    manager.initialize()
    manager.wrap("curl -s 'http://h[1-150].test/'", id="busy").run()
    assert manager.lines("busy") == [refusal(f"h{number}.test") for number in range(1, 151)]
    assert [each["line"] for each in manager("latest", count=2)] == [refusal("h149.test"), refusal("h150.test")]
    manager("clear")
    assert (manager.lines("busy"), manager("latest", count=100), manager("counts")) == ([], [], [150, 0])


def test_a_command_does_not_exit_before_a_slow_host_has_its_violations(host, manager):
    manager.initialize()
    command = manager.wrap("curl -s http://a.test/", id="mine")
    host.process.send_signal(signal.SIGSTOP)
    try:
        process = command.start()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(3)
    finally:
        host.process.send_signal(signal.SIGCONT)
    assert process.wait(30) == 0 and manager.lines("mine") == [refusal("a.test")]


def test_ignored_violations_are_matched_by_the_commands_text(manager):
    manager.initialize(top={"ignoreViolations": {"*": ["a.test"], "install": ["b.test"]}})
    for text in ("install", "build"):
        manager.wrap("curl -s http://a.test/ http://b.test/", id=text, text=f"npm {text}").run()
    assert (manager.lines("install"), manager.lines("build")) == ([], [refusal("b.test")])


def test_writes_count_only_when_they_are_monitored(manager):
    manager.initialize()
    assert manager.wrap("echo > file", id="mine").run().returncode != 0
    assert manager.lines("mine") == []


def test_a_subscriber_gets_the_list_at_once_and_after_each_change(host, manager):
    manager("subscribe", name="all")
    assert host.events.get_nowait()["list"] == []
    manager.initialize()
    manager.wrap("curl -s 'http://h[1-3].test/'").run()
    manager("clear")
    assert [len(host.event()["list"]) for _ in range(4)] == [1, 2, 3, 0]
    host("unsubscribe", name="all")
    manager.wrap("curl -s http://a.test/").run()
    assert host.events.empty()


def test_a_blocked_subscriber_holds_up_nothing_and_may_unsubscribe_itself(host, manager):
    manager.initialize()
    manager("subscribe", name="slow", blocks=True)
    manager.wrap("curl -s 'http://h[1-3].test/'", id="mine").run()
    assert len(manager.lines("mine")) == 3
    assert [len(host.event()["list"]) for _ in range(2)] == [0, 1]
    host.within({"name": "slow"}, "unsubscribe")
    assert len(manager("latest", count=100)) == 3 and host.events.empty()
