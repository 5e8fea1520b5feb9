"""Programs notice nothing of the broker."""

import re

import pytest

pytestmark = pytest.mark.parametrize("box", ["ordinary"], indirect=True)

SUITES = ["test_os", "test_posix", "test_shutil", "test_tempfile", "test_pathlib", "test_fileio"]


@pytest.mark.parametrize("suite", SUITES)
def test_cpythons_own_tests_give_the_same_results_as_with_mounts_alone(box, suite):
    def results(has_broker):
        box.host("chmod -R u+rwx .; rm -rf work; mkdir work")
        script = f"cd work; TMPDIR=$PWD /usr/bin/python3 -m test -v {suite} 2>&1"
        output = box.execute(box.argv("-c", script, broker=has_broker), timeout=200).stdout
        return (re.findall(r"^(?:FAIL|ERROR): .*", output, re.M), re.findall(r"^Ran \d+ tests", output, re.M),
                re.findall(r"^(?:OK|FAILED).*", output, re.M))

    brokered = results(True)
    assert brokered == results(False) and len(brokered[1]) == 1


ASYNCIO = """
import asyncio, os
async def one(number):
    os.mkdir(f"d{number}")
    with open(f"d{number}/out", "w") as out:
        child = await asyncio.create_subprocess_exec("sh", "-c", f"echo > d{number}/made", stdout=out)
    assert await child.wait() == 0
    os.rename(f"d{number}/made", f"done{number}")
async def main():
    for first in range(0, 1000, 4):
        await asyncio.gather(*map(one, range(first, first + 4)))
asyncio.run(main())"""

MAKEFILE = """
all: $(addprefix done,$(shell seq 1000))
done%:
\t@echo a > $@.tmp; mv $@.tmp $@
"""

PIPELINES = "for n in $(seq 1000); do echo a > in$n & echo b | cat > out$n | : 2> error$n; : > done$n; done; wait"


@pytest.mark.parametrize("words", [["dash", "-ec", PIPELINES], ["make", "-j4"], ["python3", "-c", ASYNCIO]],
                         ids=["dash", "make", "asyncio"])
def test_a_thousand_rounds_with_children_see_no_eintr(box, words):
    (box.project / "Makefile").write_text(MAKEFILE)
    result = box.execute(box.argv(*words, broker=True), timeout=200)
    assert (result.returncode, result.stderr) == (0, "")
    assert len(list(box.project.glob("done*"))) == 1000
