"""What a process holds in its memory, seen from outside."""

import base64
import json
from pathlib import Path

PIECE = 12  # A freed block loses its first bytes to the allocator, so a part of a secret counts.


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def init_of(launcher):
    """Process 1 of its sandbox."""
    def is_init(pid):
        ids, = (line.split()[1:] for line in Path(f"/proc/{pid}/status").read_text().splitlines() if "NSpid" in line)
        return len(ids) > 1 and ids[-1] == "1"

    init, = filter(is_init, children_of(launcher))
    return init


def memory_of(pid):
    """Every readable mapping but the kernel's clock, which cannot be read this way."""
    parts = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            addresses, permissions = line.split()[:2]
            start, end = (int(address, 16) for address in addresses.split("-"))
            if permissions.startswith("r") and "[vvar" not in line and "[vsyscall]" not in line:
                memory.seek(start)
                parts.append(memory.read(end - start))
    return b"".join(parts)


def holds(memory, secret):
    """Whether any part of it is there: as it is, in JSON or in base64 at any alignment."""
    forms = [secret.encode(), json.dumps(secret)[1:-1].encode()]
    for encode in base64.b64encode, base64.urlsafe_b64encode:
        forms += [encode(secret.encode()[skipped:])[:-4] for skipped in range(3)]
    pieces = {form[at:at + PIECE] for form in forms for at in range(0, len(form) - PIECE + 1, 4)}
    return any(piece in memory for piece in pieces)
