"""The ways to connect a decider, and the life of the two processes."""

import json
import os
import shlex
import signal
from pathlib import Path

import pytest

from support.programs import SRT_PROXY, run
from support.waiting import wait_until
from support.wire import request, response

HELLO_SIZE = 4 + len('{"t":"hello","proto":1}')


@pytest.fixture
def greet(frames, tmp_path):
    """A shell command that sends a hello."""
    (tmp_path / "hello").write_bytes(frames.hello())
    return f"cat {shlex.quote(str(tmp_path / 'hello'))}"


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_the_link_may_be_two_pipes(start_linked, frames, plain, keep):
    (proxy_in, write), (read, proxy_out) = os.pipe(), os.pipe()
    to_proxy, from_proxy = keep(open(write, "wb", buffering=0)), keep(open(read, "rb"))

    def receive():
        return json.loads(from_proxy.read(int.from_bytes(from_proxy.read(4), "big")))

    to_proxy.write(frames.hello())
    proxy = start_linked("--decider-in", proxy_in, "--decider-out", proxy_out, pass_fds=[proxy_in, proxy_out])
    os.close(proxy_in)
    os.close(proxy_out)
    assert receive() == {"t": "hello", "proto": 1}

    client = plain.send(proxy, method="POST")
    to_proxy.write(frames.verdict(receive(), "allow"))
    assert client.read_response().status == 200
    client.send(plain.request(method="POST", body=bytes(150_000)))  # Its frame is more than a pipe holds.
    to_proxy.write(frames.verdict(receive(), "need_body", max=1 << 20))
    assert receive() == {"t": "body", "id": 2, "data": "A" * 200_000}
    to_proxy.write(frames.verdict({"id": 2}, "allow"))
    assert client.read_response().status == 200

    client.close()
    to_proxy.close()
    assert proxy.wait() == 0


def test_a_command_has_the_link_and_our_standard_error_and_nothing_else(start_linked, greet):
    command = f"echo has $(ls /proc/self/fd) >&2; {greet}; cat >/dev/null; echo end >&2"
    proxy = start_linked("--decider-command", command)
    assert proxy.wait_for_log("has ") == ["has 0 1 2 3"], "3 is the directory that ls is reading"
    assert proxy.stop() == 0
    assert "end" in proxy.log, "it saw the link end"
    assert proxy.log[-1].startswith("srt proxy: stopped (")


def test_a_command_starts_with_no_signal_ignored_or_blocked(start_linked, greet):
    proxy = start_linked("--decider-command", f"grep -E '^Sig(Blk|Ign)' /proc/self/status >&2; {greet}; cat >/dev/null")
    blocked, ignored = (int(line.split()[1], 16) for line in proxy.wait_for_log("Sig", 2))
    assert (blocked, ignored & 1 << 12) == (0, 0), "bit 12 is SIGPIPE"


def test_a_command_that_outstays_the_proxy_is_killed_with_its_children(start_linked, greet):
    proxy = start_linked("--decider-command", f"trap '' TERM; sleep 20 & echo pids $$ $! >&2; {greet}; wait")
    pids = proxy.wait_for_log("pids ")[0].split()[1:]
    assert all(map(is_running, pids))
    assert proxy.stop() == 0
    wait_until(lambda: not any(map(is_running, pids)), timeout=2)


def test_a_command_that_exits_stops_the_proxy(start_linked, greet, plain, refusal):
    proxy = start_linked("--decider-command", f"{greet}; head -c {HELLO_SIZE + 1} >/dev/null")
    with plain.send(proxy) as client:
        assert refusal(client.read_response()) == (503, "decider_unavailable")
    assert proxy.wait() == 0
    assert not plain.origin.was_dialled()


def test_what_a_killed_command_allowed_may_finish_and_the_rest_is_refused(
        start_linked, greet, frames, plain, listener, refusal, tmp_path):
    (tmp_path / "allow").write_bytes(frames.verdict({"id": 1}, "allow"))
    (tmp_path / "settings").write_text(json.dumps({"network": {"allowedDomains": ["origin.test", "127.0.0.1"]},
                                                   "limits": {"drainTimeoutMs": 20_000}}))
    (asked := tmp_path / "asked").touch()
    command = f"echo pid $$ >&2; {greet}; head -c {HELLO_SIZE + 1} >/dev/null; cat allow; exec cat 3>&1 >asked"
    proxy = start_linked("--decider-command", command, "--settings", "settings", cwd=tmp_path)
    allowed = proxy.client()
    allowed.send(request(listener.url()))
    server = listener.accept()
    server.read_request()
    with plain.send(proxy, "/undecided") as undecided:
        wait_until(lambda: b"/undecided" in asked.read_bytes())
        os.kill(int(proxy.wait_for_log("pid ")[0].split()[1]), signal.SIGKILL)
        assert refusal(undecided.read_response()) == (503, "decider_unavailable")
    with allowed:
        server.send(response(body=b"late"))
        assert allowed.read_response().body == b"late"
    assert proxy.wait() == 0
    assert not plain.origin.was_dialled()


@pytest.mark.parametrize("command", ["/no/such/decider", "true", "echo ready; cat >/dev/null"])
def test_a_command_that_sends_no_hello_fails_the_start(command):
    result = run(SRT_PROXY, "--listen", "127.0.0.1:0", "--decider-command", command)
    assert result.returncode == 2
    assert "decider" in result.stderr and "serving" not in result.stderr


def test_resident_memory_is_reported_on_request(start_proxy):
    proxy = start_proxy(env={"SRT_PROXY_REPORT_RSS_MS": "20"})
    reported = int(proxy.wait_for_log("srt-proxy rss ", 5)[-1].removeprefix("srt-proxy rss "))
    assert reported == pytest.approx(proxy.memory(), rel=0.5)


@pytest.mark.parametrize("value", ["0", "-1", "1x", ""])
def test_resident_memory_is_not_reported_without_a_period(start_proxy, value):
    proxy = start_proxy(env={"SRT_PROXY_REPORT_RSS_MS": value})
    assert proxy.decider.is_quiet(0.1)
    assert proxy.stop() == 0
    assert not [line for line in proxy.log if "srt-proxy rss" in line]
