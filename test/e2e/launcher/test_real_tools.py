"""Real tools and agents, from a fresh home, with only a shipped profile, against mocks under the real names."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest
from support import isolation, models, registries
from support.programs import SOURCE

KEY = "sk-ant-api03-made-up-0123456789abcdefghijklmnopqrstuvwxyz"
real_tools = pytest.mark.real_tools


@pytest.fixture(params=["/var/tmp", "/tmp"])
def box_parent(request):
    return request.param


@pytest.fixture
def tools(box, keep):
    """What `./dev check-tools` has installed, where an ordinary user can reach it."""
    place = box.root / "tools"
    place.mkdir()
    keep(isolation.replaced(place, SOURCE / "build-tools"))
    node = Path(shutil.which("node", path=isolation.callers_path())).parent
    box.env["PATH"] = f"{place}/node_modules/.bin:{os.environ['PATH']}:{node}:{place}/conda/bin"
    return place


@pytest.fixture
def account(box, keep):
    """Java takes the home from there, and not from HOME."""
    (box.root / "passwd").write_text(f"user:x:{box.uid}:{box.uid}::{box.home}:/bin/bash\n")
    keep(isolation.replaced("/etc/passwd", box.root / "passwd"))


def save(box, files):
    for name, text in files.items():
        box.host(f"mkdir -p $(dirname {name}); echo {shlex.quote(text)} > {name}")


def run_under(box, profiles, script, *flags):
    """Its output. It must succeed, and leave nothing in /tmp."""
    log, marker = box.other / "violations", f"/tmp/{box.root.name}-marker"
    launch = [*box.prefix, box.bin / "srt-launch", "--profile", profiles, "--violations", log, *flags]
    result = box.execute([*launch, "-c", f"set -e; touch {marker}; {script}"], timeout=180)
    assert result.returncode == 0 and "srt-launch:" not in result.stderr, (
        result.stdout + result.stderr + log.read_text()
    )
    assert not os.path.exists(marker)
    return result.stdout + result.stderr


def assert_builds(box, profile, script):
    before = sorted(box.home.rglob("*"))
    assert "hello\n" in run_under(box, profile, script)
    assert sorted(box.home.rglob("*")) == before


@real_tools
@pytest.mark.parametrize("install", ["npm install", "pnpm add"])
def test_node(box, tools, pose_as, install):
    registries.serve(pose_as("registry.npmjs.org"), registries.npm(tools))
    build = "node -e \"console.log(require('ms')('1s') == 1000 && 'hello')\""
    save(box, {"package.json": json.dumps({"scripts": {"build": build}})})
    assert_builds(box, "node", f"{install} ms; {install.split()[0]} run build")
    assert len(os.listdir(box.project)) == 3  # With node_modules and a lock file.


@real_tools
def test_npx_starts_the_filesystem_server_for_the_real_client(box, tools, pose_as):
    registries.serve(pose_as("registry.npmjs.org"), registries.npm(tools))
    shutil.copy(Path(__file__).with_name("mcp_client.mjs"), box.other)
    (box.other / "node_modules").symlink_to(tools / "node_modules")
    server = [
        box.bin / "srt-launch",
        "--profile",
        "node",
        "--",
        "npx",
        "-y",
        "@modelcontextprotocol/server-filesystem",
        ".",
    ]
    result = box.execute([*box.prefix, "env", "node", box.other / "mcp_client.mjs", box.project, *server], timeout=120)
    assert result.stdout == "hello\n" and (box.project / "note").read_text() == "hello", result.stderr
    assert list(box.home.iterdir()) == []


@real_tools
@pytest.mark.parametrize(
    "install", ["python3 -m venv .venv; .venv/bin/pip install greeting", "uv init --bare --name app; uv add greeting"]
)
def test_python(box, tools, pose_as, install):
    registries.serve(pose_as("pypi.org", "files.pythonhosted.org"), registries.pypi())
    assert_builds(box, "python", f"{install}; .venv/bin/python -c 'import greeting; print(greeting.TEXT)'")


def test_go(box, pose_as):
    registries.serve(pose_as("proxy.golang.org"), registries.go_proxy())
    module = "module app\ngo 1.19\nrequire example.com/greeting v1.0.0\n"
    source = 'package main\nimport "example.com/greeting"\nfunc main() { println(greeting.Text) }\n'
    save(box, {"go.mod": module, "go.sum": registries.go_sum(), "main.go": source})
    assert_builds(box, "go", "go build; ./app")


@real_tools
def test_rust(box, tools, pose_as, tmp_path):
    registries.serve(pose_as("index.crates.io", "static.crates.io"), registries.crates_io(tmp_path))
    manifest = '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\ngreeting = "1"\n'
    save(box, {"Cargo.toml": manifest, "src/main.rs": 'fn main() { println!("{}", greeting::TEXT); }'})
    assert_builds(box, "rust", "cargo run")


POM = """<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.release>17</maven.compiler.release></properties>
<dependencies><dependency>
  <groupId>org.apache.commons</groupId><artifactId>commons-lang3</artifactId><version>debian</version>
</dependency></dependencies><build><plugins>{}</plugins></build></project>"""


@real_tools
def test_java(box, pose_as, account):
    registries.serve(pose_as("repo.maven.apache.org"), registries.maven_central)
    plugins = ""
    for name in "maven-resources-plugin", "maven-compiler-plugin":
        jar = next(Path("/usr/share/maven-repo/org/apache/maven/plugins", name).glob("*/*.jar"))
        version = jar.parent.name  # The other versions only point to it.
        plugins += f"<plugin><artifactId>{name}</artifactId><version>{version}</version></plugin>"
    main = 'public static void main(String[] a) { System.out.println(StringUtils.reverse("olleh")); }'
    source = f"import org.apache.commons.lang3.StringUtils; class App {{ {main} }}"
    save(box, {"pom.xml": POM.format(plugins), "src/main/java/App.java": source})
    jar = "~/.m2/repository/org/apache/commons/commons-lang3/debian/commons-lang3-debian.jar"
    box.host("mkdir ~/.m2; echo '<settings/>' > ~/.m2/settings.xml")  # The profile hides it.
    assert_builds(box, "java", f"mvn -B compile; java -cp target/classes:$(echo {jar}) App")


def test_chromium_loads_a_terminated_page(box, pose_as):
    origin = pose_as("app.example.com")
    (box.other / "site.yaml").write_text("network: {tlsTerminate: {}, allowRead: [app.example.com]}")
    script = "chromium --headless --no-sandbox --dump-dom https://app.example.com/"
    assert origin.GREETING.decode() in run_under(box, f"browser,{box.other}/site.yaml", script)
    assert list(box.home.iterdir()) == []


@real_tools
@pytest.mark.parametrize(
    "profile, host, model, variable, header, command",
    [
        (
            "claude",
            "api.anthropic.com",
            models.anthropic,
            "ANTHROPIC_API_KEY",
            "x-api-key",
            "claude -p go --allowedTools Bash",
        ),
        (
            "codex",
            "api.openai.com",
            models.openai,
            "CODEX_API_KEY",
            "authorization",
            "codex exec --sandbox danger-full-access go",
        ),
    ],
    ids=["claude", "codex"],
)
def test_an_agent_finishes_a_turn_and_never_holds_its_key(
    box, tools, pose_as, profile, host, model, variable, header, command
):
    origin = pose_as(host)
    origin.default_reply = model("cat /proc/*/environ | tr '\\0' '\\n' | grep -a API_KEY= | sort -u | tee seen")
    box.env[variable] = KEY
    box.host("git init -q")
    output = run_under(box, f"{profile},node", command)
    turns = [request for request in origin.requests if request.method == "POST"]
    assert models.DONE in output and all(request.header(header).endswith(KEY) for request in turns)
    assert "=fake_value_" in (box.project / "seen").read_text() and b"=fake_value_" in turns[-1].body
    state = [path for path in box.home.rglob("*") if path.is_file()]
    assert state and all(path.is_relative_to(box.home / ".local/state/srt" / profile) for path in state)
    for text in output.encode(), *(request.body for request in turns), *(path.read_bytes() for path in state):
        assert KEY.encode() not in text
