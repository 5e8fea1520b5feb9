"""Clients that bring their identity in a signed token."""

import base64
import hashlib
import hmac
import json
import socket
import time

import pytest
from cryptography.hazmat.primitives import serialization

from support.admin import login
from support.programs import SRT_CTL, SRT_PROXY, output_of, run
from support.tokens import Issuer, bearer
from support.waiting import wait_until

BOTH = {"allowedDomains": ["a.test", "b.test", "127.0.0.1"]}


@pytest.fixture
def issuer():
    return Issuer()


@pytest.fixture
def trusting(appliance, issuer, tmp_path):
    return lambda **more: appliance(
        workloads=[{"name": "jobs", "match": issuer.trusted(tmp_path / "keys"), "network": BOTH, **more}]
    )


def part(data):
    return base64.urlsafe_b64encode(data if isinstance(data, bytes) else json.dumps(data).encode()).decode().rstrip("=")


@pytest.mark.parametrize("algorithm", ["RS256", "RS512", "ES256", "ES384"])
def test_a_token_serves_as_a_password_or_a_bearer_and_is_logged_by_its_subject(appliance, origin, tmp_path, algorithm):
    issuer = Issuer(algorithm)
    proxy = appliance(workloads=[{"name": "jobs", "match": issuer.trusted(tmp_path / "keys"), "network": BOTH}])
    token = issuer.sign(aud="srt")
    assert [proxy.get(origin.url(), header).status for header in (bearer(token), login("any", token))] == [200, 200]
    assert proxy.endings("workload", "subject") == [("jobs", "job-1")] * 2
    assert token not in proxy.audit_path.read_text() + str(origin.requests[0].fields)


def test_a_bad_token_is_refused_and_does_not_fall_to_a_wider_workload(appliance, workload, origin, tmp_path):
    issuer, now = Issuer("RS256"), int(time.time())
    proxy = appliance(
        workloads=[{"name": "jobs", "match": issuer.trusted(tmp_path / "keys"), "network": BOTH}, workload("anyone")]
    )
    header, claims, signature = issuer.sign().split(".")
    public = issuer.key.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    by_hmac = f"{part({'alg': 'HS256', 'kid': 'one'})}.{claims}"
    bad = {
        "another key": Issuer("RS256").sign(),
        "another kind of key": Issuer().sign(),
        "other claims": f"{header}.{issuer.sign(sub='root').split('.')[1]}.{signature}",
        "alg none": f"{part({'alg': 'none'})}.{claims}.",
        "alg none, signed": f"{part({'alg': 'none'})}.{claims}.{signature}",
        "the public key as a secret": f"{by_hmac}.{part(hmac.digest(public, by_hmac.encode(), hashlib.sha256))}",
        "expired": issuer.sign(exp=now - 1),
        "early": issuer.sign(nbf=now + 600),
        "for ever": issuer.sign(exp=None),
        "audience": issuer.sign(aud="other"),
        "no audience": issuer.sign(aud=None),
        "issuer": issuer.sign(iss="other"),
        "no subject": issuer.sign(sub=None),
        "a stray list": issuer.sign(deniedDomains=["a.test"]),
        "a route": issuer.sign(network={"parentProxy": {"http": "http://127.0.0.1:1"}}),
    }
    assert {why: proxy.get(origin.url(), bearer(token)).status for why, token in bad.items()} == dict.fromkeys(bad, 407)
    assert origin.requests == []


def test_claims_choose_the_workload(appliance, origin, issuer, tmp_path):
    def chosen_by(name, claims):
        return {"name": name, "match": issuer.trusted(tmp_path / "keys", claims=claims), "network": BOTH}

    proxy = appliance(
        workloads=[
            chosen_by("pods", {"kubernetes.io": {"namespace": ["ci", "dev"]}}),
            chosen_by("ours", {"sub": "repo:ours/*", "protected": True}),
            chosen_by("ops", {"groups": "ops"}),
        ]
    )
    for claims in (
        {"kubernetes.io": {"namespace": "dev"}, "groups": ["ops"]},
        {"sub": "repo:ours/x", "protected": True},
        {"sub": "repo:ours/x"},
        {"groups": ["a", "ops"]},
        {"kubernetes.io": {"namespace": "prod"}},
    ):
        proxy.get(origin.url(), bearer(issuer.sign(**claims)), "Connection: close")
    assert proxy.endings("workload") == [("pods",), ("ours",), (None,), ("ops",), (None,)]


@pytest.mark.parametrize(
    "network, statuses",
    [
        ({"allowedDomains": ["a.test", "c.test"]}, [200, 403, 403]),
        ({"deniedDomains": ["a.test"]}, [403, 200, 403]),
        ({"allowedDomains": []}, [403, 403, 403]),
        ({"denyRead": ["a.test"]}, [403, 200, 403]),
    ],
)
def test_claims_narrow_the_lists_and_never_widen_them(trusting, issuer, origin, hosts, network, statuses):
    hosts.set("c.test", "127.0.0.1")
    proxy, header = trusting(), bearer(issuer.sign(network=network))
    assert [proxy.get(origin.url(host=f"{name}.test"), header).status for name in "abc"] == statuses


def test_each_subject_has_its_own_limits_and_connections(trusting, issuer, origin, echo):
    proxy = trusting(limits={"connections": 1})
    assert proxy.client().get(origin.url(), bearer(issuer.sign(sub="one"))).status == 200
    assert [proxy.get(origin.url(), bearer(issuer.sign(sub=name))).status for name in ("one", "two")] == [503, 200]
    assert [each.connection for each in origin.requests] == [1, 2]


def test_expiry_cuts_its_connections_and_a_fresh_token_puts_it_off(trusting, issuer, origin, echo):
    proxy, brief = trusting(), bearer(issuer.sign(exp=int(time.time()) + 3))
    cut, renewed = proxy.client(), proxy.client()
    assert cut.connect(echo.authority, brief).status == renewed.get(origin.url(), brief).status == 200
    fresh = bearer(issuer.sign())
    assert renewed.get(origin.url(), fresh).status == 200
    assert cut.read_to_any_end() == b"" and renewed.get(origin.url(), fresh).status == 200


def test_the_key_file_is_followed_without_a_reload(trusting, issuer, echo, tmp_path):
    proxy, successor = trusting(), Issuer(key_id="two")
    early = proxy.client()
    assert early.connect(echo.authority, bearer(issuer.sign())).status == 200
    (tmp_path / "keys").write_text('{"keys": [')
    proxy.wait_for_log("its earlier keys stay in use")
    assert early.is_quiet()
    successor.trusted(tmp_path / "keys")
    assert (
        early.read_to_any_end() == b""
        and proxy.client().connect(echo.authority, bearer(successor.sign())).status == 200
    )


@pytest.mark.parametrize("kind", [["EC", "-pkeyopt", "ec_paramgen_curve:P-256"], ["RSA"]], ids=["EC", "RSA"])
def test_two_replicas_behind_haproxy_serve_a_token_that_neither_has_seen(appliance, origin, spawn, tmp_path, kind):
    output_of("openssl", "genpkey", "-out", tmp_path / "key.pem", "-algorithm", *kind)
    (tmp_path / "keys.json").write_text(output_of(SRT_CTL, "jwks", "--key", tmp_path / "key.pem"))
    match = {"token": {"jwksPath": "../keys.json", "issuer": "ci", "audience": "srt"}}
    replicas = [appliance(workloads=[{"name": "jobs", "match": match, "network": BOTH}]) for _ in range(2)]
    servers = "".join(f"server s{each.port} 127.0.0.1:{each.port}\n" for each in replicas)
    (tmp_path / "haproxy.cfg").write_text(
        "global\nmaxconn 99\nlisten all\nbind 127.0.0.1:3130\nbalance roundrobin\n"
        f"timeout connect 5s\ntimeout client 5s\ntimeout server 5s\n{servers}"
    )
    spawn("haproxy", "-db", "-f", tmp_path / "haproxy.cfg")
    wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", 3130)) == 0)
    token = output_of(
        SRT_CTL,
        "token",
        "--key",
        tmp_path / "key.pem",
        "--issuer",
        "ci",
        "--audience",
        "srt",
        "--subject",
        "job-7",
        "--allow-domain",
        "a.test",
    ).strip()
    curl = ["curl", "-so", "/dev/null", "-w", "%{http_code}", "--proxy", f"http://job:{token}@127.0.0.1:3130"]
    assert [output_of(*curl, origin.url(host=f"{name}.test")) for name in "aaaabb"] == ["200"] * 4 + ["403"] * 2
    assert [("job-7", "completed") in each.endings("subject", "ending") for each in replicas] == [True, True]


def test_deletion_cuts_a_client_whose_password_looks_like_a_token(fleet, issuer, echo):
    proxy, password = fleet(), issuer.sign()
    proxy.admin.put(
        "job", template="a", match={"passwordHash": "sha256:" + hashlib.sha256(password.encode()).hexdigest()}
    )
    held = proxy.client()
    assert held.connect(f"a.test:{echo.port}", login("job", password)).status == 200
    assert proxy.admin.delete("job").status == 204 and held.read_to_any_end() == b""


def test_the_narrower_claim_wins_and_an_overlap_is_a_conflict(fleet, issuer, origin, tmp_path):
    proxy = fleet()

    def put(name, subject):
        return proxy.admin.put(
            name, template="a", match=issuer.trusted(tmp_path / "keys", claims={"sub": subject})
        ).status

    assert [put("a", "*"), put("b", "job-*"), put("c", ["job-1", "job-2"]), put("d", "job-2")] == [201, 201, 201, 409]
    for subject in "job-1", "job-3", "other":
        assert proxy.get(origin.url(), bearer(issuer.sign(sub=subject))).status == 200
    assert proxy.get(origin.url(), bearer(issuer.sign(aud=["srt", *"abcdefghijklmnop"]))).status == 407
    assert proxy.endings("workload")[:3] == [("c",), ("b",), ("a",)]


def test_check_warns_of_a_workload_whose_tokens_an_earlier_one_takes(issuer, tmp_path):
    workloads = [{"name": name, "match": issuer.trusted(tmp_path / "keys"), "network": BOTH} for name in "ab"]
    (tmp_path / "settings").write_text(json.dumps({"workloads": workloads}))
    assert "workloads.1.match: a comes first" in run(SRT_PROXY, "check", tmp_path / "settings").stderr
