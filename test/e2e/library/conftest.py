"""The library, through a program that makes whatever calls it is sent. See driver.cpp."""

import base64
import itertools
import json
import os
import queue
import shutil
import subprocess
import threading
from concurrent.futures import Future
from pathlib import Path

import pytest
from support import isolation
from support.commands import launcher_settings
from support.programs import BUILD, public_directory, run

DRIVER = "test/e2e/library/driver"
CODES = ["invalid_config", "invalid_argument", "not_initialized", "initialize_conflict", "proxy_failed", "system"]
PATIENCE = 60


class Failure(Exception):
    def __init__(self, code, message):
        super().__init__(f"{CODES[code]}: {message}")


class Command:
    def __init__(self, host, name, argv, line, environment, warnings):
        self._host, self.name, self.warnings = host, name, warnings
        self.argv, self.line = [base64.b64decode(word) for word in argv], base64.b64decode(line)
        self.environment = dict(variable.split("=", 1) for variable in environment)
        self.settings_file = Path(os.fsdecode(self.argv[2]))

    def run(self, **options):
        usual = {"cwd": self._host.project, "env": self.environment}
        return run(*self._host.prefix, *map(os.fsdecode, self.argv), **{**usual, **options})

    def start(self, **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen([*self._host.prefix, *self.argv], cwd=self._host.project, env=self.environment,
                                   text=True, **{**streams, **options})
        self._host.processes.append(process)
        return process


class Manager:
    def __init__(self, host, name):
        self._host, self.name = host, name

    def __call__(self, verb, **arguments):
        return self._host(verb, manager=self.name, **arguments)

    def initialize(self, *callbacks, writes=False, **parts):
        monitor = {"writes": True} if writes else {}
        return self("initialize", json=launcher_settings(**parts), callbacks=callbacks, **monitor)

    def update(self, **parts):
        return self("update", json=launcher_settings(**parts))

    def wrap(self, command, **options):
        name, encoded = self._host.new_name(), base64.b64encode(os.fsencode(command)).decode()
        return Command(self._host, name, **self("wrap", name=name, command=encoded, **options))

    def lines(self, id):
        return [violation["line"] for violation in self("violations", id=id)]


class Host:
    """An embedding program, which works in `project`. Calling this makes it call the library."""

    Failure, settings = Failure, staticmethod(launcher_settings)

    def __init__(self, project, env, build=BUILD, prefix=()):
        self.project, self.prefix, self.events = project, prefix, queue.Queue()
        self.process = subprocess.Popen([*prefix, build / DRIVER], cwd=project, env={**os.environ, **env}, text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.processes, self._managers = [self.process], []
        self._calls, self._numbers, self._sending = {}, itertools.count(), threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            for name in self._managers if self.process.poll() is None else []:
                self("destroy", name=name)
        finally:
            for process in self.processes:
                with process:
                    process.kill()
                    self._reader.join()

    def __call__(self, verb, **arguments):
        return self.begin(verb, **arguments).result(PATIENCE)

    def begin(self, verb, **arguments):
        call, outcome = self._prepare(verb, arguments)
        with self._sending:
            print(json.dumps(call), file=self.process.stdin, flush=True)
        return outcome

    def within(self, callback, verb, **arguments):
        """Has a blocked callback make one call and return. By default the call concerns its own question."""
        call, outcome = self._prepare(verb, {"name": callback["name"], **arguments})
        self("instruct", name=callback["name"], errand=call)
        return None if verb == "throw" else outcome.result(PATIENCE)

    def new_name(self):
        return f"n{next(self._numbers)}"

    def manager(self, **programs):
        self._managers.append(self.new_name())
        self("create", name=self._managers[-1], **programs)
        return Manager(self, self._managers[-1])

    def event(self):
        return self.events.get(timeout=PATIENCE)

    def proxies(self):
        return [int(word) for word in run("pgrep", "--parent", self.process.pid).stdout.split()]

    def _prepare(self, verb, arguments):
        serial = next(self._numbers)
        self._calls[serial] = Future()
        return {"serial": serial, "do": verb, **arguments}, self._calls[serial]

    def _read(self):
        for message in map(json.loads, self.process.stdout):
            if "event" in message:
                self.events.put(message)
            elif "error" in message:
                self._calls.pop(message["serial"]).set_exception(Failure(*message["error"]))
            else:
                self._calls.pop(message["serial"]).set_result(message["value"])


@pytest.fixture
def start_host(keep, tmp_path):
    """Its keyword arguments are further environment variables."""
    for name in ("project", "home"):
        (tmp_path / name).mkdir()
    return lambda **env: keep(Host(tmp_path / "project", {"HOME": str(tmp_path / "home"), **env}))


@pytest.fixture
def host(start_host):
    return start_host()


@pytest.fixture
def ordinary_host(keep):
    """One that is not root, and runs copies of the programs, since the build may be out of its reach."""
    root = keep(public_directory())
    for path in (DRIVER, "libsrt/libsrt.so.1", "launcher/srt-launch", "proxy/srt-proxy"):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / path, root / path)
    project = root / "project"
    project.mkdir()
    if isolation.can_switch_user():
        os.chown(project, isolation.NOBODY, isolation.NOBODY)
    return keep(Host(project, {"HOME": str(project)}, root, isolation.as_ordinary_user()))


@pytest.fixture
def manager(host):
    return host.manager()
