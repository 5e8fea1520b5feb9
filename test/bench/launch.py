"""The scenario that times a sandboxed `true`, in an empty directory, a large git tree and under deny patterns."""

import itertools
import json
import os
import resource
import select
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from fixtures import settings
from layout import CPUS, HOST, SOURCES, TLS_PORT, WORK
from programs import launcher_of, module_of, run, tool
from results import Results, Row, Schedule

PATTERNS = [f"**/{name}" for name in """*.pem *.key *.p12 *.pfx *.jks *.kdbx .env .env.* .netrc .npmrc id_rsa*
                                        id_ed25519* credentials.json secrets.y*ml *.tfstate""".split()]
EMPTY, LARGE = "srt (empty, writable)", "srt (200k files)"
ONE_PATTERN, ALL_PATTERNS = "srt (50k files, 1 pattern)", f"srt (50k files, {len(PATTERNS)} patterns)"

Case = tuple[str, str, Path, dict[str, Any]]  # A label, a peer, its working directory and its settings.


def measure(names: list[str], schedule: Schedule) -> Results:
    os.sched_setaffinity(0, CPUS)  # Unpinned, as users run it.
    (WORK / "empty").mkdir()
    places: list[tuple[str, Path, list[str]]] = [("", WORK / "empty", []), (" (20k files)", _git_tree(), ["."])]
    cases = [(name + suffix, name, cwd, settings(writable))
             for (suffix, cwd, writable), name in itertools.product(places, names)]
    if "srt" in names:
        tree = _tree("patterns", files_per_folder=125)
        (tree / "d0/d0/site.pem").write_text("x\n")
        cases += [(ONE_PATTERN, "srt", tree, _denying(PATTERNS[:1])), (ALL_PATTERNS, "srt", tree, _denying(PATTERNS))]
    results = _time(cases, ["true"], schedule)
    _compare(results, ALL_PATTERNS, ONE_PATTERN)
    return results


def measure_large(_: list[str], schedule: Schedule) -> Results:
    os.sched_setaffinity(0, CPUS)
    (WORK / "bare").mkdir()
    places = {EMPTY: WORK / "bare", LARGE: _tree("large", files_per_folder=500)}
    os.sync()
    results = _time([(label, "srt", cwd, settings(["."])) for label, cwd in places.items()], ["true"], schedule)
    _compare(results, LARGE, EMPTY)
    return results


def measure_profiles(_: list[str], schedule: Schedule) -> Results:
    os.sched_setaffinity(0, CPUS)
    project = WORK / "home/project"
    project.mkdir(parents=True)
    variables = [f"HOME={project.parent}", "ANTHROPIC_API_KEY=" + "k" * 100]
    start: list[Path | str] = [tool("env"), *variables, launcher_of("srt")]
    commands = {f"srt ({names or 'no profile'})": ([*start, *(["--profile", names] if names else []), "true"], project)
                for names in ("", "git", "claude,node")}
    return take_turns(Results(), commands, schedule)


def measure_masks(_: list[str], schedule: Schedule) -> Results:
    os.sched_setaffinity(0, CPUS)
    cases: list[Case] = []
    for count in (3000, 12000):
        keys = WORK / f"keys-{count}"
        keys.write_text("".join(f"t=tok_{os.urandom(18).hex()}\n" for _ in range(count)))
        mask = {"path": str(keys), "mode": "mask", "extract": r"t=(\S+)", "maskDuplicates": True}
        document = settings([])
        document["credentials"] = {"files": [mask]}
        document["network"]["tlsTerminate"] = {}
        cases.append((f"srt-{count}", "srt", WORK / "www", document))
    return _time(cases, ["true"], schedule)


def measure_wrapped(names: list[str], schedule: Schedule) -> Results:
    os.sched_setaffinity(0, CPUS)
    (WORK / "wrapped").mkdir()
    results, hosts = Results(), {}
    with ExitStack() as stack:
        for name in names:
            argv = [str(tool("node")), f"{SOURCES}/wrapped.mjs", str(module_of(name)), json.dumps(settings(["."]))]
            hosts[name] = stack.enter_context(subprocess.Popen(argv, cwd=WORK / "wrapped", text=True,
                                                               stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        labels = [f"{name} ({way})" for way in ("argv", "shell") for name in names]
        for label in results.turns(labels, schedule, usual_rounds=41):
            with results.row(label) as row:
                name, way = label.split()
                host = hosts[name]
                assert host.stdout
                time.sleep(0.02)
                print(way, file=host.stdin, flush=True)
                row.add(wall_ms=float(host.stdout.readline()))
    return results


def measure_request(names: list[str], schedule: Schedule) -> Results:
    os.sched_setaffinity(0, CPUS)
    curl = ["curl", "--fail", "--silent", "--cacert", f"{WORK}/origin-ca.crt", f"https://{HOST}:{TLS_PORT}/small"]
    return _time([(name, name, WORK / "www", settings([])) for name in names], curl, schedule)


def _time(cases: list[Case], words: list[str], schedule: Schedule) -> Results:
    results, commands = Results(), {}
    for number, (label, name, cwd, document) in enumerate(cases):
        with results.row(label):
            settings_file = WORK / f"launch-{number}.json"
            settings_file.write_text(json.dumps(document))
            argv = [*command_prefix(name, settings_file), tool(words[0]), *words[1:]]
            run(*argv, cwd=cwd)  # Warms up, and shows that it works.
            commands[label] = argv, cwd
    return take_turns(results, commands, schedule)


def take_turns(results: Results, commands: dict[str, tuple[list[Path | str], Path]], schedule: Schedule) -> Results:
    for label in results.turns(list(commands), schedule, usual_rounds=15):
        with results.row(label) as row:
            time_once(row, *commands[label])
    return results


def _denying(patterns: list[str]) -> dict[str, Any]:
    document = settings([])
    document["filesystem"]["denyRead"] = patterns
    return document


def _compare(results: Results, label: str, baseline: str) -> None:
    row, other = (results.rows.get(each, Row()) for each in (label, baseline))
    if row.samples and other.samples:
        row.notes[f"vs {baseline}"] = f"{row.medians()['wall_ms'] / other.medians()['wall_ms']:.2f}"


def _tree(name: str, files_per_folder: int) -> Path:
    for outer, inner in itertools.product(range(20), repeat=2):
        folder = WORK / name / f"d{outer}/d{inner}"
        folder.mkdir(parents=True)
        for number in range(files_per_folder):
            (folder / f"f{number}.txt").write_text("x\n")
    return WORK / name


def _git_tree() -> Path:
    repo = _tree("repo", files_per_folder=50)
    run("git", "init", cwd=repo)
    run("git", "add", ".", cwd=repo)
    run("git", "-c", "user.name=b", "-c", "user.email=b@bench.test", "commit", "-qm", "files", cwd=repo)
    return repo


def command_prefix(name: str, settings_file: Path) -> list[Path | str]:
    if name == "direct":
        return []
    if name == "bwrap":
        return [tool("bwrap"), "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    return [launcher_of(name), "--settings", settings_file, "--"]


def time_once(row: Row, argv: list[Path | str], cwd: Path) -> None:
    null = subprocess.DEVNULL
    cpu_before, began = _children_cpu_seconds(), time.perf_counter()
    child = subprocess.Popen(argv, cwd=cwd, stdin=null, stdout=null, stderr=null)
    pidfd = os.pidfd_open(child.pid)  # Popen.wait polls when it has a time-out, which would blur the figure.
    ended, _, _ = select.select([pidfd], [], [], 60)
    if not ended:
        child.kill()
    wall = time.perf_counter() - began
    os.close(pidfd)
    if child.wait():
        raise RuntimeError(f"exit status {child.returncode}")
    row.add(wall_ms=wall * 1e3, cpu_ms=(_children_cpu_seconds() - cpu_before) * 1e3)


def _children_cpu_seconds() -> float:
    time.sleep(0.02)
    with suppress(ChildProcessError):  # We are pid 1, so what a launcher orphaned counts too.
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
