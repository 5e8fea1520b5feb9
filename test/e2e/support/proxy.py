"""A running srt-proxy."""

import os
import re
import signal
import subprocess
import threading
from pathlib import Path

from .clients import SUCCEEDED, Client
from .metrics import Metrics
from .programs import SRT_PROXY
from .waiting import PATIENCE

READY = "srt proxy: serving "
METRICS_READY = "srt proxy: metrics on "
QUICK_STOP = {"drainTimeoutMs": 1000}  # Most tests leave something open.


def _parse_address(text):
    if text.startswith("unix:"):
        return text.removeprefix("unix:")
    host, _, port = text.rpartition(":")
    return (host, int(port)) if host else None


class Proxy:
    """Starts the proxy and waits for its ready lines. Leaving the `with` block fails if the proxy crashed.

    `listening` has the text of each ready line, `addresses` what to connect to, and `log` all of stderr.
    `prefix` is a command to run it under, and `options` go to Popen. `more_listeners` are those in its settings.
    """

    def __init__(self, *flags, prefix=(), env=None, more_listeners=0, **options):
        flags = [str(flag) for flag in flags]
        self.log = []
        self._clients = []
        self._judged = False
        self._ended = False
        self._news = threading.Condition()
        self.process = subprocess.Popen([*prefix, SRT_PROXY, *flags], env={**os.environ, **(env or {})},
                                        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                        text=True, errors="replace", **options)
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()
        try:
            self._await_listeners([flag.partition("=")[0] for flag in flags] + ["--listen"] * more_listeners)
        except BaseException:
            self.process.kill()
            self.wait()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        try:
            if not self._judged:
                assert self.process.poll() is None, f"the proxy died ({self.process.returncode}): {self.log}"
                assert self.stop() == 0, f"the proxy did not stop cleanly: {self.log}"
            assert self.process.stdout.read() == "", "the proxy wrote to its standard output"
        finally:
            self.process.kill()
            self.wait()
            self.process.stdout.close()
            self.process.stderr.close()
            print("\n".join(self.log))

    @property
    def address(self):
        return self.addresses[0]

    @property
    def port(self):
        return self.address[1]

    def url(self, scheme="http"):
        return f"{scheme}://{self.address[0]}:{self.port}"

    def client(self, address=None):
        """A new connection, which is closed when the test ends."""
        self._clients.append(Client(address or self.address))
        return self._clients[-1]

    def get(self, url, *headers):
        with self.client() as client:
            return client.get(url, *headers)

    def tunnel(self, host, port, protocol="connect"):
        """An open tunnel, made by "connect" or "socks"."""
        client = self.client()
        if protocol == "socks":
            assert client.socks(host, port) == SUCCEEDED
        else:
            assert client.connect(f"[{host}]:{port}" if ":" in host else f"{host}:{port}").status == 200
        return client

    def scrape(self, path="/metrics"):
        with Client(self.metrics_address) as client:
            return client.get(path, "Host: localhost")

    def metrics(self):
        return Metrics(self.scrape().body.decode())

    def metric(self, name, **labels):
        return self.metrics().value(name, **labels)

    def memory(self, field="VmRSS"):
        """A figure of /proc/PID/status in bytes. VmHWM is the peak of VmRSS."""
        return int(re.search(rf"{field}:\s*(\d+) kB", self._proc("status").read_text())[1]) * 1024

    def cpu_seconds(self):
        user, system = self._proc("stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def descriptors(self):
        return len(os.listdir(self._proc("fd")))

    def wait_for_log(self, text, count=1):
        """Returns the lines that hold `text`, once there are `count` of them."""
        def lines():
            return [line for line in self.log if text in line]

        with self._news:
            self._news.wait_for(lambda: len(lines()) >= count or self._ended, PATIENCE)
            assert len(lines()) >= count, f"the proxy did not log {text!r}: {self.log}"
            return lines()

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.wait()

    def wait(self):
        """Returns the exit status, which is then the caller's to judge."""
        status = self.process.wait(PATIENCE)
        self._judged = True
        self._reader.join(PATIENCE)
        return status

    def _proc(self, name):
        return Path("/proc", str(self.process.pid), name)

    def _await_listeners(self, flags):
        count = flags.count("--listen-fd") or flags.count("--listen") or 1
        self.listening = [line.removeprefix(READY) for line in self.wait_for_log(READY, count)]
        self.addresses = [_parse_address(text) for text in self.listening]
        if "--metrics-listen" in flags:
            self.metrics_address = _parse_address(self.wait_for_log(METRICS_READY)[0].removeprefix(METRICS_READY))

    def _read_log(self):
        for line in self.process.stderr:
            with self._news:
                self.log.append(line.rstrip("\n"))
                self._news.notify_all()
        with self._news:
            self._ended = True
            self._news.notify_all()
