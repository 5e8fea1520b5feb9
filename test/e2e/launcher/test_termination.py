"""With tlsTerminate, real clients trust the proxy unaided, and the command gets at no key."""

from pathlib import Path

import pytest
from support.git import GIT, GitOrigin, git

pytestmark = pytest.mark.usefixtures("trusted_origins")

ALLOW = {"allowedDomains": ["origin.test", "127.0.0.1"]}
TERMINATE = {**ALLOW, "tlsTerminate": {}}
OWN_CA = {**ALLOW, "tlsTerminate": {"caCertPath": "keys/ca.pem", "caKeyPath": "~/../project/keys/ca.key"}}
VARIABLES = ("NODE_EXTRA_CA_CERTS SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO "
             "AWS_CA_BUNDLE CARGO_HTTP_CAINFO DENO_CERT CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE NIX_SSL_CERT_FILE")

FETCH = """
import java.net.URI;
import java.net.http.*;

class Fetch {
  public static void main(String[] urls) throws Exception {
    for (String url : urls) {
      var request = HttpRequest.newBuilder(URI.create(url)).build();
      var response = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
      System.out.print(response.body());
      response.sslSession().ifPresent(session -> System.out.println(issuer(session)));
      URI.create(url).toURL().openStream().transferTo(System.out);
    }
  }

  static Object issuer(javax.net.ssl.SSLSession session) {
    try {
      return ((java.security.cert.X509Certificate) session.getPeerCertificates()[0]).getIssuerX500Principal();
    } catch (Exception error) {
      return error;
    }
  }
}
"""


@pytest.fixture
def own_ca(box):
    box.host(f"mkdir keys; {box.bin}/srt-proxy ca --cert keys/ca.pem --key keys/ca.key --common-name 'own CA'")


def test_curl_and_python_go_through_termination(box, tls_origin):
    url, greeting = tls_origin.url(host="origin.test"), tls_origin.GREETING.decode()
    assert box.ok(f"curl -fsS -w '%{{certs}}' {url} | grep -m2 -e ^hello -e ^Issuer", network=TERMINATE) == (
        greeting + "Issuer:CN = srt-proxy CA\n")
    source = f"import urllib.request as r; print(r.urlopen('{url}').read().decode(), end='')"
    assert box.python(source, network=TERMINATE) == greeting


def test_git_clones_and_pushes(box, keep, ca, tmp_path):
    origin = keep(GitOrigin(tmp_path, tls=ca.server_context("origin.test")))
    box.ok(f"""git clone -q {origin.url('/repo.git', host='origin.test')} clone; cd clone
               {GIT} commit -q --allow-empty -m pushed
               git push -q""", network=TERMINATE)
    assert git("-C", origin.repository, "log", "--format=%s") == "pushed\nAdd README\n"


def test_both_of_javas_clients_find_and_trust_the_proxy(box, origin, tls_origin):
    (box.project / "Fetch.java").write_text(FETCH)
    urls = f"{origin.url(host='origin.test')} {tls_origin.url(host='origin.test')}"
    greeting = origin.GREETING.decode()
    assert box.ok(f"java Fetch.java {urls}", network=TERMINATE) == 3 * greeting + "CN=srt-proxy CA\n" + greeting


def test_javas_own_options_win_and_its_store_holds_the_whole_bundle(box):
    box.env["JAVA_TOOL_OPTIONS"] = "-Dhttp.proxyPort=1"
    properties = box.ok("java -Dhttps.proxyPort=2 -XshowSettings:properties -version 2>&1", network=TERMINATE)
    assert "http.proxyPort = 1\n" in properties and "https.proxyPort = 2\n" in properties
    in_store, in_bundle = box.ok("""keytool -list -keystore /dev/srt-ca-bundle.jks -storepass changeit | grep -c ^srt-
                                    grep -c BEGIN $SSL_CERT_FILE""", network=TERMINATE).split()
    assert in_store == in_bundle


def test_the_bundle_is_readable_unchangeable_and_only_inside(box, own_ca, ca):
    box.host("cat keys/ca.key keys/ca.pem > combined.pem; mkfifo fifo")
    network = {**ALLOW, "tlsTerminate": {"extraCaCertPaths": ["missing.pem", "fifo", "keys", "combined.pem"]}}
    path, bundle = box.ok(f"""printenv {VARIABLES} | uniq -c | awk '$1 == 11 {{ print $2 }}'
                              if chmod u+w $PIP_CERT || rm -f $PIP_CERT || echo >> $PIP_CERT; then exit 1; fi
                              cat $PIP_CERT""", network=network, denyRead=["/etc/ssl", "/tmp"]).split("\n", 1)
    system = Path("/etc/ssl/certs/ca-certificates.crt").read_text()
    for source in ca.cert_path.read_text(), (box.project / "keys/ca.pem").read_text(), system:
        assert set(source.splitlines()) <= set(bundle.splitlines())
    assert "KEY" not in "".join(line for line in bundle.splitlines() if line.startswith("-"))
    assert (box.project / "keys/ca.key").read_text().splitlines()[1] not in bundle
    assert not Path(path).exists()


@pytest.mark.parametrize("filesystem", [{"allowRead": ["keys/ca.key"]}, {"disabled": True}])
def test_own_ca_signs_while_its_files_and_the_roots_are_guarded(box, own_ca, tls_origin, filesystem):
    assert box.ok(f"curl -fsS --cacert keys/ca.pem {tls_origin.url(host='origin.test')}", network=OWN_CA, **filesystem)
    for action in "cat keys/ca.key", "echo >> keys/ca.pem", "echo >> roots.pem", "mv keys moved && mv moved keys":
        assert box.run(action, network=OWN_CA, **filesystem).returncode != 0, action
        box.ok(action, **filesystem)


@pytest.mark.parametrize("damage, cause", [
    ("rm keys/ca.pem", "keys/ca.pem: No such file"),
    ("cp roots.pem keys/ca.pem", "does not match"),
    ("openssl pkey -in keys/ca.key -aes128 -passout pass:word -out locked; mv locked keys/ca.key", "encrypted"),
])
def test_a_bad_ca_stops_the_launch_with_the_proxys_message(box, own_ca, damage, cause):
    box.host(damage)
    result = box.run("echo ran", network=OWN_CA)
    assert (result.returncode, result.stdout) == (1, "") and cause in result.stderr, result
