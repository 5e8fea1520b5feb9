"""The scenario that times a sandboxed `true`, in an empty directory and in a large git tree."""

import itertools
import json
import os
import resource
import select
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from fixtures import settings
from layout import CPUS, WORK
from programs import launcher_of, run, tool
from results import Results, Row, Schedule


def measure(names: list[str], schedule: Schedule) -> Results:
    os.sched_setaffinity(0, CPUS)  # Unpinned, as users run it.
    (WORK / "empty").mkdir()
    places: list[tuple[str, Path, list[str]]] = [("", WORK / "empty", []), (" (20k files)", _git_tree(), ["."])]
    results, commands = Results(), {}
    for (suffix, cwd, writable), name in itertools.product(places, names):
        with results.row(name + suffix):
            settings_file = WORK / f"{cwd.name}.json"
            settings_file.write_text(json.dumps(settings(writable)))
            argv = _command(name, settings_file)
            run(*argv, cwd=cwd)  # Warms up, and shows that it works.
            commands[name + suffix] = argv, cwd
    for name in results.turns(list(commands), schedule, usual_rounds=15):
        with results.row(name) as row:
            _turn(row, *commands[name])
    return results


def _git_tree() -> Path:
    repo = WORK / "repo"
    for outer, inner in itertools.product(range(20), repeat=2):
        folder = repo / f"d{outer}/d{inner}"
        folder.mkdir(parents=True)
        for number in range(50):
            (folder / f"f{number}.txt").write_text("x\n")
    run("git", "init", cwd=repo)
    run("git", "add", ".", cwd=repo)
    run("git", "-c", "user.name=b", "-c", "user.email=b@bench.test", "commit", "-qm", "files", cwd=repo)
    return repo


def _command(name: str, settings_file: Path) -> list[Path | str]:
    if name == "direct":
        return [tool("true")]
    if name == "bwrap":
        return [tool("bwrap"), "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true"]
    return [launcher_of(name), "--settings", settings_file, "--", "true"]


def _turn(row: Row, argv: list[Path | str], cwd: Path) -> None:
    null = subprocess.DEVNULL
    cpu_before, began = _children_cpu_seconds(), time.perf_counter()
    child = subprocess.Popen(argv, cwd=cwd, stdin=null, stdout=null, stderr=null)
    pidfd = os.pidfd_open(child.pid)  # Popen.wait polls when it has a time-out, which would blur the figure.
    ended, _, _ = select.select([pidfd], [], [], 10)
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
