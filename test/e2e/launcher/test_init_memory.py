"""The sandbox's process 1 is forked from the launcher, and keeps none of its secrets."""

import base64
import json
import secrets

import pytest
from support.memory import holds, init_of, memory_of

pytestmark = pytest.mark.weighs_memory

NETWORK = {"allowedDomains": ["a.test"], "tlsTerminate": {}}
WAIT = "echo up; read -r"


def assert_forgotten(box, process, values):
    memory = memory_of(init_of(process.pid))
    assert holds(memory, str(box.project))
    assert [name for name, value in values.items() if holds(memory, value)] == []


def jwt(claim, signature):
    parts = (json.dumps(part).encode() for part in ({"alg": "HS256"}, {"sub": "me", "key": claim}))
    return ".".join([*(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts), signature])


@pytest.mark.parametrize("flags", [None, [], ["--proxy-policy"]], ids=["private", "shared", "lent policy"])
def test_init_keeps_no_credential(box, share, flags):
    values = {name: secrets.token_hex(20) for name in (
        "MASKED", "DENIED", "PART", "whole", "extracted", "far in", "unmatched", "claim", "signature", "token")}
    values.update(SHORT=secrets.token_hex(6), LONG=secrets.token_hex(20))
    box.env.update({name: values[name] for name in ("MASKED", "DENIED", "SHORT")}, LONG=values["LONG"] * 100,
                   PART=f"db://me:{values['PART']}@host", JWT=jwt(values["token"], "c2ln"))
    contents = {"whole": values["whole"], "unmatched": values["unmatched"],
                "extracted": f"key={values['extracted']}\n" + "filler\n" * 50_000 + f"key={values['far in']}\n",
                "jwt": f"token: {jwt(values['claim'], values['signature'])}\n"}
    for name, content in contents.items():
        (box.project / name).write_text(content)
    credentials = {
        "envVars": [*({"name": name, "mode": "mask"} for name in ("MASKED", "SHORT", "LONG")),
                    {"name": "DENIED", "mode": "deny"}, {"name": "PART", "mode": "mask", "extract": "me:(.*)@"},
                    {"name": "JWT", "mode": "mask", "decode": "jwt"}],
        "files": [{"path": "whole", "mode": "mask"}, {"path": "extracted", "mode": "mask", "extract": r"key=(\S+)"},
                  {"path": "unmatched", "mode": "mask", "extract": "key=(.+)", "onExtractNoMatch": "deny"},
                  {"path": "jwt", "mode": "mask", "decode": "jwt", "maskClaims": ["key"]}]}
    launcher = box if flags is None else share("a.test", network={"tlsTerminate": {}})
    argv = launcher.argv(*flags or [], "-c", WAIT, network=NETWORK, top={"credentials": credentials})
    process = box.spawn_until_up(argv)
    assert holds(memory_of(process.pid), values["MASKED"])  # The launcher does, so the search can find one.
    assert_forgotten(box, process, values)


@pytest.mark.parametrize("variable, form", [
    (None, "http://me:{}@127.0.0.1:9"),
    ("HTTPS_PROXY", "http://me:{}@127.0.0.1:9"),
    ("npm_config_proxy", "http://me:{}@127.0.0.1:9"),
    ("CLOUDSDK_PROXY_PASSWORD", "{}"),
    ("MAVEN_OPTS", "-Xmx1g -Dhttps.proxyPassword={}"),
])
def test_init_keeps_no_password_of_a_parent(box, variable, form):
    password = secrets.token_hex(20)
    box.env.update({variable: form.format(password)} if variable else {})
    network = {} if variable else {"parentProxy": {"http": form.format(password)}}
    assert_forgotten(box, box.start(WAIT, network=network), {"password": password})
