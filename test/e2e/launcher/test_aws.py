"""AWS clients work with keys that they never hold, and print why they are refused."""

import json
import os
import shutil

import pytest
from support.aws import KEYS, UNSIGNED_CHUNKS, Aws, is_signed, sha256, signature
from support.commands import ask
from support.programs import SOURCE, output_of, public_directory

pytestmark = [pytest.mark.usefixtures("trusted_origins"), pytest.mark.parametrize("box", ["ordinary"], indirect=True)]

REASON = 'Ask "Zoë" & co: 100% </Message>'
SHOWN = 'Ask "Zoë" & co: 100% /Message'


def masked(**network):
    return {"network": {"allowedDomains": ["origin.test", "127.0.0.1"], "tlsTerminate": {}, **network},
            "top": {"credentials": {"envVars": [{"name": name, "mode": "mask"} for name in KEYS]}}}


@pytest.fixture
def aws(box, keep, ca):
    service = keep(Aws(ca.server_context("origin.test")))
    box.env.update(KEYS, AWS_REGION="eu-west-1", AWS_DEFAULT_REGION="eu-west-1", AWS_EC2_METADATA_DISABLED="true",
                   AWS_ENDPOINT_URL=service.url("", host="origin.test"))
    return service


@pytest.fixture(scope="session")
def sdk():
    """A copy that any user can read of the packages that `./dev test` installs."""
    with public_directory() as directory:
        shutil.copytree(SOURCE / "build-aws-sdk/node_modules", directory / "node_modules",
                        ignore=shutil.ignore_patterns("dist-types", "dist-es"))
        output_of("chmod", "-R", "a+rX", directory)
        yield directory / "node_modules"


SDK_PRELUDE = """
const fs = require("fs"), {S3} = require("@aws-sdk/client-s3"), {Upload} = require("@aws-sdk/lib-storage");
const {SQS} = require("@aws-sdk/client-sqs"), {STS} = require("@aws-sdk/client-sts");
const s3 = new S3({forcePathStyle: true});
const upload = (Key) => s3.putObject({Bucket: "b", Key, Body: fs.createReadStream("data")});
"""


def node(box, sdk, script, **settings):
    box.env.update(NODE_PATH=str(sdk), SCRIPT=f"{SDK_PRELUDE}(async () => {{{script}}})()")
    return box.ok('node -e "$SCRIPT"', **settings)


def test_the_sdk_uploads_and_calls_with_keys_that_it_never_holds(box, aws, sdk):
    data = os.urandom(6 << 20)
    (box.project / "data").write_bytes(data)
    output = node(box, sdk, """
        await upload("a b//é+c=(1)");
        await new Upload({client: s3, params: {Bucket: "b", Key: "parts", Body: fs.createReadStream("data")}}).done();
        await s3.putObject({Bucket: "b", Key: "env", Body: JSON.stringify(process.env)});
        console.log((await new SQS().listQueues({})).QueueUrls[0], (await new STS().getCallerIdentity({})).Account);
        console.log(process.env, fs.readFileSync("/proc/self/environ", "latin1"))""", **masked())
    assert output.startswith("jobs 42\n")
    assert aws.requests[0].header("X-Amz-Content-Sha256") == UNSIGNED_CHUNKS
    assert aws.objects["/b/a b//é+c=(1)"] == aws.objects["/b/parts"] == data
    assert [value for value in KEYS.values() if value in output] == []


def test_the_sdk_prints_the_reason_for_a_refusal(box, aws, sdk):
    (box.project / "data").write_bytes(bytes(1 << 20))
    output = node(box, sdk, """
        for (const call of [() => s3.deleteObject({Bucket: "b", Key: "k"}), () => upload("k"),
                            () => new SQS().listQueues({}), () => new STS().getCallerIdentity({})])
            await call().catch(error => console.log(`${error.name}: ${error.message}`))""",
                  **masked(denyWrite=[{"path": "origin.test/**", "reason": REASON}]))
    names = ["AccessDenied", "AccessDenied", "AccessDeniedException", "AccessDenied"]
    assert output.splitlines() == [f"{name}: {SHOWN}" for name in names]
    assert aws.requests == []


OTHER_PROTOCOLS = """
import botocore.exceptions, botocore.session, os
for name, call in [("ec2", "describe_regions"), ("route53", "list_hosted_zones"), ("lambda", "list_functions"),
                   ("dynamodb", "list_tables"), ("iam", "list_users")]:
    client = botocore.session.get_session().create_client(name, endpoint_url=os.environ["AWS_ENDPOINT_URL"])
    try:
        getattr(client, call)()
    except botocore.exceptions.ClientError as error:
        print(error.response["Error"]["Message"])
"""


def test_botocore_finds_the_reason_in_each_protocol(box, aws):
    reads, writes = ([{"path": path, "reason": REASON}] for path in ("origin.test/20*/**", "origin.test/**"))
    assert box.python(OTHER_PROTOCOLS, **masked(denyRead=reads, denyWrite=writes)).splitlines() == [SHOWN] * 5


class Signer:
    """Has curl in one sandbox send requests that were signed out here with its sentinels."""

    def __init__(self, box, aws):
        self.aws = aws
        script = 'echo up; echo $AWS_ACCESS_KEY_ID $AWS_SECRET_ACCESS_KEY; while read -r; do curl -K request; done'
        self.process, self.file = box.start(script, **masked()), box.project / "request"
        self.key_id, self.secret = self.process.stdout.readline().split()

    def send(self, service, target, form, *options, body=b"", **headers):
        """Returns what arrived. `body` is only signed: `options` say what to send."""
        scope = f"20300101/eu-west-1/{service}/aws4_request"
        # The proxy spells the host differently, which must not keep it from reading the client's signature.
        headers = {"host": f"ORIGIN.test:{self.aws.port}", "x-amz-date": "20300101T000000Z",
                   **{name.replace("_", "-"): value for name, value in headers.items()}}
        proof = signature(self.secret, scope, "PUT", *form, headers, headers.get("x-amz-content-sha256", sha256(body)))
        headers["authorization"] = (f"AWS4-HMAC-SHA256 Credential={self.key_id}/{scope}, "
                                    f"SignedHeaders={';'.join(sorted(headers))}, Signature={proof}")
        self.file.write_text("\n".join([
            "silent", "http1.1", "path-as-is", "request PUT", "output /dev/null", r'write-out "%{http_code}\n"',
            f"url {self.aws.url(target, 'origin.test')}", *options,
            *(f"header {json.dumps(f'{name}: {value}')}" for name, value in headers.items())]))
        self.aws.reply(target.partition("?")[0], b"HTTP/1.1 204 No Content\r\n\r\n")
        assert ask(self.process) == "204"
        return self.aws.requests[-1]


def test_the_clients_signature_shows_its_form_of_the_target(box, aws):
    signer = Signer(box, aws)
    target = "/a%20b//./c:%2f?z=1+2&a=%7e"
    paths = ["/a%20b//./c:%2f", "/a%20b//./c%3A%2F", "/a%20b//./c%3A/", "/a%2520b//./c%3A%252f", "/a%20b/c:%2f",
             "/a%2520b/c%3A%252f", "/a%2520b//c%3A%252f", "/a%2520b/c%253A%252F"]
    queries = ["a=~&z=1%202", "a=~&z=1%2B2", "a=%7e&z=1+2", "z=1+2&a=%7e"]
    for service in ("s3", "execute-api"):
        for form in zip(paths, queries * 2):
            arrived = signer.send(service, target, form, "data text", body=b"text", accept_encoding="gzip")
            assert arrived.target == target and is_signed(arrived, form), form


def test_a_signature_that_fits_no_form_gets_the_services(box, aws):
    signer = Signer(box, aws)
    for service in ("s3", "s3express", "s3-outposts", "s3-object-lambda", "execute-api", "es"):
        assert is_signed(signer.send(service, "/a%20b//c:d?q=1+2", ("/wrong", ""))), service


def test_headers_for_one_hop_may_be_signed(box, aws):
    signer, chunks = Signer(box, aws), "4\r\ntext\r\n0\r\nx-amz-checksum-crc32:O4unxw==\r\n\r\n"
    for framing in ({"transfer_encoding": "chunked"}, {"content_length": str(len(chunks))}):
        arrived = signer.send("s3", "/b/k", ("/b/k", ""), f"data-binary {json.dumps(chunks)}", expect="100-continue",
                              connection="keep-alive", x_amz_content_sha256=UNSIGNED_CHUNKS, **framing)
        assert is_signed(arrived) and arrived.body.decode() == chunks


def test_a_body_with_a_declared_hash_may_exceed_what_can_be_buffered(box, aws):
    data = bytes(65 << 20)
    (box.project / "data").write_bytes(data)
    arrived = Signer(box, aws).send("s3", "/b/k", ("/b/k", ""), "upload-file data", x_amz_content_sha256=sha256(data))
    assert is_signed(arrived) and len(arrived.body) == len(data)
