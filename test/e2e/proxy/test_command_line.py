"""Flags, and settings files that must or must not start the proxy."""

import re

import pytest

from support.programs import SRT_PROXY, run

LISTEN = ("--listen", "127.0.0.1:0")
FLAGS = ["--settings", "--listen", "--listen-fd", "--listen-any-interface", "--workers", "--metrics-listen", "--debug",
         "--help", "--version"]


@pytest.fixture
def settings(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text('{"network": {}}')
    return path


def failure(*flags):
    """What a start that must fail wrote to stderr."""
    result = run(SRT_PROXY, *flags, timeout=8)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    assert "srt proxy: serving" not in result.stderr
    return result.stderr


@pytest.mark.parametrize("flags", [["--version"], [*LISTEN, "--version"], ["--no-such-flag", "--version"]])
def test_version_wins_anywhere_on_the_line(flags):
    result = run(SRT_PROXY, *flags)
    assert (result.returncode, result.stderr) == (0, "")
    assert re.fullmatch(r"srt-proxy \d+\.\d+\.\d+\n", result.stdout)


@pytest.mark.parametrize("flag", ["--help", "-h"])
def test_help_lists_every_flag(flag):
    result = run(SRT_PROXY, flag)
    assert result.returncode == 0
    assert set(FLAGS) <= set(re.findall(r"--[a-z-]+", result.stdout))


BAD_FLAGS = {
    "an unknown flag": ([*LISTEN, "--no-such-flag"], "--no-such-flag"),
    "no listener": ([], "--listen"),
    "a flag without its value": (["--listen"], "--listen"),
    "no port": (["--listen", "127.0.0.1"], "127.0.0.1"),
    "an empty port": (["--listen", "127.0.0.1:"], "127.0.0.1"),
    "a port that would wrap": (["--listen", "127.0.0.1:65536"], "65536"),
    "a port with a suffix": (["--listen", "127.0.0.1:80x"], "80x"),
    "an empty socket path": (["--listen", "unix:"], "unix:"),
    "a socket path that would be cut": (["--listen", "unix:/tmp/" + "s" * 200], "s" * 20),
    "every IPv4 interface": (["--listen", "0.0.0.0:0"], "--listen-any-interface"),
    "every IPv6 interface": (["--listen", "[::]:0"], "--listen-any-interface"),
    "an empty host": (["--listen", ":0"], "--listen-any-interface"),
    "metrics on every interface": ([*LISTEN, "--metrics-listen", "0.0.0.0:0"], "--listen-any-interface"),
    "no workers": ([*LISTEN, "--workers", "0"], "--workers"),
    "negative workers": ([*LISTEN, "--workers", "-1"], "--workers"),
    "workers in words": ([*LISTEN, "--workers", "two"], "--workers"),
    "absurdly many workers": ([*LISTEN, "--workers", "4294967297"], "--workers"),
    "a descriptor in words": (["--listen-fd", "three"], "--listen-fd"),
    "a descriptor that is not open": (["--listen-fd", "99"], "99"),
}


@pytest.mark.parametrize("flags, named", BAD_FLAGS.values(), ids=BAD_FLAGS)
def test_a_bad_flag_stops_the_start_and_is_named(settings, flags, named):
    assert named in failure("--settings", settings, *flags)


def test_a_policy_is_required():
    assert "--settings" in failure(*LISTEN)


def test_a_value_may_follow_an_equals_sign(start_proxy, origin):
    proxy = start_proxy("--listen=127.0.0.1:0", "--workers=2", allow=["127.0.0.1"], listen=[], workers=None)
    assert proxy.get(origin.url()).status == 200


def test_debug_says_more_but_no_secret(start_proxy, origin):
    quiet, verbose = start_proxy(allow=["127.0.0.1"]), start_proxy("--debug", allow=["127.0.0.1"])
    for proxy in quiet, verbose:
        for authority in origin.authority, "unlisted.test":
            proxy.get(f"http://user:hunter2@{authority}/?token=hunter2", f"Host: {authority}",
                      "Authorization: Bearer hunter2", "Proxy-Authorization: Basic hunter2")
        assert proxy.stop() == 0
    assert len(verbose.log) > len(quiet.log)
    assert "hunter2" not in "".join(verbose.log + quiet.log)


def test_a_client_cannot_write_log_lines(start_proxy):
    proxy = start_proxy("--debug")
    proxy.client().socks(b"a.test\nforged line\x1b[2J", 80)
    assert proxy.stop() == 0
    assert [line for line in proxy.log if line.startswith("forged") or "\x1b" in line] == []


BAD_SETTINGS = {
    "an empty file": ("s.json", "", []),
    "not an object": ("s.json", "[]", []),
    "no network": ("s.json", "{}", ["network"]),
    "a JSON syntax error": ("s.json", '{\n"network": {\n"allowedDomains": [,]}}', ["3"]),
    "a YAML syntax error": ("s.yaml", "network:\n  allowedDomains: []\n  deniedDomains: ]\n", ["3"]),
    "a repeated key": ("s.json", '{"network": {"deniedDomains": ["*"], "deniedDomains": []}}', ["deniedDomains"]),
    "a wrong type": ("s.json", '{"network": {"allowedDomains": "a.test"}}', ["network.allowedDomains"]),
    "several errors": ("s.json", '{"network": {"allowedDomains": ["a.test", "*"], "deniedDomains": ["*.com"]}}',
                       ["network.allowedDomains.1", "network.deniedDomains.0"]),
    "a bad range": ("s.json", '{"network": {"deniedResolvedAddresses": ["127.0.0.0/33"]}}',
                    ["network.deniedResolvedAddresses.0"]),
    "deep nesting": ("s.json", '{"network": {}, "x": ' + "[" * 100_000 + "]" * 100_000 + "}", ["64"]),
}


@pytest.mark.parametrize("name, text, named", BAD_SETTINGS.values(), ids=BAD_SETTINGS)
def test_bad_settings_stop_the_start_and_are_named(tmp_path, name, text, named):
    (tmp_path / name).write_text(text)
    message = failure("--settings", tmp_path / name, *LISTEN)
    assert name in message
    assert [word for word in named if word not in message.replace(str(tmp_path), "")] == []


def test_settings_that_cannot_be_read_stop_the_start(tmp_path):
    (tmp_path / "huge.json").write_text('{"network": {}}' + " " * (128 << 20))
    for path in tmp_path / "absent.json", tmp_path, tmp_path / "huge.json":
        assert str(path) in failure("--settings", path, *LISTEN)


@pytest.mark.parametrize("key, value", [("allowLocalPorts", [80]), ("transparent", True)])
def test_a_key_that_is_for_sandboxes_draws_a_warning(start_proxy, key, value):
    proxy = start_proxy(settings={"network": {key: value}})
    assert "only under srt-launch" in proxy.wait_for_log(f"network.{key}")[0]


def test_a_misspelt_key_that_only_grants_draws_a_warning_with_the_nearest_one(start_proxy):
    proxy = start_proxy(settings={"network": {"allowedDomain": ["a.test"]}})
    assert "allowedDomains" in proxy.wait_for_log("network.allowedDomain")[0]


JSON = '{"network": {\r\n"allowedDomains": ["127.0.0.1"]}}\r\n'
GOOD_SETTINGS = {
    "YAML": ("s.yaml", b"# a comment\nnetwork:\n  allowedDomains:\n    - 127.0.0.1\n"),
    "a byte-order mark": ("s.json", JSON.encode("utf-8-sig")),
    "UTF-16": ("s.json", JSON.encode("utf-16")),
    "a launcher's file": ("s.json", b'{"network": {"allowedDomains": ["127.0.0.1"], "deniedDomains": []},'
                                    b'"filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}}'),
}


@pytest.mark.parametrize("name, content", GOOD_SETTINGS.values(), ids=GOOD_SETTINGS)
def test_settings_load_as_people_save_them(start_proxy, origin, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    proxy = start_proxy(settings=tmp_path / name)
    assert proxy.get(origin.url()).status == 200
    assert proxy.get("http://unlisted.test/").status == 403
