"""The private proxy uses parents and mitmProxy, and the command can neither steer that nor learn a password."""

import base64
import contextlib
import socket
import threading

import pytest
from support.wire import response

ALLOW = {"allowedDomains": ["remote.test"]}
MITM = {**ALLOW, "mitmProxy": {"socketPath": "mitm.sock", "domains": ["remote.test"]}}
PROBE = "curl -sS -m 10 -o /dev/null -w '%{http_code}' http://remote.test/"


@pytest.fixture
def unix_proxy(box, keep):
    """Starts a proxy in the project directory that answers one request with `status`."""

    def answer(listener, status):
        with contextlib.suppress(OSError), listener.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(response(status=status))

    def start(name, status):
        listener = keep(socket.socket(socket.AF_UNIX))
        listener.bind(str(box.project / name))
        listener.listen()
        box.adopt(box.project / name)
        thread = threading.Thread(target=answer, args=[listener, status], daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(listener.shutdown, socket.SHUT_RDWR)  # Closing it would leave the thread waiting.

    with contextlib.ExitStack() as stack:
        yield start


@pytest.mark.parametrize("source", ["settings", "environment"])
def test_the_parent_gets_the_password_and_the_command_does_not(box, origin, source):
    url = f"http://user:hunter2@{origin.authority}"
    network = {**ALLOW, "parentProxy": {"http": url}} if source == "settings" else ALLOW
    if source == "environment":
        box.env.update(http_proxy=url, npm_config_proxy=url, WGET_FLAGS=f"-e http_proxy={url}")
    seen = box.ok(f"{PROBE}; cat /proc/*/environ /proc/*/cmdline ../settings-*.json || true", network=network)
    assert seen.startswith("200") and "SANDBOX_RUNTIME=1" in seen and "hunter2" not in seen
    assert origin.requests[0].header("Proxy-Authorization") == "Basic " + base64.b64encode(b"user:hunter2").decode()


@pytest.mark.parametrize("overridden", [False, True])
def test_a_profile_that_holds_the_password_is_hidden(box, origin, overridden):
    (box.other / "corp.yaml").write_text(f"network: {{parentProxy: {{http: 'http://u:hunter2@{origin.authority}'}}}}")
    network = {**ALLOW, "parentProxy": {"http": origin.url()}} if overridden else ALLOW
    top = {"extends": [str(box.other / "corp.yaml")]}
    seen = box.ok("cat ../settings-*.json ../other/corp.yaml || true", network=network, top=top)
    assert "corp.yaml" in seen and "hunter2" not in seen


def test_a_bad_parent_stops_the_launch(box):
    box.env["HTTPS_PROXY"] = "http://user:hunter2@parent.test:99999"
    result = box.run("echo ran")
    assert (result.returncode, result.stdout) == (1, "")
    assert "HTTPS_PROXY" in result.stderr and "hunter2" not in result.stderr


def test_the_mitm_socket_cannot_be_replaced(box, unix_proxy):
    unix_proxy("mitm.sock", "201 Created")
    unix_proxy("other.sock", "202 Accepted")
    assert box.ok(f"ln -sf other.sock mitm.sock || {PROBE}", network=MITM) == "201"


def test_the_name_of_the_mitm_socket_does_not_count_once_it_is_anothers(box, unix_proxy):
    unix_proxy("mitm.sock", "201 Created")
    unix_proxy("other.sock", "202 Accepted")
    launcher = box.start(f"echo up; read; {PROBE}", network=MITM)
    (box.project / "other.sock").replace(box.project / "mitm.sock")
    assert launcher.communicate("\n", timeout=30) == ("201", "")


def test_a_link_that_a_command_made_leads_the_proxy_nowhere(box, any_enforcer, unix_proxy):
    unix_proxy("other.sock", "202 Accepted")
    for script in f"ln -s other.sock mitm.sock; {PROBE}", PROBE:
        result = box.run(script, network=MITM)
        assert result.stdout == "502" and "the domains of mitmProxy are out of reach" in result.stderr
