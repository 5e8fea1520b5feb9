"""Cuts a test process off from the machine's network, name service and environment."""

import contextlib
import ctypes
import fcntl
import getpass
import os
import shlex
import socket
import struct
from pathlib import Path

from .programs import BUILD

NAMESERVER = "127.0.0.53"
SEARCH_DOMAIN = "search.test"
NOBODY = 65534

ETC = {
    "hosts": "127.0.0.1 localhost\n::1 localhost\n",
    "resolv.conf": f"nameserver {NAMESERVER}\nsearch {SEARCH_DOMAIN}\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}
INHERITED = ("PYTEST_", "PYTHONDONTWRITEBYTECODE", "ASAN_", "UBSAN_", "TSAN_", "TERM", "COLUMNS")

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
MNT_DETACH = 2
SIOCSIFFLAGS, IFF_UP = 0x8914, 1

libc = ctypes.CDLL(None, use_errno=True)


def _check(result, action):
    if result != 0:
        raise OSError(ctypes.get_errno(), f"{action}: {os.strerror(ctypes.get_errno())}")


def _mount(source, target, flags, kind=None):
    _check(libc.mount(os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), None), f"mount {target}")


def _become_root_of_a_user_namespace():
    uid, gid = os.geteuid(), os.getegid()
    _check(libc.unshare(CLONE_NEWUSER), "create a user namespace")
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"0 {uid} 1")
    Path("/proc/self/gid_map").write_text(f"0 {gid} 1")


def _replace_name_service(scratch):
    _mount("none", "/", MS_REC | MS_PRIVATE)
    for name, text in ETC.items():
        (scratch / name).write_text(text)
        (scratch / name).chmod(0o644)
        _mount(scratch / name, f"/etc/{name}", MS_BIND)
    if os.path.isdir("/run/nscd"):  # The C library would ask the machine's cache before any file.
        _mount("none", "/run/nscd", 0, b"tmpfs")


@contextlib.contextmanager
def replaced(target, source):
    """Shows `source` at `target` in this process's mount namespace."""
    _mount(source, target, MS_BIND)
    try:
        yield source
    finally:
        _check(libc.umount2(os.fsencode(target), MNT_DETACH), f"unmount {target}")


def _raise_loopback():
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def enter_new_network():
    """Moves this thread alone."""
    _check(libc.unshare(CLONE_NEWNET), "create a network namespace")
    _raise_loopback()


def callers_path():
    """PATH as it was before the environment was replaced."""
    return os.environ.get("CALLERS_PATH", os.environ.get("PATH", os.defpath))


def _replace_environment(home, user):
    kept = {name: value for name, value in os.environ.items() if name.startswith(INHERITED)}
    kept["CALLERS_PATH"] = callers_path()
    os.environ.clear()
    os.environ.update(kept, PATH="/usr/sbin:/usr/bin:/sbin:/bin", HOME=str(home), USER=user, LANG="C.UTF-8",
                      GIT_CONFIG_NOSYSTEM="1", SRT_BUILD=str(BUILD))


def network_namespace():
    return os.readlink("/proc/thread-self/ns/net")


def isolate(scratch):
    """Moves this thread, and all that it starts, into new namespaces whose files are kept in `scratch`.

    An ordinary user first becomes root of a user namespace. Only a process with a single thread can, so the
    workers of pytest-xdist inherit the one that their controller made.
    """
    user = getpass.getuser()
    if os.geteuid() != 0:
        _become_root_of_a_user_namespace()
    _check(libc.unshare(CLONE_NEWNET | CLONE_NEWNS), "create network and mount namespaces")
    _raise_loopback()
    _replace_name_service(scratch)
    (scratch / "home").mkdir()
    _replace_environment(scratch / "home", user)


def can_switch_user():
    """True for real root. The root of a namespace that maps a single user has nobody else to become."""
    ranges = [[int(word) for word in line.split()] for line in Path("/proc/self/uid_map").read_text().splitlines()]
    return any(first <= NOBODY < first + count for first, _, count in ranges)


def as_ordinary_user():
    """The words to put before a command so that it runs as uid 65534 with no capabilities."""
    if can_switch_user():
        return ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    return ["unshare", f"--map-user={NOBODY}", f"--map-group={NOBODY}"]


def with_own_tmp(staging, *kept):
    """The words to put before a command so that its /tmp has only what leads to `kept`. `staging` is any directory."""
    paths = [Path(path).relative_to("/tmp") for path in kept if Path(path).is_relative_to("/tmp")]
    binds = "".join(f"mount --mkdir -B /tmp/{name} $0/{name}; " for name in map(shlex.quote, map(str, paths)))
    return ["unshare", "--mount", "sh", "-ec", f'mount -t tmpfs none $0; {binds}mount -R $0 /tmp; exec "$@"', staging]


class HostsFile:
    """The /etc/hosts of this process's mount namespace."""

    def __init__(self):
        self._names = {}

    def set(self, name, *addresses):
        self._names[name] = addresses
        self._write()

    def clear(self):
        self._names.clear()
        self._write()

    def _write(self):
        lines = [f"{address} {name}\n" for name, addresses in self._names.items() for address in addresses]
        Path("/etc/hosts").write_text(ETC["hosts"] + "".join(lines))
