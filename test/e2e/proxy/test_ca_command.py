"""`srt-proxy ca` creates an authority."""

import datetime
import resource

import pytest
from cryptography import x509
from support.programs import SRT_PROXY, output_of, run

FILES = ("--cert", "ca.pem", "--key", "ca.key")


@pytest.fixture
def create(tmp_path):
    return lambda *words, **options: run(SRT_PROXY, "ca", *words, cwd=tmp_path, **options)


def contents(directory):
    return {path.name: path.is_symlink() or path.read_text() for path in directory.iterdir()}


def test_it_writes_the_certificate_and_a_private_key(create, tmp_path):
    result = create(*FILES, "--common-name", "Büro, CN=other", "--days", "30", umask=0)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {"ca.pem": 0o644, "ca.key": 0o600}
    certificate = x509.load_pem_x509_certificate((tmp_path / "ca.pem").read_bytes())
    assert [attribute.value for attribute in certificate.subject] == ["Büro, CN=other"]
    assert certificate.not_valid_after - certificate.not_valid_before == datetime.timedelta(days=31)
    output_of("openssl", "verify", "-x509_strict", "-check_ss_sig", "-CAfile", "ca.pem", "ca.pem", cwd=tmp_path)


@pytest.mark.parametrize("permitted, accepted", [
    ((), {"origin.test", "127.0.0.1"}),
    (("ORIGIN.test",), {"origin.test"}),
    (("*.origin.test", "127.0.0.0/8"), {"127.0.0.1"}),
    (("127.0.0.1",), {"127.0.0.1"}),
])
def test_a_client_accepts_it_only_for_what_is_permitted(create, tmp_path, start_proxy, hosts, tls_origin, ca,
                                                        permitted, accepted):
    assert create(*FILES, *(f"--permit={entry}" for entry in permitted)).returncode == 0
    hosts.set("origin.test", "127.0.0.1")
    own = {"caCertPath": str(tmp_path / "ca.pem"), "caKeyPath": str(tmp_path / "ca.key")}
    proxy = start_proxy("--upstream-ca", ca.cert_path, allow=["origin.test", "127.0.0.1"],
                        network={"tlsTerminate": own})
    untrusted = 60
    for host in "origin.test", "127.0.0.1":
        result = run("curl", "-fsS", "--proxy", proxy.url(), "--cacert", own["caCertPath"], tls_origin.url(host=host))
        assert result.returncode == (0 if host in accepted else untrusted), result


@pytest.mark.parametrize("taken", ["ca.pem", "ca.key"])
@pytest.mark.parametrize("take", [lambda path: path.write_text("mine"), lambda path: path.symlink_to("elsewhere")])
def test_it_never_overwrites(create, tmp_path, taken, take):
    take(tmp_path / taken)
    before = contents(tmp_path)
    result = create(*FILES)
    assert result.returncode == 2 and f"{taken} exists already" in result.stderr
    assert contents(tmp_path) == before


def test_a_failed_write_leaves_nothing(create, tmp_path):
    result = create(*FILES, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert result.returncode == 2 and "File too large" in result.stderr
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("words, cause", [
    (("--cert", "ca.pem"), "both --cert and --key"),
    (("--cert", "same", "--key", "same"), "different files"),
    (("--cert", "ca.pem", "--key", "missing/ca.key"), "No such file"),
    ((*FILES, "--days", "0"), "--days"),
    ((*FILES, "--days"), "--days needs a value"),
    ((*FILES, "--common-name", "x" * 65), "--common-name"),
    ((*FILES, "--permit", "a.test,b.test"), "--permit"),
    ((*FILES, "--permit", "a.test:443"), "--permit"),
    ((*FILES, "--permit", "192.0.2.0/33"), "--permit"),
    ((*FILES, "--force"), "unknown option --force"),
    ((*FILES, "extra"), "unexpected argument extra"),
])
def test_bad_usage_names_the_cause_and_leaves_nothing(create, tmp_path, words, cause):
    result = create(*words)
    assert result.returncode == 2 and cause in result.stderr
    assert contents(tmp_path) == {}


def test_it_has_its_own_help(create):
    result = create("--help")
    assert result.returncode == 0 and result.stdout.startswith("Usage: srt-proxy ca")
