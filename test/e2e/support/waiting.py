"""Waiting for what gives no event of its own."""

import time

PATIENCE = 8  # Seconds for what should be immediate. Below the proxy's head deadline, so a hang is not read as a close.


def wait_until(condition, timeout=PATIENCE):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s"
        time.sleep(0.01)
    return value
