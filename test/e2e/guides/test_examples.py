"""Each guide, followed from top to bottom, and what its reader cannot see on the screen."""

import json
import subprocess

import pytest
from support import markdown
from support.programs import SOURCE, output_of
from support.waiting import PATIENCE


def visits(origin):
    return [(request.method, request.header("Host"), request.target) for request in origin.requests]


def test_the_readme(reader, web):
    reader.follow("README.md")
    assert visits(web) == [("GET", "example.com", "/")]
    assert (reader.project / "page.html").read_bytes() == web.GREETING


def test_the_coding_agent(reader, web):
    (reader.home / ".ssh").mkdir()
    reader.follow("docs/agents.md")
    assert visits(web)[:3] == [("GET", "api.example.com", "/v1/models"), ("GET", "pypi.org", "/simple/"),
                               ("GET", "github.com", "/")]
    assert web.requests[0].header("x-api-key") == "sk-the-real-key-0123456789"

    fetch = "curl -sSf -o /dev/null -H \"x-api-key: $API_KEY\" -d 0000 https://github.com/them/repo.git/git-upload-pack"
    reader.type(f"GITHUB_TOKEN=real srt --profile ~/agent.yaml -c 'test -z \"$GITHUB_TOKEN\" && {fetch}'")
    assert web.requests[-1].header("x-api-key").startswith("fake_value_")


def test_the_fleet(reader, web):
    reader.follow("docs/fleet.md")
    assert visits(web) == [("GET", "example.com", "/")] * 2


class McpClient:
    def __init__(self, process):
        self._process, self._calls = process, 0

    def notify(self, method, **members):
        print(json.dumps({"jsonrpc": "2.0", "method": method, **members}), file=self._process.stdin, flush=True)

    def call(self, method, **params):
        self._calls += 1
        self.notify(method, id=self._calls, params=params)
        answer = json.loads(self._process.stdout.readline())
        assert (answer["jsonrpc"], answer["id"]) == ("2.0", self._calls)
        return answer["result"]

    def fetch(self, url):
        result = self.call("tools/call", name="fetch", arguments={"url": url})
        return None if result["isError"] else result["content"][0]["text"]


def test_the_mcp_server(reader, web, keep):
    [configuration] = [block.text for block in markdown.blocks("docs/agents.md") if block.file == ".mcp.json"]
    server = json.loads(configuration)["mcpServers"]["fetch"]
    (reader.home / ".ssh").mkdir()
    for name in ".ssh/key", "notes":
        (reader.home / name).write_text("text")
    process = keep(subprocess.Popen([server["command"], *server["args"]], cwd=reader.project, env=reader.env, text=True,
                                    stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
    client = McpClient(process)

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    assert client.call("initialize", **hello)["capabilities"] == {"tools": {}}
    client.notify("notifications/initialized")
    assert [tool["name"] for tool in client.call("tools/list")["tools"]] == ["fetch"]
    assert [client.fetch(f"https://example.{end}/") for end in ("com", "org")] == [web.GREETING.decode(), None]
    assert [client.fetch((reader.home / name).as_uri()) for name in ("notes", ".ssh/key")] == ["text", None]

    rest, log = process.communicate(timeout=PATIENCE)
    assert (process.returncode, rest) == (0, "")
    assert "example.org:443" in [json.loads(line)["target"] for line in log.splitlines()]


def test_the_appliance(reader, web):
    def decisions(name):
        lines = map(json.loads, (reader.project / name).read_text().splitlines())
        return [tuple(map(line.get, ("commandId", "host", "outcome"))) for line in lines if line["event"] == "decision"]

    reader.follow("docs/appliance.md")
    assert visits(web) == [("GET", "example.com", "/")] * 3
    assert decisions("audit.log.1")[-1] == (None, "example.com", "report")
    assert decisions("audit.log") == [(None, "example.com", "allow"), (None, "example.org", "deny")]
    assert decisions("shared.log") == [("build-17", "example.com", "allow"), ("build-17", "example.org", "deny")]


def test_the_deciders(reader, web):
    reader.follow("docs/deciders.md")
    assert visits(web) == [("GET", "example.com", "/"), ("POST", "api.example.com", "/notes")]
    assert (web.requests[1].body, web.requests[1].header("Authorization")) == (b"buy milk", "Bearer the-real-token")


# What the snippets leave to their reader.
PREAMBLE = """#include <srt/srt.hpp>
#include <iostream>
std::string new_uuid();
std::string run_and_wait(const std::vector<std::string>& argv, const std::vector<std::string>& environment);
struct { void push(srt::HostQuestion, srt::Reply) {} } prompts;
srt::Callbacks callbacks;
"""


def test_the_embedding_snippets_compile():
    snippets = [block.text for block in markdown.blocks("docs/embedding.md") if block.language == "cpp"]
    assert snippets
    source = PREAMBLE + "".join(f"void snippet{number}() {{\n{text}}}\n" for number, text in enumerate(snippets))
    output_of("c++", "-std=c++20", "-fsyntax-only", "-Wall", "-Werror", "-I", SOURCE / "libsrt/include", "-xc++", "-",
              input=source, timeout=120)


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in (
    "agents", "appliance", "architecture", "deciders", "embedding", "migrating"))])
def test_no_example_escapes_these_tests(page):
    """Building and installing have checks of their own, and library/ and node/ run the examples of embedding."""
    elsewhere = ("./dev ", "sudo apt install ", "c++ docs/examples/embed.cpp ", "./embed ", "buildah build ",
                 "export ", "srt --profile c", "npm install ")  # ./dev check-tools runs the agents.
    for block in markdown.blocks(page):
        if block.text.startswith("kubectl "):  # ./dev check-container follows it.
            continue
        if block.language == "sh" and not block.file:
            assert all(line.startswith(elsewhere) for line in block.text.splitlines() if line), block.text
        else:
            tested = {"embedding": ("cpp", "ts"), "architecture": ("text",)}.get(page[5:-3], ("console",))
            is_prompt = "[o]" in block.text or "for good" in block.text  # launcher/test_approval.py answers it.
            assert block.file or block.language in tested or is_prompt, block.text
