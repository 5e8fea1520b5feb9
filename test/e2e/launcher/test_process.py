"""The command line, signals, streams and the terminal."""

import fcntl
import os
import select
import signal
import socket
import termios
from pathlib import Path

import pytest
from support.programs import SRT_LAUNCH
from support.waiting import PATIENCE, wait_until


@pytest.mark.parametrize("words, status", [
    (["-c", "exit 7"], 7),
    (["-c", "kill -KILL $$"], 137),
    (["exit 5; one word with blanks is a script"], 5),
    (["no-such-command"], 127),
    (["/etc/passwd"], 126),
    (["--control-fd", "3", "true"], 1),
])
def test_exit_status(box, words, status):
    assert box.execute(box.argv(*words)).returncode == status


def test_arguments_are_bytes_and_may_be_long(box):
    words = [os.fsdecode(b"\xff\xfe"), "", "--version", *["x" * 100_000] * 5]
    result = box.execute(box.argv("printf", "%s\\0", *words), text=False)
    assert result.stdout.split(b"\0")[:-1] == [os.fsencode(word) for word in words]


def test_under_the_name_srt_proxy_runs_the_proxy(box):
    assert "--listen" in box.execute([SRT_LAUNCH.with_name("srt"), "proxy", "--help"]).stdout


def test_options_after_the_first_word_are_the_commands(box):
    words = ["-c", "x", "-d", "-s", "y", "--version", "--", "--doctor"]
    result = box.execute(box.argv("printf", "%s\\n", *words))
    assert (result.stdout.split(), result.stderr) == (words, "")


def test_one_word_with_blanks_is_a_script_unless_it_names_a_file(box):
    assert box.execute(box.argv("echo one | tr o O")).stdout == "One\n"
    box.host("printf '#!/bin/sh\\necho file' > 'my tool'; chmod +x 'my tool'")
    assert box.execute(box.argv("./my tool")).stdout == "file\n"


def test_proc_numbers_processes_as_the_command_does(box):
    source = "import os; print(os.readlink('/proc/self') == str(os.getpid()), open(f'/proc/{os.getpid()}/comm').read())"
    assert box.python(source).split() == ["True", "python3"]


def test_command_has_the_callers_identity_and_no_privilege(box):
    lines = box.ok("id -u; grep -E '^(Cap|NoNewPrivs)' /proc/$$/status | cut -f2; cat /proc/$$/comm; true").split()
    assert lines == [str(box.uid), *["0" * 16] * 5, "1", "bash"]


def test_only_the_standard_streams_are_inherited(box):
    with open(box.other / "extra", "w") as extra:
        result = box.execute(box.argv("ls", "/proc/self/fd"), pass_fds=[extra.fileno()])
    assert result.stdout.split() == ["0", "1", "2", "3"], "the last is the listing's own"


def test_a_directory_as_a_stream_is_refused(box):
    directory = os.open(box.other, os.O_RDONLY)
    result = box.execute(box.argv("true"), stdin=directory)
    os.close(directory)
    assert result.returncode == 1 and "is a directory" in result.stderr


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
@pytest.mark.parametrize("kind", ["tcp", "udp", "unconnected", "datagram pair"])
def test_a_socket_that_could_get_another_peer_is_refused_as_a_stream(box, keep, stream, kind):
    server = keep(socket.create_server(("127.0.0.1", 0)))
    given = keep({"tcp": lambda: socket.create_connection(server.getsockname()),
                  "udp": lambda: socket.socket(type=socket.SOCK_DGRAM),
                  "unconnected": lambda: socket.socket(socket.AF_UNIX),
                  "datagram pair": lambda: [keep(end) for end in socket.socketpair(type=socket.SOCK_DGRAM)][0]}[kind]())
    process = box.spawn(box.argv("true"), **{stream: given})
    assert process.wait(PATIENCE) == 1 and "use a pipe" in process.stderr.read()


def test_a_connected_unix_stream_socket_is_a_stream_even_once_its_peer_has_closed(box, keep):
    ours, theirs = (keep(end) for end in socket.socketpair())
    ours.sendall(b"text")
    ours.close()
    assert box.execute(box.argv("cat"), stdin=theirs).stdout == "text"


def test_a_stream_of_an_unknown_kind_is_refused(box, keep):
    result = box.execute(box.argv("true"), stdin=keep(select.epoll()).fileno())
    assert result.returncode == 1 and "is not an open file" in result.stderr


def test_reader_sees_the_end_of_a_stream_that_the_command_closed(box):
    process = box.start("echo up; exec >&-; read")
    assert select.select([process.stdout], [], [], PATIENCE)[0] and process.stdout.read() == ""
    assert process.poll() is None


COUNT_SIGNALS = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [{0}, signal.SIGUSR2])
print("up", flush=True)
while signal.sigwaitinfo([{0}, signal.SIGUSR2]).si_signo == {0}:
    print("got it", flush=True)
sys.exit(9)"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_command_once(box, any_kernel, number, send):
    process = box.spawn_until_up(box.argv("python3", "-c", COUNT_SIGNALS.format(int(number))))
    send(process.pid, number)
    assert process.stdout.readline() == "got it\n"
    process.send_signal(signal.SIGUSR2)
    assert (process.stdout.read(), process.wait(PATIENCE)) == ("", 9)


def test_signal_to_the_own_group_stays_inside(box, any_kernel):
    script = '"$@"; echo "outside lives"'
    process = box.spawn(["bash", "-c", script, "-", *box.argv("-c", "kill -TERM 0; echo survived")])
    assert process.stdout.read() == "outside lives\n"


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_killing_the_launcher_leaves_nothing(box, any_enforcer, send):
    process = box.start("setsid sleep 60 & echo up; wait")
    children = box.children(process.pid)
    assert bool(os.listdir(box.project)) != box.filesystem["broker"], "there are stand-ins to clear"
    send(process.pid, signal.SIGKILL)
    assert process.stdout.read() == "", "nobody holds the pipe any more"
    wait_until(lambda: not os.listdir(box.project))
    wait_until(lambda: not any(is_running(pid) for pid in children))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Terminal:
    def __init__(self, box, keep, argv):
        self.master, slave = (keep(open(fd, "r+b", buffering=0)) for fd in os.openpty())
        self.seen = ""
        self.process = box.spawn(argv, stdin=slave, stdout=slave, stderr=slave,
                                 preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def answer(self, keys, text):
        self.master.write(keys.encode())
        while text not in self.seen:
            assert select.select([self.master], [], [], PATIENCE)[0], f"no {text!r} in {self.seen!r}"
            self.seen += self.master.read(4096).decode()
        before, _, self.seen = self.seen.partition(text)
        return before


def test_terminal_interrupts_resizes_and_prompts(box, keep):
    terminal = Terminal(box, keep, box.argv("python3", "-c", """
import getpass, os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGWINCH])
print("<" + getpass.getpass("word? ") + ">")
print(signal.sigwait([signal.SIGINT]).name)
signal.sigwait([signal.SIGWINCH])
print(tuple(os.get_terminal_size()))"""))
    terminal.answer("", "word? ")
    assert "secret" not in terminal.answer("secret\n", "<secret>"), "it is not echoed"
    terminal.answer("\x03", "SIGINT")
    fcntl.ioctl(terminal.master, termios.TIOCSWINSZ, bytes([31, 0, 97, 0, 0, 0, 0, 0]))
    terminal.answer("", "(97, 31)")


def test_interrupt_from_the_terminal_that_ends_the_command_ends_the_launcher_alike(box, keep):
    terminal = Terminal(box, keep, box.argv("-c", "echo up; read"))
    terminal.answer("", "up")
    terminal.master.write(b"\x03")
    assert (terminal.process.wait(PATIENCE), os.listdir(box.project)) == (-signal.SIGINT, [])


def test_job_can_be_suspended_and_resumed(box, keep):
    launch = box.argv("-c", 'echo up; read word; echo "<$word>"')
    terminal = Terminal(box, keep, ["bash", "-mc", '"$@"; echo "stopped $?"; fg', "-", *launch])
    terminal.answer("", "up")
    terminal.answer("\x1a", "stopped 148")
    terminal.answer("again\n", "<again>")
    assert terminal.process.wait(PATIENCE) == 0, "it does not stop a second time"


def test_job_that_ends_as_it_is_resumed_does_not_stop_again(box, keep):
    for _ in range(100):  # The command must end before the launcher has read of its stop.
        launch = box.argv("-c", "trap exit CONT; echo up; while :; do :; done")
        terminal = Terminal(box, keep, ["bash", "-mc", '"$@"; fg; echo "ended $?."', "-", *launch])
        terminal.answer("", "up")
        terminal.answer("\x1a", "ended ")
        assert terminal.answer("", ".") == "0"


@pytest.mark.parametrize("stop", ["kill -TSTP 0", "kill -STOP $$"])
def test_command_can_suspend_itself_again_and_again(box, keep, stop):
    launch = box.argv("-c", f'{stop}; {stop}; read word; echo "<$word>"')
    script = '"$@"; echo "first $?"; fg >&2; echo "second $?"; fg; echo "ended $?"'
    terminal = Terminal(box, keep, ["bash", "-mc", script, "-", *launch])
    terminal.answer("", "first 148")
    terminal.answer("", "second 148")
    terminal.answer("again\n", "<again>")
    terminal.answer("", "ended 0")


def test_a_foreground_job_with_a_control_channel_is_not_suspended(box, keep):
    launch = box.argv("--control-fd", "3", "-c", 'kill -STOP $$; echo up; read word; echo "<$word>"')
    terminal = Terminal(box, keep, ["bash", "-mc", '"$@" 3</dev/null; echo "ended $?"', "-", *launch])
    terminal.answer("", "up")
    terminal.answer("\x1a", "^Z")
    terminal.answer("again\n", "<again>")
    terminal.answer("", "ended 0")


def test_command_cannot_type_into_the_terminal(box, keep):
    source = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b'x')"
    terminal = Terminal(box, keep, box.argv("python3", "-c", source))
    terminal.answer("", "Operation not permitted")
