"""--control-fd replaces the network settings of a running command."""

import fcntl
import os
import select
import shlex
import signal
import socket
import termios

import pytest
from support.commands import ask, update_line
from support.waiting import PATIENCE, wait_until
from support.wire import response

ALLOW = update_line("origin.test", "127.0.0.1")


def probe(url):
    return f"curl -s -m 10 -o /dev/null -w '%{{http_code}}\\n' {url}"


def rest_of(process):
    """Unlike communicate(), this includes what readline() has buffered."""
    process.wait(30)
    return process.stdout.read(), process.stderr.read()


@pytest.fixture
def url(hosts, origin):
    hosts.set("origin.test", "127.0.0.1")
    return origin.url(host="origin.test")


@pytest.fixture
def pair(keep):
    return [keep(end) for end in socket.socketpair()]


def start(box, channel, script, *flags, **settings):
    fd = channel.fileno()
    argv = box.argv("--control-fd", str(fd), *flags, "-c", f"echo up; {script}", **settings)
    return box.spawn_until_up(argv, pass_fds=[fd])


@pytest.mark.parametrize("network", [{}, {"tlsTerminate": {}}], ids=["late proxy", "early proxy"])
@pytest.mark.parametrize("kind", ["pipe", "socket", "file"])
def test_the_last_line_before_the_command_governs_its_first_request(box, url, pair, keep, kind, network):
    text = update_line() + b"\n" + ALLOW
    if kind == "socket":
        channel = pair[0]
        pair[1].sendall(text)
    elif kind == "pipe":
        channel, writer = (keep(open(fd, mode, 0)) for fd, mode in zip(os.pipe(), ("rb", "wb")))
        writer.write(text)
    else:
        (box.other / "updates").write_bytes(text.rstrip())
        channel = keep(open(box.other / "updates"))
    assert rest_of(start(box, channel, probe(url), network=network)) == ("200\n", "")
    assert os.get_blocking(channel.fileno())


def test_a_line_waits_for_a_late_proxy_and_nothing_carries_over(box, url, pair):
    process = start(box, pair[0], f"while read; do {probe(url)}; done", "--allow-domain", "origin.test",
                    network={"allowedDomains": ["127.0.0.1"]})
    pair[1].sendall(update_line("127.0.0.1"))
    assert ask(process) == "403"
    pair[1].sendall(ALLOW)
    wait_until(lambda: ask(process) == "200")
    pair[1].sendall(b'{"hunter2": 1}\n')
    pair[1].close()
    notice = process.stderr.readline()
    assert "line 3 is ignored" in notice and "hunter2" not in notice
    assert ask(process) == "200"


def test_a_stalled_proxy_holds_up_neither_signals_nor_the_latest_line(box, url, pair):
    process = start(box, pair[0], f"trap 'echo got' USR1; while read || true; do {probe(url)}; done")
    assert ask(process) == "403"
    proxy, = (pid for pid, name in box.children(process.pid).items() if name == "srt-proxy")
    os.kill(proxy, signal.SIGSTOP)
    pair[1].sendall(update_line(*(f"host-{n}.test" for n in range(30000))) * 3 + ALLOW)
    process.send_signal(signal.SIGUSR1)
    assert process.stdout.readline() == "got\n"
    os.kill(proxy, signal.SIGCONT)
    wait_until(lambda: ask(process) == "200")


@pytest.mark.parametrize("stop", ["kill -STOP $$", "read < /dev/tty"])
def test_the_command_cannot_hold_up_an_update_by_stopping(box, url, pair, keep, stop):
    """The launcher is a background job, so reading the terminal sends SIGTTIN to its whole group."""
    _, terminal = (keep(open(fd, "r+b", 0)) for fd in os.openpty())
    pair[1].sendall(ALLOW)
    asker = f"until grep -q stopped /proc/$PPID/status; do sleep 0.01; done; while read; do {probe(url)}; done"
    script = f"setsid bash -c {shlex.quote(asker)} <&0 & sleep 0.1; {stop}"
    launch = box.argv("--control-fd", str(pair[0].fileno()), "-c", script)
    process = box.spawn(["bash", "-mc", '"$@" <&0 & exec sleep 60', "-", *launch], pass_fds=[pair[0].fileno()],
                        stderr=terminal, preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0))
    wait_until(lambda: box.children(process.pid))
    launcher, = box.children(process.pid)
    try:
        process.stdin.write("\n")
        process.stdin.flush()
        assert select.select([process.stdout], [], [], PATIENCE)[0] and process.stdout.readline() == "200\n"
        pair[1].sendall(update_line())
        wait_until(lambda: ask(process) == "403")
    finally:
        os.kill(launcher, signal.SIGKILL)


def break_connection(pair):
    pair[0].sendall(b"unread")
    pair[1].close()


@pytest.mark.parametrize("script, output", [("trap 'echo term; exit 0' TERM", "term\n"), ("trap '' TERM", "")])
def test_a_read_error_before_the_first_line_ends_the_command(box, pair, script, output):
    process = start(box, pair[0], f"{script}; echo set; sleep 60 & wait")
    assert process.stdout.readline() == "set\n"
    break_connection(pair)
    out, err = rest_of(process)
    assert (process.returncode, out) == (1, output) and "cannot read --control-fd" in err


def test_a_later_read_error_keeps_the_last_settings(box, url, pair):
    pair[1].sendall(ALLOW)
    process = start(box, pair[0], f"read; {probe(url)}")
    break_connection(pair)
    assert "the last settings stay" in process.stderr.readline()
    assert (ask(process), process.wait()) == ("200", 0)


def test_the_command_cannot_open_a_named_pipe_that_is_the_channel(box, keep):
    box.host("mkfifo updates; : <> updates")
    channel = keep(open(box.project / "updates", "r+b", 0))
    process = start(box, channel, "(: > updates) || echo no writing; (: <> updates) || (: < updates) || echo none")
    assert rest_of(process)[0] == "no writing\nnone\n"


def test_the_command_cannot_put_another_pipe_in_the_channels_place(box, keep):
    box.host("mkdir -p a/b; mkfifo a/b/updates")
    channel = keep(open(box.project / "a/b/updates", "r+b", 0))
    process = start(box, channel, "mv a z || mv a/b a/z || rm a/b/updates || echo pinned")
    assert rest_of(process)[0] == "pinned\n"


@pytest.mark.parametrize("place, at_launch, status", [("other", False, "201"), ("project", False, "502"),
                                                      ("project", True, "201")])
def test_an_update_names_no_new_mitm_socket_where_the_command_writes(box, pair, keep, place, at_launch, status):
    path = getattr(box, place) / "mitm.sock"
    listener = keep(socket.socket(socket.AF_UNIX))
    listener.bind(str(path))
    listener.listen()
    box.adopt(path)
    listener.settimeout(20)
    mitm = {"mitmProxy": {"socketPath": str(path), "domains": ["remote.test"]}}
    pair[1].sendall(update_line("remote.test", **mitm))
    process = start(box, pair[0], probe("http://remote.test/"), network=mitm if at_launch else {})
    if status == "201":
        connection = keep(listener.accept()[0])
        connection.recv(4096)
        connection.sendall(response(status="201 Created"))
    out, err = rest_of(process)
    assert out.strip() == status and ("out of reach" in err) == (status == "502")
