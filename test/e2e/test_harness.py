"""The isolation that every other test relies on."""

import os
import socket
from pathlib import Path

import pytest

from support.git import git
from support.isolation import NOBODY, as_ordinary_user
from support.programs import output_of


def test_no_route_leaves_the_namespace():
    assert Path("/proc/thread-self/net/route").read_text().splitlines()[1:] == []
    assert [line.split()[0] for line in output_of("ip", "-brief", "link", "show", "up").splitlines()] == ["lo"]


def test_no_proxy_variable_is_inherited():
    assert [name for name in os.environ if "proxy" in name.lower()] == []


def test_names_come_only_from_the_tests(dns, hosts):
    hosts.set("file.test", "127.0.0.2")
    dns.set("alias.test", cname="real.test")
    dns.set("real.test", "127.0.0.3")
    assert socket.gethostbyname("file.test") == "127.0.0.2"
    assert socket.gethostbyname("alias.test") == "127.0.0.3"
    with pytest.raises(socket.gaierror):
        socket.gethostbyname("absent.test")
    assert dns.count("absent.test") == 1


def test_a_command_can_run_without_privileges():
    status = output_of(*as_ordinary_user(), "cat", "/proc/self/status")
    assert f"Uid:\t{NOBODY}\t" in status
    assert "CapEff:\t0000000000000000" in status


def test_the_origins_serve_real_clients(tls_origin, git_origin, ca, tmp_path):
    assert output_of("curl", "-sS", "--cacert", ca.cert_path, tls_origin.url(), text=False) == tls_origin.GREETING
    git("clone", git_origin.url("/repo.git"), tmp_path / "clone")
    assert (tmp_path / "clone/README").read_text() == git_origin.README
