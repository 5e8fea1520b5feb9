"""TLS that termination cannot serve: that of other protocols, and origins that want a client certificate."""

import json
import ssl

import pytest

from support.ca import Authority
from support.http2 import offering
from support.programs import output_of
from support.servers import Origin

HOST = "origin.test"
VERSIONS = pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=["1.2", "1.3"])


@pytest.fixture(scope="module")
def proxy_ca(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("proxy-ca"), "the proxy's")


@pytest.fixture
def start(start_proxy, hosts, ca, proxy_ca):
    hosts.set(HOST, "127.0.0.1")

    def start(*flags, **network):
        terminate = {**proxy_ca.as_settings, "preferHttp2": True, "maxTunnels": 1}
        return start_proxy("--debug", "--upstream-ca", ca.cert_path, *flags, allow=[HOST, "127.0.0.1"],
                           network={"tlsTerminate": terminate, **network})
    return start


def test_other_protocols_reach_the_origin_and_hold_no_slot(start, keep, ca):
    proxy = start()
    for protocol in "postgresql", "acme-tls/1":
        origin = keep(Origin(tls=offering(ca.server_context(HOST), protocol)))
        client = proxy.tunnel(HOST, origin.port).start_tls(offering(ca.client_context(), protocol),
                                                           server_hostname=HOST)
        assert client.socket.selected_alpn_protocol() == protocol


@pytest.mark.parametrize("offer", [[], ["imap", "http/1.1"]])
def test_no_offer_or_one_with_http_is_terminated(start, listener, proxy_ca, offer):
    start().tunnel(HOST, listener.port).start_tls(offering(proxy_ca.client_context(), *offer), server_hostname=HOST)
    assert not listener.was_dialled()


@pytest.mark.parametrize("network", [{"refuseOpaqueTunnels": True}, {"denyWrite": [f"{HOST}/private"]}])
def test_it_is_refused_where_no_opaque_tunnel_is_allowed(start, listener, ca, tmp_path, network):
    proxy = start("--audit-log", tmp_path / "audit", **network)
    with pytest.raises(ssl.SSLError, match="no application protocol"):
        proxy.tunnel(HOST, listener.port).start_tls(offering(ca.client_context(), "mqtt"), server_hostname=HOST)
    assert proxy.stop() == 0 and not listener.was_dialled()
    records = map(json.loads, (tmp_path / "audit").read_text().splitlines())
    [decision] = [record for record in records if record["event"] == "decision"]
    assert decision["outcome"] == "deny" and "TLS for mqtt is not HTTP" in decision["reason"]


def test_its_server_name_is_checked(start, listener, ca):
    proxy = start()
    with pytest.raises(OSError):
        proxy.tunnel(HOST, listener.port).start_tls(offering(ca.client_context(), "imap"), server_hostname="other.test")
    assert listener.accept().read_to_any_end() == b"" and proxy.wait_for_log("TLS server name")


@pytest.fixture
def fetch(start, keep, ca, proxy_ca):
    """What curl prints of an origin that asks for a client certificate."""
    def fetch(version, mode, protocol="http/1.1", *flags):
        context = offering(ca.server_context(HOST), protocol)
        context.maximum_version, context.verify_mode = version, mode
        context.load_verify_locations(ca.cert_path)
        origin = keep(Origin(tls=context))
        return output_of("curl", "-sS", "--cacert", proxy_ca.cert_path, "-x", start().url(), "-w", "%{http_code}",
                         *flags, origin.url(host=HOST))
    return fetch


@VERSIONS
@pytest.mark.parametrize("protocol, flags", [("http/1.1", ["--http1.1"]), ("http/1.1", ["-d", "x" * 100_000]),
                                             ("h2", [])], ids=["get", "upload", "h2"])
def test_a_required_client_certificate_is_named_as_the_cause(fetch, version, protocol, flags):
    answer = fetch(version, ssl.CERT_REQUIRED, protocol, *flags)
    assert "requires a client certificate" in answer and "excludeDomains" in answer and answer.endswith("502")


@VERSIONS
def test_an_optional_client_certificate_is_done_without(fetch, version):
    assert fetch(version, ssl.CERT_OPTIONAL) == Origin.GREETING.decode() + "200"
