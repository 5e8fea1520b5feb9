"""Moves the run into network, mount and pid namespaces of its own, so no packet leaves and no process outlives it."""

import ctypes
import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from layout import HOST, MANY_HOSTS, SOURCES, WORK, WORK_VARIABLE
from programs import run

MS_BIND = 4096
PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL = 47, 4

# One key exchange for every peer on both legs: a host that prefers P-384 would swamp the differences between them.
OPENSSL_CONF = """\
openssl_conf = init
nodejs_conf = init
[init]
ssl_conf = ssl
[ssl]
system_default = tls
[tls]
Groups = X25519:P-256:P-384
CipherString = DEFAULT:!kDHE:!kDHEPSK:!aDSS
[req]
distinguished_name = name
[name]
"""

libc = ctypes.CDLL(None, use_errno=True)


def is_inside() -> bool:
    return WORK_VARIABLE in os.environ


def rerun_inside() -> int:
    os.umask(0o022)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    user = ["--user", "--map-current-user", "--keep-caps"] if os.geteuid() else []
    unshare = ["unshare", *user, "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    with tempfile.TemporaryDirectory(prefix="srt-bench-") as work:
        os.chmod(work, 0o711)
        os.mkdir(f"{work}/home")
        Path(work, "openssl.cnf").write_text(OPENSSL_CONF)
        command = [*unshare, sys.executable, str(SOURCES / "bench.py"), *sys.argv[1:]]
        return subprocess.call(command, env=_environment(work), cwd=work)


def _environment(work: str) -> dict[str, str]:
    """Holds no HTTP_PROXY of the caller's, and leads to no settings in the caller's home."""
    return {
        WORK_VARIABLE: work,
        "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin",
        "HOME": f"{work}/home",
        "TMPDIR": work,
        "OPENSSL_CONF": f"{work}/openssl.cnf",
        "SSL_CERT_FILE": f"{work}/origin-ca.crt",
        "NODE_EXTRA_CA_CERTS": f"{work}/origin-ca.crt",
        **{name: os.environ[name] for name in ("CC", "LD_LIBRARY_PATH") if name in os.environ},
        "SRT_BUILD": os.path.abspath(os.environ.get("SRT_BUILD", "build")),
    }


def furnish() -> None:
    """Sets up the new namespaces from inside."""
    if os.getpid() != 1:
        sys.exit(f"{WORK_VARIABLE} is the benchmark's own variable: unset it")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    run("ip", "link", "set", "lo", "up")
    names = [f"localhost {socket.gethostname()}", HOST, *MANY_HOSTS]
    _cover_etc("hosts", "".join(f"127.0.0.1 {name}\n" for name in names))
    _cover_etc("resolv.conf", "nameserver 127.0.0.1\n")
    for path in ("/dev/shm", "/run/nscd"):
        _mount("tmpfs", path, b"tmpfs", 0)
    # Without TIME_WAIT, one peer's closed connections cannot slow the next peer.
    Path("/proc/sys/net/ipv4/tcp_max_tw_buckets").write_text("0")
    Path("/proc/sys/net/ipv4/ip_local_port_range").write_text("10000 65000")
    libc.prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)  # bwrap refuses an ordinary user with capabilities.
    open_files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 65536)
    resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))


def _cover_etc(name: str, text: str) -> None:
    (WORK / name).write_text(text)
    _mount(str(WORK / name), f"/etc/{name}", None, MS_BIND)


def _mount(source: str, target: str, kind: bytes | None, flags: int) -> None:
    if not os.path.exists(target):
        return
    if libc.mount(os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), None):
        raise OSError(ctypes.get_errno(), f"mount {target}")
