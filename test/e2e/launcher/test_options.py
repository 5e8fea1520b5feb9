"""Options that stand in for a settings file, and the dry run."""

import os

import pytest


def test_file_rules_need_no_settings_file(box):
    box.host("echo s > secret; touch keep")
    script = "cat secret; echo x > keep; touch new ../other/new ~/new"
    result = box.launch("--allow-write", ".", "--allow-write=../other", "--deny-read", "sec*", "--deny-write", "keep",
                        "-c", script)
    assert (result.stdout, (box.project / "keep").read_text()) == ("", "")
    assert [(place / "new").exists() for place in (box.project, box.other, box.home)] == [True, True, False]


def test_domains_are_added_to_those_of_the_file_and_its_denies_still_win(box, hosts, origin):
    names = ["file.test", "flag.test", "denied.test", "other.test"]
    for name in names:
        hosts.set(name, "127.0.0.1")
    script = "; ".join(f"curl -so /dev/null -w '%{{http_code}} ' {origin.url(host=name)}" for name in names)
    argv = box.argv("--allow-domain", "flag.test", "--allow-domain", "denied.test", "-c", script,
                    network={"allowedDomains": ["file.test", "127.0.0.1"], "deniedDomains": ["denied.test"]})
    assert box.execute(argv).stdout.split() == ["200", "200", "403", "403"]


@pytest.mark.parametrize("option, value", [
    ("--allow-domain", "https://example.test/"),
    ("--allow-domain", "*"),
    ("--allow-write", ""),
    ("--deny-read", "/srv/*/"),
    ("--deny-write", ""),
])
def test_a_bad_value_is_refused_in_the_name_of_its_option(box, option, value):
    result = box.launch(option, value, "echo", "ran")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f'srt-launch: {option} "{value}": ') and ".0" not in result.stderr


def test_a_deny_that_the_settings_would_drop_stops_the_launch(box):
    result = box.execute(box.argv("--deny-read", "x", "true", disabled=True))
    assert result.returncode == 1 and "--deny-read cannot be enforced" in result.stderr


def test_dry_run_prints_the_plan_and_changes_nothing(box):
    box.host("touch a.pem $'new\\nline.pem'")
    before = box.project.stat().st_mtime_ns
    options = ["--dry-run", "--allow-write", ".", "--deny-read", "*.pem", "--deny-write", "absent",
               "--allow-domain", "example.test", "--violations", "log"]
    result = box.launch(*options)
    assert (result.returncode, result.stderr) == (0, "")
    assert {f"writable  {box.project}  (allowWrite .)",
            f"hidden    {box.project}/a.pem  (denyRead *.pem)",
            f"hidden    {box.project}/new\\u000aline.pem  (denyRead *.pem)",
            f"read-only {box.project}/absent  (denyWrite absent)",
            f"read-only {box.project}/.bashrc  (a protected name)",
            f"read-only {box.project}/log  (--violations)",
            "allowed   example.test"} <= set(result.stdout.splitlines())
    assert box.launch(*options, "touch", "ran").stdout == result.stdout
    assert (box.project.stat().st_mtime_ns, len(os.listdir(box.project))) == (before, 2)


def test_control_descriptor_must_be_open_for_reading(box):
    with open(box.other / "output", "w") as output:
        result = box.execute(box.argv("--control-fd", str(output.fileno()), "true"), pass_fds=[output.fileno()])
    assert result.returncode == 1 and "is not open for reading" in result.stderr


def test_the_command_cannot_change_the_record_of_its_violations(box):
    attempts = "echo forged >> log || rm log || mv log moved || echo guarded"
    for _ in ("new", "existing"):
        assert box.launch("--allow-write", ".", "--violations", "log", "-c", attempts).stdout == "guarded\n"
    assert f"deny openat {box.project}/log" in (box.project / "log").read_text()
