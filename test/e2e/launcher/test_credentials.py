"""What a command sees of denied and masked variables and files."""

import os
import re

import pytest
from support.commands import ask
from support.waiting import wait_until

SECRET = "made-up-secret-0123456789"
SENTINEL = r"fake_value_[0-9a-f-]{36}"
MIB = 1 << 20


def credentials(**keys):
    return {"top": {"credentials": {"allowPlaintextInject": True, **keys}}}


def masked(*paths, **options):
    return credentials(files=[{"path": path, "mode": "mask", **options} for path in paths])


def write(box, name, content):
    (box.project / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    box.adopt(box.project / name)


def test_variables_are_unset_or_replaced_anew_on_each_run(box):
    box.env.update(DENIED=SECRET, MASKED=os.fsdecode(b"\xff" + SECRET.encode()), PART=f"db://me:{SECRET}@host")
    settings = credentials(envVars=[{"name": "DENIED", "mode": "deny"}, {"name": "MASKED", "mode": "mask"},
                                    {"name": "UNSET", "mode": "mask"},
                                    {"name": "PART", "mode": "mask", "extract": "me:(.*)@"}])
    first, second = (box.ok("echo ${DENIED-no} ${UNSET-no} $MASKED $PART", **settings) for _ in range(2))
    assert re.fullmatch(f"no no {SENTINEL} db://me:{SENTINEL}@host\n", first) and first != second


def test_under_a_key_a_sentinel_lasts_and_never_stands_for_another_secret(box):
    def sentinels(key, text, extract=r"=(\S+)"):
        write(box, "key", key)
        write(box, "tokens", text)
        box.env["tokens"] = text
        settings = credentials(files=[{"path": "tokens", "mode": "mask", "extract": extract}],
                               envVars=[{"name": "tokens", "mode": "mask"}])
        result = box.execute(box.argv("--sentinel-key", "key", "-c", "cat tokens; echo $tokens; ! cat key", **settings))
        assert result.returncode == 0, result
        return re.findall(SENTINEL, result.stdout)

    staging, both = f"staging={SECRET}\n", f"production=other-{SECRET}\nstaging={SECRET}\n"
    first = sentinels("a" * 16, staging)
    assert sentinels("a" * 16, staging) == first
    assert len({*first, *sentinels("a" * 16, both), *sentinels("b" * 16, staging)}) == 2 + 3 + 2
    assert sentinels("a" * 16, both, extract=r"staging=(\S+)")[0] != sentinels("a" * 16, both)[0]


@pytest.mark.parametrize("key, complaint", [(None, "No such file"), ("a" * 15, "fewer than 16"), ("a" * 1025, "1024")])
def test_an_unfit_sentinel_key_stops_the_launch(box, key, complaint):
    if key:
        write(box, "key", key)
    result = box.execute(box.argv("--sentinel-key", "key", "true", **masked("tokens")))
    assert result.returncode == 1 and "--sentinel-key" in result.stderr and complaint in result.stderr


@pytest.mark.parametrize("path", ["/dev/stdin", "/proc/self/cwd/key", "link"])
def test_so_does_one_that_cannot_be_hidden(box, path):
    write(box, "key", "a" * 16)
    box.host("ln -s /dev/shm/key link")
    result = box.execute(["bash", "-c", 'exec "$@" <key', "-", *box.argv("--sentinel-key", path, "true")])
    assert result.returncode == 1 and f"{path} cannot be hidden" in result.stderr


def test_a_rule_on_a_descriptor_is_on_the_callers_file_and_no_other(box):
    write(box, "key", SECRET)
    numbers = range(3, 10)
    options = [word for number in numbers for word in ("--secret-file", f"/dev/fd/{number}")]
    script = 'exec "$@"' + "".join(f" {number}<key" for number in numbers)
    result = box.execute(["bash", "-c", script, "-", *box.argv(*options, "-c", "touch made && ! cat key")])
    assert result.returncode == 0 and SECRET not in result.stdout, result


@pytest.mark.parametrize("switch", [{}, {"default": "allow"}, {"disabled": True}], ids=str)
def test_a_masked_file_is_a_read_only_stand_in_by_every_name(box, switch):
    box.host(f"mkdir keys; echo {SECRET} > keys/token; ln -s keys/token named; ln -s keys other")
    script = """cat keys/token named other/token
        for change in 'chmod +w keys/token' 'tee keys/token' 'rm -f keys/token' 'mv keys moved' 'rm named'; do
            if $change </dev/null; then echo $change; fi
        done"""
    assert re.fullmatch(rf"({SENTINEL}\n)\1\1", box.ok(script, **masked("named", "missing"), **switch))
    assert (box.project / "named").read_text() == SECRET + "\n"


def test_the_stand_in_returns_after_the_host_replaces_the_file(box):
    write(box, "token", SECRET + "\n")
    process = box.start("echo up; while read -r; do cat token; done", **masked("token"))
    stand_in = ask(process)
    box.host("echo rotated > new; mv new token")
    wait_until(lambda: ask(process) == stand_in)
    assert re.fullmatch(SENTINEL, stand_in)


def test_a_denied_file_is_reopened_by_no_allow(box):
    box.host(f"mkdir -p keys/sub; echo {SECRET} | tee keys/a keys/sub/b c.pem")
    settings = credentials(files=[{"path": "keys", "mode": "deny"}, {"path": "*.pem", "mode": "deny"}])
    lists = {"allowRead": ["keys/a", "c.pem"], "allowWrite": [".", "keys/sub"]}
    script = "cat keys/a keys/sub/b c.pem; echo ran"
    assert box.run(script, **settings, **lists).stdout == "ran\n"
    assert box.run(script, **settings, default="allow").stdout == "ran\n"
    assert box.run(script, **settings, disabled=True).stdout.count(SECRET) == 3


@pytest.mark.parametrize("make, why", [(f"mkdir it; echo {SECRET} > it/key", "a directory"),
                                       (rf"printf '\377{SECRET}' > it", "not UTF-8"),
                                       ("mkfifo it", "not a regular file")])
def test_what_cannot_be_masked_is_hidden_with_a_warning(box, make, why):
    box.host(make)
    result = box.run("cat it it/key; echo ran", **masked("it"))
    assert result.stdout == "ran\n" and f"credentials.files it: is hidden instead of masked, since it is {why}" in (
        result.stderr)


@pytest.mark.parametrize("closed", ["keys", "keys/token"])
def test_the_command_cannot_open_up_what_was_unreadable(box, closed):
    box.host(f"mkdir keys; echo {SECRET} > keys/token; chmod 0 {closed}")
    assert box.run(f"chmod 700 {closed}; cat keys/token; echo ran", **masked("keys/token")).stdout == "ran\n"
    box.host(f"chmod 700 {closed}")


@pytest.mark.parametrize("option, status, output", [("warn", 0, SECRET * 2), ("deny", 0, ""), ("error", 1, "")])
@pytest.mark.parametrize("how", [{"extract": "key=(.+)"}, {"decode": "jwt"}], ids=["extract", "decode"])
def test_finding_nothing_to_mask_follows_the_option(box, how, option, status, output):
    box.env["TOKEN"] = SECRET
    write(box, "token", SECRET)
    entry = {"mode": "mask", "onExtractNoMatch": option, **how}
    result = box.run('cat token; printf %s "$TOKEN"',
                     **credentials(envVars=[{"name": "TOKEN", **entry}], files=[{"path": "token", **entry}]))
    assert (result.returncode, result.stdout) == (status, output)
    assert "credentials.envVars TOKEN" in result.stderr and SECRET not in result.stderr


def test_masked_files_have_a_limit_each_and_in_all(box):
    names = [f"file{number}" for number in range(9)]
    for name in names:
        write(box, name, "x" * MIB)
    assert box.ok("cat file[0-7] | wc -c", **masked(*names[:8])) == f"{8 * MIB}\n"
    result = box.run("echo ran", **masked(*names))
    assert (result.returncode, result.stdout) == (1, "") and "file8: the masked files are over 8 MiB" in result.stderr
    write(box, "file0", "x" * (MIB + 1))
    result = box.run("echo ran", **masked("file0"))
    assert (result.returncode, result.stdout) == (1, "") and "file0: is over 1 MiB" in result.stderr
