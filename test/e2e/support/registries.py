"""Just enough of the public package registries, as functions from a request's path to a body or None."""

import base64
import functools
import hashlib
import io
import json
import tarfile
import urllib.parse
import zipfile
from pathlib import Path

from .wire import response


def serve(origin, registry):
    def reply(request):
        body = registry(urllib.parse.unquote(request.target.partition("?")[0]))
        if body is None:
            return response(status="404 Not Found")
        kind = "text/html" if body.startswith(b"<a ") else "application/json" if body.startswith(b"{") else "x/y"
        whole = response(f"Content-Type: {kind}", body=body)
        return whole.removesuffix(body) if request.method == "HEAD" else whole

    origin.default_reply = reply
    return origin


def zip_of(files):
    with io.BytesIO() as buffer:
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return buffer.getvalue()


@functools.cache
def tarball_of(directory, top):
    with io.BytesIO() as buffer:
        with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
            archive.add(directory, top, filter=lambda each: None if "/node_modules" in each.name else each)
        return buffer.getvalue()


def npm(project):
    """Serves the packages that are installed in `project`."""
    installed = json.loads((project / "package-lock.json").read_text())["packages"]

    def version_in(place):
        digest = base64.b64encode(hashlib.sha512(tarball_of(project / place, "package")).digest()).decode()
        dist = {"tarball": f"https://registry.npmjs.org/{place}.tgz", "integrity": f"sha512-{digest}"}
        return {**json.loads((project / place / "package.json").read_text()), "dist": dist}

    def registry(path):
        if path.endswith(".tgz"):
            return tarball_of(project / path[1:].removesuffix(".tgz"), "package")
        places = [place for place in installed if place.endswith("node_modules" + path) and (project / place).exists()]
        versions = {each["version"]: each for each in map(version_in, places)}
        times = dict.fromkeys([*versions, "modified"], "2020-01-01T00:00:00Z")
        document = {"name": path[1:], "versions": versions, "time": times}
        return json.dumps({**document, "dist-tags": {"latest": max(versions)}}).encode() if versions else None

    return registry


def pypi():
    name, info = "greeting-1.0-py3-none-any.whl", "greeting-1.0.dist-info"
    files = {
        "greeting.py": "TEXT = 'hello'",
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    link = f'<a href="https://files.pythonhosted.org/packages/{name}">{name}</a>'
    return {"/simple/greeting/": link.encode(), f"/packages/{name}": zip_of(files)}.get


GO_MODULE = {"go.mod": "module example.com/greeting\n", "g.go": 'package greeting\nconst Text = "hello"\n'}
GO_FILES = {f"example.com/greeting@v1.0.0/{name}": text for name, text in GO_MODULE.items()}


def go_proxy():
    base = "/example.com/greeting/@v/v1.0.0"
    info = b'{"Version": "v1.0.0"}'
    return {f"{base}.mod": GO_MODULE["go.mod"].encode(), f"{base}.zip": zip_of(GO_FILES), f"{base}.info": info}.get


def go_sum():
    """Spares go the database of sums, whose signature no mock can make."""

    def digest(files):
        lines = "".join(f"{hashlib.sha256(files[name].encode()).hexdigest()}  {name}\n" for name in sorted(files))
        return "h1:" + base64.b64encode(hashlib.sha256(lines.encode()).digest()).decode()

    module = "example.com/greeting v1.0.0"
    return f"{module} {digest(GO_FILES)}\n{module}/go.mod {digest({'go.mod': GO_MODULE['go.mod']})}\n"


def crates_io(directory):
    (directory / "src").mkdir()
    (directory / "Cargo.toml").write_text('[package]\nname = "greeting"\nversion = "1.0.0"\n')
    (directory / "src/lib.rs").write_text('pub const TEXT: &str = "hello";')
    crate = tarball_of(directory, "greeting-1.0.0")
    entry = {
        "name": "greeting",
        "vers": "1.0.0",
        "deps": [],
        "features": {},
        "cksum": hashlib.sha256(crate).hexdigest(),
    }
    return {
        "/config.json": b'{"dl": "https://static.crates.io/crates"}',
        "/gr/ee/greeting": json.dumps(entry).encode(),
        "/crates/greeting/1.0.0/download": crate,
    }.get


def maven_central(path):
    """Serves Debian's repository."""
    file = Path("/usr/share/maven-repo") / path.removeprefix("/maven2/").removesuffix(".sha1")
    if not file.is_file():
        return None
    return hashlib.sha1(file.read_bytes()).hexdigest().encode() if path.endswith(".sha1") else file.read_bytes()
