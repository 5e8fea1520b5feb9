"""Checks that the given C++ files, named from the root, include and use only what their folders may."""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')

# Besides itself. docs/architecture.md gives the reasons.
MAY_INCLUDE: dict[str, set[str]] = {
    "base": set(),
    "policy": {"base"},
    "control": {"base", "policy"},
    "certs": {"base", "policy"},
    "decider": {"base", "policy"},
    "proxy": {"base", "policy", "control", "certs", "decider"},
    "ctl": {"base", "policy", "control", "certs"},
    "launcher": {"base", "policy", "control"},
    "libsrt": {"base", "policy", "control", "launcher"},
}
FREE = {"test", "docs"}

# A sub-folder may include only those before it, so there is no circle. "." is the folder's own files.
ORDER: dict[str, list[str]] = {
    "proxy": """os io protocol/http protocol/http2 protocol tls upstream credentials tenancy record gate request ingress
                attach admin server commands .""".split(),
    "launcher": """rules plan linux linux/view linux/fallback linux/broker linux/sandbox supervisor doctor .""".split(),
    "libsrt": ["include/srt", "node/addon", "."],
}

INPUT_OUTPUT = r"(sys|linux)/.*|(unistd|fcntl|poll|netdb|dirent)\.h|fstream|iostream|filesystem|base/(fd|remedy)\.hpp"
PROXY_LIBRARIES = r"(openssl|nghttp2|prometheus)/.*|(uv|llhttp|ares)\.h"
KEPT_OUT = [
    (("policy/", "control/", "decider/"), INPUT_OUTPUT, "does no I/O"),
    (("launcher/rules/", "launcher/plan/"), INPUT_OUTPUT, "knows nothing of Linux"),
    (("libsrt/",), "launcher/(linux/.*/|supervisor/|doctor/).*", "runs the launcher as a program"),
    (("libsrt/node/",), r"(base|policy|control|launcher)/.*|libsrt/\w+\.hpp", "uses only the public headers"),
    (("libsrt/include/",), "(base|policy|control|launcher)/.*", "is installed"),
    (("base/", "policy/", "control/", "decider/", "launcher/", "libsrt/"), PROXY_LIBRARIES,
     "needs none of the proxy's libraries"),
]

# Within proxy/, each of these is for one folder alone.
LINUX_HEADERS = r"linux/.*|sys/(epoll|eventfd|inotify|prctl|sendfile|signalfd|syscall|timerfd)\.h|(sched|seccomp)\.h"
LINUX_CALLS = (r"(?<![.\w])(epoll_\w+|splice|prctl|syscall|memfd_create|pidfd_\w+|sched_getaffinity|close_range"
               r"|renameat2)\(")
LINUX_NAMES = r'\b(SO_PEERCRED|SO_NETNS_COOKIE|SO_ORIGINAL_DST|TCP_INFO|SIOC[A-Z]*Q\w*|POLLRDHUP|O_PATH)\b|"/proc/'
ONLY_IN = [
    ("proxy/os/", re.compile(f"#include <({LINUX_HEADERS})>|{LINUX_CALLS}|{LINUX_NAMES}"), "use what only Linux has"),
    ("proxy/record/", re.compile(r"<prometheus/|\bAuditLine\b"), "write metrics and audit lines"),
]


def resolved(file: str, name: str) -> str:
    """The header's path from the root if it is ours, and otherwise its name."""
    for folder in (posixpath.dirname(file), "", "libsrt/include"):
        path = posixpath.normpath(posixpath.join(folder, name))
        if (ROOT / path).is_file():
            return path
    return name


def objection_to_order(top: str, file: str, header: str) -> str | None:
    own, other = (posixpath.relpath(posixpath.dirname(path), top) for path in (file, header))
    for folder in (own, other):
        if folder not in ORDER[top]:
            return f"{top}/{folder}/ is not in the order of folders"
    if ORDER[top].index(other) > ORDER[top].index(own):
        return f"{top}/{own}/ comes before {posixpath.dirname(header)}/, so it may not include that"
    return None


def objection(file: str, name: str) -> str | None:
    header = resolved(file, name)
    own, other = file.split("/")[0], header.split("/")[0]
    if own in FREE:
        return None
    if own not in MAY_INCLUDE:
        return f"{own}/ is not in the table of folders"
    if (ROOT / header).is_file() and other != own and other not in MAY_INCLUDE[own]:
        return f"{own}/ may not include {other}/"
    for folders, headers, reason in KEPT_OUT:
        for folder in folders:
            if file.startswith(folder) and re.fullmatch(headers, header):
                return f"{folder} {reason}, so it may not include {name}"
    return objection_to_order(own, file, header) if own == other and own in ORDER else None


def objection_to_line(file: str, line: str) -> str | None:
    if match := INCLUDE.match(line):
        if text := objection(file, match[1]):
            return text
    for folder, pattern, privilege in ONLY_IN:
        if file.startswith("proxy/") and not file.startswith(folder) and pattern.search(line.partition("//")[0]):
            return f"only {folder} may {privilege}"
    return None


def findings(file: str) -> Iterator[str]:
    for number, line in enumerate((ROOT / file).read_text().splitlines(), 1):
        if text := objection_to_line(file, line):
            yield f"{file}:{number}: {text}"


if __name__ == "__main__":
    sys.exit("\n".join(finding for file in sys.argv[1:] for finding in findings(file)) or 0)
