"""A new process takes over from a running one."""

import contextlib
import itertools
import json
import signal
import socket
import threading

import pytest

from support.admin import Admin, by_password, login
from support.upgrades import Generations, is_running
from support.waiting import PATIENCE, wait_until
from support.wire import Cut, chunk, request, response


@pytest.fixture
def running(fleet, keep):
    proxy = fleet()
    for name in "one", "two":
        proxy.admin.put(name, template="a", ttlSeconds=600)
    return proxy, keep(Generations(proxy))


def tunnel(proxy, echo, name):
    client = proxy.client()
    assert client.connect(f"a.test:{echo.port}", login(name)).status == 200
    return client


def test_ten_upgrades_under_load_fail_no_request_and_cut_no_stream(running, origin, load, background):
    proxy, generations = running
    done, clients, names = threading.Event(), threading.local(), itertools.count()

    def stream(_, connection):
        connection.send(response("Transfer-Encoding: chunked", "Content-Type: text/event-stream", body=None))
        while not done.wait(0.01):
            connection.send(chunk(b"data: more\n\n"))
        connection.send(chunk(b"data: last\n\n") + chunk(b""))

    def download(_, connection):
        connection.send(response(f"Content-Length: {64 << 20}", body=None))
        for _ in range(8192):
            connection.send(bytes(8192))
            done.wait(0.01)

    def keep_alive():
        clients.own = getattr(clients, "own", None) or proxy.client()
        answer = clients.own.get(origin.url(), login("one"))
        clients.own = None if answer.header("Connection") == "close" else clients.own
        assert answer.status == proxy.get(origin.url(), login("two")).status == proxy.scrape("/readyz").status == 200

    def come_and_go():
        with Admin(proxy.admin.path) as admin:
            name = f"job{next(names)}"
            assert (admin.put(name, template="a").status, admin.delete(name).status) == (201, 204)

    def hold(path):
        client = proxy.client()
        assert client.connect(origin.authority, login("one")).status == 200
        return background(client.exchange, request(path, "Host: a.test", "Connection: close"))

    origin.reply("/events", stream)
    origin.reply("/download", download)
    held = []
    try:
        with load(keep_alive) as traffic, load(come_and_go) as changes:
            for _ in range(10):
                held += [hold("/events"), background(proxy.get, origin.url("/events"), login("two"))]
                held += [hold("/download")] if len(held) < 6 else []
                assert generations.upgrade()
    finally:
        done.set()
    assert (traffic.failures, changes.failures) == ([], []) and traffic.done > 10 and changes.done > 10
    assert all(each.result().body.endswith(b"last\n\n") or len(each.result().body) == 64 << 20 for each in held)


def test_old_processes_obey_revocations_and_leave_when_they_are_idle(running, echo):
    proxy, generations = running
    deleted, reloaded, before = tunnel(proxy, echo, "one"), tunnel(proxy, echo, "two"), proxy.admin.get("two")
    assert generations.upgrade() and generations.upgrade() and proxy.admin.get("two") == before
    assert deleted.is_quiet() and proxy.admin.delete("one").status == 204
    assert not deleted.is_quiet() and reloaded.is_quiet()
    proxy.rewrite(proxy.settings.read_text().replace("a.test", "c.test"))
    generations.signal(signal.SIGHUP)
    assert reloaded.read_to_any_end() == b""
    wait_until(lambda: [is_running(pid) for pid in generations.pids] == [False, False, True])
    assert proxy.admin.path.exists() and proxy.scrape("/readyz").status == 200


@pytest.mark.parametrize(
    "spoil",
    [lambda text: "{", lambda text: text.replace('"name": "a"', '"name": "c"')],
    ids=["at the start", "half way"],
)
def test_if_the_new_process_fails_the_old_one_goes_on(running, origin, spoil):
    proxy, generations = running
    good = proxy.settings.read_text()
    proxy.rewrite(spoil(good))
    assert not generations.upgrade()
    assert (
        proxy.admin.put("three", template="a").status == 201 and proxy.get(origin.url(), login("three")).status == 200
    )
    proxy.rewrite(good)
    assert generations.upgrade() and proxy.get(origin.url(), login("three")).status == 200


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_old_process_does_not_outlive_the_one_that_tells_it_of_changes(running, echo, number):
    proxy, generations = running
    held = tunnel(proxy, echo, "one")
    assert generations.upgrade()
    generations.signal(number)
    assert held.read_to_any_end() == b"" and proxy.wait() == 0


def test_a_hang_up_that_reaches_the_old_process_reloads_the_new_one(running, echo, origin):
    proxy, generations = running
    held = tunnel(proxy, echo, "one")
    assert generations.upgrade()
    proxy.reload(network={"deniedDomains": ["a.test"]})
    assert held.read_to_any_end() == b""

    def is_refused():
        with contextlib.suppress(ConnectionError, Cut):  # The reload cuts a request that is under way.
            return proxy.get(origin.url(host="a.test"), login("two")).status == 403

    wait_until(is_refused)


def test_a_change_that_waited_for_a_reload_reaches_the_old_process_after_it(running, echo, keep):
    proxy, generations = running
    held, path = tunnel(proxy, echo, "one"), proxy.admin.path.with_name("decider")
    assert generations.upgrade() and proxy.wait_for_log("reloaded")
    templates = proxy.first_settings["templates"]
    added = [{**templates[0], "name": "new"}, {"name": "d", "decider": {"socketPath": str(path)}}]
    proxy.rewrite(json.dumps({**proxy.first_settings, "templates": templates + added}))
    with socket.create_server(str(path), family=socket.AF_UNIX) as decider:
        decider.settimeout(PATIENCE)
        generations.signal(signal.SIGHUP)
        with decider.accept()[0]:  # The reload waits for its hello.
            body = json.dumps({"template": "new", "match": by_password("one")})
            proxy.admin.request("PUT", "/v1/workloads/one", body)
            assert keep(Admin(proxy.admin.path)).get("two").status == 200
    assert proxy.admin.getresponse().status == 200
    held.send(b"ping")
    assert held.read(4) == b"ping"
    held.close()


def test_old_processes_reopen_the_audit_log_even_if_the_reload_fails(running, echo):
    proxy, generations = running
    held = tunnel(proxy, echo, "one")
    for reloads in 1, 3:
        assert generations.upgrade() and proxy.wait_for_log("reloaded", reloads)
    proxy.audit_path.rename(proxy.audit_path.with_suffix(".1"))
    proxy.rewrite("{")
    generations.signal(signal.SIGHUP)
    proxy.wait_for_log("reload failed")
    assert proxy.admin.delete("one").status == 204 and held.read_to_any_end() == b""
    wait_until(lambda: '"revoked"' in proxy.audit_path.read_text())


def test_a_workload_whose_file_has_gone_is_named_with_a_remedy(running, ca):
    proxy, generations = running
    pair = ca.issue("client.test")
    certificates = [{"hosts": ["a.test"], "certPath": str(pair), "keyPath": str(pair)}]
    network = {"tlsTerminate": ca.as_settings, "originCertificates": certificates}
    assert proxy.admin.put("one", template="a", network=network).status == 200
    pair.unlink()
    assert not proxy.reload() and not generations.upgrade() and proxy.wait_for_log("srt-ctl delete one", 2)
    assert proxy.admin.delete("one").status == 204 and proxy.reload() and generations.upgrade()
