"""Machines in network namespaces of their own, each joined to the test's by a veth pair."""

import os
import subprocess

from .programs import output_of, run
from .waiting import wait_until

ELSEWHERE = "198.51.100.53"  # A name server that does not exist.


class Machine:
    """Number n is at 198.18.n.2 and fd00:n::2, and routes everything to us, at .1 and ::1."""

    def __init__(self, number, directory):
        self.address, self.address6, self.router = f"198.18.{number}.2", f"fd00:{number}::2", f"198.18.{number}.1"
        self.link, self._resolver = f"work{number}", directory / f"resolv{number}.conf"
        self._holder = subprocess.Popen(["unshare", "--net", "--mount", "sleep", "600"])
        wait_until(lambda: os.path.basename(os.readlink(f"/proc/{self._holder.pid}/exe")) == "sleep")
        self.prefix = ["nsenter", "--net", "--mount", "--target", self._holder.pid]
        output_of("ip", "link", "add", self.link, "type", "veth", "peer", "name", "eth0", "netns", self._holder.pid)
        ends = [f"address add 198.18.{number}.{last}/24 dev {link}\n"
                f"address add fd00:{number}::{last}/64 dev {link} nodad\n"
                f"address add fe80::{last}/64 dev {link} nodad\nlink set {link} up\n"
                for link, last in ((self.link, 1), ("eth0", 2))]
        output_of("ip", "-batch", "-", input=ends[0])
        routes = f"link set lo up\nroute add default via {self.router}\nroute add default via fd00:{number}::1\n"
        output_of(*self.prefix, "ip", "-batch", "-", input=ends[1] + routes)
        self.use_name_server(ELSEWHERE)
        (directory / "hosts").write_text("127.0.0.1 localhost\n")
        for source, target in (self._resolver, "/etc/resolv.conf"), (directory / "hosts", "/etc/hosts"):
            output_of(*self.prefix, "mount", "--bind", source, target)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        run("ip", "link", "delete", self.link)
        self._holder.kill()
        self._holder.wait()

    def use_name_server(self, address):
        self._resolver.write_text(f"nameserver {address}\n")

    def run(self, *argv, **options):
        return run(*self.prefix, *argv, **options)

    def output_of(self, *argv, **options):
        return output_of(*self.prefix, *argv, **options)
