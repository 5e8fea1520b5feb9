"""The process 1 of a wrapped command keeps no secret."""

import secrets

import pytest
from support.memory import holds, init_of, memory_of


@pytest.mark.weighs_memory
def test_init_of_a_wrapped_command_keeps_no_secret(start_host):
    masked, denied, in_file, password = values = [secrets.token_hex(20) for _ in range(4)]
    host = start_host(MASKED=masked, DENIED=denied)
    (host.project / "token").write_text(in_file)
    manager = host.manager()
    manager.initialize(
        network={"allowedDomains": ["a.test"], "tlsTerminate": {},
                 "parentProxy": {"http": f"http://me:{password}@127.0.0.1:9"}},
        top={"credentials": {"envVars": [{"name": "MASKED", "mode": "mask"}, {"name": "DENIED", "mode": "deny"}],
                             "files": [{"path": "token", "mode": "mask"}]}})
    process = manager.wrap("echo $MASKED; read -r").start()
    sentinel = process.stdout.readline().strip()
    memory = memory_of(init_of(process.pid))
    assert holds(memory, sentinel) and [holds(memory, value) for value in values] == [False] * 4
