"""Workloads that come and go by the admin API."""

import json
import os
import stat

import jsonschema
import pytest
from cryptography.x509 import ExtendedKeyUsageOID

from support.admin import by_password, login
from support.ca import Authority
from support.clients import Client
from support.programs import SOURCE, SRT_CTL, output_of, run
from support.servers import Origin
from support.waiting import wait_until
from support.wire import response


def tunnel(proxy, echo, name, host="a.test"):
    client = proxy.client()
    assert client.connect(f"{host}:{echo.port}", login(name)).status == 200
    return client


def echoes(client):
    client.send(b"ping")
    return client.read(4) == b"ping"


def test_every_worker_follows_a_change_before_it_is_answered(fleet, origin):
    proxy = fleet()

    def statuses():
        return {proxy.get(origin.url(host="a.test"), login("one")).status for _ in range(4)}

    assert statuses() == {403} and stat.S_IMODE(os.stat(proxy.admin.path).st_mode) == 0o600
    assert (proxy.admin.put("one", template="a").status, statuses()) == (201, {200})
    assert (proxy.admin.put("one", template="b").status, statuses()) == (200, {403})
    assert (proxy.admin.put("one", template="b", network={"allowedDomains": ["a.test"]}).status, statuses()) == (
        200,
        {200},
    )
    assert (proxy.admin.delete("one").status, statuses()) == (204, {403})
    assert proxy.admin.delete("one").status == 404


@pytest.mark.parametrize(
    "match", [None, {"sources": ["127.0.0.1"]}, {"sources": ["127.0.0.0/25"]}, {"sources": ["127.0.0.0/8"]}, {}]
)
def test_deletion_cuts_its_connections(fleet, echo, match):
    proxy = fleet()
    proxy.admin.put("one", template="a", match=by_password("one") if match is None else match)
    proxy.admin.put("other", template="a")
    cut, kept = [tunnel(proxy, echo, "one") for _ in range(2)], tunnel(proxy, echo, "other")
    assert proxy.admin.delete("one").status == 204
    assert not any(client.is_quiet() for client in cut) and echoes(kept)


def test_a_replacement_cuts_only_what_it_refuses(fleet, echo):
    proxy = fleet()
    proxy.admin.put("one", template="a", network={"allowedDomains": ["b.test"]})
    to_a, to_b = tunnel(proxy, echo, "one"), tunnel(proxy, echo, "one", "b.test")
    proxy.admin.put("one", template="b")
    assert to_a.read_to_any_end() == b"" and echoes(to_b)


def test_a_new_workload_takes_its_clients_from_a_wider_one(fleet, workload, echo):
    proxy = fleet(workloads=[workload("anyone", "a.test")])
    early = proxy.tunnel("a.test", echo.port)
    proxy.admin.put("one", template="b", match={"sources": ["127.0.0.1"]})
    assert early.read_to_any_end() == b"" and proxy.client().connect(f"a.test:{echo.port}").status == 403


def test_a_workload_expires_unless_it_is_put_again(fleet, echo):
    proxy = fleet()
    for name, seconds in ("renewed", 1), ("expiring", 2), ("renewed", 600):
        assert "expiresAt" in proxy.admin.put(name, template="a", ttlSeconds=seconds).body
    expiring, renewed = tunnel(proxy, echo, "expiring"), tunnel(proxy, echo, "renewed")
    assert proxy.reload() and expiring.read_to_any_end() == b"" and echoes(renewed)
    assert (proxy.admin.get("expiring").status, proxy.admin.get("renewed").status) == (404, 200)


@pytest.mark.parametrize(
    "body, key",
    [
        ({"match": {}, "network": {"allowedDomains": ["a..b/c"]}}, "network.allowedDomains.0"),
        ({"match": {}, "network": {"deniedDomain": ["a.test"]}}, "network.deniedDomain"),
        ({"match": {}, "template": "absent"}, "template"),
        ({"match": {}, "ttlSeconds": 0}, "ttlSeconds"),
        ({"match": {}, "name": "another"}, "name"),
        ({"match": {}, "labels": {"a": 1}}, "labels.a"),
        ({"match": {}, "decider": {"command": "true"}}, "decider.command"),
        ({"match": {"token": {"jwksPath": "absent", "issuer": "i", "audience": "a"}}}, "match.token.jwksPath"),
        (
            {"match": {}, "credentials": {"inject": [{"hosts": ["a.test"], "value": "x", "as": "bearer"}]}},
            "credentials.inject",
        ),
        ({"template": "a"}, "match"),
        ('{"match": {}, "match": {}}', "match"),
        ("[]", "the workload"),
    ],
)
def test_a_bad_body_names_its_key_and_changes_nothing(fleet, body, key):
    proxy = fleet()
    before = proxy.admin.put("one", template="a").body
    status, answer = proxy.admin.call("PUT", "/v1/workloads/one", body)
    assert status == 400 and f"{key}:" in answer["error"] and proxy.admin.get("one").body == before


def test_what_would_be_ambiguous_is_a_conflict(fleet, workload):
    proxy = fleet(workloads=[workload("filed", sources=["10.0.0.1"])])
    assert proxy.admin.put("one", match={"sources": ["10.0.0.2"]}).status == 201
    status, answer = proxy.admin.put("two", match={"sources": ["10.0.0.3", "10.0.0.2"]})
    assert status == 409 and " one " in answer["error"]
    assert (proxy.admin.put("filed").status, proxy.admin.delete("filed").status) == (409, 409)


def test_a_secret_is_sent_and_never_shown(fleet, ca, tls_origin, hosts):
    hosts.set("origin.test", "127.0.0.1")
    network = {"allowedDomains": ["origin.test", "127.0.0.1"], "tlsTerminate": ca.as_settings}
    proxy = fleet("--upstream-ca", ca.cert_path, "-d", templates=[{"name": "t", "network": network}])
    shown = [
        proxy.admin.put(
            name,
            template="t",
            credentials={"inject": [{"hosts": ["origin.test"], "value": f"the-secret-of-{name}", "as": "bearer"}]},
        )
        for name in ("one", "two")
    ]
    assert proxy.reload()
    for name in "one", "two":
        client = tunnel(proxy, tls_origin, name, "origin.test").start_tls(
            ca.client_context(), server_hostname="origin.test"
        )
        assert client.get("/", "Host: origin.test").status == 200
    assert [each.header("Authorization") for each in tls_origin.requests] == [
        "Bearer the-secret-of-one",
        "Bearer the-secret-of-two",
    ]
    assert [each.connection for each in tls_origin.requests] == [1, 2], "workloads share no connection"
    shown += [proxy.admin.get("one"), proxy.admin.call("GET", "/v1/workloads"), proxy.audit(), proxy.log]
    assert "the-secret" not in str(shown)


def test_the_log_tells_workloads_apart_and_the_metrics_count_their_template(fleet, origin):
    proxy = fleet(
        templates=[{"name": "t", "network": {"allowedDomains": ["127.0.0.1"]}, "labels": {"team": "x", "job": "none"}}]
    )
    for name in "one", "two":
        proxy.admin.put(name, template="t", labels={"job": f'"{name}"\n'})
    proxy.admin.put("alone", network={"allowedDomains": ["127.0.0.1"]})

    def labels():
        return {labels["workload"] for _, labels, _ in proxy.metrics().samples if "workload" in labels}

    assert labels() == set()
    assert [proxy.get(origin.url(), login(name)).status for name in ("one", "two", "alone")] == [200] * 3
    assert labels() == {"t", "alone"} and proxy.metric("srt_proxy_decisions_total", workload="t") == 2
    proxy.admin.delete("alone")
    wait_until(lambda: labels() == {"t"})
    assert proxy.endings("workload", "template", "labels")[:2] == [
        (name, "t", {"team": "x", "job": f'"{name}"\n'}) for name in ("one", "two")
    ]


def test_a_reload_applies_templates_to_the_fleet_and_disturbs_nobody_else(fleet, origin, echo):
    proxy = fleet()
    proxy.admin.put("one", template="a")
    proxy.admin.put("two", template="b")
    cut, steady = tunnel(proxy, echo, "one"), proxy.client()
    for _ in range(2):
        assert steady.get(origin.url(host="b.test"), login("two")).status == 200
        assert proxy.reload(templates=[{"name": "a"}, proxy.first_settings["templates"][1]])
    assert cut.read_to_any_end() == b"" and [each.connection for each in origin.requests] == [1, 1]
    assert not proxy.reload(templates=[{"name": "a"}]) and proxy.wait_for_log("workload two would not be valid")


def test_the_list_has_pages(fleet):
    proxy, names = fleet(), [f"w{number:04}" for number in range(2500)]
    for name in names:
        proxy.admin.put(name, template="a")
    page = proxy.admin.call("GET", "/v1/workloads?limit=2&after=w0000").body
    assert ([each["name"] for each in page["workloads"]], page["next"]) == (["w0001", "w0002"], "w0002")
    listed = output_of(SRT_CTL, "list", "--admin-socket", proxy.admin.path).splitlines()
    assert [json.loads(line)["name"] for line in listed] == names


def test_the_client_puts_gets_and_deletes(fleet, tmp_path):
    env = {"SRT_ADMIN_SOCKET": str(fleet().admin.path)}
    (tmp_path / "one.yaml").write_text("template: a\nmatch: {sources: [10.0.0.1]}\n")
    output_of(SRT_CTL, "put", "one", "--file", tmp_path / "one.yaml", env=env)
    shown = output_of(SRT_CTL, "get", "one", env=env)
    assert json.loads(shown) == {"name": "one", "template": "a", "match": {"sources": ["10.0.0.1"]}}
    assert output_of(SRT_CTL, "put", "one", input=shown, env=env) == shown
    assert output_of(SRT_CTL, "delete", "one", env=env) == ""
    refused = run(SRT_CTL, "get", "one", env=env)
    assert (refused.returncode, refused.stderr) == (1, "srt-ctl: there is no such workload\n")


def test_no_sandbox_can_use_the_socket(fleet):
    refused = run("unshare", "--user", "--map-root-user", SRT_CTL, "list", "--admin-socket", fleet().admin.path)
    assert refused.returncode == 1 and "namespace" in refused.stderr


def test_over_tls_only_a_named_certificate_is_served_and_no_workload(fleet, workload, ca):
    server = str(ca.issue("127.0.0.1"))
    listener = {
        "name": "admin",
        "address": "127.0.0.1:0",
        "admin": {"clientNames": ["operator"]},
        "tls": {"certPath": server, "keyPath": server, "clientCaPath": str(ca.cert_path)},
    }
    proxy = fleet(listeners=[{"name": "main", "address": "127.0.0.1:0"}, listener], workloads=[workload("anyone")])
    address = proxy.wait_for_log("admin API on 127")[0].split()[-1]

    def list_as(name):
        certificate = ca.issue(name, usage=ExtendedKeyUsageOID.CLIENT_AUTH)
        return run(SRT_CTL, "list", "--address", address, "--cert", certificate, "--cacert", ca.cert_path).returncode

    assert (list_as("operator"), list_as("a-workload")) == (0, 1)
    with Client(("127.0.0.1", int(address.split(":")[1]))) as nameless:
        assert (
            nameless.start_tls(ca.client_context(), server_hostname="127.0.0.1").get("/v1/workloads", "Host: x").status
            == 403
        )
    assert proxy.client().connect(address).status == 403


def test_the_openapi_file_describes_every_answer(fleet, workload):
    api = json.loads((SOURCE / "packaging/srt-admin.openapi.json").read_text())
    resolver = jsonschema.RefResolver((SOURCE / "packaging/srt-admin.openapi.json").as_uri(), api)
    admin, one, seen = fleet(workloads=[workload("filed")]).admin, "/v1/workloads/one", set()
    body = {
        "template": "a",
        "match": by_password("one"),
        "ttlSeconds": 60,
        "labels": {"a": "b"},
        "limits": {"uploadBytes": 9},
        "network": {"tlsTerminate": {}},
        "credentials": {"inject": [{"hosts": ["a.test"], "value": "short", "as": "bearer"}]},
    }

    def is_valid(document, described):
        described = resolver.resolve(described["$ref"])[1] if "$ref" in described else described
        if "content" not in described:
            return document is None
        return jsonschema.Draft7Validator(described["content"]["application/json"]["schema"], resolver).is_valid(
            document
        )

    for method, target, sent in [
        ("PUT", one, body),
        ("PUT", one, body),
        ("PUT", one, {**body, "ttlSeconds": 0}),
        ("PUT", one, {**body, "x": 1}),
        ("PUT", "/v1/workloads/filed", body),
        ("PUT", "/v1/workloads/two", {"match": {}}),
        ("GET", one, None),
        ("GET", "/v1/workloads?limit=1", None),
        ("GET", "/v1/workloads?limit=0", None),
        ("DELETE", "/v1/workloads/filed", None),
        ("DELETE", one, None),
        ("DELETE", one, None),
        ("GET", one, None),
    ]:
        path = "/v1/workloads" if "?" in target else "/v1/workloads/{name}"
        operation, (status, answer) = api["paths"][path][method.lower()], admin.call(method, target, sent)
        assert is_valid(answer, operation["responses"][str(status)]), (method, target, answer)
        assert sent is None or is_valid(sent, operation["requestBody"]) == (status != 400), sent
        seen.add((path, method.lower(), str(status)))
    assert seen == {
        (path, method, status)
        for path, item in api["paths"].items()
        for method in item.keys() - {"parameters"}
        for status in item[method]["responses"].keys() - {"default"}
    }
    assert admin.call("POST", one).status == 405


@pytest.mark.needs_speed
def test_a_hundred_thousand_workloads_in_the_file_are_served(appliance, origin):
    many = [{"name": f"w{number}", "template": "t", "match": by_password(f"w{number}")} for number in range(100_000)]
    proxy = appliance(templates=[{"name": "t", "network": {"allowedDomains": ["127.0.0.1"]}}], workloads=many)
    assert [proxy.get(origin.url(), login(name)).status for name in ("w0", "w99999", "w100000")] == [200, 200, 407]


def test_silent_scrapers_hold_up_no_probe(appliance, keep):
    proxy = appliance(network={})
    for _ in range(100):
        keep(Client(proxy.metrics_address))
    assert [proxy.scrape(path).status for path in ("/readyz", "/metrics")] == [200, 200]


def test_a_workload_cannot_open_what_its_template_denies(fleet, origin):
    proxy = fleet(templates=[{"name": "t", "network": {"deniedResolvedAddresses": ["127.0.0.0/8", "::1"]}}])
    assert proxy.admin.put("one", template="t", network={"allowedDomains": ["127.0.0.1", "localhost"]}).status == 201
    assert [proxy.get(origin.url(host=host), login("one")).status for host in ("127.0.0.1", "localhost")] == [403, 403]


def test_a_value_that_was_replaced_stays_hidden_among_many(fleet, ca, tls_origin, hosts):
    hosts.set("origin.test", "127.0.0.1")
    network = {"allowedDomains": ["origin.test", "127.0.0.1"], "tlsTerminate": ca.as_settings}
    proxy = fleet("--upstream-ca", ca.cert_path, templates=[{"name": "t", "network": network}])
    others = [{"hosts": [f"{name}.test"], "value": f"the-secret-of-{name}", "as": "bearer"} for name in "abcdef"]
    for value in "the-first-secret", "the-second-secret":
        proxy.admin.put(
            "one",
            template="t",
            credentials={"inject": [{"hosts": ["origin.test"], "value": value, "as": "bearer"}, *others]},
        )
    tls_origin.reply("/", response(body=b"the-first-secret"))
    client = tunnel(proxy, tls_origin, "one", "origin.test").start_tls(
        ca.client_context(), server_hostname="origin.test"
    )
    assert client.get("/", "Host: origin.test").body == b"*" * 16


def test_putting_a_workload_again_reads_its_renewed_certificate(fleet, ca):
    proxy, pair = fleet(), ca.issue("the-proxy", usage=ExtendedKeyUsageOID.CLIENT_AUTH)
    certificate = {"hosts": ["a.test"], "certPath": str(pair), "keyPath": str(pair)}
    network = {"allowedDomains": ["a.test"], "tlsTerminate": {}, "originCertificates": [certificate]}
    assert proxy.admin.put("one", network=network).status == 201
    pair.write_text(pair.read_text() + "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
    answer = proxy.admin.put("one", network=network)
    assert answer.status == 400 and "holds a damaged certificate" in str(answer.body)


@pytest.mark.parametrize("own", [
    {"hosts": ["a.origin.test"], "as": "bearer"},
    {"hosts": ["*.origin.test"], "as": "header", "header": "AUTHORIZATION"}])
def test_a_secret_that_a_workload_overrides_is_neither_needed_nor_logged(fleet, ca, keep, hosts, tmp_path, own):
    hosts.set("a.origin.test", "127.0.0.1")
    tls_origin = keep(Origin(tls=ca.server_context("a.origin.test", "a.test")))
    network = {"allowedDomains": ["*.origin.test", "a.test", "127.0.0.1"], "tlsTerminate": ca.as_settings}
    inject = [{"hosts": ["*.origin.test", "a.test"], "file": str(tmp_path / "absent"), "as": "bearer"}]
    proxy = fleet("--upstream-ca", ca.cert_path,
                  templates=[{"name": "t", "network": network, "credentials": {"inject": inject}}])
    proxy.admin.put("one", template="t", credentials={"inject": [{**own, "value": "the-secret-of-one"}]})

    def status(host):
        with tunnel(proxy, tls_origin, "one", host).start_tls(ca.client_context(), server_hostname=host) as client:
            return client.get("/", f"Host: {host}").status

    assert status("a.origin.test") == 200 != status("a.test")
    assert tls_origin.requests[0].header("Authorization").endswith("the-secret-of-one")

    (tmp_path / "absent").write_text("the-secret-of-all")
    tls_origin.reply("/echo", response(body=b"the-secret-of-all"))
    with tunnel(proxy, tls_origin, "one", "a.origin.test") as client:
        client.start_tls(ca.client_context(), server_hostname="a.origin.test")
        wait_until(lambda: client.get("/echo", "Host: a.origin.test").body == b"*" * 17)

    lines = [line for line in proxy.audit() if "ending" in line and "path" in line]
    assert {line["host"]: line.get("credentials") or line["cause"] for line in lines} == {
        "a.origin.test": ["value"], "a.test": "credential"}


def test_the_metrics_show_a_ca_that_replaces_a_templates(fleet, ca, tmp_path):
    def own(name):
        return {"template": "t", "network": {"tlsTerminate": Authority(tmp_path / name).as_settings}}

    def shown():
        return {labels["workload"] for name, labels, _ in proxy.metrics().samples if "ca_expiry" in name}

    proxy = fleet(templates=[{"name": "t", "network": {"tlsTerminate": ca.as_settings}}],
                  workloads=[{"name": "filed", "match": by_password("filed"), **own("filed")}])
    assert proxy.admin.put("plain", template="t").status == proxy.admin.put("added", **own("added")).status == 201
    assert shown() == {"t", "filed", "added"}
    proxy.admin.delete("added")
    wait_until(lambda: shown() == {"t", "filed"})


def test_a_workload_that_is_named_like_a_template_leaves_its_limit_in_the_metrics(fleet, origin):
    proxy = fleet(templates=[{"name": "t", "limits": {"connections": 7}}])
    proxy.admin.put("t", limits={"connections": 3})
    proxy.get(origin.url(), login("t"))
    for _ in range(2):
        assert proxy.metric("srt_proxy_workload_connections_limit", workload="t") == 7 and proxy.reload()


def test_a_workload_that_gets_a_ca_made_in_memory_is_warned(fleet, ca):
    proxy = fleet(network={"tlsTerminate": ca.as_settings})
    assert "warnings" not in proxy.admin.put("one", template="a").body
    answer = proxy.admin.put("two", template="a", network={"tlsTerminate": {"excludeDomains": ["a.test"]}})
    assert "made in memory" in str(answer.body.get("warnings"))
