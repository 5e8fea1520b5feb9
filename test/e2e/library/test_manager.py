"""Configuring, wrapping, updating and stopping."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from support.commands import ask
from support.isolation import NOBODY
from support.programs import SRT_LAUNCH, SRT_PROXY, run
from support.waiting import wait_until
from support.wire import response

STATUS = "curl -s --noproxy '' -o /dev/null -w '%{http_code}\\n'"
LOCAL = {"allowedDomains": ["127.0.0.1"]}
ID = "an-id-that-is-long-enough"


def test_bad_settings_get_the_launchers_words(host, manager, tmp_path):
    file = tmp_path / "bad.yaml"
    file.write_text("network: {allowedDomains: ['*'], deniedDomain: []}")
    with pytest.raises(host.Failure) as failure:
        manager("initialize", file=str(file), callbacks=[])
    expected = run(SRT_LAUNCH, "--settings", file, "true").stderr.replace("srt-launch: ", "")
    assert f"{failure.value}\n" == f"invalid_config: {expected}"


def test_nothing_is_wrapped_before_initialize_and_a_second_one_does_nothing(host, manager):
    with pytest.raises(host.Failure, match="not_initialized"):
        manager.wrap("true")
    assert not manager("is_enabled") and manager("config") is None
    [warning] = manager.initialize(top={"colour": 1})
    assert "colour" in warning
    manager.initialize(network=LOCAL)
    assert manager("is_enabled") and "colour" in json.loads(manager("config")) and len(host.proxies()) == 1


def test_another_initialize_conflicts_with_one_under_way(host, tmp_path):
    os.mkfifo(tmp_path / "gate")
    slow = tmp_path / "slow-proxy"
    slow.write_text(f'#!/bin/sh\nread line < {tmp_path}/gate\nexec {SRT_PROXY} "$@"\n')
    slow.chmod(0o755)
    manager = host.manager(proxy=str(slow))
    alike = [host.begin("initialize", manager=manager.name, json=host.settings(), callbacks=[]) for _ in range(2)]
    with open(tmp_path / "gate", "w"), pytest.raises(host.Failure, match="initialize_conflict"):
        manager.initialize(network=LOCAL)
    assert [call.result(30) for call in alike] == [[], []] and len(host.proxies()) == 1


def test_a_proxy_that_cannot_start_says_why(host, manager):
    with pytest.raises(host.Failure, match=f"proxy_failed: .*{host.project}/absent"):
        manager.initialize(network={"tlsTerminate": {"caCertPath": "absent.pem", "caKeyPath": "absent.key"}})
    assert host.proxies() == [] and host.events.empty()


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_the_shell_line_carries_any_bytes(manager, shell):
    manager.initialize()
    script = b"cat /proc/$$/cmdline; exit 7\n" + bytes(range(1, 256)) + b"'\\'' $(echo) `echo` \xe3'"
    line = manager.wrap(script, id="'; echo $0 #").line
    result = subprocess.run([shell, "-c", line], capture_output=True, timeout=30)
    assert (result.returncode, result.stdout) == (7, b"bash\0-c\0" + script + b"\0")


def test_the_shell_is_chosen_and_takes_no_option_from_the_command(manager):
    manager.initialize()
    assert manager.wrap("--version 2>/dev/null; echo $0", shell="/bin/sh").run().stdout == "/bin/sh\n"


@pytest.mark.parametrize("command, options, complaint", [
    ("", {}, "invalid_argument: the command is empty"), ("a\0b", {}, "invalid_argument: .*NUL"),
    ("true", {"id": "x" * 1025}, "invalid_argument: .*1024"), ("true", {"directory": "absent"}, "not a directory"),
    ("true", {"overrides": "{"}, "invalid_config: overrides: line"), ("true", {"overrides": "[]"}, "must be an object"),
    ("true", {"overrides": "filesystem: {denyRead: 1}"}, "overrides: filesystem.denyRead"),
    ("true", {"overrides": "network: {denyRead: [a.test]}"}, "network.denyRead: cannot be set for one command")])
def test_a_bad_command_is_refused(host, manager, command, options, complaint):
    manager.initialize()
    with pytest.raises(host.Failure, match=complaint):
        manager.wrap(command, **options)


def test_overrides_replace_a_file_list_add_safe_directories_and_leave_the_network(host, manager, origin):
    for name in "ab":
        (host.project / name).mkdir()
    manager.initialize(allowWrite=["a"], top={"git": {"safeDirectories": ["/one"]}})
    overrides = {"filesystem": {"allowWrite": ["b"]}, "git": {"safeDirectories": ["/two"]}, "network": LOCAL,
                 "credentials": {"envVars": [{"name": "USER", "mode": "deny"}]}}
    script = f"touch a/$$ b/x; echo $GIT_CONFIG_VALUE_0 $GIT_CONFIG_VALUE_2 $USER; {STATUS} {origin.url()}"
    command = manager.wrap(script, overrides=json.dumps(overrides))
    assert command.run().stdout == "/one /two\n403\n"
    assert os.listdir(host.project / "a") == [] and os.listdir(host.project / "b") == ["x"]
    assert len(command.warnings) == 1 and "network.allowedDomains: has no effect" in command.warnings[0]
    assert manager.wrap("touch a/y && ! touch b/y").run().returncode == 0


def test_paths_are_resolved_when_the_command_is_wrapped(host, manager, tmp_path):
    (tmp_path / "home" / "key").write_text("secret")
    manager.initialize(allowWrite=["."], denyRead=["~/key"])
    script = f"touch here {host.project}/there; cat {tmp_path}/home/key"
    assert manager.wrap(script).run(cwd=tmp_path, env={"HOME": "/"}).stdout == ""
    assert (host.project / "there").exists() and not (tmp_path / "here").exists()
    assert manager.wrap("touch here", directory="..").run(cwd=tmp_path).returncode == 0


def test_the_rules_are_shown_as_resolved(host, manager):
    (host.project / "a.pem").touch()
    manager.initialize(network={**LOCAL, "deniedDomains": ["*:22"]}, allowWrite=[".", "*.log", "/dev/*.log"],
                       denyRead=["*.pem"])
    rules, (hidden, read_only, writable) = manager("rules"), range(3)
    paths = ("/", host.project, host.project / "a.pem", host.project / ".bashrc")
    assert [rules["files"][str(path)] for path in paths] == [read_only, writable, hidden, read_only]
    assert (rules["allowed"], rules["denied"], rules["ineffective"]) == (["127.0.0.1"], ["*:22"], ["/dev/*.log"])


def test_an_update_reaches_the_network_of_running_commands_and_all_of_later_ones(host, manager, origin):
    manager.initialize()
    process = manager.wrap(f"while read; do {STATUS} {origin.url()}; touch early; done").start()
    assert ask(process) == "403"
    assert manager.update(network=LOCAL, allowWrite=["."]) == []
    assert ask(process) == "200" and manager.wrap("touch late").run().returncode == 0
    [warning] = manager.update(network={"refuseOpaqueTunnels": True})
    assert "refuseOpaqueTunnels" in warning and ask(process) == "403" and not (host.project / "early").exists()


def test_a_list_belongs_to_an_id_and_yields_to_the_settings(host, manager, origin):
    manager.initialize()
    command = manager.wrap(f"{STATUS} {origin.url()}", id=ID)
    manager("register", id=ID, domains=["127.0.0.1"])
    assert command.run().stdout == "200\n"
    for network in ({"strictAllowlist": True}, {"deniedDomains": ["127.0.0.1"]}):
        manager.update(network=network)
        assert command.run().stdout == "403\n"
    manager.update()
    manager("unregister", id=ID)
    assert command.run().stdout == "403\n"
    for id, domain, complaint in (("short", "a.test", "22 characters"), (ID, "*", "allowedDomains.0")):
        with pytest.raises(host.Failure, match=f"invalid_argument: .*{complaint}"):
            manager("register", id=id, domains=[domain])


def test_a_command_cannot_take_an_id_by_its_text(manager, origin):
    manager.initialize()
    script = f"{STATUS} {origin.url()}"
    manager("register", id=script, domains=["127.0.0.1"])
    assert manager.wrap(script).run().stdout == "403\n"


def test_an_ordinary_user_gets_files_network_questions_and_violations(ordinary_host, origin):
    manager, denied = ordinary_host.manager(), ordinary_host.project / "denied"
    assert manager("check")["errors"] == []
    manager.initialize("host", writes=True, network=LOCAL, allowWrite=["."], denyWrite=["denied"])
    command = manager.wrap(f"id -u | tee made; echo > denied; {STATUS} {origin.url()}; {STATUS} http://a.test/", id=ID)
    process = command.start()
    ordinary_host.within(ordinary_host.event(), "deny", reason="not there")
    assert process.communicate(timeout=30)[0].split() == [str(NOBODY), "200", "403"]
    assert manager.lines(ID) == [f"deny openat {denied}", "deny network-outbound a.test:80 (not there)"]
    manager("reset")
    assert os.listdir(ordinary_host.project) == ["made"] and not command.settings_file.parent.exists()


def test_managers_share_nothing(host, origin):
    first, second = host.manager(), host.manager()
    first.initialize(network=LOCAL)
    second.initialize()
    script = f"{STATUS} {origin.url()}"
    assert [each.wrap(script).run().stdout for each in (first, second)] == ["200\n", "403\n"]
    second("reset")
    assert first.wrap(script).run().stdout == "200\n" and (first("counts"), second("counts")) == ([0, 0], [1, 0])


@pytest.mark.parametrize("filesystem", [{"allowWrite": ["/tmp", "/dev/shm"]}, {"disabled": True}])
def test_no_command_reaches_the_private_directory(start_host, tmp_path, filesystem):
    manager = start_host(TMPDIR=str(tmp_path)).manager()
    manager.initialize(network={"allowAllUnixSockets": True})
    file = manager.wrap("true").settings_file
    assert file.parent.stat().st_mode & 0o777 == 0o700
    probe = manager.wrap(f"test -e {file.parent} || echo absent", overrides=json.dumps({"filesystem": filesystem}))
    assert probe.run().stdout == "absent\n"


def test_files_go_when_they_are_released_or_reset(host, manager):
    manager.initialize()
    released, kept = manager.wrap("echo ran"), manager.wrap("echo ran")
    host("release", name=released.name)
    assert not released.settings_file.exists() and released.run().stdout == "" and kept.run().stdout == "ran\n"
    manager("reset")
    assert not kept.settings_file.parent.exists() and host.proxies() == [] and kept.run().stdout == ""
    manager.initialize()
    assert manager.wrap("echo ran").run().stdout == "ran\n"


def test_a_killed_host_takes_its_proxy_along_and_the_next_clears_up(start_host):
    host = start_host()
    manager = host.manager()
    manager.initialize()
    directory = manager.wrap("true").settings_file.parent
    host.process.kill()
    host.process.wait()
    wait_until(lambda: not (directory / "proxy.sock").exists())
    start_host().manager().initialize()
    wait_until(lambda: not directory.exists())


@pytest.mark.parametrize("ignores_children", [False, True])
def test_a_dead_proxy_is_reported_and_can_be_replaced(host, manager, ignores_children):
    if ignores_children:
        host("ignore_children")
    manager.initialize()
    os.kill(host.proxies()[0], signal.SIGKILL)
    assert host.event()["why"] == ("srt-proxy ended" if ignores_children else "srt-proxy was killed by signal 9")
    for call in (lambda: manager.wrap("true"), manager.update):
        with pytest.raises(host.Failure, match="proxy_failed"):
            call()
    manager.initialize()
    assert manager.wrap("echo ran").run().stdout == "ran\n"


def test_the_hosts_signals_and_descriptors_are_left_alone(host, manager):
    def state():
        handled = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{host.process.pid}/status").read_text())[1]
        return handled, sorted(os.listdir(f"/proc/{host.process.pid}/fd")), os.readlink(f"/proc/{host.process.pid}/cwd")

    before = state()
    manager.initialize()
    for fd in set(state()[1]) - set(before[1]):
        flags = re.search(r"flags:\s*(\d+)", Path(f"/proc/{host.process.pid}/fdinfo/{fd}").read_text())[1]
        assert int(flags, 8) & os.O_CLOEXEC
    manager("reset")
    assert state() == before


@pytest.mark.parametrize("filesystem", [{}, {"disabled": True}, {"allowRead": ["srt.json"]}])
def test_a_settings_file_is_guarded_and_hidden_if_it_holds_a_login(host, manager, filesystem):
    text = host.settings(network={"parentProxy": {"http": "http://user:hunter2@parent.test"}}, allowWrite=["."])
    (host.project / "srt.json").write_text(text)
    manager("initialize", file="srt.json", callbacks=[])
    command = manager.wrap("cat srt.json; echo > srt.json; rm -f srt.json; echo ran",
                           overrides=json.dumps({"filesystem": filesystem}))
    assert command.run().stdout == "ran\n"
    assert (host.project / "srt.json").read_text() == text


def test_the_settings_and_a_chosen_proxy_stay_guarded_with_the_file_rules_off(host):
    (host.project / "srt.json").write_text(host.settings(disabled=True))
    manager = host.manager(proxy=str(shutil.copy(SRT_PROXY, host.project / "proxy")))
    manager("initialize", file="srt.json", callbacks=[])
    command = manager.wrap("touch free; for name in srt.json proxy free; do rm $name && echo $name; done")
    assert command.run().stdout == "free\n"


def test_secrets_and_relative_tls_paths_work_as_under_the_launcher(start_host, tls_origin, ca, tmp_path):
    shutil.copy(ca.cert_path, tmp_path / "project")
    shutil.copy(ca.key_path, tmp_path / "home")
    host = start_host(TOKEN="hunter2", NODE_EXTRA_CA_CERTS="ca.pem")
    manager = host.manager()
    network = {**LOCAL, "tlsTerminate": {"caCertPath": "ca.pem", "caKeyPath": "~/ca.key"}}
    manager.initialize(network=network, top={"credentials": {"envVars": [{"name": "TOKEN", "mode": "mask"}]}})
    result = manager.wrap(f'{STATUS} -H "X-Token: $TOKEN" {tls_origin.url()}; echo $TOKEN; cat ~/ca.key').run()
    assert re.fullmatch(r"200\nfake_value_\S+\n", result.stdout), result
    assert tls_origin.requests[0].header("X-Token") == "hunter2"
    assert b"hunter2" not in Path(f"/proc/{host.proxies()[0]}/environ").read_bytes()

    assert len(manager.update(network=LOCAL)) == 1  # The proxy still has that key.
    assert manager.wrap("cat ~/ca.key; echo ran").run().stdout == "ran\n"


@pytest.mark.parametrize("writable", [[], ["."]])
def test_a_relative_mitm_socket_is_reached(host, manager, keep, monkeypatch, writable):
    monkeypatch.chdir(host.project)
    listener = keep(socket.create_server("m", family=socket.AF_UNIX))
    listener.settimeout(30)
    mitm = {"socketPath": "m", "domains": ["remote.test"]}
    assert manager.initialize(network={"allowedDomains": ["remote.test"], "mitmProxy": mitm}, allowWrite=writable) == []
    process = manager.wrap(f"rm -f m; {STATUS} http://remote.test/").start()
    with listener.accept()[0] as connection:
        connection.recv(4096)
        connection.sendall(response(status="201 Created"))
    assert process.communicate(timeout=30)[0] == "201\n" and os.path.exists("m")


def test_an_update_cannot_name_a_mitm_socket_that_a_command_could_have_made(manager):
    manager.initialize(allowWrite=["."])
    [warning] = manager.update(network={"mitmProxy": {"socketPath": "m", "domains": ["remote.test"]}})
    assert "out of reach" in warning
