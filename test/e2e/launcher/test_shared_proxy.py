"""Under a shared proxy, the operator's policy is the ceiling and a launcher's settings can only narrow it."""

import json
import shlex
import shutil
import socket

import pytest
from support.commands import ask, update_line
from support.daemons import free_port
from support.programs import SOURCE, output_of
from support.servers import Origin
from support.waiting import wait_until
from support.wire import response

OPERATORS_SECRET, OWN_SECRET = "made-up-operators-secret-0123456789", "made-up-own-secret-0123456789"
MASK = {"credentials": {"envVars": [{"name": "TOKEN", "mode": "mask"}]}}


def allowing(*hosts, **keys):
    return {"allowedDomains": [*hosts, "127.0.0.1"], **keys}


def urls(origin, letters="abc", path="/"):
    return [origin.url(path, f"{letter}.test") for letter in letters]


@pytest.fixture
def secure(keep, ca):
    return keep(Origin(tls=ca.server_context("a.test", "b.test")))


@pytest.fixture
def roots(box, ca):
    return shutil.copy(ca.cert_path, box.other / "roots.pem")


def test_a_host_must_pass_both_policies(share, origin):
    proxy = share("a.test", "b.test")
    script = proxy.probe(*urls(origin))
    assert proxy.ok(script, network=allowing("a.test", "c.test")) == "200 403 403\n"
    assert proxy.ok(script, network=allowing("a.test", "b.test", deniedDomains=["a.test"])) == "403 200 403\n"
    assert proxy.ok(script) == "403 403 403\n"
    assert proxy.ok(script, "--proxy-policy", network=allowing("c.test", deniedDomains=["a.test"])) == "200 200 403\n"
    unaware = proxy.probe(*urls(origin), options="--noproxy '*'")
    assert proxy.ok(unaware, network=allowing("a.test", "c.test")) == "200 000 000\n"


def test_a_launcher_cannot_exempt_an_address(share, origin):
    proxy = share(network={"allowedDomains": ["a.test"]})
    assert proxy.ok(proxy.probe(*urls(origin, "a")), network=allowing("a.test")) == "403\n"
    assert not origin.was_dialled()


def test_a_request_must_pass_both_sets_of_rules(share, secure, roots):
    proxy = share("a.test", network={"tlsTerminate": {}, "denyRead": ["a.test/theirs"]}, flags=["--upstream-ca", roots])
    script = proxy.probe(*(secure.url(path, "a.test") for path in ("/", "/theirs", "/ours")))
    assert proxy.ok(script, network=allowing("a.test", denyRead=["a.test/ours"])) == "200 403 403\n"
    escape = allowing(allowWrite=["a.test/theirs"], tlsTerminate={"excludeDomains": ["a.test"]})
    result = proxy.run(script, network=escape)
    assert result.stdout == "403 403 403\n" and "excludeDomains has no effect" in result.stderr


def test_a_launcher_can_terminate_what_the_operator_does_not(share, secure, roots):
    proxy = share("a.test", flags=["--upstream-ca", roots])
    script = proxy.probe(secure.url("/", "a.test"), secure.url("/ours", "a.test"))
    assert proxy.ok(script, network=allowing("a.test", tlsTerminate={}, denyRead=["a.test/ours"])) == "200 403\n"


@pytest.mark.parametrize("operators, warned", [({}, True), ({"tlsTerminate": {}}, False)])
def test_a_dry_run_knows_whether_the_proxy_reads_requests(share, operators, warned):
    proxy = share("a.test", network=operators)
    result = proxy.run("true", "--dry-run", network=allowing("a.test", denyWrite=["a.test"]))
    assert (result.returncode, "refuses its whole host" in result.stderr) == (0, warned)


def test_terminating_does_not_get_round_a_ban_on_tunnels(share, secure, roots):
    proxy = share("a.test", network={"refuseOpaqueTunnels": True}, flags=["--upstream-ca", roots])
    result = proxy.run(proxy.probe(*urls(secure, "a")), network=allowing("a.test", tlsTerminate={}))
    assert result.stdout == "000\n" and "tlsTerminate has no effect" in result.stderr and not secure.requests


def test_the_route_is_the_operators(box, share, keep, origin):
    parent = keep(Origin())
    proxy = share("a.test", network={"parentProxy": {"http": parent.url()}})
    box.env.update(HTTP_PROXY="no URL at all://", https_proxy=origin.url(), NO_PROXY="a.test")
    assert proxy.ok(proxy.probe(*urls(origin, "a")), network=allowing("a.test")) == "200\n"
    assert [request.target for request in parent.requests] == urls(origin, "a") and not origin.was_dialled()


def test_a_launchers_roots_are_not_the_proxys(box, share, secure, roots):
    proxy = share("a.test", network={"tlsTerminate": {}})
    box.env["NODE_EXTRA_CA_CERTS"] = str(roots)
    network = allowing("a.test", tlsTerminate={"extraCaCertPaths": [str(roots)]})
    assert proxy.ok(proxy.probe(*urls(secure, "a")), network=network) == "502\n"


def test_settings_that_choose_a_route_or_a_ca_stop_the_launch(share):
    proxy = share()
    for key, value in {"parentProxy": {"http": "http://127.0.0.1:1"}, "httpProxyPort": 1, "socksProxyPort": 1,
                       "mitmProxy": {"socketPath": "mitm", "domains": ["a.test"]},
                       "tlsTerminate": {"caCertPath": "ca.pem", "caKeyPath": "ca.key"}}.items():
        result = proxy.run("echo ran", network={key: value})
        assert (result.returncode, result.stdout) == (1, "") and f"network.{key}" in result.stderr, result


def test_a_local_port_must_be_in_both_lists(share, keep, origin, listener):
    proxy = share(network={"allowLocalPorts": [origin.port]})
    script = proxy.probe(origin.url(host="localhost"), listener.url(host="localhost"))
    network = {"allowLocalPorts": [origin.port, listener.port]}
    result = proxy.run(script, network=network)
    assert result.stdout == "200 000\n" and f"does not allow port {listener.port}" in result.stderr
    assert proxy.run(script, "--proxy-policy", network=network).stdout == "200 000\n"
    assert proxy.ok(script) == "000 000\n" and not listener.was_dialled()


def test_report_mode_is_the_operators_and_loosens_no_launchers_list(share, origin):
    proxy = share("a.test", top={"mode": "report"})
    assert proxy.ok(proxy.probe(*urls(origin)), network=allowing("a.test", "b.test")) == "200 200 403\n"
    wait_until(lambda: {line.get("host") for line in proxy.audit() if line.get("outcome") == "report"} == {"b.test"})


def test_what_is_only_reported_gets_no_secret_even_in_plain_http(box, share, origin):
    box.env["TOKEN"] = OWN_SECRET
    mask = {"name": "TOKEN", "mode": "mask", "injectHosts": ["a.test", "b.test"]}
    proxy = share("a.test", top={"mode": "report"})
    script = f'curl -sS -H "X-Token: $TOKEN" {" ".join(urls(origin, "ab"))}'
    credentials = {"envVars": [mask], "allowPlaintextInject": True}
    proxy.ok(script, network=allowing("a.test", "b.test"), top={"credentials": credentials})
    assert [each.header("X-Token") == OWN_SECRET for each in origin.requests] == [True, False]


def test_a_decider_has_its_say_and_no_secret_goes_past_it(box, share, origin):
    example = shutil.copy(SOURCE / "decider/example.py", box.other)
    command = shlex.join([example, "ours", "--host", f"a.test:{origin.port}", "--address", "127.0.0.1"])
    proxy = share("a.test", flags=["--decider-command", command])
    script = proxy.probe(origin.url("/o/r/info/refs?service=git-upload-pack", "a.test"), origin.url("/", "a.test"))
    assert proxy.ok(script, network=allowing("a.test")) == "200 403\n"
    assert proxy.ok(script) == "403 403\n"
    box.env["TOKEN"] = OWN_SECRET
    result = proxy.run("echo ran", network=allowing("a.test", tlsTerminate={}), top=MASK)
    assert (result.returncode, result.stdout) == (1, "") and "decider" in result.stderr


@pytest.fixture
def injecting(box, share, roots):
    (box.other / "token").write_text(OPERATORS_SECRET)
    inject = [{"hosts": ["a.test"], "file": str(box.other / "token"), "as": "bearer"}]
    return share("a.test", "b.test", network={"tlsTerminate": {}}, top={"credentials": {"inject": inject}},
                 flags=["--upstream-ca", roots])


def repeat_credentials(request, connection):
    text = f"{request.header('Authorization')} {request.header('X-Own')}"
    connection.send(response(f"X-Seen: {text}", body=text.encode()))


@pytest.mark.parametrize("flags", [[], ["--proxy-policy"]], ids=["narrowed", "inherited"])
def test_both_parties_secrets_go_out_and_neither_comes_back(box, injecting, secure, flags):
    secure.reply("/", repeat_credentials)
    box.env["TOKEN"] = OWN_SECRET
    script = f'echo $TOKEN; curl -fsS -i -H "X-Own: $TOKEN" {secure.url("/", "a.test")}'
    sentinel, answer = injecting.ok(script, *flags, network=allowing("a.test"), top=MASK).split("\n", 1)
    assert answer.count(f"Bearer {'*' * len(OPERATORS_SECRET)} {sentinel}") == 2 and sentinel != OWN_SECRET
    injecting.ok(f"curl -fsS -H 'X-Own: {sentinel}' {secure.url('/', 'a.test')}", *flags, network=allowing("a.test"))
    assert [request.header("X-Own") for request in secure.requests] == [OWN_SECRET, sentinel]
    assert {request.header("Authorization") for request in secure.requests} == {f"Bearer {OPERATORS_SECRET}"}


def test_masking_a_part_of_the_operators_secret_uncovers_no_more(box, injecting, secure):
    secure.reply("/", repeat_credentials)
    box.env["TOKEN"] = "Bearer " + OPERATORS_SECRET[:12]
    answer = injecting.ok(f"curl -fsS -i {secure.url('/', 'a.test')}", network=allowing("a.test"), top=MASK)
    assert answer.count(f"Bearer {'*' * len(OPERATORS_SECRET)}") == 2 and "fake_value" not in answer


def test_with_the_proxys_policy_secrets_go_only_to_the_launchers_hosts(box, injecting, secure):
    box.env["TOKEN"] = OWN_SECRET
    script = injecting.probe(*urls(secure, "ab"), options='-H "X-Own: $TOKEN"')
    assert injecting.ok(script, "--proxy-policy", network=allowing("b.test"), top=MASK) == "200 200\n"
    assert [request.header("X-Own") == OWN_SECRET for request in secure.requests] == [False, True]


def test_masking_needs_someone_to_terminate(box, share):
    box.env["TOKEN"] = OWN_SECRET
    proxy = share("a.test")
    assert "needs network.tlsTerminate" in proxy.run("true", network=allowing("a.test"), top=MASK).stderr
    result = proxy.run("true", "--proxy-policy", network=allowing("a.test", tlsTerminate={}), top=MASK)
    assert result.returncode == 0 and "masked credentials will not be sent" in result.stderr


def test_with_the_proxys_policy_its_files_are_still_guarded(box, share, ca, roots):
    box.host(f"{box.bin}/srt-proxy ca --cert ca.pem --key ca.key")
    tls = {"caCertPath": str(box.project / "ca.pem"), "caKeyPath": str(box.project / "ca.key")}
    proxy = share(network={"tlsTerminate": tls})
    network = {"tlsTerminate": {**tls, "extraCaCertPaths": [str(roots)]},
               "parentProxy": {"http": "http://user:word@127.0.0.1:1"}}
    argv = proxy.argv("--proxy-policy", "sh", "-c", 'cat ca.key "$0"; echo >> ca.pem || cat $SSL_CERT_FILE',
                      network=network)
    shown = box.execute([*argv, box.settings]).stdout
    assert "PRIVATE KEY" not in shown and "user:word" not in shown
    for trusted in box.project / "ca.pem", ca.cert_path:
        assert set(trusted.read_text().splitlines()) <= set(shown.splitlines())
    mitm = {"mitmProxy": {"socketPath": "mitm", "domains": ["a.test"]}}
    assert proxy.ok("ln -sfn /dev/null mitm || echo guarded", "--proxy-policy", network=mitm) == "guarded\n"


def test_updates_narrow_and_cannot_widen(box, share, origin, keep):
    proxy = share("a.test", "b.test")
    theirs, ours = (keep(end) for end in socket.socketpair())
    ours.sendall(update_line(**allowing("a.test")))
    script = f"while read; do {proxy.probe(*urls(origin))}; done"
    process = box.spawn(proxy.argv("--control-fd", str(theirs.fileno()), "-c", script), pass_fds=[theirs.fileno()])
    assert ask(process) == "200 403 403"
    ours.sendall(update_line(**allowing("b.test", "c.test")))
    wait_until(lambda: ask(process) == "403 200 403")
    ours.sendall(update_line(**allowing("b.test", parentProxy={"http": origin.url()})))
    notice = process.stderr.readline()
    assert "network.parentProxy" in notice and "no network" in notice
    wait_until(lambda: ask(process) == "000 000 000")


def test_the_id_is_in_violations_and_the_audit_log_and_is_no_label(box, share, origin):
    proxy = share("a.test")
    script = proxy.probe(*urls(origin, "ab")) + " # private words"
    result = proxy.run(script, "--command-id", 'build "17"', "--violations", "-", "--annotate", "--proxy-policy")
    record, *annotation = result.stderr.strip().splitlines()
    assert (json.loads(record)["commandId"], json.loads(record)["target"]) == ('build "17"', f"b.test:{origin.port}")
    assert "<sandbox_violations>" in annotation and any("b.test" in line for line in annotation)
    proxy.ok(script)
    lines = wait_until(lambda: len(found := [x for x in proxy.audit() if x["event"] == "connection"]) == 4 and found)
    assert [line.get("commandId") for line in lines] == ['build "17"'] * 2 + [None] * 2
    assert {line["userId"] for line in lines} == {box.root.stat().st_uid}
    assert "private words" not in str(proxy.audit()) and 'build \\"17' not in proxy.metrics().text


def test_a_dry_run_tells_of_the_proxy(box, share):
    proxy = share(network={"tlsTerminate": {}})
    plan = box.execute(proxy.argv("--dry-run", "--proxy-policy", "--allow-domain", "a.test")).stdout
    assert f"shared, at {proxy.path}; its policy applies, and it terminates TLS\n" in plan and "a.test" not in plan


def test_ports_are_published_beside_it(box, share, origin):
    proxy, port = share("a.test"), free_port()
    (box.project / "page").write_text("from inside")
    serve = "import http.server as h; s = h.HTTPServer(('127.0.0.1', 8000), h.SimpleHTTPRequestHandler); print(); "
    script = f'{proxy.probe(*urls(origin, "ab"))}; python3 -uc "{serve} s.handle_request()"'
    box.env["HTTP_PROXY"] = "no URL at all://"
    process = proxy.start(script, "--proxy-policy", "--publish", f"{port}:8000")
    assert [process.stdout.readline(), process.stdout.readline()] == ["200 403\n", "\n"]
    assert output_of("curl", "-fsS", f"http://127.0.0.1:{port}/page") == "from inside"
    assert process.wait(30) == 0 and "srt-launch" not in process.stderr.read()
