"""The shipped scrape configuration, alerts and dashboard, against a real Prometheus."""

import json
import re
import shutil
import socket
import urllib.parse
import urllib.request

from support.programs import SOURCE, output_of, run
from support.waiting import wait_until
from support.wire import response

SHIPPED = SOURCE / "packaging/prometheus"
SELECTOR = re.compile(r"\b((?:srt_proxy_\w+|process_\w+|up)(?:\{[^}]*\})?)")


def test_the_alerts_fire_when_they_should_and_not_before():
    assert "SUCCESS" in output_of("promtool", "check", "config", SHIPPED / "prometheus.yml")
    assert "SUCCESS" in output_of("promtool", "test", "rules", SHIPPED / "alerts_test.yml")


def ask(path, **parameters):
    with urllib.request.urlopen(f"http://127.0.0.1:9090/api/v1/{path}?{urllib.parse.urlencode(parameters)}") as answer:
        return json.load(answer)["data"]


def dashboard_queries():
    dashboard = json.loads((SOURCE / "packaging/grafana/srt-proxy.json").read_text())
    return [target["expr"].replace("$workload", ".*").replace("$__rate_interval", "1m")
            for panel in dashboard["panels"] for target in panel["targets"]]


def test_prometheus_holds_a_series_for_every_query(appliance, workload, origin, load, spawn, tmp_path):
    limits = {"requestBodyBytes": 1, "bytesPerSecond": 1000}
    proxy = appliance(network={"tlsTerminate": {}, "deniedResolvedAddresses": ["192.0.2.0/24"]},
                      workloads=[workload("one", limits=limits)])
    origin.reply("/slow", response(body=bytes(200)))
    for first_use in (("http://192.0.2.1/",), ("http://127.0.0.1:1/",), (origin.url("/slow"),),
                      (origin.url(), "Content-Length: 2")):
        proxy.get(*first_use)
    config = (SHIPPED / "prometheus.yml").read_text().replace("15s", "1s")
    (tmp_path / "prometheus.yml").write_text(config.replace("9128", str(proxy.metrics_address[1])))
    shutil.copy(SHIPPED / "alerts.yml", tmp_path)
    spawn("prometheus", "--config.file", tmp_path / "prometheus.yml", "--storage.tsdb.path", tmp_path / "data",
          "--web.listen-address", "127.0.0.1:9090", "--log.level", "warn")

    with load(lambda: (proxy.get(origin.url()), proxy.get("http://unlisted.test/"))) as traffic:
        wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", 9090)) == 0, timeout=60)
        wait_until(lambda: run("curl", "-fs", "http://127.0.0.1:9090/-/ready").returncode == 0, timeout=60)
        rising = 'rate(srt_proxy_decisions_total{outcome="allow"}[1m]) > 0'
        wait_until(lambda: ask("query", query=rising)["result"], timeout=60)
        checked = run("promtool", "check", "metrics", input=proxy.metrics().text)
    assert (checked.returncode, checked.stdout + checked.stderr, traffic.failures) == (0, "", [])

    alerts = [rule["query"] for group in ask("rules")["groups"] for rule in group["rules"]]
    assert len(alerts) == (SHIPPED / "alerts.yml").read_text().count("- alert:")
    for query in alerts + dashboard_queries():
        assert ask("query", query=query)["resultType"] == "vector"
        selectors = SELECTOR.findall(query)
        assert selectors and all(ask("query", query=selector)["result"] for selector in selectors), query


def test_the_manual_lists_every_metric(appliance):
    manual = (SOURCE / "man/srt-metrics.7.scd").read_text()
    names = re.findall(r"^# TYPE (\w+)", appliance(network={"tlsTerminate": {}}).metrics().text, re.MULTILINE)
    assert len(names) > 20 and [name for name in names if f"*{name}*" not in manual] == []
