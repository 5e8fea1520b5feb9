"""A stand-in for AWS that verifies each signature as the services do, and keeps what S3 is given."""

import base64
import hashlib
import hmac
import io
import posixpath
import re
import zlib
from urllib.parse import parse_qsl, quote, unquote

from .servers import Origin
from .wire import response

KEYS = {"AWS_ACCESS_KEY_ID": "MADEUPKEYID0123456789", "AWS_SECRET_ACCESS_KEY": "made/up+signing/key/0123456789",
        "AWS_SESSION_TOKEN": "made-up-session-token/0123456789=="}
UNSIGNED_CHUNKS = "STREAMING-UNSIGNED-PAYLOAD-TRAILER"
AUTHORIZATION = r"AWS4-HMAC-SHA256 Credential=([^/]+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def signature(secret, scope, method, path, query, headers, payload):
    """`path` and `query` are canonical already, and `headers` has the signed ones, in lower case."""
    lines = "".join(f"{name}:{value}\n" for name, value in sorted(headers.items()))
    canonical = "\n".join([method, path, query, lines, ";".join(sorted(headers)), payload])
    text = "\n".join(["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(canonical.encode())])
    key = f"AWS4{secret}".encode()
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


def is_signed(request, form=None):
    """With the real keys. `form` is the canonical path and query, if not the service's own."""
    key_id, scope, names, theirs = re.fullmatch(AUTHORIZATION, request.header("Authorization")).groups()
    path, _, query = request.target.partition("?")
    pairs = sorted((quote(key, ""), quote(value, "")) for key, value in parse_qsl(query, keep_blank_values=True))
    path = quote(unquote(path) if scope.split("/")[2].startswith("s3") else posixpath.normpath(path))
    headers = {name: request.header(name) for name in names.split(";")}
    payload = request.header("X-Amz-Content-Sha256") or sha256(request.body)
    ours = signature(KEYS["AWS_SECRET_ACCESS_KEY"], scope, request.method,
                     *(form or (path, "&".join(map("=".join, pairs)))), headers, payload)
    return (payload in (UNSIGNED_CHUNKS, "UNSIGNED-PAYLOAD", sha256(request.body)) and theirs == ours and
            (key_id, headers["x-amz-security-token"]) == (KEYS["AWS_ACCESS_KEY_ID"], KEYS["AWS_SESSION_TOKEN"]))


def content_of(request):
    if request.header("X-Amz-Content-Sha256") != UNSIGNED_CHUNKS:
        return request.body
    body, chunks = io.BytesIO(request.body), []
    while size := int(body.readline(), 16):
        chunks.append(body.read(size))
        assert body.readline() == b"\r\n"
    content = b"".join(chunks)
    name, _, checksum = body.readline().strip().partition(b":")
    assert name.decode() == request.header("X-Amz-Trailer")
    assert name != b"x-amz-checksum-crc32" or base64.b64decode(checksum) == zlib.crc32(content).to_bytes(4, "big")
    return content


class Aws(Origin):
    """S3 by path, with its `objects`, and as much of SQS and STS as to list queues and name the caller."""

    def __init__(self, tls):
        self.objects, self._parts = {}, {}
        super().__init__(tls=tls)

    def default_reply(self, request):
        if not is_signed(request):
            return response(status="403 Forbidden", body=b"<Error><Code>SignatureDoesNotMatch</Code></Error>")
        return response('ETag: "0"', body=self._answer(request).encode())

    def _answer(self, request):
        if request.header("X-Amz-Target"):
            return '{"QueueUrls": ["jobs"]}'
        if request.target == "/":
            return ("<GetCallerIdentityResponse><GetCallerIdentityResult><Account>42</Account>"
                    "</GetCallerIdentityResult></GetCallerIdentityResponse>")
        path, _, query = request.target.partition("?")
        key, query = unquote(path), dict(parse_qsl(query, keep_blank_values=True))
        if "uploads" in query:
            return "<InitiateMultipartUploadResult><UploadId>a+b/c</UploadId></InitiateMultipartUploadResult>"
        if "partNumber" in query:
            self._parts.setdefault(key, {})[int(query["partNumber"])] = content_of(request)
        elif "uploadId" in query:
            self.objects[key] = b"".join(part for _, part in sorted(self._parts.pop(key).items()))
            return "<CompleteMultipartUploadResult><ETag>0</ETag></CompleteMultipartUploadResult>"
        else:
            self.objects[key] = content_of(request)
        return ""
