"""A pipe on standard input works as it does without the sandbox, but only one way."""

import os
import shlex

import pytest
from support.waiting import wait_until


def pipeline(box, template, script):
    launch = shlex.join(box.argv("-c", script)[len(box.prefix):])
    return box.host(template.replace("LAUNCH", launch))


def test_the_command_cannot_write_into_the_callers_pipe(box, any_kernel):
    template, script = "true | { LAUNCH; cat; }", "echo x > /proc/self/fd/0"
    assert box.host(template.replace("LAUNCH", script)) == "x\n"
    assert pipeline(box, template, script) == ""


@pytest.mark.parametrize("taken", [0, 1, 4096, 100_001])
def test_what_the_command_leaves_unread_stays_for_the_caller(box, taken):
    (box.other / "data").write_bytes(data := os.urandom(1_000_000))
    pipeline(box, "cat ../other/data | { LAUNCH; cat > rest; }", f"head -c {taken} > first")
    assert ((box.project / "first").read_bytes(), (box.project / "rest").read_bytes()) == (data[:taken], data[taken:])


@pytest.mark.parametrize("reader", [
    "cat",
    "cat /dev/stdin",
    pytest.param("python3 -c 'import fcntl; fcntl.fcntl(0, fcntl.F_SETPIPE_SZ, 65536)'; cat", id="enlarged"),
])
def test_all_input_arrives_and_ends(box, reader):
    assert pipeline(box, "seq 500000 | LAUNCH | cksum", reader) == box.host("seq 500000 | cksum")


def test_the_writer_learns_that_the_command_closed_its_input(box):
    process = box.start("exec <&-; echo up; sleep 60")

    def is_broken():
        try:
            os.write(process.stdin.fileno(), b"x")
        except BrokenPipeError:
            return True

    wait_until(is_broken)
    assert process.poll() is None
