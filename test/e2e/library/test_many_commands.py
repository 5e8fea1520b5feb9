"""One manager and one proxy for hundreds of commands."""

import os
from concurrent.futures import ThreadPoolExecutor

from support.waiting import wait_until

COUNT = 200


def test_each_of_two_hundred_commands_has_its_own_list_and_violations(host, manager, hosts, origin):
    ids = [f"command-{number:03}-of-two-hundred" for number in range(COUNT)]
    names = [f"host{number}.test" for number in range(COUNT)]
    for name in names:
        hosts.set(name, "127.0.0.1")
    manager.initialize(writes=True, network={"allowedDomains": [origin.authority]})  # So that names may lead there.
    [proxy] = host.proxies()

    def descriptors():
        return sorted(os.listdir(f"/proc/{proxy}/fd"))

    before = descriptors()

    def prepare(number):
        """It claims to be its neighbour, over HTTP and over SOCKS."""
        own, neighbours, login = names[number], names[number - 1], f"{ids[number - 1]}:x"
        manager("register", id=ids[number], domains=[own])
        return manager.wrap(f"""
            echo up; read
            curl -s -U {login} {origin.url(host=own)} {origin.url(host=neighbours)}
            curl -s -U {login} -x socks5h://localhost:1080 http://{neighbours}:81/
            echo > {host.project}/{number}""", id=ids[number])

    with ThreadPoolExecutor(16) as pool:
        processes = [command.start() for command in pool.map(prepare, range(COUNT))]
    assert [process.stdout.readline() for process in processes] == ["up\n"] * COUNT
    assert len(descriptors()) > len(before) + COUNT

    def finish(number):
        output, errors = processes[number].communicate("\n", timeout=120)
        return output, errors, manager.lines(ids[number])

    with ThreadPoolExecutor(COUNT) as pool:
        outcomes = list(pool.map(finish, range(COUNT)))
    for number, (output, errors, lines) in enumerate(outcomes):
        assert errors.count("\n") == 1 and "Read-only file system" in errors
        assert output.startswith(origin.GREETING.decode() + "Connection blocked by network allowlist")
        assert lines == [f"deny network-outbound {names[number - 1]}:{origin.port} (host is not on the allow list)",
                         f"deny network-outbound {names[number - 1]}:81 (host is not on the allow list)",
                         f"deny openat {host.project}/{number}"]
    assert sorted(each.header("Host") for each in origin.requests) == sorted(f"{n}:{origin.port}" for n in names)
    assert manager("counts") == [3 * COUNT, 0] and len(manager("latest", count=1000)) == 100
    assert host.proxies() == [proxy]
    wait_until(lambda: descriptors() == before)
