"""The scenarios that time ordinary work on files, in a sandbox whose working directory is writable."""

import itertools
import json
import os
import random
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fixtures import settings
from launch import command_prefix, time_once
from layout import CPUS, WORK
from programs import run
from results import Results, Schedule

FILES, FILES_PER_FOLDER = 20_000, 20
C_UNITS = 48


@dataclass(frozen=True)
class Job:
    """`script` runs in a directory of its own, after `setup` has run there with no sandbox and no clock."""

    script: str
    setup: str = "true"


def _source_size(draw: random.Random) -> int:
    """The median is 5 KiB and the mean 16 KiB."""
    return min(int(draw.lognormvariate(8.54, 1.53)), 1 << 20)


@cache
def _tree(name: str, size_of: Callable[[random.Random], int]) -> Path:
    """A repository of text files, with NAME.tar and NAME.tar.gz beside it."""
    draw, tree = random.Random(1), WORK / name
    words = [draw.randbytes(draw.randint(1, 5)).hex() for _ in range(2000)]
    lines = [" ".join(draw.choices(words, k=6)) for _ in range(200)]
    text = "\n".join(draw.choices(lines, k=100_000))
    for number in range(FILES):
        folder = tree / f"d{number // 1000}/d{number // FILES_PER_FOLDER}"
        folder.mkdir(parents=True, exist_ok=True)
        start = draw.randrange(len(text) // 2)
        (folder / f"f{number}.c").write_text(text[start:start + size_of(draw)])
    run("sh", "-ec", f"""tar cf ../{name}.tar .; gzip -k ../{name}.tar; git init -q; git add .
        git -c user.name=b -c user.email=b@bench.test -c gc.auto=0 commit -qm files
        git repack -adq --window=0""", cwd=tree)
    return tree


def _c_project() -> Path:
    project = WORK / "c"
    project.mkdir()
    for unit in range(C_UNITS):
        functions = (f"void f{unit}_{n}(int *a, int n) {{ while (n--) printf(\"%d\", a[n] * {n}); }}\n"
                     for n in range(20))
        (project / f"u{unit}.c").write_text("#include <stdio.h>\n#include <stdlib.h>\n" + "".join(functions))
    (project / "main.c").write_text("int main(void) { return 0; }\n")
    (project / "Makefile").write_text("CFLAGS = -O2 -MMD\nmain: $(patsubst %.c,%.o,$(wildcard *.c))\n")
    return project


def _on_both_trees(job_for: Callable[[Path, bool], Job]) -> dict[str, Job]:
    sources, tiny = _tree("sources", _source_size), _tree("tiny", _tiny_size)
    return {"": job_for(sources, True), " (100-byte files)": job_for(tiny, False)}


def _tiny_size(_: random.Random) -> int:
    return 100


def unpack(names: list[str], schedule: Schedule) -> Results:
    jobs = _on_both_trees(lambda tree, is_usual: Job(f"tar xf {tree}.tar{'.gz' if is_usual else ''}"))
    return _time(jobs, names, schedule)


def checkout(names: list[str], schedule: Schedule) -> Results:
    return _time(_on_both_trees(lambda tree, _: Job("git checkout -qf", f"git clone -qn {tree} .")), names, schedule)


def build(names: list[str], schedule: Schedule) -> Results:
    return _time({"": Job(f"make -sj{len(CPUS)}", f"cp {_c_project()}/* .")}, names, schedule)


def read(names: list[str], schedule: Schedule) -> Results:
    tree = _tree("sources", _source_size)
    return _time({"": Job("grep -rc --exclude-dir=.git 'a.*zz' .; [ $? = 1 ]", f"cp -al {tree}/d* .")}, names, schedule)


def _time(jobs: dict[str, Job], names: list[str], schedule: Schedule) -> Results:
    os.sched_setaffinity(0, CPUS)
    settings_file = WORK / "files.json"
    settings_file.write_text(json.dumps(settings(["."])))
    rows = {name + case: (name, job) for (case, job), name in itertools.product(jobs.items(), names)}
    results = Results()
    # Nothing is removed until the end, since ext4 is slow to make files for a while after many were removed.
    for label in results.turns(list(rows), schedule, usual_rounds=7):
        name, job = rows[label]
        with results.row(label) as row:
            directory = Path(tempfile.mkdtemp(dir=WORK))
            run("sh", "-ec", job.setup, cwd=directory)
            os.sync()
            time_once(row, [*command_prefix(name, settings_file), "sh", "-c", job.script], directory)
    return results
