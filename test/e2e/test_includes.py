"""The check of what each folder may include."""

import runpy

import pytest
from support.programs import SOURCE

CHECK = runpy.run_path(SOURCE / "test/includes.py")


@pytest.mark.parametrize("file, header, expected", [
    ("proxy/main.cpp", "certs/pem.hpp", None),
    ("libsrt/manager.cpp", "srt/srt.hpp", None),
    ("base/json.cpp", "policy/host.hpp", "base/ may not include policy/"),
    ("base/json.cpp", "../policy/host.hpp", "base/ may not include policy/"),
    ("launcher/main.cpp", "proxy/io/limits.hpp", "launcher/ may not include proxy/"),
    ("proxy/main.cpp", "srt/srt.hpp", "proxy/ may not include libsrt/"),
    ("policy/host.cpp", "sys/socket.h", "policy/ does no I/O, so it may not include sys/socket.h"),
    ("launcher/main.cpp", "uv.h", "launcher/ needs none of the proxy's libraries, so it may not include uv.h"),
    ("launcher/plan/plan.cpp", "sys/mount.h",
     "launcher/plan/ knows nothing of Linux, so it may not include sys/mount.h"),
    ("launcher/plan/plan.cpp", "launcher/rules/path.hpp", None),
    ("launcher/rules/glob.cpp", "launcher/plan/plan.hpp",
     "launcher/rules/ comes before launcher/plan/, so it may not include that"),
    ("launcher/new/a.cpp", "launcher/plan/plan.hpp", "launcher/new/ is not in the order of folders"),
    ("proxy/gate/gate.cpp", "proxy/request/request.hpp",
     "proxy/gate/ comes before proxy/request/, so it may not include that"),
    ("extra/new.cpp", "string", "extra/ is not in the table of folders"),
])
def test_a_folder_includes_only_what_the_table_gives_it(file, header, expected):
    assert CHECK["objection"](file, header) == expected


@pytest.mark.parametrize("line", ["#include <sys/epoll.h>", "::splice(a)", 'read("/proc/self/stat")', "SO_PEERCRED"])
def test_what_only_linux_has_stays_in_one_folder_of_the_proxy(line):
    assert CHECK["objection_to_line"]("proxy/io/socket.cpp", line) == "only proxy/os/ may use what only Linux has"
    assert CHECK["objection_to_line"]("proxy/os/sockets.cpp", line) is None
