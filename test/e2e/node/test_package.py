"""The tarball: what it installs, its types, and that it does what sandbox-runtime does."""

import json
import re
import shutil

from support import isolation
from support.programs import SOURCE, run

TOOLS = SOURCE / "libsrt/node/node_modules"
REFERENCE = SOURCE / "build-reference/node_modules"


def type_check(project, *files):
    strict = ["--strict", "--module", "node16", "--target", "es2022", "--lib", "es2022", "--types", "node"]
    result = run(TOOLS / ".bin/tsc", *strict, "--typeRoots", TOOLS / "@types", *files, cwd=project)
    assert (result.returncode, result.stdout) == (0, "")


def results_of(*command, **place):
    result = run(*command, **place, timeout=120)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_one_program_gets_the_same_results_from_both_packages(installed, place, tmp_path):
    (tmp_path / "node_modules").symlink_to(REFERENCE)
    (tmp_path / "tmp").mkdir()
    shutil.copy(installed / "helpers.mjs", tmp_path)
    program = (installed / "same.mjs").read_text()
    (tmp_path / "same.mjs").write_text(program.replace("'srt-sandbox'", "'@anthropic-ai/sandbox-runtime'"))
    ours = results_of("node", installed / "same.mjs", **place)
    # The reference fails to launch if a /tmp/claude of the host's goes at that moment.
    alone = isolation.with_own_tmp(tmp_path / "tmp", tmp_path, REFERENCE)
    for _ in range(3):  # On a busy machine it may also start a command before its own relay listens.
        theirs = results_of(*alone, "node", tmp_path / "same.mjs", **place)
        differences = {name: (ours[name], theirs[name]) for name in theirs if ours[name] != theirs[name]}
        if not differences:
            break
    assert differences == {}
    assert ours["host 3"] == ["200", []] and ours["conflict"] == {"threw": "initialize_conflict"}


def test_every_member_of_the_references_manager_is_here(installed, place):
    members = "console.log(Object.keys((await import(process.argv[1])).SandboxManager).join(' '))"
    entries = (
        installed / "node_modules/srt-sandbox/dist/index.mjs",
        REFERENCE / "@anthropic-ai/sandbox-runtime/dist/index.js",
    )
    ours, theirs = (set(run("node", "--input-type=module", "-e", members, entry).stdout.split()) for entry in entries)
    assert "wrapWithSandbox" in theirs and ours == theirs | {"getWarnings"}


def test_the_guides_example_type_checks_and_runs(installed, place, origin):
    example = SOURCE / "docs/examples/embed.mts"
    assert example.read_text() in (SOURCE / "docs/embedding.md").read_text()
    type_check(installed, shutil.copy(example, installed))
    command = f"curl -sS --noproxy '' {origin.url('/')}; curl -fsS http://other.test/"
    result = run("node", installed / "embed.mjs", command, "127.0.0.1", **place)
    assert result.stdout == "hello from the origin\n"
    assert result.stderr.startswith("curl: (22)")
    assert result.stderr.endswith(
        "<sandbox_violations>\ndeny network-outbound other.test:80 (not today)\n</sandbox_violations>\n"
    )


def test_commonjs_has_types_and_the_same_manager(installed):
    (installed / "both.cts").write_text(
        """import { type Platform, SandboxManager } from 'srt-sandbox'
        export const platform: Platform = 'linux'
        import('srt-sandbox').then((other) => console.log(other.SandboxManager === SandboxManager))"""
    )
    type_check(installed, "both.cts")
    assert run("node", installed / "both.cjs").stdout == "true\n"


def test_the_types_have_the_keys_of_the_schema():
    schema = json.loads((SOURCE / "packaging/srt-settings.schema.json").read_text())
    parts = schema.get("$defs") or schema["definitions"]
    sections = [schema, schema["properties"]["filesystem"], parts["network"], parts["credentials"]]
    keys = {key for section in sections for key in section["properties"]}
    declared = set(re.findall(r"(\w+)\??:", (SOURCE / "libsrt/node/src/config.ts").read_text()))
    not_for_a_library = "$schema extends listeners workloads templates limits inject searchDomains originCertificates"
    assert keys - declared == set(not_for_a_library.split())


def test_it_has_no_script_and_no_dependency_and_brings_its_libraries(installed):
    package = installed / "node_modules/srt-sandbox"
    assert (
        not {"scripts", "dependencies", "devDependencies"} & json.loads((package / "package.json").read_text()).keys()
    )
    listing = run("ldd", *package.glob("bin/*"), package / "lib/srt-sandbox/srt.node").stdout
    from_the_system = set(re.findall(rf"(lib[\w+]+)\.so\S* => (?!{package})", listing))
    assert "libssl" in listing and from_the_system <= {"libc", "libm", "libstdc++", "libgcc_s", "libpthread", "libdl"}


def test_the_srt_command_cannot_be_made_to_load_other_code(installed, place, origin):
    def srt(*words):
        return run("npx", "--offline", "srt", "--allow-write", ".", *words, cwd=installed, env=place["env"])

    assert (
        srt("--allow-domain", "127.0.0.1", "curl", "--noproxy", "", origin.url("/")).stdout == "hello from the origin\n"
    )
    attempts = """cd node_modules; touch srt-sandbox/lib/srt-sandbox/libc.so.6 || mv srt-sandbox moved ||
                  touch srt-sandbox/dist/index.js || ln -sf /bin/true .bin/srt || echo refused"""
    assert srt("-c", attempts).stdout == "refused\n"
