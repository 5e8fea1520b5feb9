"""Bodies that both ends can make from a short description, so that each can check every byte."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field

from ledger import Failure
from support.bulk import MIB
from support.wire import LAST_CHUNK, chunk

NOISE = random.Random(0).randbytes(2 * MIB)
LONGEST_BLOCK = 200_000


@dataclass(frozen=True)
class Body:
    """Its `path` describes it to the origin. One with a `cut` stops half way, by a "close" or a "reset"."""

    size: int
    framing: str = field(default_factory=lambda: random.choice(["sized", "chunked"]))  # Or "unframed".
    cut: str = ""
    seed: int = field(default_factory=lambda: random.getrandbits(48))

    @classmethod
    def from_path(cls, path: str) -> "Body":
        size, framing, seed, cut = path.split("/")[1:]
        return cls(int(size), framing, cut, int(seed))

    @property
    def path(self) -> str:
        return f"/{self.size}/{self.framing}/{self.seed}/{self.cut}"

    @property
    def headers(self) -> list[str]:
        if self.framing == "unframed":
            return []
        return [f"Content-Length: {self.size}" if self.framing == "sized" else "Transfer-Encoding: chunked"]

    def blocks(self) -> Iterator[bytes]:
        generator, left = random.Random(self.seed), self.size // 2 if self.cut else self.size
        while left:
            start, length = generator.randrange(MIB), min(left, generator.randrange(1, LONGEST_BLOCK))
            left -= length
            yield NOISE[start:start + length]

    def content(self) -> bytes:
        return b"".join(self.blocks())

    def on_the_wire(self) -> Iterator[bytes]:
        if self.framing != "chunked":
            yield from self.blocks()
            return
        yield from map(chunk, self.blocks())
        if not self.cut:
            yield LAST_CHUNK

    def check(self, received: bytes, looked_complete: bool = True) -> int:
        """Returns how many bytes were right, which is all of them. A cut may lose the last that were sent."""
        sent = self.content()
        if not sent.startswith(received):
            at = next((at for at, pair in enumerate(zip(sent, received)) if pair[0] != pair[1]), len(sent))
            raise Failure(f"byte {at} of {self} is wrong")
        if self.cut and looked_complete:
            raise Failure(f"{self} was cut, and looked complete")
        if not self.cut and not (looked_complete and len(received) == self.size):
            raise Failure(f"{self} broke off after {len(received)} bytes")
        return len(received)


def small() -> Body:
    return Body(random.randrange(2 ** random.randrange(17)))


def bulk() -> Body:
    return Body(random.randrange(MIB, 16 * MIB))


def cut(*framings: str) -> Body:
    framing = random.choice(framings)
    ending = "reset" if framing == "unframed" else random.choice(["close", "reset"])  # A close completes that one.
    return Body(random.randrange(2, 2 ** random.randrange(8, 23)), framing, ending)
