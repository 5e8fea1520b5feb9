"""Real clients show why they were refused, whatever they speak and however they reach the proxy."""

import pytest

pytestmark = [pytest.mark.usefixtures("trusted_origins"), pytest.mark.parametrize("box", ["ordinary"], indirect=True)]

REASON, SHOWN = "Zoë says:\r\n100%25 no", "Zoë says: 100%25 no"
PORTS = (22, 80, 443, 2222)
DENIED = {"allowedDomains": ["origin.test"], "deniedDomains": [f"*:{port}" for port in PORTS],
          "deniedDomainReasons": {f"*:{port}": REASON for port in PORTS}}
TERMINATED = {**DENIED, "tlsTerminate": {}}
BUNDLE = "/dev/srt-ca-bundle.pem"


@pytest.mark.parametrize("words", [["http://origin.test"], ["http://192.0.2.7"], ["https://origin.test", "--http1.1"],
                                   ["https://origin.test", "--http2"],
                                   ["http://origin.test", "--http2-prior-knowledge"]], ids=" ".join)
def test_curl_on_a_transparent_connection(box, words):
    result = box.unaware("curl", "-sS", "--cacert", BUNDLE, "-w", "%{http_code}", *words, network=TERMINATED)
    assert result.stdout == f"Connection blocked by network allowlist: {SHOWN}\n403", result
    assert len(result.violations) == 1


@pytest.mark.parametrize("network", [DENIED, {**DENIED, "tlsTerminate": {"excludeDomains": ["origin.test"]}}],
                         ids=["opaque", "excluded"])
def test_tls_that_would_not_be_terminated_gets_an_alert(box, network):
    assert "alert access denied" in box.unaware("curl", "-sS", "https://origin.test", network=network).stderr


@pytest.mark.parametrize("port", [22, 2222])
def test_ssh_on_a_transparent_connection(box, port):
    result = box.unaware("ssh", "-p", port, "origin.test", network=DENIED)
    assert "Received disconnect" in result.stderr and "says: 100%25 no" in result.stderr


@pytest.mark.parametrize("network, reason", [
    (DENIED, "says: 100%25 no"),
    ({"allowedDomains": ["origin.test"], "tlsTerminate": {}}, "resolved to a loopback address"),
], ids=["before-the-tunnel", "inside-it"])
def test_ssh_through_the_relay(box, network, reason):
    assert reason in box.run("$GIT_SSH -p 2222 origin.test", network=network).stderr


GRPC_CALL = """
import sys, grpc
channel = grpc.secure_channel(sys.argv[1], grpc.ssl_channel_credentials(open(sys.argv[2], "rb").read()))
try:
    channel.unary_unary("/t.Echo/Say")(b"", timeout=20)
except grpc.RpcError as error:
    print(error.code().name, error.details())
"""


@pytest.mark.parametrize("port", [443, 8443], ids=["connection", "request"])
def test_grpc(box, port):
    network = {**TERMINATED, "denyWrite": [{"path": "origin.test/t.Echo/*", "reason": REASON}]}
    result = box.unaware("LANG=C.UTF-8", "python3", "-c", GRPC_CALL, f"origin.test:{port}", BUNDLE, network=network)
    assert result.stdout == f"PERMISSION_DENIED {SHOWN}\n", result
