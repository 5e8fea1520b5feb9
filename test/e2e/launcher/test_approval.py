"""srt-ctl sees the user's running sandboxes, answers their questions and changes their hosts."""

import json
import os
import re
import signal
from pathlib import Path

import pytest
from support import isolation
from support.commands import ask, update_line
from support.waiting import PATIENCE, wait_until

# Answers each URL that it reads with a status.
FETCHER = "echo up; while read -r url; do curl -s -m 20 -o /dev/null -w '%{http_code}\\n' $url; done"
LOOPBACK = {"allowedResolvedAddresses": {"*.origin.test": ["127.0.0.1"]}}


@pytest.fixture
def url(hosts, origin):
    hosts.set("a.origin.test", "127.0.0.1")
    return origin.url(host="a.origin.test")


@pytest.fixture
def host(url):
    return url.split("/")[2]


def start(box, *flags, script=FETCHER, **network):
    return box.spawn_until_up(box.argv(*flags, "-c", script, network={**LOOPBACK, **network}))


def ctl(box, *words, **options):
    return box.execute([*box.prefix, box.bin / "srt-ctl", *words], **options)


def listing(box):
    return [json.loads(line) for line in ctl(box, "sandboxes").stdout.splitlines()]


def begin_fetch(box, sandbox, url):
    print(url, file=sandbox.stdin, flush=True)
    wait_until(lambda: listing(box)[0]["waiting"])


@pytest.mark.parametrize("answer, first, asks_again", [("o", "200", True), ("r", "200", False), ("n", "403", True)])
def test_a_curl_that_waits_gets_the_users_answer(box, url, host, answer, first, asks_again):
    sandbox = start(box, "--ask")
    begin_fetch(box, sandbox, url)
    approver = box.spawn([*box.prefix, box.bin / "srt-ctl", "approve"])
    print(answer, file=approver.stdin, flush=True)
    assert sandbox.stdout.readline() == first + "\n"
    print("no", file=approver.stdin, flush=True)
    assert ask(sandbox, url) == ("403" if asks_again else "200")
    approver.terminate()
    assert f"wants to connect to {host}\n" in approver.stdout.read()


@pytest.mark.parametrize("flags", ["", "--noproxy '*'"])
def test_approval_of_a_terminated_or_transparent_connection(box, pose_as, flags):
    origin = pose_as("new.example.com")
    script = f"echo up; curl -sS {flags} https://new.example.com/ https://new.example.com/"
    sandbox = start(box, "--ask", script=script, tlsTerminate={})
    approver = box.spawn([*box.prefix, box.bin / "srt-ctl", "approve", "--sandbox", str(sandbox.pid)])
    assert "Allowed once" in approver.communicate("o\n", timeout=PATIENCE)[0]
    assert sandbox.stdout.read() == origin.GREETING.decode() * 2


def test_no_answer_denies(box, url, origin):
    assert ask(start(box, "--ask", "--ask-timeout", "1"), url) == "403" and not origin.was_dialled()
    wait_until(lambda: listing(box)[0]["waiting"] == [])


@pytest.mark.parametrize("network", [{"deniedDomains": ["a.origin.test"]}, {"strictAllowlist": True}])
def test_what_the_settings_refuse_outright_is_not_asked(box, url, network):
    assert ask(start(box, "--ask", **network), url) == "403"


def test_for_good_saves_it_and_the_next_launch_has_it(box, url, host):
    (box.other / "p.json").write_text(json.dumps({"network": LOOPBACK}))
    launch = [*box.prefix, box.bin / "srt-launch", "--profile", box.other / "p.json", "--ask", "-c", FETCHER]
    sandbox = box.spawn_until_up(launch)
    begin_fetch(box, sandbox, url)
    approver = box.spawn([*box.prefix, box.bin / "srt-ctl", "approve"])
    print("g", file=approver.stdin, flush=True)
    assert sandbox.stdout.readline() == "200\n"
    saved = box.home / ".srt-settings.json"
    wait_until(saved.exists)
    assert json.loads(saved.read_text())["network"]["allowedDomains"] == [host]
    assert ask(box.spawn_until_up(launch), url) == "200"


EDITS = {
    "json": ('{"network": {"allowedDomains": ["a.test"]}}', '{"network": {"allowedDomains": ["b.test", "a.test"]}}'),
    "lines.json": (
        '{"network": {"allowedDomains": [\r\n "a.test"\r\n]}}',
        '{"network": {"allowedDomains": [\r\n "b.test",\r\n "a.test"\r\n]}}',
    ),
    "bom.json": ('\ufeff{"network": {}}', '\ufeff{"network": {"allowedDomains": ["b.test"]}}'),
    "empty.json": ("{}", '{"network": {"allowedDomains": ["b.test"]}}'),
    "block.yaml": (
        "# allowedDomains [x]\nnetwork:\n  allowedDomains:\n  # why\n  - a.test\n",
        '# allowedDomains [x]\nnetwork:\n  allowedDomains:\n  - "b.test"\n  # why\n  - a.test\n',
    ),
    "no-list.yaml": (
        "network:  # note\n   tlsTerminate: {}\n",
        'network:  # note\n   allowedDomains: ["b.test"]\n   tlsTerminate: {}\n',
    ),
    "no-network.yaml": ("extends: git", 'extends: git\nnetwork: {"allowedDomains": ["b.test"]}\n'),
    "there.yaml": ("network: {allowedDomains: [b.test]}",) * 2,
    "alias.yaml": ("x-hosts: &h [a.test]\nnetwork: {allowedDomains: *h}", None),
}


@pytest.mark.parametrize("name", EDITS)
def test_saving_changes_nothing_else_in_the_file(box, name):
    before, after = EDITS[name]
    real, link = box.other / "real", box.other / f"settings.{name}"
    real.write_bytes(before.encode())
    real.chmod(0o640)
    box.adopt(real)
    link.symlink_to(real)
    box.spawn_until_up([*box.prefix, box.bin / "srt-launch", "-s", link, "-c", FETCHER])
    assert ctl(box, "allow", "--save", "b.test").returncode == (0 if after else 2)
    assert (
        link.is_symlink() and real.read_bytes() == (after or before).encode() and real.stat().st_mode & 0o777 == 0o640
    )


def test_a_host_is_added_and_withdrawn_without_ask(box, url, host):
    sandbox = start(box)
    assert ask(sandbox, url) == "403"
    for command, entry, status in ("allow", "*.origin.test", "200"), ("withdraw", host, "403"), ("allow", host, "200"):
        assert ctl(box, command, entry).returncode == 0 and ask(sandbox, url) == status
    assert listing(box)[0]["added"] == ["*.origin.test", host]


def test_allowing_lets_a_waiting_connection_go_on(box, url, host):
    sandbox = start(box, "--ask")
    begin_fetch(box, sandbox, url)
    ctl(box, "allow", host).check_returncode()
    assert sandbox.stdout.readline() == "200\n"


def test_withdrawing_cuts_what_is_open(box, listener):
    sandbox = start(
        box, script=f"echo up; curl -s --noproxy '' -p {listener.url()}; echo $?", allowedDomains=["127.0.0.1"]
    )
    listener.accept().read_request_head()
    ctl(box, "withdraw", "127.0.0.1").check_returncode()
    assert sandbox.communicate(timeout=PATIENCE)[0] in ("52\n", "56\n")


def test_withdrawing_reaches_a_connection_that_has_not_yet_spoken(box, listener, host):
    name = host.split(":")[0]
    script = f"echo up; exec 3<>/dev/tcp/{name}/{listener.port}; read; printf '\\0data' >&3; cat <&3"
    sandbox = start(box, script=script, allowedDomains=[name])
    server = listener.accept()
    ctl(box, "withdraw", name).check_returncode()
    sandbox.communicate("\n", timeout=PATIENCE)
    assert server.read_to_any_end() == b""


def stall_proxy(box, sandbox):
    proxy, = (pid for pid, name in box.children(sandbox.pid).items() if name == "srt-proxy")
    os.kill(proxy, signal.SIGSTOP)
    return proxy


@pytest.mark.parametrize("command, status", [("withdraw", "403"), ("allow", "200")])
def test_a_change_does_not_succeed_before_the_proxy_has_made_it(box, url, host, command, status):
    sandbox = start(box, allowedDomains=[host] if command == "withdraw" else [])
    assert ask(sandbox, url) != status
    proxy = stall_proxy(box, sandbox)
    result = ctl(box, command, host)
    os.kill(proxy, signal.SIGCONT)
    assert result.returncode == 2 and "does not answer" in result.stderr
    wait_until(lambda: ask(sandbox, url) == status)


def test_a_change_fails_if_the_proxy_has_ended(box, url, host):
    sandbox = start(box)
    assert ask(sandbox, url) == "403"
    os.kill(stall_proxy(box, sandbox), signal.SIGKILL)
    result = ctl(box, "allow", host)
    assert result.returncode == 1 and "has no network" in result.stderr


def test_a_proxy_that_ends_before_it_has_served_is_replaced(box, url, host):
    sandbox = start(box, allowedDomains=[host])
    wait_until(lambda: "srt-proxy" in box.children(sandbox.pid).values())
    os.kill(stall_proxy(box, sandbox), signal.SIGKILL)
    wait_until(lambda: "srt-proxy" not in box.children(sandbox.pid).values())
    assert ask(sandbox, url) == "200"
    ctl(box, "withdraw", host).check_returncode()
    assert ask(sandbox, url) == "403" and sandbox.communicate(timeout=PATIENCE)[1] == ""


def test_withdrawing_refuses_a_waiting_connection(box, url, host):
    sandbox = start(box, "--ask")
    begin_fetch(box, sandbox, url)
    ctl(box, "withdraw", host).check_returncode()
    assert listing(box)[0]["waiting"] == [] and sandbox.stdout.readline() == "403\n"


def test_withdrawing_a_local_port_says_that_it_stays_open(box):
    start(box, allowLocalPorts=[5432])
    for entry in "localhost:5432", "127.0.0.1", "[::1]:5432":
        result = ctl(box, "withdraw", entry)
        assert result.returncode == 1 and "keeps port 5432 open" in result.stderr
    ctl(box, "withdraw", "localhost:5433").check_returncode()


def test_a_withdrawal_outlasts_an_update(box, url, host):
    argv = box.argv("--control-fd", "3", "-c", FETCHER, network=LOOPBACK)
    box.host("mkfifo ../other/updates")
    sandbox = box.spawn_until_up(["bash", "-c", 'exec "$@" 3<>../other/updates', "-", *argv])
    ctl(box, "withdraw", host).check_returncode()
    (box.other / "updates").write_bytes(update_line("*.origin.test", **LOOPBACK))
    assert [ask(sandbox, each) for each in (url, url.replace("//a.", "//b."))] == ["403", "502"]


@pytest.mark.parametrize(
    "entry, message", [("denied.test", "that wins"), ("http://a.test/", "http://a.test/"), ("*", "*")]
)
def test_an_entry_that_cannot_be_added_is_refused(box, entry, message):
    start(box, deniedDomains=["denied.test"])
    result = ctl(box, "allow", entry)
    assert result.returncode == 1 and message in result.stderr and listing(box)[0]["added"] == []


def test_refusals_are_followed_from_before_and_after(box, url):
    sandbox = start(box, script=f"curl -s {url} >/dev/null; echo up; read; touch $'.vscode' ~/$'a\\e[2J\\nSandbox 1'")
    follower = box.spawn([*box.prefix, box.bin / "srt-ctl", "refusals", "--sandbox", str(sandbox.pid)])
    assert follower.stdout.readline().startswith(f"{sandbox.pid} deny network-outbound a.origin.test:")
    sandbox.communicate("\n")
    lines = follower.stdout.read().splitlines()
    assert lines and all(re.fullmatch(rf"{sandbox.pid} deny \w+ /[ -~]+", line) for line in lines)
    assert lines[-1].endswith("/a [2J Sandbox 1") and follower.wait() == 0


def test_several_sandboxes_need_a_choice(box):
    first, second = start(box), start(box)
    assert sorted(each["id"] for each in listing(box)) == sorted([first.pid, second.pid])
    assert "--sandbox" in ctl(box, "allow", "a.test").stderr
    ctl(box, "allow", "--sandbox", second.pid, "a.test").check_returncode()
    assert {each["id"]: each["added"] for each in listing(box)} == {first.pid: [], second.pid: ["a.test"]}


def test_only_the_user_outside_any_sandbox_reaches_the_console(box):
    start(box, "--ask")
    [name] = re.findall(r"@(srt-console/\S+)", Path("/proc/thread-self/net/unix").read_text())
    read = f"import socket; s = socket.socket(socket.AF_UNIX); s.connect('\\0{name}'); assert s.recv(1)"
    attempt = ["python3", "-c", read]
    assert box.execute([*box.prefix, *attempt]).returncode == 0
    assert box.execute(box.argv(*attempt, network={"allowAllUnixSockets": True})).returncode == 1
    assert box.execute([*box.prefix, "unshare", "--map-current-user", *attempt]).returncode == 1
    assert box.execute([*([] if box.prefix else isolation.as_ordinary_user()), *attempt]).returncode == 1


def test_suggest_gives_a_profile_that_allows_what_was_refused(box, url, host):
    script = f"curl -sf {url} && echo fetched; mkdir ~/out ~/.cache && echo made; echo x > ~/.bashrc; mkdir .vscode"
    script += "; curl -s http://denied.test/ http://192.0.2.1/ >/dev/null; touch ~/$'x\\nextends: evil'"
    settings = {"network": {**LOOPBACK, "deniedDomains": ["denied.test"]}}
    box.execute(box.argv("--violations", "../refused", "-c", script, **settings))
    profile = ctl(box, "suggest", "../refused").stdout
    dangerous = re.findall(r'# - "(.*)"  # DANGEROUS', profile)
    assert dangerous == ["192.0.2.1:80", "~/.bashrc", ".vscode"] and "#   deny network-outbound denied.test" in profile
    (box.other / "more.yaml").write_text(profile)
    script = f"curl -sf -o /dev/null {url} && mkdir ~/out ~/.cache/tool && ! touch ~/.bashrc"
    result = box.execute(box.argv("--profile", "../other/more.yaml", "-c", script, **settings))
    assert result.returncode == 0 and [path.name for path in box.home.iterdir()] == ["out"], profile


def test_suggest_knows_places_that_do_not_exist_yet(box):
    box.execute(box.argv("--violations", "../refused", "mkdir", "-p", box.home / "go/pkg/mod", box.home / "bin"))
    profile = ctl(box, "suggest", "../refused").stdout
    assert '# - "~/bin"  # DANGEROUS' in profile and '  scratch:\n    - "~/go"\n' in profile


def test_suggest_for_requests_that_rules_refused(box, pose_as):
    pose_as("a.example.com")
    network = {"tlsTerminate": {}, "allowRead": ["a.example.com/docs"]}
    script = "curl -s https://a.example.com/api/x?q=1; curl -s -d x https://a.example.com/upload"
    box.execute(box.argv("--violations", "../refused", "-c", script, network=network))
    profile = ctl(box, "suggest", "../refused").stdout
    assert '  allowRead:\n    - "a.example.com:443/api/x"\n' in profile
    assert '# - "a.example.com:443/upload"  # DANGEROUS' in profile


def test_suggest_names_a_line_that_is_no_violation(box):
    result = ctl(box, "suggest", "-", input="\n{}\n")
    assert result.returncode == 2 and "line 2 is not" in result.stderr


def test_nothing_is_saved_that_would_redirect_a_profiles_secret(box):
    mask = {"envVars": [{"name": "KEY", "mode": "mask"}]}
    (box.other / "p.json").write_text(json.dumps({"network": {"tlsTerminate": {}}, "credentials": mask}))
    box.spawn_until_up([*box.prefix, box.bin / "srt-launch", "--profile", box.other / "p.json", "-c", FETCHER])
    assert "injectHosts" in ctl(box, "allow", "--save", "b.test").stderr
    assert not (box.home / ".srt-settings.json").exists()
