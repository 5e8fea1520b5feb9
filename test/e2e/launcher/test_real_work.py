"""Everyday tools, doing their job inside a sandbox."""

import json
import os
import shutil

import pytest
from support import isolation
from support.waiting import PATIENCE


def test_git_from_init_to_stash(box):
    box.host("git config --global user.name test; git config --global user.email test@example.test")
    box.ok("git init -qb main; echo 1 > a; git add -A; git commit -qm one")
    result = box.run("""set -e
        git switch -qc topic; echo 2 > b; git add -A; git commit -qm two
        git switch -q main; git merge -q --no-ff -m merge topic; git gc -q
        git worktree add -q ../other/tree topic
        echo 3 >> a; touch new; git stash -qu; git status -s; git stash pop -q; git clean -n
        git ls-files""", allowWrite=[".", "../other"])
    assert (result.stdout, result.stderr) == ("Would remove new\na\nb\n", "")
    assert box.host("git fsck --no-dangling; git status -s") == " M a\n?? new\n"
    assert sorted(os.listdir(box.project)) == [".git", "a", "b", "new"]


def test_parallel_make_with_a_job_server(box):
    (box.project / "Makefile").write_text("all:\n\t$(MAKE) program\nprogram: main.o answer.o\n\tcc -o $@ $^\n")
    (box.project / "main.c").write_text("int answer(void); int main(void) { return answer(); }\n")
    (box.project / "answer.c").write_text("int answer(void) { return 42; }\n")
    result = box.run("make -sj4 && ./program")
    assert (result.returncode, result.stderr) == (42, "")


@pytest.mark.parametrize("box", ["root"], indirect=True)  # Node may be installed where only the caller can run it.
def test_npm_packs_installs_and_runs_scripts(box):
    npm = shutil.which("npm", path=isolation.callers_path())
    box.env.update(PATH=f"{os.path.dirname(npm)}:{os.environ['PATH']}", npm_config_offline="true",
                   npm_config_update_notifier="false", npm_config_cache=str(box.project / "cache"))
    box.host("mkdir library; echo 'module.exports = 42' > library/index.js; touch library/.bashrc")
    (box.project / "library/package.json").write_text(json.dumps(
        {"name": "library", "version": "1.0.0", "scripts": {"postinstall": "touch built"}}))
    (box.project / "package.json").write_text(json.dumps({"scripts": {"test": "node -p 'require(`library`)'"}}))
    box.ok("npm pack ./library; npm install --no-audit ./library-1.0.0.tgz")
    assert box.ok("npm ci --no-audit >/dev/null; npm test --silent") == "42\n"
    assert (box.project / "node_modules/library/built").exists()


def test_python_environment_with_multiprocessing(box):
    (box.project / "work.py").write_text("""
import multiprocessing, sys
if __name__ == "__main__":
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(sum(pool.map(abs, range(-4, 0))))
    print(sys.prefix)""")
    output = box.ok("python3 -m venv --without-pip venv; venv/bin/python work.py")
    assert output.split() == ["10", "10", str(box.project / "venv")]


JSON_RPC_SERVER = """
import json, sys
for line in sys.stdin:
    call = json.loads(line)
    print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": call["params"][0][::-1]}), flush=True)"""


def test_stdio_server_answers_each_call_before_the_next(box):
    server = box.spawn(box.argv("python3", "-c", JSON_RPC_SERVER))
    for number, text in enumerate(["ab", "\u00e9\n\x00", "xy" * 500_000]):
        print(json.dumps({"jsonrpc": "2.0", "id": number, "method": "reverse", "params": [text]}),
              file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline()) == {"jsonrpc": "2.0", "id": number, "result": text[::-1]}
    assert (server.communicate(timeout=PATIENCE), server.returncode) == (("", ""), 0)
