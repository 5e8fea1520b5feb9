"""Moves each test process into namespaces of its own, and offers the fixtures."""

import contextlib
import itertools
import json
import resource
import shutil
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import isolation  # noqa: E402
from support.ca import Authority  # noqa: E402
from support.dns import NameServer  # noqa: E402
from support.git import GitOrigin  # noqa: E402
from support.proxy import QUICK_STOP, Proxy  # noqa: E402
from support.servers import Echo, Listener, Origin  # noqa: E402

NAMESPACE = pytest.StashKey()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    scratch = Path(tempfile.mkdtemp(prefix="srt-e2e-", dir="/tmp"))
    config.add_cleanup(lambda: shutil.rmtree(scratch))
    try:
        isolation.isolate(scratch)
    except OSError as error:
        raise pytest.UsageError(f"these tests run only in namespaces of their own: {error}") from error
    config.stash[NAMESPACE] = isolation.network_namespace()
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    # A shell starts a background job with SIGINT ignored, and the programs under test would inherit that.
    if not hasattr(config, "workerinput"):  # A worker inherits it too, and may not be in its main thread.
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    # Namespaces belong to a thread, so being in the right process is not enough.
    if isolation.network_namespace() != item.config.stash.get(NAMESPACE, None):
        pytest.exit("a test was about to run outside the tests' network namespace")


@pytest.fixture
def keep():
    """keep(resource) enters a context manager, and leaves it when the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def hosts():
    file = isolation.HostsFile()
    yield file
    file.clear()


@pytest.fixture
def dns(keep):
    return keep(NameServer())


@pytest.fixture(scope="session")
def ca(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("ca"))


@pytest.fixture
def listener(keep):
    return keep(Listener())


@pytest.fixture
def echo(keep):
    return keep(Echo())


@pytest.fixture
def origin(keep):
    return keep(Origin())


@pytest.fixture
def tls_origin(keep, ca):
    return keep(Origin(tls=ca.server_context("origin.test", "localhost", "127.0.0.1")))


@pytest.fixture
def git_origin(keep, tmp_path_factory):
    return keep(GitOrigin(tmp_path_factory.mktemp("git")))


@pytest.fixture
def start_proxy(keep, tmp_path_factory):
    """Starts a proxy with metrics. `network` has further keys of that object; `settings` is a whole file instead."""
    directory, numbers = tmp_path_factory.mktemp("proxy"), itertools.count()

    def start(*flags, allow=(), deny=(), network=None, settings=None, listen=("127.0.0.1:0",), workers=1, **options):
        if not isinstance(settings, Path):
            lists = {"allowedDomains": list(allow), "deniedDomains": list(deny)}
            settings = settings or {"network": {**lists, **(network or {})}}
            text = json.dumps({**settings, "limits": {**QUICK_STOP, **settings.get("limits", {})}})
            settings = directory / f"{next(numbers)}.json"
            settings.write_text(text)
        flags = ["--settings", settings, "--metrics-listen", "127.0.0.1:0", *flags]
        flags += ["--workers", workers] if workers else []
        flags += [word for address in listen for word in ("--listen", address)]
        return keep(Proxy(*flags, **options))

    return start


@pytest.fixture
def proxy(start_proxy, hosts):
    """A proxy that admits 127.0.0.1, also under the name origin.test, and denies denied.test."""
    hosts.set("origin.test", "127.0.0.1")
    return start_proxy(allow=["origin.test", "127.0.0.1"], deny=["denied.test"])


@pytest.fixture
def background(keep):
    """background(function, *args) returns a future."""
    return keep(ThreadPoolExecutor(max_workers=32)).submit
