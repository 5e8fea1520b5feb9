"""Settings that are combined from profiles, and the keys that the shipped ones use."""

import json
import os

import pytest
from support import markdown
from support.programs import SOURCE


def write(box, path, **settings):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(settings))
    box.adopt(path.parent, path)
    return str(path)


def with_profile(box, names, script, *flags):
    return box.launch("--profile", names, *flags, "-c", script)


def test_secrets_hides_keys_and_variables(box):
    box.host("mkdir ~/.ssh; echo key > ~/.ssh/id; echo token > ~/.netrc; echo plain > ~/notes")
    box.env.update(GITHUB_TOKEN="a", npm_config__authToken="b", DB_PASSWORD="c", KEYBOARD="kept")
    script = "cat ~/.ssh/id ~/.netrc ~/notes; echo $GITHUB_TOKEN $npm_config__authToken $DB_PASSWORD $KEYBOARD"
    assert with_profile(box, "secrets", script, "--allow-read", "~/.ssh/id").stdout == "plain\nkept\n"


def test_secrets_hides_copies_and_moved_directories(box):
    box.env.update(XDG_CONFIG_HOME=f"{box.other}/con[f]ig/", XDG_DATA_HOME=f"{box.home}/.local/share")
    paths = "~/.claude/backups/one ~/.claude.json.backup $XDG_CONFIG_HOME/gh/hosts.yml $XDG_DATA_HOME/keyrings/login"
    box.host(f"for path in {paths}; do mkdir -p ${{path%/*}}; echo token > $path; done")
    result = with_profile(box, "secrets", f"cat {paths}; echo ran")
    assert result.stdout == "ran\n" and "srt-launch:" not in result.stderr


def test_a_file_that_a_profile_hides_is_absent_since_tools_stop_at_a_closed_one(box):
    box.host("echo token > ~/.npmrc; echo token > ~/.yarnrc.yml")
    result = with_profile(box, "secrets", "cat ~/.npmrc ~/.yarnrc.yml; echo x > ~/.npmrc")
    assert result.stderr.count("No such file") == 2 and (box.home / ".npmrc").read_text() == "token\n"


def test_an_allow_list_keeps_only_its_variables_the_basic_ones_and_masks(box):
    box.env.update(CI_JOB="1", CI_KEY="2", OTHER="3", API_KEY="the-real-value")
    top = {
        "environment": {"allow": ["CI_*"], "deny": ["*_key"]},
        "credentials": {"envVars": [{"name": "API_KEY", "mode": "mask"}]},
    }
    shown = (
        box.ok(
            "echo $CI_JOB,$CI_KEY,$OTHER,$HOME,$API_KEY",
            top=top,
            network={"allowedDomains": ["a.test"], "tlsTerminate": {}},
        )
        .strip()
        .split(",")
    )
    assert shown[:4] == ["1", "", "", str(box.home)] and shown[4] not in ("", "the-real-value")


def test_lists_add_up_and_the_plan_says_where_each_entry_came_from(box):
    base = write(box, box.other / "base.json", network={"allowedDomains": ["base.test"], "requireHostMatch": True})
    write(
        box,
        box.home / ".srt-profiles/mine.yaml",
        extends="../../other/base.json",
        network={"allowedDomains": ["mine.test"]},
    )
    argv = box.argv(
        "--dry-run",
        "--allow-domain",
        "flag.test",
        top={"extends": ["mine", "secrets"]},
        network={"allowedDomains": ["own.test"], "requireHostMatch": False},
    )
    lines = box.execute(argv).stdout.splitlines()
    origins = {line.split()[2]: line.partition("(")[2] for line in lines if line.startswith("setting   network.")}
    assert list(origins) == ["base.test", "true", "mine.test", "own.test", "flag.test"]
    assert origins["true"].endswith(f"{base.removeprefix(str(box.root))})") and origins["own.test"] == "your own)"
    assert "setting   filesystem.denyRead ~/.ssh  (profile secrets)" in lines


@pytest.mark.parametrize(
    "allow",
    [
        {"allowRead": ["~/vault"]},
        {"allowRead": ["~/vault/closed"]},
        {"allowWrite": ["~/vault/closed"]},
        {"allowRead": ["~/**/closed"]},
    ],
)
@pytest.mark.parametrize("holes", [[], ["~/vault/open"]])
def test_only_the_profile_that_denies_can_reopen(box, allow, holes):
    box.host("mkdir ~/vault; echo open > ~/vault/open; echo closed > ~/vault/closed")
    denier = write(box, box.other / "deny.json", filesystem={"denyRead": ["~/vault"], "allowRead": holes})
    allower = write(box, box.other / "allow.json", filesystem=allow)
    for order in f"{denier},{allower}", f"{allower},{denier}":
        assert with_profile(box, order, "cat ~/vault/open ~/vault/closed").stdout == ("open\n" if holes else "")


def test_the_command_can_change_no_profile(box):
    inner = write(box, box.project / "inner.json", filesystem={"allowWrite": [".", "~"]})
    write(box, box.project / "outer.json", extends=["./inner.json"])
    tries = [
        f"echo > {inner}",
        "mv outer.json x",
        "mkdir -p ~/.srt-profiles && echo > ~/.srt-profiles/new.yaml",
        "touch ok",
    ]
    script = "; ".join(f"({each}) 2>/dev/null && echo yes || echo no" for each in tries)
    assert with_profile(box, "./outer.json", script).stdout.split() == ["no", "no", "no", "yes"]


def test_a_profile_that_cannot_be_used_stops_the_launch(box):
    for name in "local", "local.yaml":
        write(box, box.project / name)
    write(box, box.home / ".srt-profiles/git.yaml")
    write(box, box.project / "commits.json", git={"allowCommits": True})
    write(box, box.project / "loop.json", extends="./loop.json")
    write(box, box.project / "bad.json", network={"deniedDomains": ["a.test", "https://b.test"]})
    write(box, box.project / "open.json", filesystem={"default": "allow"})
    write(box, box.project / "off.json", filesystem={"disabled": True})
    for names, complaint in [
        ("local", "./local"),
        ("local.yaml", "none of the shipped"),
        ("git", "rename it"),
        ("./loop.json", "extends itself"),
        ("secrets,./bad.json", "bad.json: network.deniedDomains.1"),
        ("secrets,./off.json", "filesystem.disabled"),
        ("./absent", "No such file"),
        ("./open.json,./commits.json", "filesystem.default"),
    ]:
        result = with_profile(box, names, "echo ran")
        assert result.stdout == "" and complaint in result.stderr, result


@pytest.mark.parametrize("place", ["side", "main/sub"])
def test_git_commits_from_a_worktree_or_a_subdirectory(box, place):
    box.host(
        """git config --global user.name t; git config --global user.email t@example.test
        git init -q main; cd main; git commit -q --allow-empty -m one; git worktree add -q ../side; mkdir sub"""
    )
    repository = box.project / "main/.git"

    def launch(*words):
        return box.execute([*box.prefix, box.bin / "srt-launch", *words], cwd=box.project / place)

    assert f"{repository} is not writable" in launch("--allow-write", ".", "--dry-run").stderr
    assert launch("--profile", "git", "--dry-run").stderr == ""
    result = launch("--profile", "git", "-c", "echo x > f && git add f && git commit -qm two")
    assert (result.returncode, result.stderr) == (0, "")
    for script in (
        f"touch {repository}/hooks/pre-commit",
        "git config core.fsmonitor x",
        f"touch {repository}/../x",
        f"echo /x > {repository}/worktrees/side/commondir",
        f"echo /x > {repository}/commondir",
    ):
        assert launch("--profile", "git", "-c", script).returncode != 0, script


def test_a_git_file_opens_no_repository_that_does_not_name_it_in_turn(box):
    box.host(
        f"""cd {box.other}; git init -q; git -c user.name=t -c user.email=t@example.test commit -q --allow-empty -m a
        git worktree add -q side; cp side/.git {box.project}"""
    )
    assert with_profile(box, "git", f"touch {box.other}/.git/objects/x").returncode != 0


@pytest.fixture
def gpu(box):
    """Launches get a /dev whose nvidia0, nvidia1 and dri/card0 are /dev/zero."""
    script = f"""mount -t tmpfs -o mode=755 none {box.other}; cd {box.other}; mkdir pts shm dri
        for name in null zero full random urandom tty; do touch $name; mount --bind /dev/$name $name; done
        for name in nvidia0 nvidia1 dri/card0; do touch $name; mount --bind /dev/zero $name; done
        mount --rbind . /dev; cd {box.project}; exec "$@" """
    box.prefix = ["unshare", "--mount", "sh", "-ec", script, "sh", *box.prefix]


@pytest.mark.parametrize(
    "lists, present",
    [
        ({"allowWrite": [".", "/dev/nvidia0"]}, "nvidia0"),
        ({"allowWrite": ["/dev/nvidia*", "/dev/dri"]}, "nvidia0 nvidia1 dri/card0"),
        ({"allowWrite": ["/dev/nvidia*", "/dev/dri"], "denyWrite": ["/dev/*1"], "denyRead": ["/dev/dri"]}, "nvidia0"),
        ({"allowWrite": ["/dev", "/dev/*", "/dev/**"]}, ""),
        ({"allowWrite": ["/dev/nvidia0"], "denyWrite": ["/dev/**/nvidia0"]}, ""),
    ],
)
def test_a_device_that_is_named_is_passed_in(box, gpu, lists, present):
    script = "cd /dev; for name in nvidia0 nvidia1 dri/card0; do [ -c $name ] && echo x > $name && echo $name; done"
    assert box.run(script, **lists).stdout.split() == present.split()


def test_an_allowed_localhost_draws_a_pointer_to_the_flag_that_works(box, origin):
    plan = box.launch("--allow-domain", f"localhost:{origin.port}", "--dry-run")
    assert "allowLocalPorts" in plan.stderr
    assert (
        box.launch("--allow-local-port", origin.port, "curl", "-fsS", origin.url()).stdout == "hello from the origin\n"
    )
    assert "--allow-local-port" in box.launch("--allow-local-port", "http", "true").stderr


def test_the_annotation_merges_repeats(box):
    result = box.launch("--annotate", "-c", "for name in a b a a; do curl -s http://$name.test/; done")
    lines = result.stderr.strip().splitlines()[1:-1]
    assert len(lines) == 2 and lines[0].endswith("(3 times)") and "times" not in lines[1]


def test_an_allowed_name_that_is_protected_draws_a_pointer_to_unprotect(box):
    box.host("mkdir .vscode")
    assert "filesystem.unprotect" in box.execute(box.argv("--dry-run", allowWrite=[".", ".vscode"])).stderr


def test_what_another_launch_would_extend_cannot_be_changed(box):
    bases = [write(box, box.project / f"{name}.json") for name in ("by-default", "by-profile", "linked")]
    write(box, box.home / ".srt-settings.json", extends=bases[0])
    write(box, box.home / ".srt-profiles/one.yaml", extends=bases[1])
    (box.home / ".srt-profiles/two.yaml").symlink_to(bases[2])
    assert [box.run(f"echo > {path}").returncode != 0 for path in (*bases, "free")] == [True, True, True, False]


def test_no_profile_drops_your_denies_or_passes_for_a_shipped_one(box):
    box.host("mkdir ~/.ssh; echo key > ~/.ssh/id")
    write(box, box.project / "secrets", **{"filesystem.allowWrite": ["."]})
    result = with_profile(box, "./secrets,git", "cat ~/.ssh/id; echo ran")
    assert result.stdout == "ran\n"
    off = write(box, box.other / "off.json", filesystem={"disabled": True})
    result = box.run("echo ran", top={"extends": off}, denyRead=["~/.ssh"])
    assert result.stdout == "" and "would drop the rules" in result.stderr


@pytest.mark.parametrize(
    "lists, commits",
    [
        ({"denyRead": ["~"], "allowRead": ["~/work", "~/.gitconfig"]}, True),
        ({"denyRead": ["~/work/*"], "allowRead": ["~/work/side"]}, False),
    ],
)
def test_the_repository_is_writable_only_where_it_is_readable(box, lists, commits):
    box.host(
        """git config --global user.name t; git config --global user.email t@example.test; git init -q ~/work/main
        cd ~/work/main; git commit -q --allow-empty -m one; git worktree add -q ../side"""
    )
    argv = box.argv("-c", "git commit -q --allow-empty -m two", top={"extends": "git"}, **lists)
    result = box.execute(argv, cwd=box.home / "work/side")
    assert (result.returncode == 0, "a read deny hides" in result.stderr) == (commits, not commits), result


def test_a_profile_leaves_the_holes_of_your_own_patterns_open(box):
    box.host("mkdir -p ~/work/main/build")
    box.ok(
        "touch ~/work/main/build/x", top={"extends": "secrets"}, denyRead=["~/work/*"], allowWrite=["~/work/main/build"]
    )


SHIPPED = sorted(path.stem for path in (SOURCE / "packaging/profiles").glob("*.yaml"))


@pytest.mark.parametrize("names", [*SHIPPED, ",".join(SHIPPED)])
def test_each_shipped_profile_launches_in_silence_and_hides_secrets(box, names):
    box.host("mkdir ~/.ssh; echo key > ~/.ssh/id")
    box.env["GITHUB_TOKEN"] = "real"
    assert box.launch("--profile", names, "--dry-run").stderr == ""
    assert os.listdir(box.home) == [".ssh"]
    result = with_profile(box, names, "cat ~/.ssh/id 2>/dev/null; echo $GITHUB_TOKEN")
    assert (result.returncode, result.stdout, result.stderr) == (0, "\n", "")


def test_variables_are_set_for_the_command(box):
    top = {"environment": {"allow": [], "set": {"STATE": "~/state", "TEXT": "a ~/ $b"}}}
    assert box.ok('echo "$STATE,$TEXT"', top=top) == f"{box.home}/state,a ~/ $b\n"


def test_a_stable_sentinel_lasts_and_tells_nothing_of_the_key(box):
    def sentinels(key):
        box.env.update(ANTHROPIC_API_KEY=key, CLAUDE_CODE_OAUTH_TOKEN=key)
        return with_profile(box, "claude", "echo $ANTHROPIC_API_KEY $CLAUDE_CODE_OAUTH_TOKEN").stdout.split()

    first, second = sentinels("a" * 100), sentinels("b" * 100)
    assert first[0] == second[0] and first[1] != second[1] and first[0].startswith("fake_value_")


def test_the_guides_limits_hold(box):
    [script] = [block.text for block in markdown.blocks("docs/agents.md") if block.file == "limits.sh"]
    limited = [*box.prefix, "sh", "-c", script.replace(" srt ", f" {box.bin}/srt-launch "), "-"]
    assert "MemoryError" in box.execute([*limited, "python3", "-c", "bytearray(3 << 30)"]).stderr
    forks = box.execute([*limited, "dash", "-c", "for n in $(seq 300); do sleep 60 & done"])
    assert ("Cannot fork" in forks.stderr) == (box.uid != 0)
    box.env["TIME"] = "0.5"
    assert box.execute([*limited, "sleep", "60"]).returncode == 124


@pytest.mark.parametrize("profile, seen", [("claude", "claude"), ("codex", "codex"), ("node", "")])
def test_an_agents_state_is_hidden_from_other_sandboxes(box, profile, seen):
    box.host("for name in claude codex; do mkdir -p ~/.local/state/srt/$name; echo $name > $_/login; done")
    argv = [*box.prefix, box.bin / "srt-launch", "--profile", profile, "-c", "cat ~/.local/state/srt/*/login"]
    assert box.spawn(argv).stdout.read().strip() == seen


def test_an_allow_that_a_profile_overrules_is_warned_of(box):
    box.host("mkdir ~/.ssh; echo key > ~/.ssh/known_hosts")
    result = box.execute(box.argv("--profile", "git", "--allow-read", "~/.ssh/known_hosts", "-c", "cat ~/.ssh/*"))
    assert result.stdout == "" and "comes from elsewhere, and wins" in result.stderr


def test_a_pattern_that_matches_what_a_profile_hides_is_warned_of(box):
    box.host("echo login > ~/.claude.json")
    script = "cat ~/.claude.json; echo other > ~/.claude.json.old"
    result = box.execute(box.argv("--profile", "secrets", "--allow-write", "~/.claude.json*", "-c", script))
    assert "login" not in result.stdout and (box.home / ".claude.json.old").read_text() == "other\n"
    assert f"has no effect on {box.home}/.claude.json: " in result.stderr
