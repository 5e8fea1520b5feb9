"""Names, certificates, files and cores, as a platform has them."""

import json
import os
import signal
import ssl
import time

import pytest
from cryptography.x509 import ExtendedKeyUsageOID

from support.programs import SRT_PROXY, output_of, run
from support.proxy import Proxy
from support.servers import Origin
from support.tokens import Issuer
from support.waiting import wait_until
from support.wire import request, response


def test_a_name_of_one_label_is_searched_for_and_no_other(appliance, dns, origin):
    for name in "db.second.test", "hidden.first.test", "a.b.first.test":
        dns.set(name, "127.0.0.1")
    proxy = appliance(
        network={
            "allowedDomains": ["db", "hidden", "a.b", "127.0.0.1"],
            "deniedDomains": ["hidden.first.test"],
            "searchDomains": ["first.test", "second.test"],
        }
    )
    assert [proxy.get(origin.url(host=name)).status for name in ("db", "hidden", "a.b", "other")] == [
        200,
        502,
        502,
        403,
    ]
    assert origin.requests[0].header("Host") == f"db:{origin.port}"
    assert [dns.count(name) for name in ("db", "hidden.first.test", "a.b.first.test", "other.first.test")] == [0] * 4


def test_a_short_name_escapes_no_rule_for_its_full_name(appliance, dns, origin):
    for name in "wiki", "db":
        dns.set(f"{name}.corp.test", "127.0.0.1")
    proxy = appliance(
        network={
            "allowedDomains": ["wiki", "db", "127.0.0.1"],
            "searchDomains": ["corp.test"],
            "tlsTerminate": {},
            "denyRead": ["wiki.corp.test/secret"],
            "denyWrite": ["*"],
        }
    )
    assert [proxy.get(origin.url("/secret", host=name)).status for name in ("wiki", "db")] == [403, 200]


def test_denying_the_full_name_cuts_a_tunnel_to_the_short_one(appliance, dns, echo):
    dns.set("db.second.test", "127.0.0.1")
    network = {"allowedDomains": ["db", "127.0.0.1"], "searchDomains": ["first.test", "second.test"]}
    proxy = appliance(network=network)
    held = proxy.tunnel("db", echo.port)
    assert proxy.reload(network={**network, "deniedDomains": ["*.first.test"]})
    held.send(b"still")
    assert held.read(5) == b"still"
    assert proxy.reload(network={**network, "deniedDomains": ["*.second.test"]})
    assert held.read_to_any_end() == b""


def test_ranges_are_allowed_and_denied(appliance, keep):
    origin = keep(Origin("0.0.0.0"))
    proxy = appliance(
        network={
            "allowedDomains": [f"127.0.1.0/24:{origin.port - 1}-{origin.port}"],
            "deniedDomains": ["127.0.1.128/25"],
        }
    )
    assert [proxy.get(origin.url(host=host)).status for host in ("127.0.1.9", "127.0.1.129", "127.0.2.9")] == [
        200,
        403,
        403,
    ]
    assert proxy.get(f"http://127.0.1.9:{origin.port + 1}/").status == 403


def test_the_proxy_presents_a_certificate_to_its_hosts_alone(terminating, ca, keep, hosts):
    hosts.set("other.origin.test", "127.0.0.1")
    context = ca.server_context("origin.test", "other.origin.test")
    context.load_verify_locations(ca.cert_path)
    context.verify_mode = ssl.CERT_REQUIRED
    origin, pair = keep(Origin(tls=context)), str(ca.issue("the-proxy", usage=ExtendedKeyUsageOID.CLIENT_AUTH))
    proxy = terminating({"originCertificates": [{"hosts": ["origin.test"], "certPath": pair, "keyPath": pair}]})
    answers = [
        proxy.tunnel(host, origin.port).start_tls(ca.client_context(), server_hostname=host).get("/", f"Host: {host}")
        for host in ("origin.test", "other.origin.test")
    ]
    assert [each.status for each in answers] == [200, 502] and b"originCertificates" in answers[1].body
    assert ("origin.test", [pair]) in proxy.endings("host", "credentials")


def test_a_secret_that_cannot_be_read_is_counted(terminating, tls_origin, tmp_path):
    proxy = terminating(
        credentials={"inject": [{"hosts": ["origin.test"], "file": str(tmp_path / "absent"), "as": "bearer"}]}
    )
    assert (
        proxy.get(tls_origin.url(host="origin.test")).status == 403
        and proxy.metric("srt_proxy_missing_secrets_total") == 1
    )


def test_a_reload_keeps_certificates_and_sessions(terminating, ca, tls_origin):
    proxy, context = terminating(), ca.client_context()

    def shake_hands(**options):
        client = proxy.tunnel("origin.test", tls_origin.port).start_tls(
            context, server_hostname="origin.test", **options
        )
        assert client.get("/", "Host: origin.test").status == 200
        return client.socket

    first = shake_hands()
    assert proxy.reload()
    assert shake_hands(session=first.session).session_reused and shake_hands().getpeercert(True) == first.getpeercert(
        True
    )


def test_settings_that_change_as_a_configmap_does_are_reloaded(keep, tmp_path, origin):
    def publish(version, *allowed):
        (tmp_path / version).mkdir()
        (tmp_path / version / "s.json").write_text(json.dumps({"network": {"allowedDomains": allowed}}))
        (tmp_path / "next").symlink_to(version)
        os.replace(tmp_path / "next", tmp_path / "..data")

    publish("first")
    (tmp_path / "s.json").symlink_to("..data/s.json")
    proxy = keep(Proxy("--settings", tmp_path / "s.json", "--watch", "--listen", "127.0.0.1:0"))
    assert proxy.get(origin.url()).status == 403
    publish("second", "127.0.0.1")
    proxy.wait_for_log("reloaded")
    assert proxy.get(origin.url()).status == 200
    time.sleep(1.5)
    assert len(proxy.wait_for_log("reloaded")) == 1


def test_a_certificate_that_changes_is_reloaded(appliance, ca):
    pair = ca.issue("watched.test")
    proxy = appliance(
        "--watch",
        network={},
        listeners=[{"name": "main", "address": "127.0.0.1:0", "tls": {"certPath": str(pair), "keyPath": str(pair)}}],
    )

    def shown():
        with proxy.client() as client:
            return client.start_tls(ca.client_context(), server_hostname="watched.test").socket.getpeercert(True)

    first = shown()
    ca.issue("watched.test")
    wait_until(lambda: shown() != first)


def test_by_default_a_stop_waits_for_a_stream_and_not_for_an_idle_client(keep, tmp_path, listener, origin):
    (tmp_path / "s.yaml").write_text("network: {allowedDomains: [127.0.0.1]}\nlimits: {keepAliveTimeoutMs: 60000}")
    proxy = keep(Proxy("--settings", tmp_path / "s.yaml", "--listen", "127.0.0.1:0"))
    idle, waiting = proxy.client(), proxy.client()
    assert idle.get(origin.url()).status == 200
    waiting.send(request(listener.url()))
    server = listener.accept()
    proxy.process.terminate()
    assert idle.read_to_end() == b"" and waiting.is_quiet(1)
    server.send(response(body=b"late"))
    assert waiting.read_response().body == b"late" and proxy.wait() == 0


@pytest.mark.parametrize(
    "files",
    [{"cpu.max": "50000 100000\n"}, {"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}],
    ids=["v2", "v1"],
)
def test_workers_follow_the_cpu_quota(start_proxy, tmp_path, files):
    for name, text in {**files, "groups": "3:cpu:/a/b\n0::/a/b\n"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    mounts = f'mount --bind {tmp_path} /sys/fs/cgroup && mount --bind {tmp_path}/groups /proc/$$/cgroup && exec "$@"'

    def loops(proxy):
        return [os.readlink(fd) for fd in os.scandir(f"/proc/{proxy.process.pid}/fd")].count("anon_inode:[eventpoll]")

    limited = start_proxy(workers=None, prefix=["unshare", "--mount", "sh", "-c", mounts, "-"])
    assert loops(limited) == loops(start_proxy(workers=1)) < loops(start_proxy(workers=2))


def test_as_process_one_it_reaps_orphans_and_obeys_signals(appliance, workload, tmp_path):
    orphan = f"(sh -c 'touch {tmp_path}/orphan' &); sleep 0.2"
    decided = {**workload("one"), "decider": {"command": orphan}}
    proxy = appliance(workloads=[decided], options={"prefix": ["unshare", "--pid", "--fork", "--kill-child"]})
    first = int(output_of("pgrep", "-P", proxy.process.pid))
    wait_until((tmp_path / "orphan").exists)
    wait_until(lambda: "Z" not in output_of("ps", "-o", "stat=", "--ppid", first))
    for number, line in (
        (signal.SIGHUP, "reloaded"),
        (signal.SIGUSR2, "replace the container"),
        (signal.SIGTERM, "stopped"),
    ):
        os.kill(first, number)
        proxy.wait_for_log(line)
    assert proxy.wait() == 0


def test_check_warns_of_a_ca_that_is_made_in_memory(tmp_path, ca):
    for terminate, warns in ({}, True), (ca.as_settings, False):
        (tmp_path / "settings").write_text(
            json.dumps({"templates": [{"name": "t", "network": {"tlsTerminate": terminate}}]})
        )
        assert ("will not outlive a restart" in run(SRT_PROXY, "check", tmp_path / "settings").stderr) == warns


@pytest.mark.parametrize("kind", ["keys", "profile", "keys of the admin API"])
def test_a_reload_that_failed_is_tried_again_when_the_missing_file_arrives(fleet, tmp_path, kind):
    proxy, late = fleet("--watch"), tmp_path / "late.json"
    match = Issuer().trusted(late)
    edit = {"workloads": [{"name": "ci", "match": match}]} if kind == "keys" else {}
    if kind == "profile":
        late.write_text("{}")
        edit = {"extends": str(late)}
    if kind == "keys of the admin API":
        assert proxy.admin.put("ci", match=match).status == 201
    aside = late.rename(tmp_path / "aside")
    proxy.rewrite(json.dumps({**proxy.first_settings, **edit}))
    proxy.wait_for_log("reload failed")
    aside.rename(late)
    proxy.wait_for_log("reloaded")
