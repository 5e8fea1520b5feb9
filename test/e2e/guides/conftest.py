"""A reader who follows a guide: saves its files, types its commands, and must see what it prints."""

import contextlib
import os
import re
import signal
import subprocess

import pytest
from support import markdown
from support.programs import BUILD, SOURCE, SRT_CTL, SRT_LAUNCH, SRT_PROXY, public_directory, run
from support.servers import public_origin
from support.waiting import wait_until

WEB_NAMES = ("example.com", "example.org", "api.example.com", "github.com", "pypi.org")

# A command, with its continuation lines, and what it prints.
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.MULTILINE)


def shows(printed, expected):
    """In what a guide shows, `...` stands for any text within a line."""
    return re.fullmatch(".*".join(map(re.escape, expected.strip().split("..."))), printed.strip())


class Reader:
    """Has one shell, whose directory `project` also holds the checkout's build/, decider/ and docs/."""

    def __init__(self, root, ca):
        self.home, self.project = root / "home", root / "home/project"
        self._screen, self._status, self._seen = root / "screen", root / "status", 0
        self.project.mkdir(parents=True)
        for name, target in ("build", BUILD), ("decider", SOURCE / "decider"), ("docs", SOURCE / "docs"):
            (self.project / name).symlink_to(target)
        self.env = {**os.environ, "HOME": str(self.home), "SSL_CERT_FILE": str(ca.cert_path),
                    "PATH": f"{SRT_LAUNCH.parent}:{SRT_PROXY.parent}:{SRT_CTL.parent}:{os.environ['PATH']}"}

    def __enter__(self):
        with self._screen.open("a") as screen:
            self._shell = subprocess.Popen(["bash"], stdin=subprocess.PIPE, stdout=screen, stderr=screen, text=True,
                                           cwd=self.project, env=self.env, start_new_session=True)
        return self

    def __exit__(self, *_):
        with self._shell:
            os.killpg(self._shell.pid, signal.SIGKILL)

    def follow(self, page):
        for block in markdown.blocks(page):
            if block.file:
                (self.project / block.file.replace("~", str(self.home))).write_text(block.text)
            elif block.language == "console":
                assert block.text.startswith("$ ")
                for command, expected in STEP.findall(block.text):
                    self.type(command, expected)

    def type(self, command, expected=""):
        """A command that is shown to print nothing must also succeed."""
        if command.startswith("jq "):  # A line reaches the audit log a moment after its response has left.
            with contextlib.suppress(AssertionError):
                wait_until(lambda: shows(run("bash", "-c", command, cwd=self.project).stdout, expected))
        self._status.write_text("")
        print(f"{{ {command}\n}} </dev/null; echo $? >{self._status}", file=self._shell.stdin, flush=True)
        status = wait_until(self._status.read_text, timeout=60)
        with contextlib.suppress(AssertionError):  # A program in the background may have more to say.
            wait_until(lambda: shows(self._unread(), expected))
        printed = self._unread()
        self._seen += len(printed)
        assert shows(printed, expected), f"$ {command}{printed}\nbut the guide shows:\n{expected}"
        assert expected or status == "0\n", f"$ {command}exited with {status}"

    def _unread(self):
        return self._screen.read_text()[self._seen:]


@pytest.fixture
def reader(ca):
    with public_directory("/var/tmp") as root, Reader(root, ca) as reader:
        yield reader


@pytest.fixture
def web(hosts, ca):
    """One HTTPS origin, under all the names that the guides use."""
    with public_origin(WEB_NAMES, hosts, ca) as origin:
        yield origin
