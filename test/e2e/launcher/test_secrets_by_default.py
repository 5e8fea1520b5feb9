"""With no more than `mode: mask`, the clients that people use never come to hold the real value."""

import gzip
import json

import pytest
from support.servers import Origin
from support.wire import LAST_CHUNK, chunk, response

pytestmark = pytest.mark.usefixtures("trusted_origins")

HOST, SECRET = "origin.test", "made/up+secret/0123456789=="
STORED = gzip.compress(b"nothing secret\n" * 1000)


def masked(*allowed, name="TOKEN", **entry):
    return {"network": {"allowedDomains": [*(allowed or [HOST]), "127.0.0.1"], "tlsTerminate": {}},
            "top": {"credentials": {"envVars": [{"name": name, "mode": "mask", **entry}]}}}


class Api(Origin):
    """Repeats the login in JSON, compressed if that is welcome, and streams a prompt back in pieces as a model does."""

    def default_reply(self, request):
        if request.target == "/stored":
            return response("Content-Encoding: gzip", body=STORED)
        if request.target == "/model":
            pieces = (b"data: %s\n" % request.body[at:at + 4] for at in range(0, len(request.body), 4))
            return response("Transfer-Encoding: chunked", body=None) + b"".join(map(chunk, pieces)) + LAST_CHUNK
        body = json.dumps({"login": request.header("Authorization")}).replace("/", "\\/").encode()
        if request.target == "/stubborn" or "gzip" in (request.header("Accept-Encoding") or ""):
            return response("Content-Encoding: gzip", body=gzip.compress(body))
        return response(body=body)


@pytest.fixture
def api(box, keep, ca):
    origin = keep(Api(tls=ca.server_context(HOST, "127.0.0.1")))
    box.env.update(TOKEN=SECRET, API=origin.url("", host=HOST))
    return origin


CLIENTS = {
    "requests": ("/usr/bin/python3 -c", """
import json, os, requests
token = os.environ["TOKEN"]
call = lambda path, body="": requests.post(os.environ["API"] + path, body, headers={"Authorization": token})
print(json.dumps([token, call("/echo").json()["login"], call("/stubborn").status_code, call("/stored").text,
                  call("/model", token).text]))"""),
    "fetch": ("node --input-type=module -e", """
const token = process.env.TOKEN;
const call = (path, body) => fetch(process.env.API + path, {method: "POST", body, headers: {Authorization: token}});
console.log(JSON.stringify([token, (await (await call("/echo")).json()).login, (await call("/stubborn")).status,
                            await (await call("/stored")).text(), await (await call("/model", token)).text()]))"""),
}


@pytest.mark.parametrize("command, script", CLIENTS.values(), ids=CLIENTS)
def test_a_client_with_default_options_sees_only_the_sentinel(box, api, command, script):
    box.env["SCRIPT"] = script
    token, echoed, stubborn, stored, streamed = json.loads(box.ok(f'{command} "$SCRIPT"', **masked()))
    assert [request.header("Authorization") for request in api.requests] == [SECRET] * 4
    assert token.startswith("fake_value_") and echoed == token
    assert (stubborn, stored) == (502, gzip.decompress(STORED).decode())
    assert "".join(line.removeprefix("data: ") for line in streamed.splitlines()) == token


def test_a_secret_that_ends_in_a_blank_is_hidden_without_it(box, api):
    box.env["TOKEN"] = SECRET + " "
    assert "fake_value_" in box.ok('curl -s -H "Authorization: $TOKEN" $API', **masked())


def test_a_stored_gzip_object_is_saved_byte_for_byte(box, api):
    box.ok("curl -sf -o stored $API/stored", **masked())
    assert (box.project / "stored").read_bytes() == STORED


def test_with_no_hosts_named_the_one_allowed_name_gets_it_and_no_address_does(box, api):
    box.ok(f'for url in $API {api.url()}; do curl -s --noproxy "" -H "Authorization: $TOKEN" $url; done', **masked())
    assert [request.header("Authorization") == SECRET for request in api.requests] == [True, False]


@pytest.mark.parametrize("allowed", [[HOST, "other.test"], ["*.origin.test"]], ids=["two names", "a wildcard"])
def test_a_launch_stops_if_the_hosts_would_be_a_guess(box, api, allowed):
    result = box.run("touch ran", **masked(*allowed))
    assert result.returncode == 1 and not (box.project / "ran").exists()
    assert "TOKEN" in result.stderr and '"injectHosts": ["HOST"]' in result.stderr


def test_a_launch_stops_if_only_rules_allow_hosts(box, api):
    result = box.run("true", **{**masked(), "network": {"allowedDomains": [], "allowRead": [HOST], "tlsTerminate": {}}})
    assert result.returncode == 1 and '"injectHosts": ["HOST"]' in result.stderr


@pytest.mark.parametrize("name, credentials", [
    ("AWS_SECRET_ACCESS_KEY", {}),
    ("KEY", {"awsPairs": [{"accessKeyIdVar": "ID", "secretAccessKeyVar": "KEY"}]}),
], ids=["by its name", "in a pair"])
def test_an_aws_secret_key_is_never_sent(box, api, name, credentials):
    key_id = "ID" if credentials else "AWS_ACCESS_KEY_ID"
    box.env.update({name: SECRET, key_id: "MADEUPKEYID0123456789"})
    settings = masked(name=name, injectHosts=[HOST], injectInto=["headers", "body"])
    settings["top"]["credentials"].update(credentials)
    settings["top"]["credentials"]["envVars"].append({"name": key_id, "mode": "mask"})
    box.ok(f'curl -s -H "Authorization: ${name}" -d "${name}" $API', **settings)
    assert api.requests[0].header("Authorization") == api.requests[0].body.decode() != SECRET


def test_an_aws_secret_key_in_a_masked_profile_is_never_sent(box, api):
    (box.project / "profile").write_text(f"[default]\naws_secret_access_key = {SECRET}\ntoken = another-made-up-one\n")
    settings = masked()
    settings["top"]["credentials"]["files"] = [
        {"path": "profile", "mode": "mask", "extract": r"= (\S+)", "injectInto": ["body"]}]
    result = box.run("curl -s --data-binary @profile $API", **settings)
    assert result.returncode == 0 and "its id is not" in result.stderr
    assert b"token = another-made-up-one" in api.requests[0].body and SECRET.encode() not in api.requests[0].body


def test_a_value_in_which_nothing_is_found_to_mask_is_denied_with_a_warning(box, api):
    result = box.run("echo ${TOKEN-unset}", **masked(extract="key=(.*)"))
    assert result.stdout == "unset\n" and "the command does not get it" in result.stderr
