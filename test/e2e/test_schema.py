"""The JSON Schema of the settings file says what the parser does."""

import copy
import functools
import json
import operator
import re

import jsonschema
import pytest
import yaml

from support.programs import SOURCE, SRT_LAUNCH, run
from support.settings_keys import STRANGER, check, key_paths

SCHEMA = json.loads((SOURCE / "packaging/srt-settings.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)


def forms(node):
    """A node of the schema, and all that it refers to or chooses among."""
    yield node
    if "$ref" in node:
        yield from forms(SCHEMA["definitions"][node["$ref"].rpartition("/")[2]])
    for part in node.get("anyOf", []) + node.get("allOf", []):
        yield from forms(part)


def places(node=SCHEMA, path=()):
    yield path, node
    for form in forms(node):
        for key, inner in form.get("properties", {}).items():
            yield from places(inner, (*path, key))
        if "items" in form:
            yield from places(form["items"], (*path, 0))


NODES = dict(places())
KEYS = {path for path in NODES if path and path[-1] != 0}


def test_it_is_a_schema_that_describes_every_key():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    assert [path for path in KEYS if not NODES[path].get("description")] == []


def test_it_has_exactly_the_keys_of_the_parser():
    assert KEYS == key_paths()


def network(**keys):
    return {"network": keys}


def credentials(**keys):
    return {**network(allowedDomains=["a.test"], tlsTerminate={}), "credentials": keys}


def injection(**keys):
    return credentials(inject=[{"hosts": ["a.test"], **keys}])


def listener(**keys):
    return {**network(), "listeners": [{"name": "main", "address": "127.0.0.1:0", **keys}]}


def variable(name):
    return {"name": name, "mode": "mask"}


GRANT = {"path": ["a.test/x"], "when": 1}
RULE = {**GRANT, "unless": [GRANT], "reason": "No", "yesLasts": "session"}
MASK = {"mode": "mask", "extract": "(a)", "onExtractNoMatch": "deny", "decode": "jwt", "maskClaims": ["sub"],
        "stableSentinel": True,
        "injectHosts": ["a.test"], "injectInto": ["headers", "body"]}
SHARE = {"connections": 9, "newConnectionsPerSecond": 9, "bufferedBytes": 9, "idleTimeoutMs": 900,
         "uploadBytes": 9, "uploadPeriodMs": 900, "bytesPerSecond": 9, "requestBodyBytes": 9}
POLICY = {"name": "one", "network": {}, "credentials": {}, "limits": SHARE, "mode": "enforce", "labels": {"a": "b"}}
TOKEN = {"jwksPath": "/proc/self/cwd/keys.json", "issuer": "i", "audience": "a", "claims": {"a": {"b": ["c*"]}}}
DECIDERS = [{"command": "a", "allowUpgrades": True}, {"socketPath": "a", "plaintextHeaderSet": True}]
UUID = "01234567-89ab-cdef-0123-456789ABCDEF"
TLS = {"certPath": "cert.pem", "keyPath": "key.pem", "clientCaPath": "cert.pem", "requireClientCert": True}

# Valid files that have every key between them. A workload's network and credentials are those of the top level.
SAMPLES = {
    "top level": {**network(), "$schema": "s.json", "mandatoryDenySearchDepth": 3, "enableWeakerNestedSandbox": True,
                  "allowNestedUserNamespaces": True, "git": {"safeDirectories": ["/a"]}, "mode": "report",
                  "ignoreViolations": {"*": ["/a"]}},
    "hosts": network(allowedDomains=["a.test:443"], deniedDomains=["*"], deniedDomainReasons={"*": "No"},
                     deniedResolvedAddresses=["10.0.0.0/8"], strictAllowlist=True, checkServerName=False,
                     allowedResolvedAddresses={"a.test": ["10.1.0.0/16"]}),
    "sandbox": network(transparent=False, allowLocalPorts=[80], allowUnixSockets=["/a"], allowAllUnixSockets=True),
    "requests": network(refuseOpaqueTunnels=True, requireHostMatch=True, stripResponseHeaders=["x"],
                        ambiguousRequestTarget="normalize"),
    "grants": network(allowRead=[GRANT], allowWrite=[GRANT]),
    **{name: network(**{name: [RULE]}) for name in ("askRead", "askWrite", "denyRead", "denyWrite")},
    "termination": network(tlsTerminate={
        "caCertPath": "cert.pem", "caKeyPath": "key.pem", "excludeDomains": ["::1"], "extraCaCertPaths": ["cert.pem"],
        "preferHttp2": True, "maxTunnels": 9, "handshakeTimeoutMs": 900}),
    "routes": network(mitmProxy={"socketPath": "/a", "domains": ["a.test"]}, httpProxyPort=80, socksProxyPort=81,
                      parentProxy={"http": "http://a.test", "https": "http://a.test", "noProxy": "b.test"}),
    "filesystem": {**network(), "filesystem": {
        "unprotect": [".vscode", ".git/hooks"], "broker": False, "allowGitConfig": True, "default": "allow",
        "disabled": False,
        **{name: [{"path": "/a", "literal": True}] for name in ("denyRead", "allowRead", "allowWrite", "denyWrite")}}},
    "masks": credentials(envVars=[{"name": "A", **MASK}], files=[{"path": "/a", "maskDuplicates": True, **MASK}],
                         allowPlaintextInject=True),
    "denies": credentials(envVars=[{"name": "A", "mode": "deny", "injectHosts": []}]),
    "aws": credentials(envVars=[variable("A"), variable("B"), variable("C")],
                       awsPairs=[{"accessKeyIdVar": "A", "secretAccessKeyVar": "B", "sessionTokenVar": "C"}],
                       sigv4={"streaming": "deny", "presigned": "deny", "sigv4a": "deny"}),
    "bearer": injection(file="token", **{"as": "bearer"}),
    **{placement: injection(env="A", **{"as": placement, key: "some-text"})
       for placement, key in [("basic", "user"), ("header", "header"), ("placeholder", "placeholder")]},
    "in the body": injection(env="A", placeholder="some-text", injectInto=["body"], **{"as": "placeholder"}),
    "limits": {**network(), "limits": {**SHARE, "attachmentsPerUser": 9, "headBytes": 9000, "headTimeoutMs": 900,
                                       "keepAliveTimeoutMs": 900, "drainDelayMs": 9, "drainTimeoutMs": 9,
                                       "upgradeTimeoutMs": 9}},
    "listeners": listener(tls=TLS, proxyProtocol={"from": ["::1"]}),
    "admin": listener(tls=TLS, admin={"clientNames": ["a"]}),
    "profiles": {**network(), "extends": ["secrets"], "environment": {"allow": ["A_*"], "deny": ["*_KEY"],
                                                                      "set": {"a": "b"}},
                 "git": {"allowCommits": True}},
    "scratch": {**network(), "filesystem": {"scratch": [{"path": "a", "literal": True}], "scratchBytes": 1 << 20,
                                            "create": ["a"]}},
    "gateway": listener(gateway=True),
    "dns": listener(dns=True),
    "a synthetic range": network(syntheticRange="198.18.0.0/15"),
    "ranges": network(allowedDomains=["10.0.0.0/8:1-2"], deniedDomains=["[::/64]:1"], searchDomains=["a.test"]),
    "origins": network(tlsTerminate={}, originCertificates=[
        {"hosts": ["a.test"], "certPath": "/proc/self/cwd/cert.pem", "keyPath": "/proc/self/cwd/key.pem"}]),
    "templates": {"templates": [POLICY], "workloads": [{"name": "a", "template": "one", "match": {"token": TOKEN}}]},
    **{f"{key} {kind}": {key: [{"name": "one", "decider": decider, **more}]}
       for key, more in [("templates", {}), ("workloads", {"match": {}})] for kind, decider in enumerate(DECIDERS)},
    "workloads": {"listeners": listener(tls=TLS)["listeners"], "workloads": [{
        **POLICY,
        "match": {"listeners": ["main"], "sources": ["::1"], "clientNames": ["a"], "userIds": [0], "user": "a",
                  "passwordHash": "sha256:" + "aF" * 32}}]},
    "no effect": {
        **network(default="deny", allowLocalBinding=True, allowMachLookup=["a.*"], allowPlaintextHeaderSet=True,
                  ruleCallbacks={}),
        "default": "deny", "allowPty": True, "allowAppleEvents": True, "enableWeakerNetworkIsolation": True,
        "bwrapPath": "/a", "socatPath": "/a", "javaAgentJarPath": "/a", "seccomp": {"applyPath": "a", "argv0": "a"},
        "ripgrep": {"command": "a", "args": ["a"], "argv0": "a"}},
    "windows": {**network(), "windows": {"backend": "mxc", "sandboxUser": "a", "sublayerGuid": UUID,
                                         "wfpSublayerGuid": UUID, "proxyPortRange": [9, 9], "srtWin": {"path": "a"}}},
}
ABSENT = object()
OF_EVERY_TYPE = [None, True, False, 1.5, "", [], {}]
SPELLINGS = ["x", "a.test", "https://a.test/", "a\0", "é" * 20, "[::1]:1", " A:b"]

# The refusals that srt-settings(5) says the schema cannot foresee: by the grammar of a string, by other keys, by files.
UNSEEN = re.compile("|".join([
    "must be a name with", "could be the path of a file", "there is no template", "needs tls.clientCaPath",
    "a label's name", "takes no port here", "needs a port from", "must be an IP address", "must be HOST",
    "expected HOST:PORT", "two ports", "parentProxy", "control character", "may not end in /",
    "needs network.tlsTerminate", "is not covered by", "must name an item of", "there is no listener",
    "needs a listener with", "No such file", "network: is required", "would protect nothing",
    "none of the shipped profiles", "cannot be a pattern",
]))


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from paths_in(inner, (*path, key))
    elif isinstance(value, list) and value:
        yield from paths_in(value[0], (*path, 0))


def value_at(document, path):
    return functools.reduce(operator.getitem, path, document)


def changed(document, path, value):
    document = copy.deepcopy(document)
    if value is ABSENT:
        del value_at(document, path[:-1])[path[-1]]
    else:
        value_at(document, path[:-1])[path[-1]] = value
    return document


def trials(sample, path):
    """Values for one place: of every type, at and past each bound, and each word that either side knows."""
    yield from [ABSENT, *OF_EVERY_TYPE]
    present = value_at(sample, path)
    if isinstance(present, dict):
        yield {**present, STRANGER: "x"}
    for form in forms(NODES.get(path, {})):
        if form.get("type") == "string":
            yield from SPELLINGS
        if "minimum" in form:
            yield from [form["minimum"] - 1, float(form["minimum"]), form["maximum"], form["maximum"] + 1, "1"]
        if "maxItems" in form and isinstance(present[0], dict):
            many = [{**present[0], "name": f"n{number}"} for number in range(form["maxItems"])]
            yield from [present + many[1:], present + many]
        if "enum" in form:
            yield from ["x", *form["enum"], *re.findall(r'"(\w+)"', check(changed(sample, path, "x")).stderr)]


@pytest.fixture
def named_files(tmp_path, monkeypatch, ca):
    (tmp_path / "cert.pem").write_bytes(ca.cert_path.read_bytes())
    (tmp_path / "key.pem").write_bytes(ca.key_path.read_bytes())
    (tmp_path / "token").write_text("made-up")
    (tmp_path / "keys.json").write_text('{"keys": []}')
    monkeypatch.chdir(tmp_path)


def test_the_samples_have_every_key_that_a_file_may_have():
    shared = [(name, 0, key) for name in ("workloads", "templates") for key in ("network", "credentials")]
    assert all(NODES[path]["$ref"] == NODES[path[2:]]["$ref"] for path in shared)
    sampled = {path for sample in SAMPLES.values() for path in paths_in(sample)}
    assert {path for path in KEYS - sampled if path[:3] not in shared} == {
        ("network", "filterRequest"), ("credentials", "inject", 0, "value")}


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_each_value_gets_the_verdict_of_the_parser(named_files, sample):
    assert (check(sample).returncode, VALIDATOR.is_valid(sample)) == (0, True), check(sample).stderr
    disputes = []
    for path in filter(None, paths_in(sample)):
        for value in trials(sample, path):
            document = changed(sample, path, value)
            parser, valid = check(document), VALIDATOR.is_valid(document)
            errors = [line for line in parser.stderr.splitlines() if not re.search("warning|ignored|never match", line)]
            excused = valid and parser.returncode == 1 and errors and all(map(UNSEEN.search, errors))
            if parser.returncode != (0 if valid else 1) and not excused:
                disputes.append((path, value, parser.stderr))
    assert disputes == []


@pytest.mark.parametrize("document", [
    network(filterRequest=True), network(tlsTerminate={}, mitmProxy={"socketPath": "/a", "domains": ["a.test"]}),
    injection(env="A", file="token", **{"as": "bearer"}), injection(env="A", user="a", **{"as": "bearer"}), [],
], ids=["a function", "two routes", "two sources", "a needless detail", "no object"])
def test_both_refuse(named_files, document):
    assert (check(document).returncode, VALIDATOR.is_valid(document)) == (1, False)


def test_a_file_may_name_its_schema(tmp_path):
    document = {"$schema": "schema.json", **yaml.safe_load((SOURCE / "docs/examples/policy.yaml").read_text())}
    (tmp_path / "s.json").write_text(json.dumps(document))
    for result in check(document), run(SRT_LAUNCH, "--settings", tmp_path / "s.json", "true", cwd=tmp_path):
        assert (result.returncode, result.stderr) == (0, "")


def examples():
    """The settings files of the tree, and the whole ones that its pages show."""
    files = [file for folder in ("docs", "packaging", "man") for file in (SOURCE / folder).rglob("*")]
    for file in [SOURCE / "README.md", *sorted(files)]:
        if file.suffix in (".md", ".scd"):
            texts = re.findall(r"^```[^\n]*\n(.*?)^```", file.read_text(), re.MULTILINE | re.DOTALL)
        else:
            texts = [file.read_text()] if file.suffix in (".json", ".yaml", ".yml") else []
        for text in texts:
            keys = r'^(network|workloads|templates):|\A\{\s*"(\$schema": "[^"]*",\s*")?network"'
            if re.search(keys, text, re.MULTILINE) and not text.startswith("$ "):
                yield file.name, yaml.safe_load(text)


def test_every_example_is_valid():
    found = list(examples())
    assert {"README.md", "srt-settings.5.scd", "appliance.yaml", "policy.yaml"} <= {name for name, _ in found}
    assert [(name, error.message) for name, document in found for error in VALIDATOR.iter_errors(document)] == []
