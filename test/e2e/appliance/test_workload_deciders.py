"""Deciders that the settings name."""

import os
import signal
import sys
from pathlib import Path

import pytest

from support.admin import by_password, login
from support.waiting import wait_until
from support.wire import request

DECIDER = """
import json, os, socket, sys
def serve(read, write):
    def send(**message):
        frame = json.dumps(message).encode()
        write.write(len(frame).to_bytes(4, "big") + frame)
        write.flush()
    send(t="hello", proto=1, allowedDomains=["a.test", "127.0.0.1"], deniedDomains=[], **json.loads(sys.argv[1]))
    while size := read.read(4):
        asked = json.loads(read.read(int.from_bytes(size, "big")))
        if asked["t"] == "req":
            told = {key: asked[key] for key in ("workload", "labels", "client", "scheme") if key in asked}
            headers = {"x-told": [json.dumps(told)], "x-pid": [str(os.getpid())]}
            send(t="verdict", id=asked["id"], action="allow", setHeaders=headers)
if sys.argv[2:]:
    server = socket.create_server(sys.argv[2], family=socket.AF_UNIX)
    while link := server.accept()[0]:
        serve(link.makefile("rb"), link.makefile("wb"))
serve(sys.stdin.buffer, sys.stdout.buffer)
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "decider.py").write_text(DECIDER)
    return tmp_path / "decider.py"


@pytest.fixture
def decided(fleet):
    """Its workload `asks` has this decider, and `plain` has none."""

    def start(**decider):
        network = {"allowedDomains": ["a.test", "b.test", "127.0.0.1"]}
        proxy = fleet(
            templates=[{"name": "t", "network": network, "decider": {**decider, "plaintextHeaderSet": True}}],
            workloads=[{"name": "plain", "match": by_password("plain"), "network": network}],
        )
        proxy.admin.put("asks", template="t", labels={"job": "7"})
        return proxy

    return start


@pytest.mark.parametrize("wants", [True, False])
def test_only_a_decider_that_asks_is_told_who_does(decided, program, origin, wants):
    proxy = decided(command=f"""{sys.executable} ../{program.name} '{'{"identity": true}' if wants else '{}'}'""")
    client = proxy.client()
    assert client.get(origin.url(), login("asks")).status == 200
    address = f"127.0.0.1:{client.socket.getsockname()[1]}"
    told = f'{{"workload": "asks", "labels": {{"job": "7"}}, "client": "{address}", "scheme": "http"}}'
    assert origin.requests[0].header("x-told") == (told if wants else "{}")


def test_a_client_that_leaves_before_the_verdict_has_cancelled(decided, program, origin):
    program.write_text(DECIDER.replace('send(t="verdict"', 'open(__file__ + ".asked", "w").close(); dict(t="verdict"'))
    proxy = decided(command=f"{sys.executable} {program} {{}}")
    client = proxy.client()
    client.send(request(origin.url(), login("asks")))
    wait_until(Path(f"{program}.asked").exists)
    client.reset()
    assert proxy.endings("ending", "cause") == [("cancelled", "client_left")]


def test_nothing_goes_round_the_decider_or_its_lists(decided, program, origin):
    proxy = decided(command=f"{sys.executable} {program} {{}}")
    for name, status in ("asks", 403), ("plain", 200):
        assert proxy.get(origin.url(host="b.test"), login(name)).status == status
        assert proxy.client().connect(origin.authority, login(name)).status == status


def test_a_command_is_restarted_and_ends_when_nobody_names_it(decided, program, origin):
    proxy = decided(command=f"{sys.executable} {program} {{}}")

    def pid():
        return proxy.get(origin.url(), login("asks")).status == 200 and int(origin.requests[-1].header("x-pid"))

    first = pid()
    assert proxy.reload() and pid() == first
    os.kill(first, signal.SIGKILL)
    proxy.wait_for_log("is back")
    second = pid()
    assert second not in (first, False)
    assert proxy.reload(templates=[{"name": "t"}])
    wait_until(lambda: not Path(f"/proc/{second}").exists())


def test_while_its_socket_is_down_only_its_requests_are_refused(decided, program, origin, spawn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    proxy = decided(socketPath="../sock")

    def statuses():
        return [proxy.get(origin.url(), login(name)).status for name in ("asks", "plain")]

    for _ in range(2):
        assert statuses() == [503, 200] and proxy.metric("srt_proxy_deciders_down") == 1
        decider = spawn(sys.executable, program, "{}", "sock")
        wait_until(lambda: statuses() == [200, 200])
        decider.kill()
        (tmp_path / "sock").unlink()
        wait_until(lambda: proxy.metric("srt_proxy_deciders_down") == 1)


def test_the_command_lines_decider_serves_workloads_and_outlasts_a_reload(appliance, workload, program, origin):
    proxy = appliance(
        "--decider-command",
        f"""{sys.executable} {program} '{{"identity": true}}'""",
        "--plaintext-header-set",
        workloads=[workload("one", "a.test", **by_password("one"))],
    )
    assert [proxy.get(origin.url(host="a.test"), *header).status for header in ([], [login("one")])] == [407, 200]
    assert '"workload": "one"' in origin.requests[0].header("x-told")
    assert proxy.reload(workloads=[workload("one", **by_password("one"))])
    assert [proxy.get(origin.url(host=host), login("one")).status for host in ("a.test", None)] == [403, 200]
