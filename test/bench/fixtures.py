"""Makes what the scenarios share: the C programs, the certificates, the origin's files and the settings."""

import os
from typing import Any

from layout import ALLOWED, FILE_SIZES, HOST, SOURCES, WORK
from programs import run

RSA_KEY = ["rsa:2048"]
EC_KEY = ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]


def prepare() -> None:
    cc = [os.environ.get("CC", "cc"), "-O2", "-D_GNU_SOURCE"]
    run(*cc, "-flto", "-o", WORK / "loadgen", *sorted(SOURCES.glob("loadgen/*.c")), "-lssl", "-lcrypto")
    run(*cc, "-o", WORK / "decider", SOURCES / "decider.c")
    run(*cc[:2], "-o", WORK / "floor", SOURCES / "floor.c")
    run(*cc, "-pthread", "-o", WORK / "delay", SOURCES / "delay.c")

    _authority("origin-ca", EC_KEY)
    _leaf("origin", EC_KEY, "origin-ca")
    _authority("proxy-ca", RSA_KEY)
    _leaf("leaf-rsa", RSA_KEY, "proxy-ca")
    _leaf("leaf-ec", EC_KEY, "proxy-ca")

    (WORK / "www").mkdir()
    (WORK / "www/bulk").write_bytes(os.urandom(FILE_SIZES["bulk"]))
    with open(WORK / "www/huge", "wb") as huge:
        huge.truncate(FILE_SIZES["huge"])


def settings(allow_write: list[str]) -> dict[str, Any]:
    return {
        "network": {"allowedDomains": ALLOWED, "deniedDomains": []},
        "filesystem": {"denyRead": [], "allowWrite": allow_write, "denyWrite": []},
    }


def _authority(name: str, key: list[str]) -> None:
    _certificate(name, key, "-subj", f"/CN={name}",
                 "-addext", "basicConstraints=critical,CA:TRUE",
                 "-addext", "keyUsage=keyCertSign,cRLSign,digitalSignature")


def _leaf(name: str, key: list[str], issuer: str) -> None:
    _certificate(name, key, "-subj", f"/CN={HOST}", "-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key",
                 "-addext", f"subjectAltName=DNS:{HOST}",
                 "-addext", "basicConstraints=CA:FALSE")


def _certificate(name: str, key: list[str], *options: str) -> None:
    """Writes NAME.crt, NAME.key, and both together as NAME.pem."""
    crt, private = WORK / f"{name}.crt", WORK / f"{name}.key"
    run("openssl", "req", "-x509", "-nodes", "-days", 2, "-newkey", *key, "-keyout", private, "-out", crt, *options,
        cwd=WORK)
    (WORK / f"{name}.pem").write_text(crt.read_text() + private.read_text())
