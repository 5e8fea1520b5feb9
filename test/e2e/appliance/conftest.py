"""Fixtures for a proxy whose listeners and workloads come from its settings."""

import contextlib
import itertools
import json
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

from support.admin import Admin
from support.machines import Machine
from support.proxy import QUICK_STOP, Proxy


class Appliance(Proxy):
    def __init__(self, directory, settings, *flags, workers=2, audit=None, **options):
        directory.mkdir()
        self.settings, self.audit_path = directory / "settings.json", audit or directory / "audit.log"
        settings = {"listeners": [{"name": "main", "address": "127.0.0.1:0"}], **settings}
        settings["limits"] = {**QUICK_STOP, **settings.get("limits", {})}
        self.settings.write_text(json.dumps(settings))
        self.first_settings, self._reloads = settings, itertools.count(1)
        super().__init__("--settings", self.settings, "--metrics-listen", "127.0.0.1:0", "--audit-log", self.audit_path,
                         "--workers", workers, *flags,
                         more_listeners=sum("admin" not in each for each in settings["listeners"]),
                         **options)

    def rewrite(self, text):
        """In one step, since a proxy that has just been upgraded may be reading the file."""
        draft = self.settings.with_name("draft")
        draft.write_text(text)
        draft.replace(self.settings)

    def reload(self, text=None, **changes):
        """Returns whether the proxy took the new settings."""
        self.rewrite(text or json.dumps({**self.first_settings, **changes}))
        self.process.send_signal(signal.SIGHUP)
        return "reloaded" in self.wait_for_log("srt proxy: reload", next(self._reloads))[-1]

    def audit(self, event=None):
        """Stops the proxy, so that the log is whole."""
        assert self.stop() == 0
        lines = map(json.loads, self.audit_path.read_text().splitlines())
        return [line for line in lines if event in (line["event"], None)]

    def endings(self, *keys):
        """Those fields of the last line of each request and tunnel, by connection: workers write in no order."""
        lines = sorted((line for line in self.audit() if "ending" in line), key=lambda line: line["connection"])
        return [tuple(line.get(key) for key in keys) for line in lines]


class Load:
    """Calls `request` from several threads until the `with` block ends, and keeps what failed."""

    def __init__(self, request):
        self.done, self.failures, self._stop = 0, [], threading.Event()
        self._threads = [threading.Thread(target=self._run, args=[request]) for _ in range(3)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _run(self, request):
        while not self._stop.wait(0.002) and len(self.failures) < 10:
            try:
                request()
                self.done += 1
            except Exception as error:
                self.failures.append(repr(error))


@pytest.fixture
def appliance(keep, tmp_path, hosts):
    for name in "a.test", "b.test":
        hosts.set(name, "127.0.0.1")
    numbers = itertools.count()
    return lambda *flags, options={}, **settings: keep(
        Appliance(tmp_path / f"proxy{next(numbers)}", settings, *flags, **options))


@pytest.fixture
def fleet(appliance, keep):
    """A proxy with an `admin` client. Unless told otherwise, its templates a and b allow a.test and b.test."""
    def start(*flags, **settings):
        path = Path(keep(tempfile.TemporaryDirectory(dir="/tmp")), "admin.sock")
        templates = [{"name": name, "network": {"allowedDomains": [f"{name}.test", "127.0.0.1"]}} for name in "ab"]
        proxy = appliance("--admin-socket", path, *flags, **{"templates": templates, **settings})
        proxy.admin = keep(Admin(path))
        return proxy

    return start


@pytest.fixture
def terminating(appliance, ca, hosts):
    """A proxy that reads the TLS of origin.test and of the names under origin.test."""
    hosts.set("origin.test", "127.0.0.1")
    network = {"allowedDomains": ["origin.test", "*.origin.test", "127.0.0.1"], "tlsTerminate": ca.as_settings}
    return lambda more={}, **settings: appliance("--upstream-ca", ca.cert_path, network={**network, **more}, **settings)


@pytest.fixture
def workload():
    """workload(name, hosts, **match) is an entry that allows those names, which lead to 127.0.0.1."""
    return lambda name, *hosts, limits={}, **match: {
        "name": name, "match": match, "limits": limits, "network": {"allowedDomains": [*hosts, "127.0.0.1"]}}


@pytest.fixture
def machine(keep, tmp_path):
    return lambda number: keep(Machine(number, tmp_path))


@pytest.fixture
def load():
    return Load


@pytest.fixture
def spawn(keep):
    """Starts a program that is killed when the test ends."""
    def spawn(*argv):
        process = keep(subprocess.Popen([str(word) for word in argv], stdin=subprocess.DEVNULL))
        keep(contextlib.ExitStack()).callback(process.kill)
        return process
    return spawn
