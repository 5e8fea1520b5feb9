"""What a shared proxy and its launchers do when the other comes, changes or goes."""

import json
import os
import signal
import socket
import subprocess

import pytest
from support.commands import ask
from support.waiting import PATIENCE, wait_until
from support.wire import response

TUNNEL = "exec 3<>/dev/tcp/{}/{}; echo hello >&3"


def assert_ends(connection):
    try:
        assert connection.read_some() == b""
    except ConnectionResetError:
        pass


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_all_that_a_command_had_goes_with_its_launcher(share, listener, ending):
    proxy = share("a.test")
    proxy.ok("true")
    wait_until(lambda: proxy.attached() == 0)
    before = proxy.descriptors()
    script = f"{proxy.probe(listener.url(host='a.test'))}; {TUNNEL.format('a.test', listener.port)}; read"
    process = proxy.start(script, "--proxy-policy")
    pooled = listener.accept()
    pooled.read_request_head()
    pooled.send(response())
    tunnel = listener.accept()
    assert tunnel.read(6) == b"hello\n" and proxy.attached() == 1
    process.stdin.close() if ending == "exit" else process.kill()
    process.wait(PATIENCE)
    pooled.socket.settimeout(2)  # Sooner than the pool would tire of it.
    for connection in pooled, tunnel:
        assert_ends(connection)
    wait_until(lambda: proxy.attached() == 0 and proxy.descriptors() <= before)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_without_its_proxy_a_command_has_no_network_and_the_launcher_says_so(share, origin, number):
    proxy = share("a.test")
    script = f"read; {proxy.probe(origin.url(host='a.test'))}; read; {{ : > /dev/tcp/localhost/3128; }} 2>&1; exit 7"
    process = proxy.start(script, "--proxy-policy")
    assert ask(process) == "200"
    assert proxy.stop(number) == (0 if number == signal.SIGTERM else -number)
    assert process.stderr.readline() == "srt-launch: the shared proxy has gone, so the command has no network\n"
    assert "Connection refused" in ask(process) and process.wait(PATIENCE) == 7
    result = proxy.run("echo ran")
    assert (result.returncode, result.stdout) == (1, "")
    assert f"cannot reach the shared proxy at {proxy.path}: " in result.stderr


@pytest.mark.parametrize("flags", [[], ["--proxy-policy"]], ids=["narrowed", "inherited"])
def test_a_reload_reaches_attached_commands(share, origin, listener, flags):
    proxy = share("a.test", network={"allowLocalPorts": [listener.port]})
    probe = proxy.probe(origin.url(host="a.test"), origin.url(host="b.test"))
    script = (f"{TUNNEL.format('a.test', listener.port)}; exec 4<&3; {TUNNEL.format('localhost', listener.port)};"
              f"while read; do {probe}; done")
    network = {"allowedDomains": ["a.test", "b.test", "127.0.0.1"], "allowLocalPorts": [listener.port]}
    process = proxy.start(script, *flags, network=network)
    tunnels = [listener.accept(), listener.accept()]
    assert [tunnel.read(6) for tunnel in tunnels] == [b"hello\n"] * 2 and ask(process) == "200 403"
    proxy.reload({"network": {"allowedDomains": ["b.test", "127.0.0.1"]}})
    assert ask(process) == "403 200"
    for tunnel in tunnels:
        assert_ends(tunnel)


def test_a_reload_that_leaves_its_user_no_workload_cuts_a_command_off(box, share, origin):
    def settings(user):
        network = {"allowedDomains": ["a.test", "127.0.0.1"]}
        return {"network": {}, "workloads": [{"name": "w", "match": {"userIds": [user]}, "network": network}]}

    proxy = share(top=settings(box.root.stat().st_uid))
    process = proxy.start(f"while read; do {proxy.probe(origin.url(host='a.test'))}; done", "--proxy-policy")
    assert ask(process) == "200"
    proxy.reload(settings(12345))
    notice = process.stderr.readline()
    assert "no workload" in notice and "no network" in notice and ask(process) == "000"


def test_the_command_cannot_remove_or_replace_the_socket(box, share):
    proxy = share()
    directory = proxy.path.parent
    script = (f"touch {directory}/new; rm {proxy.path} || mv {directory}/new {proxy.path} ||"
              f"mv {directory} {directory}-moved || chmod 0 {proxy.path} || echo guarded")
    for filesystem in {"allowWrite": [str(box.root)]}, {"disabled": True}:
        assert proxy.ok(script, **filesystem) == "guarded\n"


def test_settings_that_are_too_large_for_a_frame_are_named_as_the_cause(share):
    result = share().run("echo ran", network={"deniedDomainReasons": {"a.test": "x" * (4 << 20)}})
    assert (result.returncode, result.stdout) == (1, "") and "the proxy's limit is 4 MiB" in result.stderr


@pytest.fixture
def meet_launcher(box, keep, control_frames):
    """Starts a launcher, and returns it with the proxy's end of its channel."""
    def meet(*words, **settings):
        server = keep(socket.create_server(str(box.other / "mock"), family=socket.AF_UNIX))
        server.settimeout(PATIENCE)
        box.adopt(box.other / "mock")
        process = box.spawn(box.argv("--proxy-socket", "../other/mock", *words, **settings))
        return process, keep(control_frames(server.accept()[0]))

    return meet


@pytest.mark.parametrize("script, cause", [
    (lambda frame: b"", "it closed the connection"),
    (lambda frame: b"HTTP/1.1 400 Bad Request\r\n", "does not speak the control protocol"),
    (lambda frame: frame("welcome", proto=2), "version 1"),
    (lambda frame: frame("welcome"), "it closed the connection"),
    (lambda frame: frame("welcome") + frame("error", message="not today"), "not today"),
])
def test_the_command_does_not_run_until_the_proxy_is_ready(meet_launcher, script, cause):
    process, channel = meet_launcher("echo", "ran")
    channel.send(script(channel.frame))
    channel.close()
    out, err = process.communicate(timeout=PATIENCE)
    assert (process.returncode, out) == (1, "") and cause in err, err


def test_refused_writes_go_to_a_proxy_that_wants_them_and_the_launcher_waits_for_it(box, meet_launcher):
    network = {"allowedDomains": ["a.test"], "deniedDomains": ["b.test"], "httpProxyPort": 1}
    process, channel = meet_launcher("--proxy-policy", "-c", "echo > ../other/file", network=network)
    channel.send(channel.frame("welcome", wantsWrites=True))
    attach = channel.next()
    assert attach["inherit"] and "commandId" not in attach
    assert json.loads(attach["settings"])["network"] == {"allowedDomains": ["a.test"]}
    channel.send(channel.frame("ready", caCertificate="", warnings=["mind the gap"]))
    violation = channel.next()
    assert (violation["kind"], violation["target"]) == ("file-write", str(box.other / "file"))
    assert channel.read_some() == b"" and process.poll() is None
    channel.close()
    assert process.communicate(timeout=PATIENCE)[1].startswith("srt-launch: warning: mind the gap\n")


@pytest.mark.parametrize("box", ["ordinary"], indirect=True)
def test_two_hundred_commands_each_get_their_own_list_and_violations(box, share, origin, hosts):
    count = 200
    for n in range(count):
        hosts.set(f"h{n}.many.test", "127.0.0.1")
    proxy = share("*.many.test", workers=2)
    for _ in range(2):  # Each worker makes its resolver on first use.
        proxy.ok(proxy.probe(origin.url(host="h0.many.test")), "--proxy-policy")
    wait_until(lambda: proxy.attached() == 0)
    before = proxy.descriptors()

    def launch(n):
        other = (n + 1) % count
        script = proxy.probe(*(origin.url(host=f"h{each}.many.test") for each in (n, other)),
                             options=f"--proxy-user command-{other}:word")
        argv = proxy.argv("--command-id", f"command-{n}", "--violations", "-", "-c", f"echo up; read; {script}",
                          network={"allowedDomains": [f"h{n}.many.test", "127.0.0.1"]}, allowWrite=[])
        return box.spawn(argv, stderr=subprocess.STDOUT)

    processes = [launch(n) for n in range(count)]
    assert [process.stdout.readline() for process in processes] == ["up\n"] * count
    assert proxy.attached() == count
    for process in processes:
        process.stdin.close()
    for n, process in enumerate(processes):
        lines = sorted(process.stdout.read().splitlines())
        assert lines[0] == "200 403" and process.wait() == 0
        assert [(record["commandId"], record["target"]) for record in map(json.loads, lines[1:])] == [
            (f"command-{n}", f"h{(n + 1) % count}.many.test:{origin.port}")]
    denials = {(f"command-{n}", f"h{(n + 1) % count}.many.test") for n in range(count)}
    wait_until(lambda: {(x["commandId"], x["host"]) for x in proxy.audit() if x.get("outcome") == "deny"} == denials)
    wait_until(lambda: proxy.descriptors() <= before)


def test_the_proxy_is_not_blamed_for_a_sandbox_that_is_killed_before_it_has_its_ports(box, share):
    # Init's second listen(). The launcher itself has only one.
    killer = ["strace", "-f", "-o", os.devnull, "-e", "trace=listen", "-e", "inject=listen:signal=KILL:when=2"]
    result = box.execute([*killer, *share().argv("echo", "ran")])
    assert (result.returncode, result.stdout, result.stderr) == (128 + signal.SIGKILL, "", "")
