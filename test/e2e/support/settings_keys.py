"""Asks the real parser which keys the settings file has."""

import functools
import json
import re

from .programs import SRT_PROXY, run

STRANGER = "@@@"  # Far from every key, so the parser answers with all that it knows at that place.


def check(document):
    """What srt-proxy check makes of a document."""
    return run(SRT_PROXY, "check", "/dev/stdin", input=json.dumps(document))


def _keys_at(path):
    document = {STRANGER: 0}
    for step in reversed(path):
        document = [document] if step == 0 else {step: document}
    dotted = re.escape(".".join(map(str, (*path, STRANGER))))
    found = re.search(rf": {dotted}: unknown key.*; the keys here are (.*)", check(document).stderr)
    return found[1].split(", ") if found else []


@functools.cache
def key_paths(above=()):
    """Each key as a tuple of steps from the top, in which 0 stands for the items of a list."""
    paths = set()
    for key in _keys_at(above):
        path = (*above, key)
        paths |= {path} | (key_paths(path) or key_paths((*path, 0)))
    return frozenset(paths)
