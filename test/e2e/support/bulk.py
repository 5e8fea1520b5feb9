"""Streams too large to hold, checked by digest."""

import hashlib
import random
import select

MIB = 1 << 20


def blocks(size, seed=0):
    """`size` bytes in blocks of uneven length, no two alike, so that a lost, repeated or swapped one shows."""
    generator = random.Random(seed)
    noise = generator.randbytes(MIB)
    while size:
        start = generator.randrange(MIB // 2)
        block = noise[start:start + min(size, generator.randrange(1, MIB // 2))]
        size -= len(block)
        yield block


def digest(pieces):
    """The length and checksum of a stream."""
    length, checksum = 0, hashlib.sha1()
    for piece in pieces:
        length += len(piece)
        checksum.update(piece)
    return length, checksum.hexdigest()


def send_all(connection, pieces):
    for piece in pieces:
        connection.send(piece)


def send_until_stalled(connection, pieces):
    """Sends from an iterator until the peer stops taking bytes. Returns what is left of the current piece."""
    poll = select.poll()
    poll.register(connection.socket, select.POLLOUT)
    for piece in pieces:
        while piece:
            if not poll.poll(300):
                return piece
            piece = piece[connection.socket.send(piece):]
    raise AssertionError("everything was taken though nobody was reading")
