"""Which roots the proxy verifies origins by, and what a reload does to them."""

import os
import shutil
import signal

import pytest

from support.ca import Authority
from support.isolation import replaced
from support.servers import Origin
from support.wire import response


@pytest.fixture
def start(start_proxy):
    return lambda *flags, **options: start_proxy(*flags, allow=["127.0.0.1"], **options)


@pytest.fixture
def other_ca(tmp_path):
    """It has the same name as `ca`, as a root that was renewed has."""
    return Authority(tmp_path / "other")


@pytest.fixture
def other_origin(keep, other_ca):
    return keep(Origin(tls=other_ca.server_context("127.0.0.1")))


@pytest.fixture
def system(keep, tmp_path):
    """An empty directory in the place of the system's."""
    (tmp_path / "ssl/certs").mkdir(parents=True)
    return keep(replaced("/etc/ssl", tmp_path / "ssl")) / "certs"


def statuses(proxy, *origins):
    return [proxy.get(origin.url()).status for origin in origins]


def reload(proxy, outcome="reloaded"):
    count = sum(outcome in line for line in proxy.log)
    proxy.process.send_signal(signal.SIGHUP)
    proxy.wait_for_log(outcome, count + 1)


@pytest.mark.parametrize("variable", ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"])
def test_a_variable_names_a_file(start, ca, tls_origin, other_origin, variable):
    assert statuses(start(env={variable: str(ca.cert_path)}), tls_origin, other_origin) == [200, 502]


@pytest.mark.parametrize("variable", ["SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"])
def test_only_the_hashed_names_of_a_directory_count(start, ca, other_ca, tls_origin, other_origin, tmp_path, variable):
    directory = ca.link_into(tmp_path / "roots")
    shutil.copy(other_ca.cert_path, directory / "unhashed.pem")
    os.mkfifo(directory / "00000000.0")
    assert statuses(start(env={variable: str(directory)}), tls_origin, other_origin) == [200, 502]


def test_a_list_of_directories_outlives_a_bad_one(start, ca, other_ca, tls_origin, other_origin, tmp_path):
    places = [ca.link_into(tmp_path / "a"), "", tmp_path, other_ca.link_into(tmp_path / "b")]
    proxy = start(env={"SSL_CERT_DIR": ":".join(map(str, places))})
    assert statuses(proxy, tls_origin, other_origin) == [200, 200]
    assert ["openssl rehash" in line for line in proxy.log if "warning" in line] == [True]


def test_the_systems_bundle_and_its_directory_both_count(start, system, ca, other_ca, tls_origin, other_origin):
    other_ca.link_into(system)
    shutil.copy(ca.cert_path, system / "ca-certificates.crt")
    assert statuses(start(), tls_origin, other_origin) == [200, 200]


def test_fedoras_bundle(start, keep, ca, tls_origin, tmp_path):
    bundle = tmp_path / "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"
    bundle.parent.mkdir(parents=True)
    shutil.copy(ca.cert_path, bundle)
    keep(replaced("/etc", tmp_path / "etc"))
    assert statuses(start(), tls_origin) == [200]


def test_an_intermediate_can_be_the_anchor(start, keep, ca, tls_origin, tmp_path):
    middle = Authority(tmp_path / "middle", "middle", ca)
    below = keep(Origin(tls=middle.server_context("127.0.0.1")))
    assert statuses(start("--upstream-ca", middle.cert_path), below, tls_origin) == [200, 502]


def test_finding_none_is_a_warning_until_a_reload_finds_some(start, system, ca, tls_origin):
    proxy = start()
    assert statuses(proxy, tls_origin) == [502]
    ca.link_into(system)
    reload(proxy)
    assert statuses(proxy, tls_origin) == [200]
    assert len(proxy.wait_for_log("warning: no trusted roots")) == 1


@pytest.mark.parametrize("closes", [False, True], ids=["pooled", "resumable"])
def test_a_reload_ends_the_trust_in_a_removed_root(start, ca, other_ca, tls_origin, other_origin, tmp_path, closes):
    tls_origin.reply("/", response(*["Connection: close"] * closes), close=closes)
    roots = shutil.copy(ca.cert_path, tmp_path / "roots.pem")
    proxy = start("--upstream-ca", roots)
    client = proxy.client()
    assert [client.get(tls_origin.url()).status for _ in range(2)] == [200, 200]
    shutil.copy(other_ca.cert_path, roots)
    reload(proxy)
    assert client.get(tls_origin.url()).status == 502
    assert statuses(proxy, tls_origin, other_origin) == [502, 200]


def test_a_reload_with_a_bad_file_keeps_the_roots(start, ca, tls_origin, tmp_path):
    roots = shutil.copy(ca.cert_path, tmp_path / "roots.pem")
    proxy = start("--upstream-ca", roots)
    roots.write_text("")
    reload(proxy, "reload failed")
    assert proxy.wait_for_log(f"--upstream-ca: {roots}") and statuses(proxy, tls_origin) == [200]


def test_roots_from_a_pipe_outlast_a_reload(start, keep, ca, tls_origin):
    source, sink = os.pipe()
    keep(open(source))
    with open(sink, "w") as pipe:
        pipe.write(ca.cert_path.read_text())
    proxy = start("--upstream-ca", f"/dev/fd/{source}", pass_fds=[source])
    reload(proxy)
    assert statuses(proxy, tls_origin) == [200]
