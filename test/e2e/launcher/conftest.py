"""A project directory and a way to launch in it. Every test runs once as root and once as an ordinary user."""

import contextlib
import ctypes
import errno
import itertools
import json
import os
import re
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from support import isolation
from support.commands import ask, launcher_settings
from support.programs import SRT_CTL, SRT_LAUNCH, SRT_PROXY, public_directory, run
from support.proxy import QUICK_STOP, Proxy
from support.servers import public_origin
from support.wire import Connection

FALLBACK_WARNING = r"srt-launch: warning: mounts alone .*\n(srt-launch: warning:   .*\n)+"
ANSWER = 'echo up; while read -r line; do if (eval "$line") >/dev/null 2>&1; then echo yes; else echo no; fi; done'


def refuse_calls(numbers, error, third_argument=None):
    """Makes those system calls fail in this process and its descendants."""
    load_number, jump_if_equal, answer = 0x20, 0x15, 0x06
    fail_with, allow = 0x50000, 0x7FFF0000
    steps = [(load_number, 0, 0, 0)]
    if third_argument is not None:
        steps[:0] = [(load_number, 0, 0, 32), (jump_if_equal, 1, 0, third_argument), (answer, 0, 0, allow)]
    for number in numbers:
        steps += [(jump_if_equal, 0, 1, number), (answer, 0, 0, fail_with | error)]
    steps.append((answer, 0, 0, allow))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    set_seccomp, mode_filter = 22, 2
    assert isolation.libc.prctl(set_seccomp, mode_filter, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


class Box:
    """Has `project` (the working directory, writable unless said otherwise), `home`, `other` and `bin`."""

    def __init__(self, root, programs, ordinary, stack):
        self.root, self.bin, self._stack = root, programs, stack
        self.project, self.home, self.other = root / "project", root / "home", root / "other"
        self.prefix = isolation.as_ordinary_user() if ordinary else []
        self.uid = isolation.NOBODY if ordinary else 0
        self._owner = self.uid if isolation.can_switch_user() else 0
        self._numbers = itertools.count()
        self._options = {"cwd": self.project}
        self.filesystem = {"allowWrite": ["."]}
        self.env = {"HOME": str(self.home), "PWD": str(self.project)}
        for directory in (self.project, self.home, self.other):
            directory.mkdir()
        self.adopt(root, self.project, self.home, self.other)

    def adopt(self, *paths):
        for path in paths:
            os.chown(path, self._owner, self._owner)

    def refuse_calls(self, numbers, error, third_argument=None):
        self._options["preexec_fn"] = lambda: refuse_calls(numbers, error, third_argument)

    def without_nftables(self):
        socket_call, netlink_netfilter = {"x86_64": 41}.get(os.uname().machine, 198), 12
        self.refuse_calls([socket_call], errno.EPROTONOSUPPORT, third_argument=netlink_netfilter)

    def without_landlock(self):
        create_ruleset = 444
        self.refuse_calls([create_ruleset], errno.ENOSYS)

    def launch(self, *words):
        """With no settings file."""
        return self.execute([*self.prefix, self.bin / "srt-launch", *words])

    def argv(self, *words, network=None, top=None, **filesystem):
        self.settings = self.root / f"settings-{next(self._numbers)}.json"
        self.settings.write_text(launcher_settings(network, top, **{**self.filesystem, **filesystem}))
        self.adopt(self.settings)
        return [*self.prefix, str(self.bin / "srt-launch"), "--settings", str(self.settings), *words]

    def execute(self, argv, **options):
        return run(*argv, env=self.env, **{**self._options, **options})

    def run(self, script, **settings):
        return self.execute(self.argv("-c", script, **settings))

    def ok(self, script, **settings):
        """The output of a script in which every command succeeds, and about which the launcher has nothing to say but
        what mounts alone cannot hold."""
        result = self.run(f"set -e\n{script}", **settings)
        assert result.returncode == 0 and "srt-launch:" not in re.sub(FALLBACK_WARNING, "", result.stderr), result
        return result.stdout

    def python(self, source, **settings):
        result = self.execute(self.argv("python3", "-c", source, **settings))
        assert result.returncode == 0, result
        return result.stdout

    def unaware(self, *words, flags=(), **settings):
        """Runs a command that has no proxy variable. Adds the lines of its violations to the result."""
        log = self.root / "violations.jsonl"
        log.unlink(missing_ok=True)
        bare = ["env", "-i", f"PATH={os.environ['PATH']}", f"HOME={self.home}"]
        result = self.execute(self.argv("--violations", str(log), *flags, *bare, *words, **settings))
        records = [json.loads(line) for line in log.read_text().splitlines()]
        result.violations = [record["line"] for record in records if record["kind"] != "file-write"]
        return result

    def host(self, script):
        """The same as `ok`, as the same user, with no sandbox."""
        result = self.execute([*self.prefix, "bash", "-ec", script])
        assert result.returncode == 0, result
        return result.stdout

    def spawn(self, argv, **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(argv, env={**os.environ, **self.env}, start_new_session=True, text=True,
                                   **{**self._options, **streams, **options})
        self._stack.enter_context(process)
        self._stack.callback(process.send_signal, signal.SIGKILL)
        return process

    def spawn_until_up(self, argv, **options):
        """Returns once it has printed `up`."""
        process = self.spawn(argv, **options)
        assert process.stdout.readline() == "up\n", process.stderr.read()
        return process

    def start(self, script, **settings):
        """A launcher whose script has printed `up`."""
        return self.spawn_until_up(self.argv("-c", script, **settings))

    def succeeding(self, attempts, **settings):
        """Those of `attempts` that work in the sandbox."""
        script = "".join(f"if ( {attempt} ) >/dev/null 2>&1; then echo {number}; fi\n"
                         for number, attempt in enumerate(attempts))
        return [attempts[int(number)] for number in self.ok(script, **settings).split()]

    def oracle(self, *prefix, **settings):
        """A running sandbox, whose works(attempt) says whether a line of shell succeeds there now."""
        process = self.spawn_until_up([*prefix, *self.argv("-c", ANSWER, **settings)])
        process.works = lambda attempt: {"yes": True, "no": False}[ask(process, attempt)]
        return process

    @staticmethod
    def children(pid):
        """Maps the ids of a process's children to their names."""
        listing = run("ps", "--no-headers", "-o", "pid,comm", "--ppid", pid).stdout
        return {int(child): name for child, name in (line.split(None, 1) for line in listing.splitlines())}


@pytest.fixture(scope="session")
def programs():
    """Copies that any user can execute."""
    with public_directory() as prefix:
        (prefix / "bin").mkdir()
        for program in (SRT_CTL, SRT_LAUNCH, SRT_PROXY):
            shutil.copy(program, prefix / "bin")
        yield prefix / "bin"


@pytest.fixture
def box_parent():
    return "/tmp"


@pytest.fixture(params=["root", "ordinary"])
def box(request, programs, box_parent):
    with public_directory(box_parent) as root, contextlib.ExitStack() as stack:
        yield Box(root, programs, request.param == "ordinary", stack)


@pytest.fixture(params=["landlock", "no-landlock"])
def any_kernel(request, box):
    if request.param == "no-landlock":
        box.without_landlock()


@pytest.fixture
def mounts_alone(box):
    box.filesystem["broker"] = False


@pytest.fixture(params=["broker", "mounts"])
def any_enforcer(request, box):
    box.filesystem["broker"] = request.param == "broker"


@pytest.fixture(scope="session")
def landlock_abi():
    create_ruleset, ask_version = 444, 1
    return isolation.libc.syscall(create_ruleset, None, 0, ask_version)


@pytest.fixture
def own_programs(box):
    """Gives the test copies of the programs that it may change."""
    box.bin = Path(shutil.copytree(box.bin, box.root / "prefix" / "bin"))
    box.adopt(box.bin, *box.bin.iterdir())


@pytest.fixture
def names(hosts):
    for name in ("origin.test", "other.test"):
        hosts.set(name, "127.0.0.1")


@pytest.fixture
def trusted_origins(box, names, ca):
    """Has a launcher's proxy trust the tests' CA, by a relative path to roots.pem in the project."""
    box.adopt(shutil.copy(ca.cert_path, box.project / "roots.pem"))
    box.env["NODE_EXTRA_CA_CERTS"] = "roots.pem"


@pytest.fixture
def pose_as(box, keep, hosts, ca):
    """pose_as(*names) starts an HTTPS origin under these names, which the launcher's proxy trusts."""
    box.env["SSL_CERT_FILE"] = str(shutil.copy(ca.cert_path, box.root / "roots.pem"))
    return lambda *names: keep(public_origin(names, hosts, ca))


class ControlChannel(Connection):
    """Either end of a launcher's channel."""

    @staticmethod
    def frame(kind, **members):
        payload = json.dumps({"t": kind, "proto": 1, **members}).encode()
        return len(payload).to_bytes(4, "big") + payload

    def next(self):
        return json.loads(self.read(int.from_bytes(self.read(4), "big")))


class SharedProxy(Proxy):
    """Has its `settings` file and its control socket, at `path`, in `directory`, which it fills."""

    def __init__(self, box, directory, settings, flags, workers, umask):
        self.box, self.path = box, directory / "control.sock"
        self.settings, self._audit = directory / "settings.json", directory / "audit.jsonl"
        self._write(settings)
        super().__init__("--settings", self.settings, "--control-socket", self.path, "--audit-log", self._audit,
                         "--metrics-listen", "127.0.0.1:0", "--workers", workers, *flags, umask=umask,
                         prefix=[*box.prefix, "sh", "-c", f'shift; exec {box.bin}/srt-proxy "$@"', "sh"])

    def _write(self, settings):
        self.settings.write_text(json.dumps({**settings, "limits": {**QUICK_STOP, **settings.get("limits", {})}}))

    def argv(self, *words, **settings):
        return self.box.argv("--proxy-socket", str(self.path), *words, **settings)

    def run(self, script, *flags, **settings):
        return self.box.execute(self.argv(*flags, "-c", script, **settings))

    def ok(self, script, *flags, **settings):
        result = self.run(f"set -e\n{script}", *flags, **settings)
        assert result.returncode == 0 and "srt-launch:" not in result.stderr, result
        return result.stdout

    @staticmethod
    def probe(*urls, options=""):
        """A script that prints the status of each, or 000, on one line."""
        curl = f"curl -s -m 20 -o /dev/null -w '%{{http_code}}' {options}"
        return "echo " + " ".join(f'"$({curl} {url})"' for url in urls)

    def attached(self):
        return self.metric("srt_proxy_attachments_open")

    def start(self, script, *flags, **settings):
        return self.box.spawn_until_up(self.argv(*flags, "-c", f"echo up; {script}", **settings))

    def reload(self, settings):
        count = sum("reloaded" in line for line in self.log)
        self._write(settings)
        self.process.send_signal(signal.SIGHUP)
        self.wait_for_log("reloaded", count + 1)

    def audit(self):
        return [json.loads(line) for line in self._audit.read_text().split("\n")[:-1]]


@pytest.fixture
def control_frames():
    return ControlChannel


@pytest.fixture
def share(box, keep, hosts):
    """Starts a shared proxy as the user of `box`. It allows those hosts and the address that [abc].test have.

    `network` has further keys of that object, and `top` of the file.
    """
    for name in "abc":
        hosts.set(f"{name}.test", "127.0.0.1")
    numbers = itertools.count()

    def start(*allowed, network=None, top=None, flags=(), workers=1, umask=0):
        directory = box.root / f"proxy-{next(numbers)}"
        directory.mkdir()
        box.adopt(directory)
        settings = {"network": {"allowedDomains": [*allowed, "127.0.0.1"], **(network or {})}, **(top or {})}
        return keep(SharedProxy(box, directory, settings, flags, workers, umask))

    return start
