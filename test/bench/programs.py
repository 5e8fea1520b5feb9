"""Finds and runs the programs that the benchmark uses."""

import os
import shutil
import subprocess
from pathlib import Path


class Skip(Exception):
    """The peer cannot take part, which is no failure."""


def tool(name: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise Skip(f"{name} is not installed")
    return Path(found)


def proxy_of(family: str) -> Path:
    """The proxy of `srt` (ours) or of `ref` (the reference)."""
    return _program("SRT_BUILD", "proxy/srt-proxy") if family == "srt" else _program("SRT_REFERENCE_BIN", "srt-proxy")


def launcher_of(family: str) -> Path:
    return _program("SRT_BUILD", "launcher/srt-launch") if family == "srt" else _program("SRT_REFERENCE_BIN", "srt")


def _program(variable: str, name: str) -> Path:
    if not os.environ.get(variable):
        raise Skip(f"{variable} is not set")
    path = Path(os.environ[variable], name)
    if not os.access(path, os.X_OK):
        raise RuntimeError(f"no {name} in {variable}")
    return path


def run(*argv: object, cwd: Path | None = None) -> None:
    words = [str(word) for word in argv]
    done = subprocess.run(words, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    if done.returncode:
        raise RuntimeError(f"{words[0]}: {done.stderr.strip()}")
