"""The metrics listener, and that its figures tell what happened."""

import math
import time

import pytest

from support.metrics import Metrics
from support.waiting import wait_until
from support.wire import request

TYPES = {
    "counter": ["srt_proxy_connections_total", "srt_proxy_connections_shed_total", "srt_proxy_decisions_total",
                "srt_proxy_upstream_failures_total", "srt_proxy_upstream_connections_total", "srt_proxy_bytes_total",
                "srt_proxy_spliced_bytes_total", "srt_proxy_dns_lookups_total", "process_cpu_seconds_total"],
    "gauge": ["srt_proxy_connections_open", "srt_proxy_connections_limit", "process_resident_memory_bytes",
              "process_virtual_memory_bytes", "process_open_fds", "process_max_fds", "process_start_time_seconds"],
    "histogram": ["srt_proxy_dns_duration_seconds", "srt_proxy_dial_duration_seconds",
                  "srt_proxy_request_duration_seconds"],
}


def nonzero(proxy, name, *labels):
    return {tuple(found[label] for label in labels): value
            for sample, found, value in proxy.metrics().samples if sample == name and value}


def test_every_metric_is_there_from_the_start(proxy):
    page = proxy.scrape()
    assert page.header("Content-Type").startswith("text/plain; version=0.0.4")
    text = page.body.decode()
    for kind, names in TYPES.items():
        for name in names:
            assert f"# HELP {name} " in text and f"# TYPE {name} {kind}\n" in text
    series = [(name, tuple(labels.items())) for name, labels, _ in Metrics(text).samples]
    assert len(series) == len(set(series))


@pytest.mark.parametrize("path, status", [("/healthz", 200), ("/metrics?x=1", 200), ("/", 404), ("/metrics/x", 404)])
def test_only_two_paths_are_served(proxy, path, status):
    assert proxy.scrape(path).status == status


def test_the_two_kinds_of_listener_do_not_do_each_others_work(proxy, origin):
    assert proxy.get("/metrics", "Host: localhost").status == 400
    assert proxy.client(proxy.metrics_address).get(origin.url()).status in (400, 404)
    assert proxy.client(proxy.metrics_address).connect(origin.authority).status in (400, 404, 405)
    assert not origin.was_dialled()


def test_a_stalled_or_broken_scraper_holds_up_nothing(proxy, origin):
    proxy.client(proxy.metrics_address).send(b"GET /metr")
    broken = proxy.client(proxy.metrics_address)
    broken.send(b"nonsense\r\n\r\n")
    assert broken.read_to_any_end()[:12] in (b"", b"HTTP/1.1 400")
    assert proxy.get(origin.url()).status == 200
    assert proxy.scrape().status == 200


def test_each_decision_is_counted_once_with_its_reason(start_proxy, hosts, origin, closed_port, protocol, attempt):
    hosts.set("inward.test", "127.0.0.66")
    proxy = start_proxy(allow=["127.0.0.1", "inward.test"], deny=["denied.test"])
    for host in "127.0.0.1", "denied.test", "unlisted.test", "a!b.test", "inward.test":
        attempt(proxy, host, origin.port)
    attempt(proxy, "127.0.0.1", closed_port)
    denials = {(protocol, "deny", why): 1 for why in ("deny_list", "not_listed", "malformed_host", "address_check")}
    assert nonzero(proxy, "srt_proxy_decisions_total", "protocol", "outcome", "reason") == {
        (protocol, "allow", "allow_list"): 2, **denials}


def test_bad_requests_are_counted(proxy):
    proxy.client().exchange(b"nonsense\r\n\r\n")
    proxy.get("/origin-form", "Host: origin.test")
    assert nonzero(proxy, "srt_proxy_decisions_total", "outcome", "reason") == {("deny", "bad_request"): 2}


def test_no_series_comes_from_what_a_client_sent(proxy, origin, attempt):
    attempt(proxy, "chosen.test", 4242)
    attempt(proxy, "origin.test", origin.port)
    proxy.scrape("/chosen")
    labels = str([labels for _, labels, _ in proxy.metrics().samples])
    assert "not_listed" in labels and [text for text in ("chosen", "4242", "origin.test") if text in labels] == []


def test_connections_are_counted_and_scrapes_are_not(proxy, echo):
    tunnels = [proxy.tunnel(echo.host, echo.port) for _ in range(3)]
    assert proxy.metric("srt_proxy_connections_open") == 3
    tunnels[0].close()
    wait_until(lambda: proxy.metric("srt_proxy_connections_open") == 2)
    assert proxy.metric("srt_proxy_connections_total") == 3


def test_the_bytes_of_an_open_tunnel_are_counted(proxy, tunnel):
    for (sender, receiver), size in (tunnel, 100), (tunnel[::-1], 7):
        sender.send(bytes(size))
        receiver.read(size)
    assert nonzero(proxy, "srt_proxy_bytes_total", "direction") == {("to_origin",): 100, ("to_client",): 7}


def test_bodies_and_reuse_are_counted(proxy, origin):
    origin.announce_timeout()
    client = proxy.client()
    for _ in range(3):
        client.exchange(request(origin.url(), method="POST", body=bytes(100)))
    assert nonzero(proxy, "srt_proxy_bytes_total", "direction") == {
        ("to_origin",): 300, ("to_client",): 3 * len(origin.GREETING)}
    assert nonzero(proxy, "srt_proxy_upstream_connections_total", "kind") == {("new",): 1, ("reused",): 2}


def test_failures_are_counted_by_stage(start_proxy, dns, origin, closed_port):
    origin.reply("/", b"nonsense\r\n\r\n")
    proxy = start_proxy(allow=["127.0.0.1", "absent.test"])
    for url in "http://absent.test/", f"http://127.0.0.1:{closed_port}/", origin.url():
        assert proxy.get(url).status == 502
    assert nonzero(proxy, "srt_proxy_upstream_failures_total", "stage") == {
        ("lookup",): 1, ("dial",): 1, ("response",): 1}


def test_latencies_are_observed_in_seconds(start_proxy, dns, origin):
    dns.set("slow.test", "127.0.0.1", delay={"A": 0.2, "AAAA": 0.2})
    proxy = start_proxy(allow=["127.0.0.1", "slow.test"])
    assert proxy.get(origin.url(host="slow.test")).status == 200
    metrics = proxy.metrics()
    for stage, least in ("dns", 0.15), ("dial", 0), ("request", 0.15):
        name = f"srt_proxy_{stage}_duration_seconds"
        assert metrics.value(f"{name}_count") == metrics.value(f"{name}_bucket", le="+Inf") == 1
        assert least < metrics.value(f"{name}_sum") < 8


def test_process_figures_agree_with_the_kernel(proxy):
    metrics = proxy.metrics()
    assert math.isclose(metrics.value("process_resident_memory_bytes"), proxy.memory(), rel_tol=0.3)
    assert math.isclose(metrics.value("process_virtual_memory_bytes"), proxy.memory("VmSize"), rel_tol=0.3)
    assert math.isclose(metrics.value("process_open_fds"), proxy.descriptors(), abs_tol=3)
    assert math.isclose(metrics.value("process_cpu_seconds_total"), proxy.cpu_seconds(), abs_tol=0.1)
    assert math.isclose(metrics.value("process_start_time_seconds"), time.time(), abs_tol=30)
