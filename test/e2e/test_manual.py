"""The man pages are the reference: what the programs have, they name."""

import functools
import re

import pytest

from support.programs import BUILD, SOURCE, SRT_CTL, SRT_LAUNCH, SRT_PROXY, output_of, run
from support.settings_keys import key_paths

PAGES = sorted(file.stem for file in (SOURCE / "man").glob("*.scd"))
FLAG = r"(?<![\w-])--?[A-Za-z][a-z0-9-]*"


@functools.cache
def page(name):
    return (SOURCE / "man" / f"{name}.scd").read_text()


def bold_words(text):
    text = re.sub(r"^\t*```.*?```|\\.", "", text, flags=re.MULTILINE | re.DOTALL)
    return {word for bold in re.findall(r"\*([^*]+)\*", text) for word in re.findall(r"[\w$-]+", bold)}


def section(name, heading):
    return re.search(rf"^# {heading}\n(.*?)^# ", page(name), re.MULTILINE | re.DOTALL)[1]


def in_sources(pattern, *folders):
    return {found for folder in folders for file in (SOURCE / folder).rglob("*.cpp")
            for found in re.findall(pattern, file.read_text())}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_renders_without_a_warning(name):
    shown = run("man", "--warnings", "-l", BUILD / "man" / name, env={"MANWIDTH": "80"})
    assert (shown.returncode, shown.stderr) == (0, "")
    assert "SEE ALSO" in shown.stdout and [line for line in shown.stdout.splitlines() if len(line) > 80] == []


def flags_in_help(*command):
    rows = re.findall(r"^ {2,6}((?:-\w, )?-[\w-]+)", output_of(*command, "--help"), re.MULTILINE)
    return {flag for row in rows for flag in row.split(", ")}


def subcommands():
    return re.search(r"srt-proxy (\S+) --help", output_of(SRT_PROXY, "--help"))[1].split("|")


def flags_of_proxy():
    return flags_in_help(SRT_PROXY).union(*(flags_in_help(SRT_PROXY, name) for name in subcommands()))


def test_no_flag_is_hidden_from_the_help():
    assert in_sources(r"\bgetopt\w*\(", "proxy", "launcher") == set(), "options must come from a table of Flag"
    for folder, shown in ("proxy", flags_of_proxy()), ("launcher", flags_in_help(SRT_LAUNCH)):
        in_tables = {f"--{name}" for name in in_sources(r'\b(?:Row\{|Flag)\{"([\w-]+)"', folder)}
        assert in_tables == {flag for flag in shown if flag.startswith("--")}


def test_the_launchers_page_has_exactly_its_flags():
    entries = "\n".join(re.findall(r"^\*.*", section("srt-launch.1", "OPTIONS"), re.MULTILINE))
    assert set(re.findall(FLAG, entries)) == flags_in_help(SRT_LAUNCH)


def test_the_proxys_page_has_exactly_its_flags_and_subcommands():
    text = page("srt-proxy.1")
    entries = "\n".join(re.findall(r"^(\*-.*)\n\t", text, re.MULTILINE))
    assert set(re.findall(FLAG, entries)) == flags_of_proxy()
    assert set(re.findall(r"\*srt-proxy (\w+)\*", section("srt-proxy.1", "SYNOPSIS"))) == set(subcommands())
    for name in subcommands():
        described = re.search(rf"^## {name}\n(.*?)^#", text, re.MULTILINE | re.DOTALL)[1]
        assert flags_in_help(SRT_PROXY, name) - {"-h", "--help"} <= bold_words(described)


def test_the_clients_page_has_exactly_its_flags_and_commands():
    commands = re.findall(r"^  (\w+) ", output_of(SRT_CTL, "--help"), re.MULTILINE)
    entries = "\n".join(re.findall(r"^(\*-.*)\n\t", page("srt-ctl.1"), re.MULTILINE))
    assert set(re.findall(r"\*srt-ctl (\w+)\*", section("srt-ctl.1", "SYNOPSIS"))) == set(commands)
    assert set(re.findall(FLAG, entries)) == set().union(*(flags_in_help(SRT_CTL, name) for name in commands))


def test_every_key_of_the_settings_is_named():
    def page_of(path):
        is_shared = path[0] in ("workloads", "templates") and len(path) > 3 and path[2] in ("network", "credentials")
        is_appliance = path[0] in ("listeners", "workloads", "templates", "limits", "mode") and not is_shared
        return "srt-appliance.5" if is_appliance else "srt-settings.5"

    assert len(key_paths()) > 100
    assert sorted(path for path in key_paths() if path[-1] not in bold_words(page(page_of(path)))) == []


def test_the_metrics_page_has_exactly_the_series_of_a_scrape_and_all_their_labels(start_proxy, tmp_path):
    proxy = start_proxy("--audit-log", tmp_path / "log", "--control-socket", tmp_path / "control", "--decider-command",
                        f"python3 {SOURCE}/decider/example.py my-org", network={"tlsTerminate": {}})
    proxy.get("http://unlisted.test/")
    metrics, text = proxy.metrics(), page("srt-metrics.7")
    documented = dict(re.findall(r"\*((?:srt_proxy|process)_\w+)\*(?:\{(.*?)\})?", text))
    assert set(re.findall(r"^# TYPE (\w+)", metrics.text, re.MULTILINE)) == set(documented)
    for name, labels, _ in metrics.samples:
        family = name if name in documented else re.sub("_(bucket|sum|count)$", "", name)
        assert set(labels) - {"le"} == set(re.findall(r"\w+", documented[family])), name
    values = {value for _, labels, _ in metrics.samples for label, value in labels.items()
              if value and label not in ("le", "version")}
    assert values - {word.strip("_") for word in re.findall(r"\w+", text)} == set()


def test_the_control_page_has_exactly_the_types_of_message():
    sent = in_sources(r'\bframe_of\(\s*"(\w+)"', "control")
    headings = re.findall(r"^## ([a-z, ]+)$", page("srt-control.7"), re.MULTILINE)
    assert {name for heading in headings for name in heading.split(", ")} == sent


def test_the_decider_page_has_every_type_of_message_and_every_field_of_the_deciders():
    text = page("srt-decider.7")
    types = in_sources(r'(?:"t":"|\bsend\(")(\w+)"', "decider")
    assert types == set(re.findall(r'"t":"(\w+)"', text))
    fields = set(re.findall(r"\w+", " ".join(in_sources(r"has_only\([^{;]*\{(.*?)\}", "decider"))))
    assert "setHeaders" in fields and fields - bold_words(text) == set()
