"""The caller's roots and the chain of its CA reach both the proxy and the sandbox, and stay as they are."""

import shutil

import pytest
from support.ca import Authority
from support.isolation import replaced
from support.servers import Origin

pytestmark = pytest.mark.usefixtures("names")

# The first name is verified by the proxy, and the second by the command.
NETWORK = {"allowedDomains": ["origin.test", "other.test", "127.0.0.1"],
           "tlsTerminate": {"excludeDomains": ["other.test"]}}
PYTHON = "python3 -c 'import sys, urllib.request as r; [r.urlopen(url) for url in sys.argv[1:]]'"


@pytest.fixture
def site(box, keep):
    """site(name) is a new root in the project, and the URLs of an origin under it."""
    def site(name):
        root = Authority(box.project / name)
        origin = keep(Origin(tls=root.server_context("origin.test", "other.test")))
        box.adopt(box.project / name, root.cert_path)
        return root, f"{origin.url(host='origin.test')} {origin.url(host='other.test')}"
    return site


def assert_guarded(box, *actions):
    script = "\n".join(f"if ({action}) 2>/dev/null; then echo '{action}'; fi" for action in actions)
    assert box.ok(script, network=NETWORK) == ""


@pytest.mark.parametrize("variable", ["CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"])
def test_a_file(box, site, variable):
    box.env[variable] = "a/ca.pem"
    box.ok(f"curl -fsS --fail-early {site('a')[1]}", network=NETWORK)
    assert_guarded(box, "echo >> a/ca.pem", "mv a moved")


@pytest.mark.parametrize("variable, value", [("SSL_CERT_DIR", "more::roots"), ("REQUESTS_CA_BUNDLE", "roots")])
def test_a_directory_and_what_its_links_lead_to(box, site, variable, value):
    (root, urls), (other, _) = site("a"), site("b")
    box.adopt(root.link_into(box.project / "roots"), other.link_into(box.project / "more"))
    box.env[variable] = value
    box.ok(f"curl -fsS --fail-early {urls}", network=NETWORK)
    assert_guarded(box, "touch roots/00000000.0", "mv roots moved", "echo >> a/ca.pem")


def test_the_systems_bundle_and_its_directory_both_count(box, keep, site):
    system = box.other / "certs"
    sites = [site(name) for name in "abc"]
    for root, _ in sites[:2]:
        root.link_into(system)
    shutil.copy(sites[2][0].cert_path, system / "ca-certificates.crt")
    keep(replaced("/etc/ssl/certs", system))
    urls = " ".join(urls for _, urls in sites)
    box.ok(f"curl -fsS --fail-early --cacert $SSL_CERT_FILE --capath /nonexistent {urls}", network=NETWORK)


def test_finding_none_is_a_warning(box, keep):
    keep(replaced("/etc/ssl", box.other))
    assert box.run("true", network=NETWORK).stderr.count("warning: no trusted roots") == 1
    assert box.run("true").stderr == ""


@pytest.mark.parametrize("is_shared", [False, True], ids=["private", "shared"])
def test_clients_that_need_a_whole_chain_verify(box, share, site, is_shared):
    origins_root, urls = site("a")
    root = Authority(box.other / "root", "root")
    middle = Authority(box.other / "middle", "middle", root)
    issuing = Authority(box.other / "issuing", "issuing", middle)
    with issuing.cert_path.open("a") as file:
        file.write(middle.cert_path.read_text() + root.cert_path.read_text())
    url = urls.split()[0]
    script = f"""{PYTHON} {url}
                 SSL_CERT_FILE={root.cert_path} {PYTHON} {url}
                 node -e 'fetch("{url}")'
                 keytool -list -v -keystore /dev/srt-ca-bundle.jks -storepass changeit | grep '^Owner: CN=root$'"""
    if is_shared:
        flags = ["--upstream-ca", origins_root.cert_path]
        share("origin.test", network={"tlsTerminate": issuing.as_settings}, flags=flags).ok(script, "--proxy-policy")
    else:
        box.env["SSL_CERT_FILE"] = str(origins_root.cert_path)
        box.ok(script, network={**NETWORK, "tlsTerminate": issuing.as_settings})
