"""curl, git and Python, with no options but the proxy's address."""

import contextlib
import http.client
import random
import sys

import pytest

from support.git import GitOrigin, git
from support.programs import output_of, run
from support.wire import response

NAME = "origin.test"
CURL_ROUTES = {
    "plain or CONNECT": ("http", []),
    "always CONNECT": ("http", ["--proxytunnel"]),
    "SOCKS by name": ("socks5h", []),
    "SOCKS by address": ("socks5", []),
    "an HTTP login is ignored": ("http", ["--proxy-user", "user:password"]),
    "a SOCKS login is ignored": ("socks5h", ["--proxy-user", "user:password"]),
}


@pytest.mark.parametrize("scheme, flags", CURL_ROUTES.values(), ids=CURL_ROUTES)
def test_curl_fetches_http_and_https(proxy, origin, tls_origin, ca, scheme, flags):
    fetched = output_of("curl", "-fsS", "--cacert", ca.cert_path, "--proxy", proxy.url(scheme), *flags,
                        origin.url(host=NAME), tls_origin.url(host=NAME), text=False)
    assert fetched == origin.GREETING * 2
    assert proxy.metric("srt_proxy_decisions_total", outcome="allow") == 2


@pytest.mark.parametrize("scheme, url, status", [
    ("http", "http://unlisted.test/", 22), ("http", "https://unlisted.test/", 56),
    ("socks5h", "https://unlisted.test/", 97)])
def test_curl_reports_a_refusal(proxy, scheme, url, status):
    result = run("curl", "-sS", *(["--fail"] if status == 22 else []), "--proxy", proxy.url(scheme), url)
    assert result.returncode == status, result.stderr


@pytest.mark.parametrize("source", ["file", "pipe"])
def test_curl_uploads(proxy, origin, tmp_path, source):
    content = random.randbytes(3 << 20)
    (tmp_path / "upload").write_bytes(content)
    output_of("curl", "-fsS", "--expect100-timeout", 60, "--upload-file", tmp_path / "upload" if source == "file"
              else "-", origin.url("/put"), env={"http_proxy": proxy.url()}, input=content, text=False)
    assert [(seen.method, seen.body == content) for seen in origin.requests] == [("PUT", True)]
    assert proxy.metric("srt_proxy_decisions_total", protocol="http") == 1


def test_a_redirect_goes_back_to_the_client_and_is_judged_afresh(proxy, origin):
    origin.reply("/", response(f"Location: {origin.url('/next', 'denied.test')}", status="302 Found"))
    statuses = output_of("curl", "-sL", "-o", "/dev/null", "-w", "%{num_redirects} %{http_code}",
                         "--proxy", proxy.url(), origin.url())
    assert statuses == "1 403"
    assert len(origin.requests) == 1


def test_curl_speaks_socks_over_a_unix_socket(start_proxy, origin, tmp_path):
    proxy = start_proxy(allow=["127.0.0.1"], listen=[f"unix:{tmp_path}/p.sock"])
    fetched = output_of("curl", "-fsS", "--proxy", f"socks5h://localhost{proxy.address}", origin.url(), text=False)
    assert fetched == origin.GREETING


def test_git_clones_and_pushes(proxy, protocol, keep, ca, tmp_path):
    origin = keep(GitOrigin(tmp_path, tls=ca.server_context(NAME) if protocol == "connect" else None))
    env = {"ALL_PROXY": proxy.url("socks5h" if protocol == "socks" else "http"), "GIT_SSL_CAINFO": str(ca.cert_path)}
    clone = tmp_path / "clone"
    git("clone", origin.url("/repo.git", NAME), clone, env=env)
    assert (clone / "README").read_text() == origin.README

    (clone / "large").write_bytes(random.randbytes(3 << 20))  # Past git's post buffer, so the push is chunked.
    git("-C", clone, "add", "large")
    git("-C", clone, "commit", "-m", "Add a large file")
    git("-C", clone, "push", env=env)
    assert git("-C", origin.repository, "rev-parse", "main") == git("-C", clone, "rev-parse", "HEAD")
    assert proxy.metric("srt_proxy_decisions_total", protocol=protocol, outcome="allow") >= 2


def test_git_reports_a_refusal(proxy, git_origin, hosts, tmp_path):
    hosts.set("denied.test", "127.0.0.1")
    result = run("git", "clone", git_origin.url("/repo.git", "denied.test"), tmp_path, env={"http_proxy": proxy.url()})
    assert result.returncode != 0
    assert "403" in result.stderr
    assert not git_origin.was_dialled()


def test_urllib_follows_the_proxy_variables(proxy, origin, tls_origin, ca):
    script = "import sys, urllib.request as r; [sys.stdout.buffer.write(r.urlopen(u).read()) for u in sys.argv[1:]]"
    env = {"http_proxy": proxy.url(), "https_proxy": proxy.url(), "SSL_CERT_FILE": str(ca.cert_path)}
    fetched = output_of(sys.executable, "-c", script, origin.url(host=NAME), tls_origin.url(host=NAME), env=env)
    assert fetched.encode() == origin.GREETING * 2
    assert [proxy.metric("srt_proxy_decisions_total", protocol=name) for name in ("http", "connect")] == [1, 1]


def test_http_client_keeps_one_connection(proxy, origin, keep):
    client = keep(contextlib.closing(http.client.HTTPConnection(*proxy.address, timeout=8)))
    for method, body in ("GET", None), ("POST", b"sized"), ("HEAD", None), ("PUT", iter([b"chun", b"ked"])):
        client.request(method, origin.url(), body)
        assert client.getresponse().read() == (b"" if method == "HEAD" else origin.GREETING)
    assert [seen.body for seen in origin.requests] == [b"", b"sized", b"", b"chunked"]
    assert proxy.metric("srt_proxy_connections_total") == 1


def test_python_speaks_tls_through_a_tunnel(proxy, tls_origin, ca, tunnel_protocol):
    client = proxy.tunnel(NAME, tls_origin.port, tunnel_protocol).start_tls(ca.client_context(), server_hostname=NAME)
    assert client.get("/", f"Host: {NAME}").body == tls_origin.GREETING
