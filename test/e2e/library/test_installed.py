"""What a user of the installed library gets."""

import shlex

import pytest
from support.programs import BUILD, SOURCE, output_of, run

LIBRARY = BUILD / "libsrt" / "libsrt.so"


def test_the_example_builds_through_pkg_config_and_runs(tmp_path, origin):
    output_of("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "root", timeout=120)
    [description] = (tmp_path / "root").rglob("srt.pc")
    [launcher] = (tmp_path / "root").rglob("bin/srt-launch")

    def flags(name):
        return shlex.split(output_of("pkg-config", f"--define-variable=prefix={launcher.parents[1]}", "--cflags",
                                     "--libs", name, env={"PKG_CONFIG_LIBDIR": str(description.parent)}))

    assert flags("libsrt") == flags("srt")
    output_of("c++", "-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror", SOURCE / "docs/examples/embed.cpp",
              *flags("srt"), "-o", tmp_path / "embed", timeout=240)

    script = f"curl -sSf --noproxy '' {origin.url()} http://other.test/"
    result = run(tmp_path / "embed", "127.0.0.1", script, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (22, origin.GREETING.decode())
    assert result.stdout == ("curl: (22) The requested URL returned error: 403\n\n<sandbox_violations>\n"
                             "deny network-outbound other.test:80 (only 127.0.0.1 is approved)\n"
                             "</sandbox_violations>\n")

    launcher.with_name("srt-proxy").unlink()
    assert f"no srt-proxy beside {launcher}" in run(tmp_path / "embed", "127.0.0.1", "true").stderr


def test_it_brings_neither_openssl_nor_libuv():
    loaded = output_of("ldd", LIBRARY)
    assert "libc.so" in loaded and not any(name in loaded for name in ("libssl", "libcrypto", "libuv"))
    symbols = output_of("nm", LIBRARY)
    assert not any(name in symbols for name in (" SSL_", " OPENSSL_", " uv_"))


def test_it_exports_only_its_interface():
    assert "[libsrt.so.1]" in output_of("readelf", "--dynamic", LIBRARY)
    names = output_of("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", LIBRARY).splitlines()
    public = ("srt::Sandbox", "srt::Reply::", "srt::Subscription::", "SRT_1")
    assert len(names) > 40
    assert [name for name in names if "::State::" in name or not name.split(" for ")[-1].startswith(public)] == []


def test_dependencies_are_checked(host, manager):
    assert host("is_supported") and manager("check")["errors"] == []


@pytest.mark.parametrize("program", ["launcher", "proxy"])
def test_a_missing_program_is_named(host, program):
    manager = host.manager(**{program: "/absent/program"})
    assert manager("check")["errors"] == ["/absent/program is not a program"]
    with pytest.raises(host.Failure, match="system: /absent/program"):
        manager.initialize()
    assert not manager("is_enabled")
