"""What the command can read and change."""

import os
import shlex

import pytest

GIT = "git -c user.name=test -c user.email=test@example.test"


def succeeding(box, attempts, **settings):
    """Those of `attempts` that work in the sandbox."""
    script = "".join(f"if ( {attempt} ) >/dev/null 2>&1; then echo {number}; fi\n"
                     for number, attempt in enumerate(attempts))
    return [attempts[int(number)] for number in box.ok(script, **settings).split()]


def test_changes_work_only_in_writable_trees(box, any_kernel):
    box.host("for d in . ../other; do (cd $d; touch a b c; mkdir d); done")
    changes = ["echo x > a", "chmod 600 a", "touch -d 2001-01-01 a", "ln a h", "rm b", "mv c d", "mkdir e", "mkfifo p"]
    assert succeeding(box, [f"cd ../other && {change}" for change in changes] + changes) == changes


def test_denied_paths_and_their_ancestors_stay_as_they_are(box, any_kernel):
    box.host("mkdir -p a/b; echo old > a/b/keep; touch target; ln -s target link")
    refused = ["echo x > a/b/keep", "rm a/b/keep", "ln a/b/keep h", "mv a z", "mv a/b a/z", "rm link", "echo x > link",
               "touch new; mv -T new link", "echo x > absent", "rm absent", "mkdir absent"]
    allowed = ["grep old a/b/keep", "touch a/b/f && python3 -c 'import os; os.rename(\"a/b/f\", \"f\")'"]
    assert succeeding(box, refused + allowed, denyWrite=["a/*/keep", "link", "absent"]) == allowed
    assert sorted(os.listdir(box.project)) == ["a", "f", "link", "new", "target"]


def test_hidden_paths_yield_nothing_and_take_no_writes(box, any_kernel):
    box.host("mkdir -p vault/open; echo s | tee vault/a vault/open/b vault/open/c.key file; ln -s vault door")
    refused = ["cat vault/a", "cat door/a", "cat file", "cat vault/open/c.key", "touch vault/new", "chmod 644 file"]
    allowed = ["cat vault/open/b", 'test "$(ls vault)" = open']
    rules = {"denyRead": ["vault", "file", "**/*.key"], "allowRead": ["vault/open"]}
    assert succeeding(box, refused + allowed, **rules) == allowed


def test_everything_can_be_hidden_but_the_system(box):
    system = ["/usr", "/bin", "/lib", "/lib64", "/etc"]
    output = box.ok("pwd; ls ..; /dev/srt-launch --help >/dev/null; echo $GIT_SSH_COMMAND",
                    denyRead=["/"], allowRead=system, allowWrite=[]).splitlines()
    assert output[:2] == [str(box.project), "project"]
    assert "ProxyCommand=/dev/srt-launch " in output[2]


def test_ten_thousand_denied_paths(box):
    box.host("seq 10000 | xargs touch")
    denied = [str(number) for number in range(1, 10001)]
    assert succeeding(box, ["cat 1", "cat 10000", "touch 10001"], denyRead=denied) == ["touch 10001"]


def test_a_deny_that_is_not_enforced_is_reported(box):
    assert "/proc/cpuinfo is not enforced" in box.run("true", denyRead=["/proc/cpuinfo"]).stderr


def test_dev_is_minimal_and_temporary_files_work(box):
    names = "fd full null ptmx pts random shm stderr stdin stdout tty urandom zero".split()
    assert box.ok("ls /dev; ls /dev/shm; rm $(mktemp); touch /dev/shm/x; python3 -c 'import os; os.openpty()'",
                  allowWrite=[]).split() == names


@pytest.mark.parametrize("switch", [{}, {"default": "allow"}, {"disabled": True}])
def test_settings_programs_and_kernel_files_are_never_writable(box, own_programs, switch):
    attempts = [f"echo >> {box.root}/settings-0.json", "echo {} > ~/.srt-settings.json", f"rm {box.bin}/srt-proxy",
                f"mv {box.bin} {box.root}/moved", "test -w /proc/sys/kernel/core_pattern", "test -w /sys/kernel",
                "touch ~/ordinary"]
    assert succeeding(box, attempts, allowWrite=[str(box.root)], **switch) == ["touch ~/ordinary"]
    assert os.listdir(box.home) == ["ordinary"]


def test_git_does_not_notice_the_stand_ins(box):
    box.host(f"git init -q --template=; touch first; git add -A; {GIT} commit -qm first")
    result = box.run(f"touch a; git status -s; {GIT} stash -qu; git stash pop >/dev/null; "
                     "git add -A; git status -s; touch .git/hooks/x 2>&- || echo guarded")
    assert (result.stdout, result.stderr) == ("?? a\nA  a\nguarded\n", "")
    box.start("echo up; read")
    assert box.host("git add -A; git status -s") == "A  a\n"


def test_a_sandbox_that_ends_does_not_weaken_another(box):
    first = box.start("echo up; read")
    second = box.start("echo up; read; echo x > .bashrc || echo guarded")
    first.communicate("\n")
    assert second.communicate("\n")[0] == "guarded\n"
    assert os.listdir(box.project) == []


def test_stand_ins_in_the_home_directory_are_harmless_to_the_host(box):
    box.env["HOME"] = str(box.project)
    box.host("echo 'echo profile' > .profile")
    process = box.start("echo up; read")
    assert box.host("bash -lc true; git config --global user.name kept").endswith("profile\n")
    assert box.ok("echo another") == "another\n"
    process.communicate("\n")
    assert sorted(os.listdir(box.project)) == [".gitconfig", ".profile"]


def test_overlapping_launches_all_stay_guarded(box):
    launch = shlex.join(box.argv("-c", "sleep 0.0$((RANDOM % 3)); ! touch .bashrc 2>&-"))
    result = box.execute(["bash", "-c", f"seq 60 | xargs -P6 -I@ {launch}"])
    assert (result.returncode, result.stderr, os.listdir(box.project)) == (0, "", [])
