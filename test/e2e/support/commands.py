"""The settings of sandboxed commands, and talking to those that are running."""

import json


def launcher_settings(network=None, top=None, **filesystem):
    """One line of JSON. `network` has further keys of that object, and `top` of the whole."""
    return json.dumps({"network": {"allowedDomains": [], "deniedDomains": [], **(network or {})},
                       "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": [], **filesystem}, **(top or {})})


def update_line(*allowed, **network):
    """What to write to --control-fd."""
    return launcher_settings({"allowedDomains": allowed, **network}).encode() + b"\n"


def ask(process, line=""):
    """Gives a process a line, and returns the next that it prints."""
    print(line, file=process.stdin, flush=True)
    return process.stdout.readline().removesuffix("\n")
