"""Looking names up, remembering the answers, and trying their addresses."""

import time
from pathlib import Path

import pytest

from support.bystander import Bystander
from support.dns import NameServer
from support.isolation import ETC
from support.servers import Blackhole, Listener
from support.waiting import wait_until
from support.wire import request, response

NAME = "name.zone.test"
CACHED_NAMES = 4096


@pytest.fixture
def proxy(start_proxy, dns):
    """Admits the zone and some loopback addresses. 127.0.0.66 stands for an address that must not be reached."""
    return start_proxy(allow=["*.zone.test", "127.0.0.1", "127.0.0.2", "127.0.0.3", "[::1]"])


@pytest.fixture
def connect(proxy, listener):
    """The status of a CONNECT to the listener's port."""
    def status(name=NAME):
        with proxy.client() as client:
            return client.connect(f"{name}:{listener.port}").status

    return status


def test_the_address_that_was_checked_is_the_one_dialled(proxy, dns, origin, keep, attempt):
    forbidden = keep(Listener("127.0.0.66", origin.port))
    dns.set_changing(NAME, "127.0.0.1", "127.0.0.66")
    assert attempt(proxy, NAME, origin.port) == "allowed"
    assert dns.count(NAME) == 1
    assert not forbidden.was_dialled()


def test_a_changed_answer_is_checked_again(dns, listener, keep, connect):
    forbidden = keep(Listener("127.0.0.66", listener.port))
    dns.set_changing(NAME, "127.0.0.1", "127.0.0.66", "127.0.0.1", ttl=0)
    assert [connect(), connect(), connect()] == [200, 403, 200]
    assert not forbidden.was_dialled()


def test_a_retry_never_dials_an_unchecked_address(proxy, dns, listener, keep):
    forbidden, client = keep(Listener("127.0.0.66", listener.port)), proxy.client()
    dns.set_changing(NAME, "127.0.0.1", "127.0.0.66")
    client.send(request(listener.url(host=NAME)) * 2)
    with listener.accept() as server:
        server.read_request()
        server.send(response())
        server.read_request()
    listener.close()
    assert client.read_response().status == 200
    assert client.read_response().status in (403, 502)
    assert not forbidden.was_dialled()


def test_an_answer_is_kept_for_every_spelling(proxy, dns, connect):
    dns.set(NAME, "127.0.0.1", "::1", ttl=60)
    assert [connect(), connect(NAME.upper()), connect(NAME + ".")] == [200] * 3
    assert sorted(dns.queries) == [(NAME, "A"), (NAME, "AAAA")]
    assert proxy.metric("srt_proxy_dns_lookups_total", source="query") == 1


def test_an_answer_for_one_family_is_kept(proxy, dns, connect):
    dns.set(NAME, "127.0.0.1", ttl=60)
    assert connect() == 200
    time.sleep(1.2)  # Past the time for which the missing family, as a failure, would be kept.
    assert connect() == 200
    assert dns.count(NAME) == 1
    assert proxy.metric("srt_proxy_dns_lookups_total", source="cache") == 1


@pytest.mark.parametrize("alias_ttl, address_ttl", [(60, 1), (1, 60)], ids=["of the address", "of the alias"])
def test_an_answer_expires_with_the_shortest_ttl(dns, connect, alias_ttl, address_ttl):
    dns.set(NAME, cname="real.test", ttl=alias_ttl)
    dns.set("real.test", "127.0.0.1", ttl=address_ttl)
    started = time.monotonic()
    assert connect() == 200
    dns.set("real.test", "127.0.0.66")
    wait_until(lambda: connect() == 403, timeout=4)
    assert time.monotonic() - started > 0.9


def test_a_kept_answer_is_checked_for_each_port(start_proxy, dns, listener, keep):
    other = keep(Listener())
    dns.set(NAME, "127.0.0.1")
    proxy = start_proxy(allow=[NAME, listener.authority])
    assert [proxy.client().connect(f"{NAME}:{end.port}").status for end in (listener, other)] == [200, 403]


def test_a_failure_is_kept_for_a_moment(dns, connect):
    assert [connect(), connect()] == [502, 502]
    assert dns.count(NAME) == 1
    dns.set(NAME, "127.0.0.1")
    wait_until(lambda: connect() == 200, timeout=4)


def test_expired_names_do_not_push_out_a_live_one(dns, connect):
    def ask_for_unknown_names(label):
        assert {connect(f"{label}{number}.zone.test") for number in range(CACHED_NAMES // 2)} == {502}

    dns.set(NAME, "127.0.0.1", ttl=300)
    assert connect() == 200
    ask_for_unknown_names("early")
    time.sleep(1.1)
    ask_for_unknown_names("late")
    assert connect() == 200
    assert dns.count(NAME) == 1


def test_a_failure_for_one_family_is_not_kept_as_long_as_the_others_answer(dns, connect):
    dns.set(NAME, "::1", "127.0.0.1", ttl=300, fail=["A"])
    assert connect() == 502  # The listener has no IPv6 address.
    dns.set(NAME, "::1", "127.0.0.1", ttl=300)
    wait_until(lambda: connect() == 200, timeout=4)


@pytest.mark.parametrize("entry", [None, {}, {"fail": ["A", "AAAA"]}], ids=["no such name", "no address", "SERVFAIL"])
def test_a_failed_lookup_is_a_failure_and_tries_no_search_domain(proxy, dns, attempt, entry):
    if entry is not None:
        dns.set(NAME, **entry)
    assert attempt(proxy, NAME, 80) == "failed"
    assert {name for name, _ in dns.queries} == {NAME}


def test_an_absent_name_server_is_a_failure(start_proxy, attempt, keep):
    proxy = start_proxy(allow=[NAME, "127.0.0.1"])
    bystander = Bystander(proxy, keep)
    assert attempt(proxy, NAME, 80) == "failed"
    bystander.assert_served()


@pytest.mark.parametrize("name", ["a..zone.test", "x" * 64 + ".zone.test"], ids=["an empty label", "a long label"])
def test_a_name_that_dns_cannot_carry_is_not_reached(dns, connect, name):
    assert connect(name) in (403, 502)
    assert dns.queries == []


@pytest.fixture
def waiting_clients(proxy, dns, listener):
    """Ten clients whose CONNECTs wait for one answer, which is held back."""
    dns.set(NAME, "127.0.0.1", ttl=0)
    dns.hold()
    clients = [proxy.client() for _ in range(10)]
    for client in clients:
        client.send(request(f"{NAME}:{listener.port}", method="CONNECT"))
    wait_until(lambda: proxy.metric("srt_proxy_dns_lookups_total") == len(clients))
    return clients


def test_equal_lookups_share_one_query(proxy, dns, waiting_clients):
    dns.release()
    assert [client.read_response_head().status for client in waiting_clients] == [200] * 10
    assert dns.count(NAME) == 1
    assert proxy.metric("srt_proxy_dns_lookups_total", source="merged") == 9


def test_a_shared_lookup_outlives_the_client_that_began_it(proxy, dns, waiting_clients):
    for client in waiting_clients[:-1]:
        client.reset()
    assert waiting_clients[-1].is_quiet(0.1)
    dns.release()
    assert waiting_clients[-1].read_response_head().status == 200


def test_the_request_of_a_client_that_reset_during_the_lookup_is_not_sent(proxy, dns, origin):
    dns.set(NAME, "127.0.0.1")
    dns.hold()
    leaving, staying = proxy.client(), proxy.client()
    leaving.send(request(origin.url("/left", NAME), method="DELETE"))
    wait_until(lambda: dns.queries)
    leaving.reset()
    staying.send(request(origin.url("/stayed", NAME)))
    assert staying.is_quiet(0.1)
    dns.release()
    assert staying.read_response().status == 200
    wait_until(lambda: proxy.metric("srt_proxy_connections_open") == 1)
    assert [seen.target for seen in origin.requests] == ["/stayed"]


def test_a_slow_lookup_holds_up_nobody_else(dns, waiting_clients, connect):
    assert connect("127.0.0.1") == 200
    assert waiting_clients[0].is_quiet()
    dns.release()
    assert waiting_clients[0].read_response_head().status == 200


@pytest.mark.parametrize("lost, address", [("AAAA", "127.0.0.1"), ("A", "::1")])
def test_a_lost_reply_for_one_family_does_not_hold_back_the_other(proxy, dns, keep, lost, address):
    listener, client = keep(Listener(address)), proxy.client()
    dns.set(NAME, address, lose=[lost])
    client.socket.settimeout(1.5)
    assert client.connect(f"{NAME}:{listener.port}").status == 200


@pytest.mark.parametrize("early", [[], ["::1"]], ids=["no address", "a closed port"])
def test_a_late_family_is_awaited_when_the_early_one_leads_nowhere(dns, connect, early):
    dns.set(NAME, "127.0.0.1", *early, delay={"A": 0.4})
    assert connect() == 200


def test_a_late_family_is_awaited_when_the_early_one_is_all_denied(proxy, dns, keep):
    listener = keep(Listener("::1"))
    dns.set(NAME, "127.0.0.66", "::1", delay={"AAAA": 0.4})
    assert proxy.client().connect(f"{NAME}:{listener.port}").status == 200


def test_addresses_that_refuse_are_passed_over(proxy, dns, origin, attempt):
    dns.set(NAME, "::1", "127.0.0.2", "127.0.0.3", "127.0.0.1")
    assert attempt(proxy, NAME, origin.port) == "allowed"


def test_addresses_that_stay_silent_are_overtaken(proxy, dns, origin, keep, attempt):
    silent = [keep(Blackhole(address, origin.port)) for address in ("::1", "127.0.0.2")]
    dns.set(NAME, "::1", "127.0.0.2", "127.0.0.1")
    assert attempt(proxy, NAME, origin.port) == "allowed"
    assert not any(address.is_being_dialled() for address in silent), "the losing dials are given up"


def test_only_one_address_is_dialled_when_the_first_answers(dns, listener, keep, connect):
    second = keep(Listener("127.0.0.2", listener.port))
    dns.set(NAME, "127.0.0.1", "127.0.0.2")
    assert connect() == 200
    assert [listener.was_dialled(), second.was_dialled()].count(True) == 1


def test_the_hosts_file_comes_before_dns(proxy, dns, hosts, connect):
    dns.set(NAME, "127.0.0.66")
    hosts.set(NAME.upper(), "127.0.0.2", "127.0.0.1")
    wait_until(lambda: connect() == 200, timeout=4)
    assert proxy.metric("srt_proxy_dns_lookups_total", source="hosts") == 1


def test_a_change_to_the_hosts_file_is_seen(hosts, connect):
    for address, status in ("127.0.0.1", 200), ("127.0.0.9", 403):
        hosts.set(NAME, address)
        wait_until(lambda: connect() == status, timeout=4)


def test_an_address_is_never_looked_up(proxy, dns, connect):
    assert [connect("127.0.0.1"), connect("0x7f.1"), connect("[::ffff:7f00:1]")] == [200] * 3
    assert dns.queries == []


def test_names_under_localhost_are_loopback_and_never_looked_up(start_proxy, dns, origin, attempt):
    dns.set("app.localhost", "127.0.0.66")
    proxy = start_proxy(allow=["app.localhost", "a.b.localhost"])
    assert {attempt(proxy, name, origin.port) for name in ("app.localhost", "A.b.LOCALHOST.")} == {"allowed"}
    assert dns.queries == []


@pytest.fixture
def resolv_conf():
    file = Path("/etc/resolv.conf")
    yield file
    file.write_text(ETC["resolv.conf"])


@pytest.fixture
def other_dns(keep):
    server = keep(NameServer("127.0.0.54"))
    server.set("other.zone.test", "127.0.0.1")
    return server


def test_lookups_under_way_outlive_a_change_of_servers(dns, waiting_clients, resolv_conf, other_dns, connect):
    resolv_conf.write_text("nameserver 127.0.0.54\n")
    time.sleep(1.1)
    assert connect("other.zone.test") == 200
    dns.release()
    assert [client.read_response_head().status for client in waiting_clients] == [200] * 10


@pytest.mark.parametrize("text", ["", "nameserver 127.0.0.5"], ids=["empty", "cut short"])
def test_a_half_written_resolv_conf_leaves_the_servers_as_they_were(proxy, dns, resolv_conf, connect, text):
    dns.set(NAME, "127.0.0.1")
    resolv_conf.write_text(text)
    assert connect() == 200


def test_a_lookup_that_the_old_servers_fail_goes_to_the_new(proxy, dns, resolv_conf, other_dns, connect):
    dns.set("other.zone.test", fail=["A", "AAAA"])
    assert connect() == 502
    resolv_conf.write_text("nameserver 127.0.0.54\n")
    assert connect("other.zone.test") == 200


def test_a_proxy_that_starts_during_a_rewrite_waits_for_its_end(start_proxy, dns, resolv_conf, listener):
    dns.set(NAME, "127.0.0.1")
    resolv_conf.write_text("")
    client = start_proxy(allow=[NAME, "127.0.0.1"]).client()
    client.send(request(f"{NAME}:{listener.port}", method="CONNECT"))
    assert client.is_quiet(0.2)
    resolv_conf.write_text(ETC["resolv.conf"])
    assert client.read_response_head().status == 200
