"""A write-denied name that the host removes during a run gets a stand-in."""

import os
import signal

import pytest
from support.waiting import PATIENCE, wait_until


@pytest.mark.parametrize("removed, denied", [(".bashrc", ".bashrc"), ("a/b/file", "a/b/file"), ("a", "a/b/file")])
@pytest.mark.parametrize("rule", ["denyWrite", "denyRead"])
@pytest.mark.parametrize("killed", [False, True])
def test_a_removed_name_cannot_be_created_and_leaves_no_trace(box, removed, denied, rule, killed):
    box.host("mkdir -p a/b; touch a/b/file")
    process = box.start(f"echo up; read; while test -w {denied}; do :; done; rm -f {denied} || echo guarded; read",
                        **{rule: ["a/b/file"]})
    box.host(f"rm -r {removed}")
    wait_until((box.project / denied).exists)
    process.stdin.write("\n")
    process.stdin.flush()
    assert process.stdout.readline() == "guarded\n"
    if killed:
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate("\n", PATIENCE)
    wait_until(lambda: not (box.project / removed).exists())
