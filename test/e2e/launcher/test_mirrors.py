"""A read deny outside the writable trees never opens. Inside them, and for patterns, it soon closes."""

import os

import pytest
from support.commands import ask
from support.waiting import PATIENCE, wait_until

POLL = """
import os, select, sys
print("up", flush=True)
seen = set()
while not select.select([0], [], [], 0)[0]:
    try:
        seen.add(open(os.path.expanduser(sys.argv[1])).read())
    except OSError:
        pass
print([text for text in seen if "real" in text])"""

CHANGES = {
    "made and removed": "mkdir -p ~/.aws; echo real > ~/.aws/key; rm -r ~/.aws",
    "renamed over": "mkdir -p ~/.aws; echo real > ~/new; mv ~/new ~/.aws/key",
    "its directory replaced": "mkdir ~/new; echo real > ~/new/key; rm -rf ~/.aws; mv ~/new ~/.aws",
    "linked": "mkdir -p ~/.aws; echo real > ~/$n; ln -sf ../$n ~/.aws/key",
    "its directory linked": "mkdir ~/$n; echo real > ~/$n/key; rm -rf ~/.aws; ln -s $n ~/.aws",
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("at_launch", ["true", "mkdir ~/.aws; echo real > ~/.aws/key"], ids=["absent", "present"])
@pytest.mark.parametrize("box", ["ordinary"], indirect=True)
@pytest.mark.parametrize("rules", [
    {"denyRead": ["~/.aws/key"]}, {"denyRead": ["~/.aws"], "broker": False},
    {"network": {"allowedDomains": ["a.test"]}, "top": {"credentials": {
        "allowPlaintextInject": True, "files": [{"path": "~/.aws/key", "mode": "mask"}]}}},
], ids=["the file", "its directory", "masked"])
def test_a_polling_command_reads_no_version(box, rules, at_launch, change):
    box.host(at_launch)
    process = box.spawn_until_up(box.argv("python3", "-c", POLL, "~/.aws/key", **rules))
    box.host(f"for n in $(seq 30); do {change}; done")
    assert process.communicate("\n", PATIENCE)[0] == "[]\n"


def test_harmless_names_come_change_and_go(box):
    box.host("echo old > ~/file; touch ~/gone ~/kind")
    process = box.oracle(denyRead=["~/.netrc", "~/.aws/key"])
    box.host("""cd; echo new > new; mv new file; rm gone kind; mkdir kind .aws; touch kind/a .aws/config .aws/key .netrc
        ln -s file link; mkfifo pipe""")
    listing = "test \"$(cd; echo $(find . -mindepth 1 -printf '%P:%y\\n' | LC_ALL=C sort))\" = '{}'"
    wait_until(lambda: process.works(listing.format(".aws/config:f .aws:d file:f kind/a:f kind:d link:l pipe:p")))
    assert process.works("grep new ~/link") and not process.works("touch ~/file || touch ~/x || touch ~/kind/x")


@pytest.mark.parametrize("denied", ["~/.netrc", "~"], ids=["beside a denied file", "in a hidden directory"])
def test_a_granted_name_can_be_saved_by_lock_and_rename(box, denied):
    box.host("echo old | tee ~/.tool.json ~/.netrc")
    output = box.ok("""cd; for n in 1 2 3; do
            mkdir .tool.json.lock; echo $n > .tool.json.tmp; mv .tool.json.tmp .tool.json; rmdir .tool.json.lock
            cat .tool.json
        done; mkdir -p a/b; echo deep > a/b/c; cat a/b/c; cat .netrc 2>&- || touch x 2>&- || echo closed""",
                    allowWrite=["~/.tool.json*", "~/a/b/c"], denyRead=[denied])
    assert output.split() == ["1", "2", "3", "deep", "closed"]
    assert sorted(os.listdir(box.home)) == [".netrc", ".tool.json", "a"]


def test_git_finds_a_repository_whose_top_is_a_mirror(box):
    box.host("git init -q; mkdir sub")
    argv = box.argv("git", "rev-parse", "--show-toplevel", allowWrite=[], denyRead=["../.env"])
    result = box.execute(argv, cwd=box.project / "sub")
    assert result.stdout == f"{box.project}\n"


@pytest.mark.parametrize("rule, change, path", [
    ("**/.env", "echo s > .env", ".env"),
    ("**/.env", "mkdir -p a/b/c; echo s > a/b/c/.env", "a/b/c/.env"),
    ("**/.env", "mkdir -p ~/n/b; echo s > ~/n/b/.env; mv old ~/o; mv ~/n old", "old/b/.env"),
    ("**/.env", "echo s > ~/target; ln -s ~/target old/.env", "~/target"),
    ("~/keys/*.pem", "mkdir ~/keys; echo s > ~/keys/a.pem", "~/keys/a.pem"),
    ("late/secret", "mkdir late; echo s > late/secret", "late/secret"),
])
def test_a_new_file_is_hidden(box, any_enforcer, rule, change, path):
    box.host("mkdir -p old/b")
    process = box.oracle(denyRead=[rule], allowRead=["**/open/.env"])
    box.host(f"mkdir open; touch open/.env; {change}")
    wait_until(lambda: process.works(f"test -e {path} && ! cat {path}"))
    assert process.works("cat open/.env")


def test_a_directory_that_cannot_be_mirrored_draws_a_warning(box):
    box.host("chmod 311 ../other")
    process = box.start("echo up; read; cat ../other/secret; echo ran", denyRead=["../other/secret"])
    assert ask(process) == "ran" and "is readable for a moment" in process.stderr.read()
