"""Finds and runs the programs that the benchmark uses."""

import os
import shutil
import subprocess
from pathlib import Path

REFERENCE = Path(__file__).resolve().parents[2] / "build-reference/node_modules/@anthropic-ai/sandbox-runtime"


class Skip(Exception):
    """The peer cannot take part, which is no failure."""


def tool(name: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise Skip(f"{name} is not installed")
    return Path(found)


def proxy_of(family: str) -> Path:
    """The proxy of `srt` (ours) or of `ref` (the reference)."""
    return _program(build() / "proxy/srt-proxy" if family == "srt" else REFERENCE / "dist/proxy-main.js")


def launcher_of(family: str) -> Path:
    return _program(build() / "launcher/srt-launch" if family == "srt" else REFERENCE / "dist/cli.js")


def module_of(family: str) -> Path:
    return build() / "npm/dist/index.mjs" if family == "srt" else REFERENCE / "dist/index.js"


def build() -> Path:
    return Path(os.environ["SRT_BUILD"])


def _program(path: Path) -> Path:
    if not os.access(path, os.X_OK):
        raise Skip(f"there is no {path}")
    return path


def run(*argv: object, cwd: Path | None = None) -> None:
    words = [str(word) for word in argv]
    done = subprocess.run(words, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    if done.returncode:
        raise RuntimeError(f"{words[0]}: {done.stderr.strip()}")
