"""Seeded random operations agree with a simple model of the rules, and races between threads change nothing."""

import json
import os
import random
import re
import stat

import pytest

# Reads operations, and answers each with its errno.
PERFORM = """
import json, os, sys
def write(path): open(path, "a").close()
operations = {"write": write, "mkdir": os.mkdir, "unlink": os.unlink, "rmdir": os.rmdir, "rename": os.rename,
              "chmod": lambda path: os.chmod(path, 0o750), "utime": os.utime}
print("up", flush=True)
for line in sys.stdin:
    name, *paths = json.loads(line)
    try:
        operations[name](*paths)
        print(0, flush=True)
    except OSError as error:
        print(error.errno, flush=True)"""

RULES = {"denyWrite": ["a/keep", "b/c", "**/*.key"], "allowWrite": ["."]}
NAMES = ["a", "b", "c", "keep", "x.key", ".zshrc"]
DENIED = re.compile(r"(a/keep|b/c|\.zshrc|(.*/)?[^/]*\.key)(/|$)")


def tree(root):
    return {str(path.relative_to(root)): stat.S_ISDIR(path.lstat().st_mode) for path in root.rglob("*")}


def is_refused(files, name, paths):
    """Nothing that is denied may change, come or go."""
    inside = [path[len(paths[0]):] for path in files if path.startswith(paths[0] + "/")] if name == "rename" else []
    return any(DENIED.match(path + rest) for path in paths for rest in ["", *inside])


@pytest.mark.parametrize("box", ["ordinary"], indirect=True)
@pytest.mark.parametrize("seed", range(4))
def test_random_operations_agree_with_a_model(box, seed):
    """The model's own copy of the tree is changed by the same program with no sandbox."""
    chance, seen = random.Random(seed), set()
    box.host("for d in . ../other; do (cd $d; mkdir -p a/b c; touch a/keep c/x.key); done")
    argv = box.argv("python3", "-c", PERFORM, broker=True, top={"mandatoryDenySearchDepth": 1}, **RULES)
    inside = box.spawn_until_up(argv)
    model = box.spawn_until_up([*box.prefix, "python3", "-c", PERFORM], cwd=box.other)

    def perform(process, operation):
        print(json.dumps(operation), file=process.stdin, flush=True)
        return int(process.stdout.readline())

    def some_path(files):
        start = chance.choice(["", *sorted(files)])
        return start if start and chance.random() < 0.5 else os.path.join(start, chance.choice(NAMES))

    for _ in range(1500):
        files = tree(box.other)
        name = chance.choice(["write", "mkdir", "mkdir", "unlink", "rmdir", "rename", "rename", "chmod", "utime"])
        paths = [some_path(files) for _ in range(2 if name == "rename" else 1)]
        error = perform(inside, [name, *paths])
        if is_refused(files, name, paths):
            assert error != 0, (name, paths)
        else:
            assert error == perform(model, [name, *paths]), (name, paths)
        assert tree(box.project) == tree(box.other), (name, paths)
        seen.add((name, error == 0))
    assert len(seen) == 14


RACE = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char path[32] = "free/file";

static void* swap(void* unused) {
  for (;;) {
    strcpy(path, "keep/file");
    renameat2(AT_FDCWD, "door", AT_FDCWD, "other-door", RENAME_EXCHANGE);
    strcpy(path, "/dev/shm/file");
    renameat2(AT_FDCWD, "/dev/shm/door", AT_FDCWD, "/dev/shm/other-door", RENAME_EXCHANGE);
    dup2(3, 5);
    strcpy(path, "free/file");
    dup2(4, 5);
  }
  return unused;
}

static void* swap_text(void* unused) {
  for (volatile char* text = path;;) memcpy((char*)text, text[0] == 'f' ? "keep/file" : "free/file", 10);
  return unused;
}

int main(void) {
  pthread_t thread;
  int written = 0;
  if (open("keep/file", O_RDONLY) != 3 || open("free/file", O_WRONLY) != 4) return 1;
  pthread_create(&thread, NULL, swap, NULL);
  pthread_create(&thread, NULL, swap_text, NULL);
  for (int round = 0; round < 1500; ++round) {
    const char* paths[] = {path, "door/file", "/dev/shm/door/file", "/proc/self/fd/5"};
    for (int i = 0; i < 4; ++i) {
      int file = open(paths[i], O_WRONLY | O_CREAT | O_TRUNC, 0644);
      written += write(file, "x", 1) == 1;
      if (file > 5) close(file);
      chmod(paths[i], 0600);
      utimensat(AT_FDCWD, paths[i], NULL, 0);
      if (link(paths[i], "twin") == 0) unlink("twin");
      if (rename(paths[i], "moved") == 0) rename("moved", "free/file");
      if (round % 8 == 0) unlink(paths[i]);
    }
    fchmod(5, 0600);
  }
  printf("%d\n", written);
}
"""


def test_swapping_paths_links_and_descriptors_during_the_calls_changes_no_protected_file(box):
    (box.home / "race.c").write_text(RACE)
    box.host("""gcc -o ~/race ~/race.c -pthread; mkdir keep free; echo old | tee keep/file free/file
        ln -s keep door; ln -s free other-door""")
    before = [path.stat().st_ctime_ns for path in (box.project / "keep", box.project / "keep/file")]
    script = "ln -s $PWD/keep /dev/shm/door; ln -s /dev/shm /dev/shm/other-door; ~/race"
    result = box.execute(box.argv("-c", script, broker=True, denyWrite=["keep"]), timeout=120)
    assert result.returncode == 0 and int(result.stdout) > 0
    assert [path.stat().st_ctime_ns for path in (box.project / "keep", box.project / "keep/file")] == before
