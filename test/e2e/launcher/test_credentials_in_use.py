"""Real clients log in with secrets that they never hold."""

import base64
import hashlib
import json
import os
import re
import shutil
import socket
from pathlib import Path

import pytest
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from support import isolation
from support.commands import ask
from support.git import GIT, GitOrigin, git
from support.waiting import PATIENCE, wait_until
from support.wire import response

pytestmark = pytest.mark.usefixtures("trusted_origins")

SECRET = "made-up-secret-0123456789"
LOGIN = base64.b64encode(f"me:{SECRET}".encode()).decode()
AWS = {"AWS_ACCESS_KEY_ID": "MADEUPKEYID0123456789", "AWS_SECRET_ACCESS_KEY": "made/up+signing/key/0123456789",
       "AWS_SESSION_TOKEN": "made-up-session-token/0123456789=="}
NETWORK = {"allowedDomains": ["origin.test", "127.0.0.1"], "tlsTerminate": {}}


def masking(*names, **keys):
    variables = [{"name": name, "mode": "mask"} for name in names]
    return {"network": NETWORK, "top": {"credentials": {"envVars": variables, **keys}}}


class PrivateGitOrigin(GitOrigin):
    def default_reply(self, request):
        if request.header("Authorization") == f"Basic {LOGIN}":
            return super().default_reply(request)
        return response('WWW-Authenticate: Basic realm="git"', status="401 Unauthorized")


def masking_file(path):
    return {"network": NETWORK, "top": {"credentials": {"files": [{"path": path, "mode": "mask"}]}}}


def test_an_empty_variable_stays_empty(box):
    box.env["TOKEN"] = ""
    assert box.ok('echo "[${TOKEN-unset}]"', **masking("TOKEN")) == "[]\n"


@pytest.mark.parametrize("pattern", ["~/.config/gh/*.yml", "~/key[12].pem"])
def test_a_masked_pattern_stops_the_launch(box, pattern):
    result = box.run("true", **masking_file(pattern))
    assert result.returncode == 1 and "never a pattern" in result.stderr


def test_what_an_editor_adds_to_a_token_file_is_not_sent(box, pose_as):
    origin = pose_as("a.example.com")
    (box.home / "token").write_text(f"\ufeff{SECRET}\r\n\n")
    settings = {**masking_file("~/token"), "network": {"allowedDomains": ["a.example.com"], "tlsTerminate": {}}}
    box.ok("""curl -sf -H "X-Key: $(grep -o 'fake[[:graph:]]*' ~/token)" https://a.example.com/""", **settings)
    assert origin.requests[0].header("X-Key") == SECRET


def test_a_host_that_only_a_rule_allows_can_get_a_secret(box, pose_as):
    origin = pose_as("a.example.com")
    box.env["TOKEN"] = SECRET
    top = {"credentials": {"envVars": [{"name": "TOKEN", "mode": "mask", "injectHosts": ["a.example.com"]}]}}
    script = 'curl -sf -H "X-Key: $TOKEN" https://a.example.com/; ! curl -sf -d x https://a.example.com/'
    box.ok(script, top=top, network={"allowRead": ["a.example.com"], "tlsTerminate": {}})
    assert [request.header("X-Key") for request in origin.requests] == [SECRET]


def test_git_pushes_with_a_masked_password(box, keep, ca, tmp_path):
    origin = keep(PrivateGitOrigin(tmp_path, tls=ca.server_context("origin.test")))
    box.env["TOKEN"] = SECRET
    box.ok(f"""git clone -q https://me:$TOKEN@origin.test:{origin.port}/repo.git; cd repo
        head -c 3000000 /dev/urandom > large; git add large
        {GIT} commit -qm pushed; git push -q""", **masking("TOKEN"))
    assert git("-C", origin.repository, "log", "-1", "--format=%s") == "pushed\n"
    assert "me:fake_value_" in (box.project / "repo/.git/config").read_text()


@pytest.mark.parametrize("box", ["root"], indirect=True)  # Node may be installed where only the caller can run it.
def test_npm_installs_with_a_token_masked_in_npmrc(box, tls_origin):
    npm = shutil.which("npm", path=isolation.callers_path())
    box.env.update(PATH=f"{os.path.dirname(npm)}:{os.environ['PATH']}", npm_config_update_notifier="false",
                   npm_config_cache=str(box.project / "cache"), npm_config_fetch_retries="0",
                   npm_config_globalconfig=os.devnull)  # A cafile there would replace the sandbox's roots.
    release = {"name": "library", "version": "1.0.0"}
    box.host(f"""cd ../other; mkdir package; echo '{json.dumps(release)}' > package/package.json
        echo 'module.exports = 42' > package/index.js; tar czf library.tgz package""")
    archive, registry = (box.other / "library.tgz").read_bytes(), tls_origin.url(host="origin.test")
    release["dist"] = {"tarball": registry + "library.tgz", "shasum": hashlib.sha1(archive).hexdigest()}
    index = {"name": "library", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}
    tls_origin.reply("/library", response("Content-Type: application/json", body=json.dumps(index).encode()))
    tls_origin.reply("/library.tgz", response(body=archive))
    (box.home / ".npmrc").write_text(f"registry={registry}\n{registry.removeprefix('https:')}:_authToken={SECRET}\n")

    settings = masking(files=[{"path": "~/.npmrc", "mode": "mask", "extract": r"_authToken=(\S+)"}])
    output = box.ok("""echo {} > package.json; npm install --no-audit library >&2
        node -p 'require("library")'; cat ~/.npmrc""", **settings)
    assert output.startswith("42\nregistry=") and "_authToken=fake_value_" in output
    assert [(request.target, request.header("Authorization")) for request in tls_origin.requests] == [
        ("/library", f"Bearer {SECRET}"), ("/library.tgz", f"Bearer {SECRET}")]


def is_signed_with_the_real_key(request):
    scope, names, signature = re.fullmatch(r"AWS4-HMAC-SHA256 Credential=(\S+), SignedHeaders=(\S+), Signature=(\w+)",
                                           request.header("Authorization")).groups()
    key_id, _, region, service, _ = scope.split("/")
    signer = (S3SigV4Auth if service == "s3" else SigV4Auth)(Credentials(*AWS.values()), service, region)
    copy = AWSRequest(request.method, f"https://{request.header('Host')}{request.target}", data=request.body,
                      headers={name: request.header(name) for name in names.split(";")})
    copy.context["timestamp"] = request.header("X-Amz-Date")
    wanted = signer.signature(signer.string_to_sign(copy, signer.canonical_request(copy)), copy)
    return (key_id, request.header("X-Amz-Security-Token"), signature) == (
        AWS["AWS_ACCESS_KEY_ID"], AWS["AWS_SESSION_TOKEN"], wanted) and "x-amz-security-token" in names


AWS_CLIENT = """
import botocore.session, os
assert os.environ["AWS_SECRET_ACCESS_KEY"].startswith("fake_value_")
s3, functions = (botocore.session.get_session().create_client(name, "eu-west-1", endpoint_url=os.environ["ORIGIN"])
                 for name in ("s3", "lambda"))
s3.get_object(Bucket="bucket", Key="a b//\\u00e9+c", VersionId="1 2+3")
functions.invoke(FunctionName="name:1", Payload=os.environ["AWS_ACCESS_KEY_ID"])
"""


def test_botocore_requests_verify_with_the_real_key(box, tls_origin):
    box.env.update(AWS, ORIGIN=tls_origin.url("", host="origin.test"), AWS_EC2_METADATA_DISABLED="true")
    result = box.execute(box.argv("/usr/bin/python3", "-c", AWS_CLIENT, **masking(*AWS)))
    assert result.returncode == 0, result.stderr
    assert [is_signed_with_the_real_key(request) for request in tls_origin.requests] == [True, True]
    assert tls_origin.requests[1].body.startswith(b"fake_value_")


def test_botocore_signs_with_the_keys_of_a_masked_profile(box, tls_origin):
    profiles = {"default": dict.fromkeys(list(AWS)[:2], "of-another-profile"), "work": AWS}
    (box.home / "keys").write_text("".join(
        f"[{profile}]\n" + "".join(f"{name.lower()} = {value}\n" for name, value in keys.items())
        for profile, keys in profiles.items()))
    box.env.update(AWS_SHARED_CREDENTIALS_FILE=f"{box.home}/keys", AWS_PROFILE="work", AWS_EC2_METADATA_DISABLED="true")
    client = ("import botocore.session, sys; botocore.session.get_session()"
              ".create_client('s3', 'eu-west-1', endpoint_url=sys.argv[1]).get_object(Bucket='b', Key='k')")
    files = [{"path": "~/keys", "mode": "mask", "extract": r"^aws_\w+ = (.+)$"}]
    result = box.execute(box.argv("/usr/bin/python3", "-c", client, tls_origin.url("", host="origin.test"),
                                  **masking(files=files)))
    assert (result.returncode, result.stderr) == (0, "")
    assert [is_signed_with_the_real_key(request) for request in tls_origin.requests] == [True]


def test_the_password_of_a_url_is_decoded_only_for_a_login_and_hidden_in_both_forms(box, tls_origin):
    stored, meant = "made%40up%2Fpassword", "made@up/password"
    box.env["URL"] = url = tls_origin.url(host=f"me:{stored}@origin.test")
    tls_origin.reply("/", response(body=base64.b64encode(f"{stored} {meant}".encode())))
    settings = masking(envVars=[{"name": "URL", "mode": "mask", "extract": "me:([^@]+)"}])
    assert "password" not in box.ok('curl -sS -H "X-Url: $URL" "$URL" | base64 -d', **settings)
    login = base64.b64decode(tls_origin.requests[0].header("Authorization").removeprefix("Basic "))
    assert (login.decode(), tls_origin.requests[0].header("X-Url")) == (f"me:{meant}", url)


def test_an_update_changes_the_policy_for_presigned_requests(box, tls_origin, keep):
    ours, theirs = (keep(end) for end in socket.socketpair())
    box.env.update(AWS)
    url = tls_origin.url("/?X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Signature=0&X-Amz-Credential=$AWS_ACCESS_KEY_ID"
                         "%2F20240101%2Feu-west-1%2Fs3%2Faws4_request", host="origin.test")
    script = f"""while read -r; do curl -s -o /dev/null -w '%{{http_code}}\\n' "{url}"; done"""
    process = box.spawn(box.argv("--control-fd", str(theirs.fileno()), "-c", script, **masking(*AWS)),
                        pass_fds=[theirs.fileno()])
    assert ask(process) == "403"
    for credentials, want in [({"sigv4": {"presigned": "passthrough"}}, "200"), ({}, "403")]:
        ours.sendall(json.dumps({**json.loads(box.settings.read_text()), "credentials": credentials}).encode() + b"\n")
        wait_until(lambda: ask(process) == want)


def echo_login(request, connection):
    login = request.header("Authorization")
    connection.send(response(f"X-Seen: {login}", body=f"seen {login}\n".encode()))


@pytest.mark.parametrize("option, real, stand_in", [
    ('-H "Authorization: Bearer $TOKEN"', f"Bearer {SECRET}", "Bearer $TOKEN"),
    ("-u me:$TOKEN", f"Basic {LOGIN}", "Basic $(printf me:$TOKEN | base64 -w0)")], ids=["bearer", "basic"])
def test_an_echoed_secret_comes_back_as_its_sentinel(box, tls_origin, option, real, stand_in):
    box.env["TOKEN"] = SECRET
    tls_origin.reply("/", echo_login)
    sent, *lines = box.ok(f"echo {stand_in}; curl -si {option} {tls_origin.url(host='origin.test')}",
                          **masking("TOKEN")).splitlines()
    assert tls_origin.requests[0].header("Authorization") == real
    assert f"X-Seen: {sent}" in lines and lines[-1] == f"seen {sent}"


SCENARIO = """
curl -si -H "Authorization: Bearer $TOKEN" -d @token {url}; curl -si -u me:$TOKEN {url}
curl -si -H "Authorization: $(cat two-lines | head -1)" {url}; curl -si -u me:$TOKEN https://refused.test/$TOKEN
echo > token; env; grep -ras '' . $TMPDIR /dev/shm /dev/srt-*
cat /proc/[0-9]*/{{environ,cmdline,status}} /proc/[0-9]*/task/*/environ /proc/1/{{root,cwd}}/{{.,$PWD}}/token
echo; echo finished; read -r"""


@pytest.mark.parametrize("is_shared", [False, True], ids=["private", "shared"])
def test_real_values_appear_nowhere(box, tls_origin, share, is_shared):
    secrets = {name: f"made-up-{name}-0123456789" for name in ("denied", "file", "lines")}
    box.env.update(TOKEN=SECRET, DENIED=secrets["denied"], TMPDIR=str(box.other))
    box.host(f"echo {secrets['file']} > token; printf '{secrets['lines']}\\nmore' > two-lines")
    tls_origin.reply("/", echo_login)
    settings = masking("TOKEN", files=[{"path": "token", "mode": "mask", "injectInto": ["body"]},
                                       {"path": "two-lines", "mode": "mask"}])
    settings["top"]["credentials"]["envVars"].append({"name": "DENIED", "mode": "deny"})
    dry_run = box.execute(box.argv("--dry-run", "true", **settings))
    assert f"masked    {box.project}/token" in dry_run.stdout

    roots = ["--upstream-ca", box.project / "roots.pem"]
    shared = share("origin.test", network={"tlsTerminate": {}}, flags=roots) if is_shared else None
    log, violations = box.root / "log", box.other / "violations"
    with log.open("w") as output:
        script = SCENARIO.format(url=tls_origin.url(host="origin.test"))
        argv = (shared or box).argv("--debug", "--violations", str(violations), "-c", script, **settings)
        process = box.spawn(argv, stdout=output, stderr=output)
    wait_until(lambda: b"\nfinished\n" in log.read_bytes())
    ours = {process.pid: "srt-launch", **box.children(process.pid)}
    assert is_shared or "srt-proxy" in ours.values()
    places = {"dry run": (dry_run.stdout + dry_run.stderr).encode()}
    for pid in ours:
        assert Path(f"/proc/{pid}/environ").stat().st_uid == 0  # Only so if it is not dumpable, or root's anyway.
        places.update({(pid, name): Path(f"/proc/{pid}/{name}").read_bytes() for name in ("environ", "cmdline")})
    places.update({path: path.read_bytes() for path in box.other.rglob("*") if path.is_file()})
    process.communicate("\n", timeout=PATIENCE)
    places.update(log=log.read_bytes(), violations=violations.read_bytes())
    if shared:  # Only such a proxy has metrics and an audit log.
        wait_until(lambda: all(host in str(shared.audit()) for host in ("origin.test", "refused.test")))
        places.update(audit=str(shared.audit()).encode(), metrics=shared.scrape().body,
                      messages="".join(shared.log).encode())
        assert b"srt_proxy_" in places["metrics"]

    assert [request.body.decode() for request in tls_origin.requests] == [secrets["file"], ""]
    assert b"[SandboxDebug]" in places["log"] and b"refused.test" in places["violations"]
    assert [(place, secret) for place, content in places.items() for secret in (SECRET, LOGIN, *secrets.values())
            if secret.encode() in content] == []
