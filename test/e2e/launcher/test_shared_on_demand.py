"""With --proxy-on-demand, a shared proxy hears of a command only when that uses the network."""

import json
import os
import select
import signal
import socket
import subprocess

import pytest
from support.commands import ask, update_line
from support.daemons import free_port
from support.waiting import PATIENCE, wait_until

ON_DEMAND = ("--proxy-on-demand", "--proxy-policy")
CONNECT_AND_WAIT = "exec 2>/dev/null 3<>/dev/tcp/127.0.0.1/3128; read; exit 7"
NO_NETWORK = ", so the command has no network\n"


def test_the_first_connection_attaches(share, origin):
    proxy = share("a.test")
    process = proxy.start(f"while read; do {proxy.probe(origin.url(host='a.test'), origin.url(host='b.test'))}; done",
                          *ON_DEMAND)
    assert proxy.attached() == 0
    assert [ask(process), ask(process), proxy.attached()] == ["200 403", "200 403", 1]
    assert process.communicate(timeout=PATIENCE)[1] == ""


def test_a_command_that_uses_no_network_never_waits_for_the_proxy(share):
    proxy = share()
    proxy.process.send_signal(signal.SIGSTOP)
    try:
        assert proxy.ok("echo ran", *ON_DEMAND) == "ran\n"
    finally:
        proxy.process.send_signal(signal.SIGCONT)


def test_an_update_from_before_the_first_connection_holds(box, share, origin, keep):
    proxy = share("a.test", "b.test")
    theirs, ours = (keep(end) for end in socket.socketpair())
    ours.sendall(update_line("b.test", "127.0.0.1"))
    script = proxy.probe(origin.url(host="a.test"), origin.url(host="b.test"))
    argv = proxy.argv("--proxy-on-demand", "--control-fd", str(theirs.fileno()), "-c", script,
                      network={"allowedDomains": ["a.test", "127.0.0.1"]})
    assert box.spawn(argv, pass_fds=[theirs.fileno()]).stdout.readline() == "403 200\n"


def test_the_proxys_warnings_come_with_the_first_connection(share, origin):
    proxy = share()
    result = proxy.run(proxy.probe(origin.url(host="localhost")), "--proxy-on-demand",
                       network={"allowLocalPorts": [origin.port]})
    assert result.stdout == "000\n" and result.stderr.count(f"does not allow port {origin.port}") == 1


@pytest.mark.parametrize("name", ["absent", "file"])
def test_the_socket_must_exist_at_the_launch(box, name):
    (box.other / "file").touch()
    result = box.execute(box.argv("--proxy-socket", f"../other/{name}", *ON_DEMAND, "echo", "ran"))
    assert (result.returncode, result.stdout) == (1, "") and "cannot reach the shared proxy" in result.stderr


def test_the_socket_is_the_one_that_had_the_name_at_the_launch(box, share, origin, keep):
    proxy = share("a.test")
    link = box.other / "link"
    link.symlink_to(proxy.path)
    script = f"echo up; read; {proxy.probe(origin.url(host='a.test'))}"
    process = box.spawn_until_up(box.argv("--proxy-socket", str(link), *ON_DEMAND, "-c", script,
                                          denyWrite=[], allowWrite=[]))
    keep(socket.create_server(str(box.other / "another"), family=socket.AF_UNIX))
    (box.other / "next").symlink_to("another")
    os.replace(box.other / "next", link)
    assert ask(process) == "200"


def test_a_proxy_that_has_gone_leaves_no_network(share, origin):
    proxy = share("a.test")
    process = proxy.start(f"read; {proxy.probe(origin.url(host='a.test'))}; exit 7", *ON_DEMAND)
    proxy.stop(signal.SIGKILL)
    assert ask(process) == "000" and process.wait(PATIENCE) == 7
    assert process.stderr.read() == (
        f"srt-launch: cannot reach the shared proxy at {proxy.path}: Connection refused{NO_NETWORK}")


@pytest.fixture
def dial(box, keep, control_frames):
    """Gives a launcher whose command has connected and waits for a line, and the proxy's end of its channel."""
    server = keep(socket.create_server(str(box.other / "mock"), family=socket.AF_UNIX))
    server.settimeout(PATIENCE)
    box.adopt(box.other / "mock")

    def start(*flags, **options):
        argv = box.argv("--proxy-socket", "../other/mock", "--proxy-on-demand", *flags, "-c", CONNECT_AND_WAIT)
        process = box.spawn(argv, **options)
        return process, keep(control_frames(server.accept()[0]))

    return start


@pytest.mark.parametrize("script, cause", [
    (lambda frame: frame("error", message="not today"), "not today"),
    (lambda frame: frame("welcome") + frame("error", message="not today"), "not today"),
    (lambda frame: frame("welcome", terminatesTls=True), "it terminates TLS"),
    (lambda frame: frame("welcome", wantsWrites=True), "refused writes"),
    (lambda frame: frame("welcome", proto=2), "version 1"),
])
def test_so_does_one_that_refuses_or_needed_preparing_for(dial, script, cause):
    process, channel = dial()
    channel.send(script(channel.frame))
    notice = process.stderr.readline()
    assert cause in notice and notice.endswith(NO_NETWORK)
    process.stdin.close()
    assert process.wait(PATIENCE) == 7


@pytest.mark.parametrize("script, cause", [
    (lambda frame: frame("error", message="not today"), "not today"),
    (lambda frame: frame("welcome", terminatesTls=True), "it terminates TLS"),
    (lambda frame: frame("welcome"), "has gone"),
    (lambda frame: b"", "has gone"),
])
def test_that_is_said_though_the_command_has_ended_meanwhile(dial, script, cause):
    process, channel = dial()
    assert ask(process) == ""  # The command has ended.
    with pytest.raises(subprocess.TimeoutExpired):  # The launcher has seen that, and waits for the welcome.
        process.wait(0.2)
    channel.send(script(channel.frame))
    channel.socket.shutdown(socket.SHUT_WR)
    notice = process.stderr.read()
    assert cause in notice and notice.endswith(NO_NETWORK) and notice.count("\n") == 1
    assert process.wait(PATIENCE) == 7


@pytest.mark.parametrize("flags, is_said", [([], False), (["--annotate"], True), (["--command-id", "7"], True)])
def test_whoever_gathers_violations_is_told_of_a_bad_ending(dial, flags, is_said):
    process, channel = dial(*flags)
    channel.send(channel.frame("welcome"))
    assert channel.next()["t"] == "attach"
    channel.send(channel.frame("ready"))
    process.stdin.close()
    assert channel.read_some() == b""  # The command has ended.
    channel.send(channel.frame("error", message="too late"))
    assert process.stderr.read() == "srt-launch: violations may be missing: too late\n" * is_said
    assert process.wait(PATIENCE) == 7


def test_a_proxy_that_is_ruled_out_does_not_even_serve_the_first_connection(share, origin):
    proxy = share("a.test", network={"tlsTerminate": {}})
    for _ in range(20):
        result = proxy.run(proxy.probe(origin.url(host="a.test")), *ON_DEMAND)
        assert result.stdout == "000\n" and result.stderr.endswith(NO_NETWORK)
    assert proxy.audit() == []


def test_a_silent_proxy_holds_up_no_signal(dial):
    process, channel = dial()
    channel.send(channel.frame("welcome"))
    assert channel.next()["t"] == "attach"
    process.terminate()
    assert channel.read_some() == b""  # The command has ended.
    channel.close()
    assert process.wait(PATIENCE) == 128 + signal.SIGTERM


def test_an_update_during_the_wait_for_the_welcome_comes_with_the_sockets(dial, keep):
    theirs, ours = (keep(end) for end in socket.socketpair())
    _, channel = dial("--control-fd", str(theirs.fileno()), pass_fds=[theirs.fileno()])
    ours.sendall(update_line("b.test"))
    wait_until(lambda: not select.select([theirs], [], [], 0)[0])
    channel.send(channel.frame("welcome"))
    attach = channel.next()
    assert attach["t"] == "attach" and json.loads(attach["update"])["network"]["allowedDomains"] == ["b.test"]


def test_a_proxy_holds_up_nothing_though_its_queue_is_full(box, keep):
    path = str(box.other / "mock")
    keep(socket.create_server(path, family=socket.AF_UNIX, backlog=0))
    keep(socket.socket(socket.AF_UNIX)).connect(path)
    box.adopt(box.other / "mock")
    process = box.spawn(box.argv("--proxy-socket", path, *ON_DEMAND, "-c", CONNECT_AND_WAIT))
    assert select.select([process.stderr], [], [], 5)[0], "a launch would wait 10 s"
    assert process.stderr.readline().endswith(NO_NETWORK)


@pytest.mark.parametrize("mode", ["deny", "mask"])
def test_credentials_make_it_attach_at_once(box, share, origin, mode):
    box.env["TOKEN"] = "made-up-own-secret-0123456789"
    proxy = share("a.test")
    top = {"credentials": {"envVars": [{"name": "TOKEN", "mode": mode}], "allowPlaintextInject": True}}
    process = proxy.start(f"read; {proxy.probe(origin.url(host='a.test'))}", *ON_DEMAND, top=top,
                          network={"allowedDomains": ["a.test"]})
    assert proxy.attached() == 1 and ask(process) == "200"


def test_so_does_a_termination_of_its_own(share):
    script = 'grep -c "BEGIN CERTIFICATE" "$SSL_CERT_FILE"'
    assert int(share().ok(script, "--proxy-on-demand", network={"tlsTerminate": {}})) > 0


def test_so_does_a_published_port(share):
    proxy = share()
    proxy.start("read", *ON_DEMAND, "--publish", f"{free_port()}:8000")
    wait_until(lambda: proxy.attached() == 1)


def test_a_dry_run_tells_when_it_attaches(box, share):
    proxy = share()
    plan = box.execute(proxy.argv("--dry-run", *ON_DEMAND)).stdout
    assert f"shared, at {proxy.path}, from the first connection;" in plan
