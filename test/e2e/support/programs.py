"""The programs under test, and how to run other ones."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("SRT_BUILD") or SOURCE / "build").resolve()
SRT_PROXY = BUILD / "proxy" / "srt-proxy"
SRT_CTL = BUILD / "ctl" / "srt-ctl"
SRT_LAUNCH = BUILD / "launcher" / "srt-launch"


@contextlib.contextmanager
def public_directory(parent="/tmp"):
    """One that an ordinary user can enter, unlike pytest's."""
    with tempfile.TemporaryDirectory(prefix="srt-launch-", dir=parent) as name:
        os.chmod(name, 0o755)
        yield Path(name)


def run(*argv, env=None, timeout=30, text=True, **options):
    """Runs a command to its end and captures its output. `env` adds to the environment."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run([str(word) for word in argv], env={**os.environ, **(env or {})}, capture_output=True,
                          timeout=timeout, text=text, **options)


def output_of(*argv, **options):
    """The standard output of a command that must succeed."""
    result = run(*argv, **options)
    assert result.returncode == 0, f"{argv} exited with {result.returncode}: {result.stderr}"
    return result.stdout
