"""What the command can read and change."""

import os
import shlex

import pytest
from support import isolation
from support.git import GIT


def test_changes_work_only_in_writable_trees(box, any_kernel):
    box.host("for d in . ../other; do (cd $d; touch a b c; mkdir d); done")
    changes = ["echo x > a", "chmod 600 a", "touch -d 2001-01-01 a", "ln a h", "rm b", "mv c d", "mkdir e", "mkfifo p"]
    assert box.succeeding([f"cd ../other && {change}" for change in changes] + changes) == changes


def test_denied_paths_and_their_ancestors_stay_as_they_are(box, any_kernel):
    box.host("mkdir -p a/b; echo old > a/b/keep; touch target; ln -s target link")
    refused = ["echo x > a/b/keep", "rm a/b/keep", "ln a/b/keep h", "mv a z", "mv a/b a/z", "rm link", "echo x > link",
               "touch new; mv -T new link", "echo x > absent", "rm absent", "mkdir absent"]
    allowed = ["grep old a/b/keep", "touch a/b/f && python3 -c 'import os; os.rename(\"a/b/f\", \"f\")'"]
    assert box.succeeding(refused + allowed, denyWrite=["a/*/keep", "link", "absent"]) == allowed
    assert sorted(os.listdir(box.project)) == ["a", "f", "link", "new", "target"]


def test_a_write_denied_fifo_cannot_be_opened(box, any_kernel):
    box.host("mkfifo denied free")
    assert box.succeeding([": <> denied", "rm denied", ": <> free"], denyWrite=["denied"]) == [": <> free"]


@pytest.mark.parametrize("path", ["records", "denied/records", "../other/records"])
def test_a_fifo_for_violations_can_be_neither_written_nor_read(box, any_kernel, keep, path):
    box.host(f"mkdir denied; mkfifo {path}")
    keep(open(box.project / path, "r+b", 0))
    script = f"(: > {path}) || (: < {path}) || echo closed"
    assert box.execute(box.argv("--violations", path, "-c", script, denyWrite=["denied"])).stdout == "closed\n"


def test_hidden_paths_yield_nothing_and_take_no_writes(box, any_kernel):
    box.host("mkdir -p vault/open; echo s | tee vault/a vault/open/b vault/open/c.key file; ln -s vault door")
    refused = ["cat vault/a", "cat door/a", "cat file", "cat vault/open/c.key", "touch vault/new", "chmod 644 file"]
    allowed = ["cat vault/open/b", 'test "$(ls vault)" = open']
    rules = {"denyRead": ["vault", "file", "**/*.key"], "allowRead": ["vault/open"]}
    assert box.succeeding(refused + allowed, **rules) == allowed


def test_everything_can_be_hidden_but_the_system(box):
    system = ["/usr", "/bin", "/lib", "/lib64", "/etc"]
    output = box.ok("pwd; ls ..; /dev/srt-launch --help >/dev/null; grep relay $GIT_SSH",
                    denyRead=["/"], allowRead=system, allowWrite=[]).splitlines()
    assert output[:2] == [str(box.project), "project"]
    assert "ProxyCommand=/dev/srt-launch " in output[2]


def test_ten_thousand_denied_paths(box):
    box.host("seq 10000 | xargs touch")
    denied = [str(number) for number in range(1, 10001)]
    assert box.succeeding(["cat 1", "cat 10000", "touch 10001"], denyRead=denied) == ["touch 10001"]


def test_a_deny_that_is_not_enforced_is_reported(box):
    assert "/proc/cpuinfo is not enforced" in box.run("true", denyRead=["/proc/cpuinfo"]).stderr


@pytest.mark.parametrize("on_disk, written", [("cl\u00e9s", "cle\u0301s"), ("cle\u0301s", "cl\u00e9s")])
def test_a_deny_that_misses_by_the_encoding_of_an_accent_stops_the_launch(box, on_disk, written):
    (box.project / on_disk).mkdir()
    result = box.run("true", denyRead=[f"{written}/key"])
    assert result.returncode == 1 and "encodes its accents differently" in result.stderr
    box.ok("true", denyRead=[f"{on_disk}/key", {"path": written, "literal": True}, "\u00e9t\u00e9"])


def test_dev_is_minimal_and_temporary_files_work(box):
    names = "fd full null ptmx pts random shm srt stderr stdin stdout tty urandom zero".split()
    assert box.ok("ls /dev; ls /dev/shm; rm $(mktemp); touch /dev/shm/x; python3 -c 'import os; os.openpty()'",
                  allowWrite=[]).split() == names


@pytest.mark.parametrize("switch", [{}, {"default": "allow"}, {"disabled": True}])
def test_settings_programs_and_kernel_files_are_never_writable(box, any_enforcer, own_programs, switch):
    changes = ["echo >> {}", "chmod 777 {}", "rm {}", "mv {0} {0}.old", "touch {0}.new; mv {0}.new {0}", "ln {0} {0}.2"]
    ours = [box.root / "settings-0.json", box.bin / "srt-launch", box.bin / "srt-proxy"]
    programs = [path.read_bytes() for path in ours[1:]]
    attempts = [change.format(path) for path in ours for change in changes] + [
        "echo {} > ~/.srt-settings.json", "touch new; mv new ~/.srt-settings.json", f"mv {box.bin} {box.root}/moved",
        "test -w /proc/sys/kernel/core_pattern", "test -w /sys/kernel"]
    allowed = [f"touch {box.bin}/free; {change.format(box.bin / 'free')}" for change in changes] + ["touch ~/ordinary"]
    assert box.succeeding(attempts + allowed, allowWrite=[str(box.root)], **switch) == allowed
    assert [path.read_bytes() for path in ours[1:]] == programs
    assert os.listdir(box.home) == ["ordinary"]


def test_a_settings_path_that_climbs_cannot_be_led_elsewhere(box, any_enforcer):
    *launcher, _, settings = box.argv()
    box.host("mkdir sub")
    script = "rmdir sub || mv sub moved || echo pinned"
    assert box.execute([*launcher, "-s", f"sub/../../{os.path.basename(settings)}", "-c", script]).stdout == "pinned\n"


def test_submodules_and_worktrees_have_their_hooks_and_config_protected(box, any_enforcer):
    box.host(f"""git init -q ../other; {GIT} -C ../other commit -qm first --allow-empty; git init -q
        git -c protocol.file.allow=always submodule -q add ../other lib/sub; {GIT} commit -qm first
        git -C lib/sub branch topic/config; rm -r .git/modules/lib/sub/hooks
        git worktree add -q ../home/linked; touch .git/config.worktree""")
    refused = ["echo >> .git/modules/lib/sub/config", "mkdir -p .git/modules/lib/sub/hooks/x", "mv .git/modules x",
               "echo >> .git/config.worktree", "echo >> .git/worktrees/linked/commondir"]
    allowed = [f"{GIT} -C lib/sub commit -m second --allow-empty", "git -C lib/sub branch -f topic/config",
               f"{GIT} commit -am second", "git worktree add new"]
    assert box.succeeding(refused + allowed) == allowed
    assert not (box.project / ".git/modules/lib/sub/hooks").exists()


def test_a_write_deny_pattern_protects_what_it_matches(box, any_enforcer):
    box.host("mkdir -p a/b; touch a/b/x.lock x.lock x.txt")
    attempts = ["echo >> x.lock", "rm a/b/x.lock", "echo >> x.txt"]
    assert box.succeeding(attempts, denyWrite=["**/*.lock"]) == ["echo >> x.txt"]


@pytest.mark.parametrize("target", ["../other/file", "missing", "/dev/null", ".bashrc"])
def test_a_denied_link_cannot_be_removed_or_replaced(box, any_enforcer, target):
    box.host(f"touch ../other/file; ln -s {target} .bashrc")
    assert box.succeeding(["rm .bashrc", "mv .bashrc x", "touch y; mv -T y .bashrc", "touch z"]) == ["touch z"]
    assert os.readlink(box.project / ".bashrc") == target


@pytest.mark.parametrize("rule", ["denyRead", "denyWrite"])
@pytest.mark.parametrize("pattern", ["keys/*.key", "*/a.key", "**/*.key"])
def test_a_deny_pattern_holds_the_links_to_its_matches(box, any_enforcer, rule, pattern):
    box.host("touch ../other/a.key; ln -s ../other keys; ln -s ../home spare")
    assert box.succeeding(["rm keys", "mv keys x", "rm spare"], **{rule: [pattern]}) == ["rm spare"]


def test_patterns_that_start_at_the_root_or_climb_are_enforced(box):
    box.host("mkdir sub; echo s | tee a.pem key open")
    denied = [f"/t*/{box.root.name}/**/*.pem", "*/../key"]
    assert box.succeeding(["cat a.pem", "cat key", "cat open"], denyRead=denied) == ["cat open"]


def test_a_writable_root_that_root_cannot_write_draws_a_warning(box):
    box.other.chmod(0o555)
    assert ("without its privileges" in box.run("true", allowWrite=["../other"]).stderr) == (box.uid == 0)


@pytest.mark.parametrize("temporary", ["missing", "/".join(["long" * 50] * 3)], ids=["missing", "long"])
def test_odd_paths_do_not_stop_a_launch(box, any_enforcer, temporary):
    box.host("ln -s loop loop; ln -s nowhere dangling; ln -s ../other link; ln -s ../other .claude; touch file")
    box.env["TMPDIR"] = str(box.root / temporary)
    odd = ["loop", "loop/x", "dangling", "dangling/*", "link", "link/x", "file/x", "no/such/path", "n" * 300]
    for name in ("denyRead", "allowRead", "denyWrite", "allowWrite"):
        assert box.ok("rm $(mktemp); echo ran", **{"allowWrite": ["."], name: odd}) == "ran\n", name
    assert sorted(os.listdir(box.project)) == [".claude", "dangling", "file", "link", "loop"]


@pytest.mark.parametrize("entries, writable, expected", [
    (0, ".", "/tmp/claude"), (900, ".", "/tmp/claude"), (1001, ".", "/dev/shm"), (0, "/tmp", "/dev/shm"),
    (0, "/t*", "/dev/shm")])
def test_temporary_directory_is_private_and_never_appears_on_the_host(box, any_enforcer, entries, writable, expected):
    (box.root / "tmp").mkdir()
    inside = "ls -A $TMPDIR; dirname $(mktemp); touch up; until [ -e seen ]; do sleep 0.01; done; rm up seen"
    launch = shlex.join(box.argv("--allow-write", writable, "-c", inside))
    look = "until [ -e up ]; do sleep 0.01; done; ls -d /tmp/claude 2>&- || echo clean; touch seen; wait $!"
    script = f"(cd /tmp; seq {entries} | xargs -r touch); for _ in 1 2; do {launch} & {look}; done"
    result = box.execute([*isolation.with_own_tmp(box.root / "tmp", box.root, box.bin.parent), "sh", "-ec", script])
    assert result.stdout.split() == [expected, "clean"] * 2, result.stderr
    assert result.stderr == "" or ("*" in writable and "grants only what exists now" in result.stderr)
