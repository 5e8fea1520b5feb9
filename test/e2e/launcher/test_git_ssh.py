"""Git runs the ssh command that the caller chose, and that reaches an allowed host in every kind of network."""

import shutil

import pytest
from support.daemons import Sshd

pytestmark = pytest.mark.usefixtures("names")


@pytest.fixture(params=["transparent", "not transparent", "no nftables"])
def network(request, box):
    if request.param == "no nftables":
        box.without_nftables()
    return {"allowedDomains": ["origin.test", "127.0.0.1"],
            **({"transparent": False} if request.param == "not transparent" else {})}


def test_the_callers_ssh_command_reaches_an_allowed_host(box, keep, tmp_path, git_origin, network):
    sshd = keep(Sshd(tmp_path))
    box.adopt(shutil.copy(sshd.key_path, box.home / "key"))
    (box.home / "known").write_text(f"[origin.test]:{sshd.port} {sshd.host_key}")
    options = f"-i {box.home}/key -o UserKnownHostsFile={box.home}/known -o BatchMode=yes"
    script = f"git ls-remote ssh://{sshd.USER}@origin.test:{sshd.port}{git_origin.repository} main"

    box.host(f"git config --global core.sshCommand 'ssh -F /dev/null {options}'")
    assert "refs/heads/main" in box.ok(script, network=network)
    box.host("git config --global core.sshCommand false")
    box.env["GIT_SSH_COMMAND"] = f"/usr/bin/ssh {options}"
    assert "refs/heads/main" in box.ok(script, network=network)


def test_each_way_to_choose_keeps_its_rank(box):
    box.host("""printf '#!/bin/sh\necho "used $1" >&2' > ssh; chmod +x ssh; git init -q""")

    def used(flags=""):
        return box.run(f"git {flags} ls-remote git.test:r").stderr.splitlines()[0]

    box.env.update(GIT_SSH=f"{box.project}/ssh", GIT_SSH_COMMAND="")
    assert used().startswith("used ")
    box.host("git config --global core.sshCommand './ssh global'")
    assert used() == "used global"
    box.host("git config core.sshCommand './ssh repository'")
    assert used() == "used repository"
    assert used("-c core.sshCommand='./ssh flag'") == "used flag"
    box.env["GIT_SSH_COMMAND"] = "./ssh variable"
    assert used() == "used variable"


def test_with_no_choice_git_is_told_why_a_host_is_refused(box, network):
    network.update(deniedDomains=["other.test"], deniedDomainReasons={"other.test": "use the mirror"})
    said = box.run("git ls-remote other.test:r", network=network).stderr
    assert "the proxy refused other.test:22: 403 use the mirror" in said


@pytest.mark.parametrize("ssh", ["ssh -F /dev/null", "/usr/bin/ssh"])
def test_the_relay_is_only_a_default(box, ssh):
    def route(arguments):
        return box.ok(f"{ssh} -G {arguments} 2>/dev/null | grep -E '^proxy(command|jump)' || true",
                      network={"transparent": False})

    assert "--relay" in route("origin.test")
    assert route("-J other.test origin.test") == "proxyjump other.test\n"
    assert route("localhost") == route("127.0.0.1") == ""


def test_git_keeps_the_jump_host_that_the_user_chose(box, network):
    (box.home / "config").write_text("Host far.test\n  ProxyJump origin.test\n")
    route = box.ok("$GIT_SSH -F ~/config -G far.test 2>/dev/null | grep -E '^proxy(command|jump)'", network=network)
    assert route == "proxyjump origin.test\n"


@pytest.mark.parametrize("allowed, relayed", [
    (["localhost"], True), (["127.0.0.1:22"], True), (["[::1]"], True), (["127.0.0.0/8"], True),
    (["origin.test"], False)])
def test_git_reaches_the_hosts_loopback_only_where_that_is_allowed(box, allowed, relayed):
    assert ("--relay" in box.ok("$GIT_SSH -G localhost", network={"allowedDomains": allowed})) == relayed
