"""What `meson install` leaves works. test/install/ does the same for the Debian package."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from support.clients import Client
from support.daemons import is_listening
from support.programs import BUILD, SOURCE, output_of, run
from support.waiting import PATIENCE, wait_until
from support.wire import response

SUBCOMMANDS = ["ca", "check", "explain", "firewall", "password", "suggest"]


def install(destination):
    output_of("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", destination, timeout=120)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Stands for /. It was moved after the install, to a name with a space."""
    directory = tmp_path_factory.mktemp("install")
    install(directory / "first")
    return (directory / "first").rename(directory / "moved here")


@pytest.fixture(scope="module")
def prefix(root):
    [launcher] = root.rglob("bin/srt-launch")
    return launcher.parents[1]


@pytest.fixture(scope="module")
def units(root, prefix, tmp_path_factory):
    """The service and the socket, with the paths that the build put in leading into `root`."""
    directory = tmp_path_factory.mktemp("units")
    copies = [directory / "srt-proxy.service", directory / "srt-proxy.socket"]
    for copy in copies:
        copy.write_text((prefix / "lib/systemd/system" / copy.name).read_text().replace('"/', f'"{root}/'))
    return copies


def values(unit, key):
    return re.findall(rf"^{key}=(.*)", unit.read_text(), re.MULTILINE)


# The files

@pytest.mark.parametrize("name", ["srt-launch", "srt"])
def test_the_launcher_finds_the_proxy_that_moved_with_it(prefix, origin, tmp_path, name):
    (tmp_path / name).symlink_to(prefix / "bin" / name)
    launch = [tmp_path / name, "--allow-domain", "127.0.0.1", "curl", "-sSf", "--noproxy", "", origin.url()]
    trace = tmp_path / "trace"
    assert output_of("strace", "-f", "-o", trace, "-e", "%file", *launch, cwd=tmp_path) == origin.GREETING.decode()
    assert f'"{prefix}/bin/srt-proxy"' in trace.read_text() and f"{BUILD}/proxy" not in trace.read_text()


def test_srt_proxy_is_also_a_subcommand_of_srt(prefix):
    assert output_of(prefix / "bin/srt", "proxy", "--version") == output_of(prefix / "bin/srt-proxy", "--version")


def test_man_finds_every_page(prefix):
    pages = {page.name.split(".")[0]: page.stem for page in (SOURCE / "man").glob("*.scd")}
    for name, file in {**pages, "srt": "srt-launch.1"}.items():
        assert Path(output_of("man", "-M", prefix / "share/man", "-w", name).strip()).resolve().name == file


def test_the_guides_links_to_examples_and_data_hold(prefix):
    guides = list((prefix / "share/doc/srt/docs").glob("*.md"))
    assert {guide.name for guide in guides} == {guide.name for guide in (SOURCE / "docs").glob("*.md")}
    links = [guide.parent / link for guide in guides
             for link in re.findall(r"\]\(((?:examples|\.\./packaging)/[^)#]*)", guide.read_text())]
    assert links and [link for link in links if not link.exists()] == []


def test_the_schema_is_installed(prefix):
    assert "network" in json.loads((prefix / "share/srt/srt-settings.schema.json").read_text())["properties"]


def test_installing_again_keeps_the_operators_policy(tmp_path):
    install(tmp_path)
    [settings] = tmp_path.rglob("etc/srt/proxy.yaml")
    settings.write_text("edited")
    install(tmp_path)
    assert settings.read_text() == "edited"


def test_the_apparmor_profile_names_the_installed_launcher(root, prefix):
    launcher = Path("/", prefix.relative_to(root), "bin/srt-launch")
    profile = (prefix / "share/srt/apparmor/srt-launch").read_text()
    assert f'profile srt-launch "{launcher}" flags=(unconfined) {{\n  userns,\n' in profile
    assert list(root.rglob("apparmor.d")) == []


def test_the_debian_package_has_the_programs_version(prefix):
    version = re.match(r"\S+ \((.*?)\)", (SOURCE / "packaging/debian/changelog").read_text())[1]
    assert output_of(prefix / "bin/srt-proxy", "--version") == f"srt-proxy {version}\n"


# Completion

@pytest.fixture
def complete(prefix, tmp_path):
    """complete(line) is the line after an interactive bash has inserted all its completions."""
    (tmp_path / "policy.yaml").touch()

    def complete(line):
        keys = ("source /usr/share/bash-completion/bash_completion; complete -W 'inner' tool\n"
                f"{line}\x1b*\x01echo \n")  # Meta-* inserts them, and Control-A goes to the start of the line.
        result = run("bash", "--norc", "-i", input=keys, cwd=tmp_path, start_new_session=True,
                     env={"XDG_DATA_DIRS": str(prefix / "share"), "INPUTRC": os.devnull, "TERM": "dumb"})
        return result.stdout.strip()

    return complete


@pytest.mark.parametrize("command", ["srt-launch", "srt", "srt-proxy", "srt proxy",
                                     *(f"srt-proxy {name}" for name in SUBCOMMANDS)])
def test_completion_offers_the_flags_of_help(prefix, complete, command):
    program, *words = command.split()
    usage = output_of(prefix / "bin" / program, *words, "--help")
    listed = re.findall(r"^ +(?:(-\w),? )?(--[\w-]+)?", usage, re.MULTILINE)
    flags = {flag for pair in listed for flag in pair if flag} | {"--help", *re.findall(r"--\w+", usage.split("\n")[0])}
    assert set(complete(f"{command} -").removeprefix(command).split()) == flags


def test_completion_offers_the_subcommands_of_help(prefix, complete):
    listed = re.search(r"srt-proxy (\w+(?:\|\w+)+)", output_of(prefix / "bin/srt-proxy", "--help"))[1]
    assert sorted(listed.split("|")) == sorted(complete("srt-proxy ").split()[1:]) == SUBCOMMANDS


@pytest.mark.parametrize("typed, added", [
    ("srt-proxy --settings pol", "icy.yaml"),
    ("srt-proxy --settings=pol", "icy.yaml"),
    ("srt-proxy --workers pol", ""),
    ("srt-proxy --listen 127.0.0.1:3128 --sett", "ings"),
    ("srt-proxy check pol", "icy.yaml"),
    ("srt proxy expl", "ain"),
    ("srt-launch -s pol", "icy.yaml"),
    ("srt-launch --annotate srt-nothing", ""),
    ("srt-launch --annotate sha256s", "um"),
    ("srt-launch -- sha256s", "um"),
    ("srt-launch --allow-domain a.test:443 --settings=policy.yaml tool in", "ner"),
    ("srt -d -- tool in", "ner"),
    ("srt tool --dry", ""),
])
def test_completion_knows_what_a_word_is(complete, typed, added):
    assert complete(typed) == typed + added


# The service

def test_systemd_finds_no_fault_with_the_units(prefix, units):
    result = run("systemd-analyze", "verify", *units, env={"MANPATH": str(prefix / "share/man")})
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_systemd_rates_the_service_as_hardened(units):
    output_of("systemd-analyze", "security", "--offline=true", "--threshold=20", units[0])


class Service:
    """Does what systemd would with the units, short of confining the proxy. strace notes what the proxy does."""

    def __init__(self, units, directory, trusted):
        self._unit, socket_unit = units
        self._trace = directory / "trace"
        self._manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._manager.bind(str(directory / "notify"))
        self._manager.settimeout(PATIENCE)
        self._variables = dict(shlex.split(line)[0].split("=", 1) for line in values(self._unit, "Environment"))
        [start] = self._commands("ExecStart")
        self.settings = Path(start[start.index("--settings") + 1])
        [listen], [name] = values(socket_unit, "ListenStream"), values(socket_unit, "FileDescriptorName")
        self.address = (listen.split(":")[0], int(listen.split(":")[1]))
        self._argv = ["systemd-socket-activate", f"--listen={listen}", f"--fdname={name}",
                      f"--setenv=NOTIFY_SOCKET={directory}/notify", f"--setenv=SSL_CERT_FILE={trusted}",
                      "strace", "-D", "-f", "-o", self._trace, *start]

    def __enter__(self):
        self._installed_settings = self.settings.read_text()
        self._process = subprocess.Popen(self._argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        self._variables["MAINPID"] = str(self._process.pid)
        wait_until(lambda: is_listening(self.address[1]))
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()
        self._manager.close()
        self.settings.write_text(self._installed_settings)

    def news(self):
        return self._manager.recv(200).decode().split("\n")[0]

    def get(self, url):
        with Client(self.address) as client:
            return client.get(url)

    def reload(self, old, new):
        self.settings.write_text(self.settings.read_text().replace(old, new))
        if any(run(*command).returncode != 0 for command in self._commands("ExecReload")):
            return False
        return [self.news(), self.news()] == ["RELOADING=1", "READY=1"]

    def upgrade(self):
        """Returns the new main process, once the old one has ended."""
        self._process.send_signal(signal.SIGUSR2)
        successor = int(self.news().removeprefix("MAINPID="))
        assert self._process.wait(PATIENCE) == 0
        return successor

    def stop(self):
        """Returns what would have gone to the journal from standard output."""
        self._process.send_signal(signal.SIGTERM)
        output, _ = self._process.communicate(timeout=PATIENCE)
        assert (self.news(), self._process.returncode) == ("STOPPING=1", 0)
        return output

    def trace(self):
        return wait_until(lambda: "exit_group(" in (text := self._trace.read_text()) and text)

    def _commands(self, key):
        def expand(line):
            return re.sub(r"\$\{?(\w+)\}?", lambda match: self._variables[match[1]], line)

        return [shlex.split(expand(line)) for line in values(self._unit, key)]


@pytest.fixture
def service(units, ca, tmp_path_factory, keep):
    service = keep(Service(units, tmp_path_factory.mktemp("service"), ca.cert_path))
    assert service.news() == "READY=1"
    return service


def test_the_example_policy_draws_no_warning(prefix):
    result = run(prefix / "bin/srt-proxy", "check", prefix / "share/srt/proxy.yaml")
    assert result.returncode == 0 and "warning" not in result.stdout + result.stderr


def test_the_service_refuses_everything_until_it_is_reloaded(service, origin):
    assert service.address[0] == "127.0.0.1"
    assert service.get(origin.url()).status == 403
    assert service.reload("allowedDomains: []", "allowedDomains: [127.0.0.1]")
    assert service.get(origin.url()).status == 200
    assert not service.reload("[127.0.0.1]", "7")
    assert service.get(origin.url()).status == 200
    assert {"deny", "allow"} <= {json.loads(line).get("outcome") for line in service.stop().splitlines()}


def test_an_upgrade_keeps_the_activated_socket_and_names_the_new_main_process(service, origin):
    assert service.reload("allowedDomains: []", "allowedDomains: [127.0.0.1]")
    successor = service.upgrade()
    try:
        assert service.get(origin.url()).status == 200
    finally:
        os.kill(successor, signal.SIGTERM)
    assert service.news() == "STOPPING=1"
    wait_until(lambda: not is_listening(9128))


def test_the_service_is_restarted_after_a_deciders_death_though_its_status_is_0(units):
    assert values(units[0], "Restart") == ["always"]


def calls_in(name):
    if not name.startswith("@"):
        return {name}
    members = re.findall(r"^ +([@\w-]+)$", output_of("systemd-analyze", "syscall-filter", name), re.MULTILINE)
    return set().union(*map(calls_in, members))


def allowed_calls(unit):
    allowed = set()
    for line in values(unit, "SystemCallFilter"):
        named = set().union(*map(calls_in, line.removeprefix("~").split()))
        allowed = allowed - named if line.startswith("~") else allowed | named
    return allowed


def test_the_units_confinement_allows_all_that_the_proxy_does(service, units, dns, origin, tls_origin, ca):
    dns.set("origin.test", "127.0.0.1")
    dns.set("far.test", "192.0.2.1")  # Not loopback, so it is compared with the interfaces. There is no route to it.
    origin.reply("/bulk", response(body=bytes(32 << 20)))
    terminate = json.dumps({"caCertPath": str(ca.cert_path), "caKeyPath": str(ca.key_path)})
    curl = ["curl", "-sSf", "-o", os.devnull, "--noproxy", "", "--proxy", "{}:{}".format(*service.address)]

    assert service.reload("allowedDomains: []", "allowedDomains: [origin.test, far.test, 127.0.0.1]")
    assert service.get("http://far.test/").status == 502
    output_of(*curl, "--proxytunnel", origin.url("/bulk", "origin.test"))
    assert service.reload("network:", f"network:\n  tlsTerminate: {terminate}")
    output_of(*curl, "--cacert", ca.cert_path, tls_origin.url(host="origin.test"))
    output_of("curl", "-sSf", "http://127.0.0.1:9128/metrics")
    service.stop()

    trace = service.trace()
    calls = set(re.findall(r"^\d+ +(\w+)\(", trace, re.MULTILINE))
    families = set(re.findall(r" socket(?:pair)?\((AF_\w+)", trace))
    assert {"seccomp", "splice"} <= calls <= allowed_calls(units[0])
    assert {"AF_NETLINK"} <= families <= set(values(units[0], "RestrictAddressFamilies")[0].split())
    assert not re.search(r"PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC", trace)  # MemoryDenyWriteExecute=
    assert re.findall(r'"/proc/(?!self/|\d)[^"]*', trace) == []  # ProcSubset=
