"""A newcomer's slips. Each message must say what is wrong and what to do."""

import json
import re
import shutil
import socket
import tempfile
from pathlib import Path

import pytest
import yaml

from support import isolation
from support.programs import SOURCE, SRT_LAUNCH, SRT_PROXY, run

YAML = (SOURCE / "docs/examples/policy.yaml").read_text()
JSON = json.dumps(yaml.safe_load(YAML), indent=2)
SERVE = "srt-proxy --settings policy.yaml"
LISTEN = "--listen 127.0.0.1:0"


@pytest.fixture(scope="module")
def programs():
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        Path(directory).chmod(0o755)
        for program in SRT_LAUNCH, SRT_PROXY:
            shutil.copy(program, directory)
        yield Path(directory)


@pytest.fixture
def home(keep):
    home = Path(keep(tempfile.TemporaryDirectory(dir="/tmp")))
    for name in "policy.yaml", "notepad.yaml.txt", "private.yaml":
        (home / name).write_text(YAML)
    (home / "private.yaml").chmod(0)
    (home / "locked").mkdir(0o555)
    home.chmod(0o777)
    return home


@pytest.fixture
def enter(programs, home):
    """Runs a line, split at its spaces, as an ordinary user."""
    def enter(line):
        program, *words = line.split(" ")
        return run(*isolation.as_ordinary_user(), programs / program, *words, cwd=home, env={"HOME": str(home)})
    return enter


def assert_says(result, status, *phrases):
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert [phrase for phrase in phrases if phrase not in result.stderr] == [], result.stderr


@pytest.fixture(params=["srt-proxy", "srt-launch"])
def either(request, enter):
    """Gives the options to one of the programs, and checks that it refuses them in those words."""
    def either(options, *phrases):
        rest, status = (LISTEN, 2) if request.param == "srt-proxy" else ("echo ran", 1)
        assert_says(enter(f"{request.param} {options} {rest}"), status, *phrases)
    return either


@pytest.mark.parametrize("options, wrong, remedy", [
    ("--setings policy.yaml", "unknown option --setings", "did you mean --settings?"),
    ("--Settings=policy.yaml", "unknown option --Settings;", "did you mean --settings?"),
    ("--set policy.yaml", "unknown option --set", "did you mean --settings?"),
    ("-settings policy.yaml", "unknown option -settings", "did you mean --settings?"),
    ("\u2014settings policy.yaml", "typographic dash", "two hyphens"),
    ("--settings- policy.yaml", "unknown option --settings-", "did you mean --settings?"),
    ("--frobnicate", "unknown option --frobnicate\n", "--help"),
    ("--debug=yes", "--debug takes no value", "--help"),
    ("--settings --debug", "--settings needs a value", "as in --settings "),
    ("--settings --", "--settings needs a value", "as in --settings "),
    ("--settings absent.yaml", "absent.yaml: No such file", "which in full is /"),
    ("--settings policy.yml", "policy.yml: No such file", "did you mean policy.yaml?"),
    ("--settings notepad.yaml", "notepad.yaml: No such file", "did you mean notepad.yaml.txt?"),
    ("--settings notepad.yaml.txt", "notepad.yaml.txt: line 1", ".yaml"),
    ("--settings=~/policy.yaml", "No such file", "no shell has expanded the ~"),
    ("--settings .\\policy.yaml", "No such file", "separate directories with /"),
    ("--settings=", "the name is empty", "variable"),
    ("--settings locked", "locked: Is a directory", "name a file in it"),
    ("--settings private.yaml", "private.yaml: Permission denied", "let user 65534 read it"),
])
def test_a_slip_that_both_programs_invite(either, options, wrong, remedy):
    either(options, wrong, remedy)


@pytest.mark.parametrize("line, wrong, remedy", [
    ("srt-proxy", "no policy", "--settings FILE"),
    (SERVE, "nowhere to listen", "--listen 127.0.0.1:PORT"),
    (f"{SERVE} --listen", "--listen needs a value", "--listen ADDRESS"),
    ("srt-proxy policy.yaml", "must be an option", "--settings FILE"),
    ("srt-proxy chek policy.yaml", "unknown subcommand", "did you mean srt-proxy check?"),
    (f"{SERVE} explain a.test:1", "explain must come first", "srt-proxy explain"),
    (f"{SERVE} {LISTEN} 127.0.0.1:1", "argument 5", "its own option"),
    (f"{SERVE} {LISTEN} --http2", "--http2 needs a decider", "--decider-command"),
    ("srt-proxy check", "FILE is missing", "Usage: srt-proxy check FILE"),
    ("srt-proxy check --settings policy.yaml", "unknown option --settings", "Usage: srt-proxy check FILE"),
    ("srt-proxy explain --setting policy.yaml a.test:1", "unknown option --setting", "did you mean --settings?"),
    ("srt-proxy explain --settings policy.yaml a.test", "the target must be", "example.com:443"),
    ("srt-proxy suggest audit.log", "audit.log: No such file", "check the path"),
    ("srt-proxy ca --cert tls/ca.pem --key tls/ca.key", "No such file", "create the directory tls/"),
    (f"{SERVE} --listen 3128", "expected HOST:PORT", "write 127.0.0.1:3128"),
    (f"{SERVE} --listen 127.0.0.1", "expected HOST:PORT", "127.0.0.1:3128"),
    (f"{SERVE} --listen http://127.0.0.1:3128", "expected HOST:PORT", "leave out the scheme"),
    (f"{SERVE} --listen ::1:3128", "expected HOST:PORT", "in brackets"),
    (f"{SERVE} --listen ./proxy.sock", "expected HOST:PORT", "put unix: before"),
    (f"{SERVE} --listen locahost:3128", "not a loopback address", "use 127.0.0.1"),
    (f"{SERVE} --listen 127.0.0.1:80", "Permission denied", "below 1024"),
    (f"{SERVE} --listen 192.0.2.1:3128 --listen-any-interface", "Cannot assign", "an address of this machine"),
    (f"{SERVE} --listen unix:run/proxy.sock", "No such file", "create the directory run/"),
    (f"{SERVE} --listen unix:policy.yaml", "that is a file", "another path"),
    (f"{SERVE} {LISTEN} --audit-log logs/audit", "audit log logs/audit: No such file", "create the directory logs/"),
    (f"{SERVE} {LISTEN} --audit-log locked/audit", "Permission denied", "where user 65534 may write"),
    (f"{SERVE} {LISTEN} --audit-log locked", "Is a directory", "name a file in it"),
    (f"{SERVE} {LISTEN} --upstream-ca ca.pem", "ca.pem: No such file", "check the path"),
])
def test_a_slip_with_the_proxy(enter, line, wrong, remedy):
    assert_says(enter(line), 2, wrong, remedy)


@pytest.mark.parametrize("words, status, wrong, remedy", [
    ("--settings policy.yaml", 1, "no command given", "after the options"),
    ("--allow-domains a.test true", 1, "unknown option --allow-domains", "did you mean --allow-domain?"),
    ("--allow-write --deny-read x true", 1, "--allow-write needs a value", "--allow-write PATH"),
    ("-c echo hello", 1, "-c takes one script", "put quotes"),
    ("--allow-domain https://a.test/ true", 1, "no scheme", "write only example.com"),
    ("--allow-domain a.test,b.test true", 0, '--allow-domain "a.test,b.test": can never match', "its own entry"),
    ("--deny-read $HOME/.ssh true", 1, '--deny-read "$HOME/.ssh"', "variables are not expanded"),
    ("--allow-domain a.test b.test -- true", 127, "b.test: command not found", "has two"),
    ("policy.yaml true", 127, "policy.yaml: command not found", "after --settings"),
    ("doctor", 127, "doctor: command not found", "did you mean --doctor?"),
    ("CI=1 true", 127, "CI=1: command not found", "put env before it"),
    ("--publish 80 true", 1, "Permission denied", "below 1024"),
    ("--violations logs/refused true", 1, "logs/refused: No such file", "create the directory logs/"),
    ("--proxy-socket control.sock true", 1, "cannot reach the shared proxy", "--control-socket"),
    ("--relay a.test:22", 1, "cannot reach", "inside a sandbox"),
])
def test_a_slip_with_the_launcher(enter, words, status, wrong, remedy):
    result = enter(f"srt-launch {words}")
    assert_says(result, status, wrong, remedy)
    assert "cure:" not in result.stderr, "the machine is not at fault"


def test_a_dash_behind_a_flag_does_not_make_it_a_longer_one(enter):
    result = enter(f"srt-proxy --decider-command true {LISTEN} --parent-proxy- http://user:hunter2@127.0.0.1:1")
    assert_says(result, 2, "unknown option --parent-proxy-; did you mean --parent-proxy?")
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize("program", [[SRT_LAUNCH], [SRT_PROXY], [SRT_PROXY, "explain"]],
                         ids=["launcher", "proxy", "subcommand"])
@pytest.mark.parametrize("word, shown", [
    ("-phunter2", "-p"), ("--login=hunter2", "--login"), ("--login hunter2", "--login..."),
    ("--login:hunter2", "--login...")])
def test_an_unknown_option_is_quoted_without_its_value(program, word, shown):
    result = run(*program, word, "true")
    assert f"unknown option {shown}" in result.stderr
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize("words", [
    "{}", "--violations absent{}/log true", "--proxy-socket {} true", "--publish {} true", "-c true {}",
    "--settings {}.yaml true"])
def test_the_launcher_escapes_the_control_characters_that_it_quotes(enter, home, words):
    (home / "\x1b[2J.json").write_text(JSON)
    result = enter("srt-launch " + words.format("\x1b[2J"))
    assert "\\u001b[2J" in result.stderr
    assert "\x1b" not in result.stderr


def test_a_line_break_in_the_name_of_a_settings_file_does_not_break_the_remedy(either, home):
    (home / "two\nlines.json").write_text(JSON)
    either("--settings two\nlines.yaml", "did you mean two\\u000alines.json?")


def test_a_port_or_a_socket_that_is_in_use(enter, listener, home, keep):
    for line, status in [(f"{SERVE} --listen {listener.authority}", 2),
                         (f"{SERVE} {LISTEN} --metrics-listen {listener.authority}", 2),
                         (f"srt-launch --publish {listener.port} true", 1)]:
        assert_says(enter(line), status, str(listener.port), "already in use", "choose another port")
    keep(socket.create_server(str(home / "taken"), family=socket.AF_UNIX))
    (home / "taken").chmod(0o777)
    assert_says(enter(f"{SERVE} --listen unix:taken"), 2, "another program listens there", "another path")


def test_a_launcher_that_was_copied_without_its_proxy(enter, home):
    (home / "bin").mkdir()
    shutil.copy(SRT_LAUNCH, home / "bin")
    (home / "bin/srt").symlink_to("srt-launch")
    for line in "srt-launch curl -s http://a.test/", "srt proxy --help":
        result = enter(f"{home}/bin/{line}")
        assert result.returncode != 0 and re.search("no srt-proxy beside .*in one directory", result.stderr), result


BAD_YAML = {
    "empty": ("", "the file is empty", "srt-settings(5)"),
    "only a comment": ("# to do", "must be an object", "srt-settings(5)"),
    "a mistyped top-level key": ("netwrk: {}", "netwrk: unknown key", "did you mean network?"),
    "no indentation": ("network:\nallowedDomains: []", "indent its keys", "it belongs inside network"),
    "a key as messages spell it": ("network.deniedDomains: [a.test]", "unknown key", "it belongs inside network"),
    "a mistyped deny": ("network:\n  denyWrtie: [a.test]", "network.denyWrtie: unknown key", "did you mean denyWrite?"),
    "a variable": ("filesystem:\n  denyRead: [$HOME/.ssh]", "filesystem.denyRead.0", "write ~"),
    "a tab": ("network:\n\tallowedDomains: []", "line 2", "spaces, not tabs"),
    "uneven indentation": ("network:\n  allowedDomains: []\n   deniedDomains: []", "line 3", "indentation"),
    "no space after a colon": ("network:\n  allowedDomains:[a.test]", "must be an object", "a colon and a space"),
    "a list left blank": ("network:\n  deniedDomains:", "deniedDomains: must be a list", "write []"),
    "one host for a list": ("network:\n  allowedDomains: a.test", "must be a list", "put [ and ] around"),
    "a switch for an object": ("network:\n  tlsTerminate: true", "must be an object", "write {}"),
    "a quoted number": ('network:\n  httpProxyPort: "80"', "must be an integer", "no quotes"),
    "an open bracket": ("network:\n  allowedDomains: [a.test\n  deniedDomains: []", "line 3", "] is missing"),
    "a bare wildcard": ("network:\n  allowedDomains: [*.a.test]", "line 2", "put quotes"),
    "a URL": ("network:\n  allowedDomains: [https://a.test/]", "allowedDomains.0: must be a host", "write only"),
    "a range from its middle": ("network:\n  deniedDomains: [10.0.0.1/8]", "deniedDomains.0", "beyond its prefix"),
    "a leading dot": ("network:\n  allowedDomains: [.a.test]", "allowedDomains.0", "write *.example.com"),
    "curly quotes": ("filesystem:\n  denyRead: [\u201c~/.ssh\u201d]", "line 2: filesystem.denyRead.0", "straight"),
    "single curly quotes": ("filesystem:\n  denyRead: [\u2018~/.ssh\u2019]", "curly quotes", "straight"),
    "no-break spaces": ("network:\n\u00a0\u00a0deniedDomains: []", "line 2", "no-break space"),
    "one after a colon": ("network:\n  transparent:\u00a0true\n  allowedDomains: []", "line 3", "no-break"),
    "a comment as in C": ("// ours\nnetwork: {}", "line 2", "starts with #"),
    "backslashes": ('filesystem:\n  denyRead: ["C:\\Users"]', "line 2", "backslash"),
}
BAD_JSON = {
    "a mistyped top-level key": ('{"Network": {}}', "Network: unknown key", "did you mean network?"),
    "a comment": ('{\n"network": {} /* ours */\n}', "line 2", "JSON has no comments"),
    "a last comma in an object": ('{"network": {}, }', "line 1", "no comma after the last item"),
    "a last comma in a list": ('{"network": {"allowedDomains": ["a.test", ]}}', "line 1", "no comma after the last"),
    "a missing comma": ('{"network": {}\n"filesystem": {}}', "line 2", "a comma or a } is missing"),
    "a missing brace": ('{"network": {}', "end of input", "never closed"),
    "no outer braces": ('"network": {}', "line 1", "one pair of braces"),
    "single quotes": ("{'network': {}}", "line 1", "double quotes"),
    "a bare key": ("{network: {}}", "line 1", "double quotes"),
    "Python's true": ('{"allowPty": True}', "allowPty", "lower case"),
    "curly quotes": ("{\u201cnetwork\u201d: {}}", "curly quotes", "straight"),
    "an open quote": ('{"network": {"allowedDomains": ["a.test]\n}}', "line 1", "a quote is never closed"),
    "backslashes": ('{"filesystem": {"denyRead": ["C:\\Users"]}}', "denyRead.0", "use / in paths"),
    "YAML": ("network: {}", "read as JSON", "must end in .yaml"),
    "rich text": ("{\\rtf1\\ansi network}", "rich text", "plain text"),
}


@pytest.mark.parametrize("name, text, wrong, remedy", [
    pytest.param(name, *case, id=f"{name}: {why}")
    for name, cases in [("s.yaml", BAD_YAML), ("s.json", BAD_JSON)] for why, case in cases.items()])
def test_a_slip_in_the_settings(either, home, name, text, wrong, remedy):
    (home / name).write_text(text)
    either(f"--settings {name}", name, wrong, remedy)


@pytest.mark.parametrize("text", ["network: {allowedDomains: [a.test]}", "filesystem: {allowWrite: [.]}", "{}"])
def test_the_launcher_takes_what_is_missing_as_empty(enter, home, text):
    (home / "s.yaml").write_text(text)
    for words in "--dry-run", "--allow-domain b.test --deny-read secret true":
        result = enter(f"srt-launch -s s.yaml {words}")
        assert (result.returncode, result.stderr) == (0, "")
    assert (enter("srt-launch -s s.yaml touch made").returncode == 0) == ("allowWrite" in text)


@pytest.mark.parametrize("name, dump", [("s.json", json.dumps), ("s.yaml", yaml.safe_dump)])
@pytest.mark.parametrize("section, key, value, warning", [
    ("filesystem", "allowread", [], "filesystem.allowread: unknown key, ignored; did you mean allowRead?"),
    (None, "allowedDomains", [], "it belongs inside network"),
    ("filesystem", "hidden", [], "the keys here are denyRead, allowRead"),
    ("network", "allowedDomains", ["a.test b.test"], "give each host its own entry"),
    ("filesystem", "allowRead", ["C:\\Users\\me"], "write a Linux path"),
])
def test_what_loads_but_does_nothing_draws_a_warning(enter, home, name, dump, section, key, value, warning):
    document = json.loads(JSON)
    (document[section] if section else document)[key] = value
    (home / name).write_text(dump(document))
    for result in enter(f"srt-proxy check {name}"), enter(f"srt-launch -s {name} --dry-run"):
        assert result.returncode == 0 and warning in result.stderr, result


@pytest.mark.parametrize("name, text", [("s.yaml", YAML), ("s.json", JSON), ("s.json", JSON.replace("  ", "\t"))],
                         ids=["YAML", "JSON", "JSON with tabs"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_that_windows_saved_means_the_same(enter, home, name, text, encoding):
    def readings():
        results = enter(f"srt-launch -s {name} --dry-run"), enter(f"srt-proxy explain --settings {name} a.test:443")
        return [(result.returncode, result.stdout, result.stderr) for result in results]

    (home / name).write_text(text)
    plain = readings()
    (home / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert readings() == plain and plain[0][0] == 0 and "allow list" in plain[1][1]
