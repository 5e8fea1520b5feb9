"""--dry-run shows every way past the lists, and says all that srt-proxy check does."""

import pytest


def lines_of(box, *labels, **network):
    result = box.execute(box.argv("--dry-run", network=network))
    assert result.returncode == 0, result
    return [line.split(None, 1)[1] for line in result.stdout.splitlines() if line.split()[0] in labels]


def test_plain_lists_have_no_bypass(box):
    assert lines_of(box, "bypass", "socket", "local", allowedDomains=["a.test"]) == []


@pytest.mark.parametrize("network, words", [
    ({"httpProxyPort": 8080}, ["8080", "(httpProxyPort)"]),
    ({"socksProxyPort": 1081}, ["1081", "(socksProxyPort)"]),
    ({"mitmProxy": {"socketPath": "/run/m", "domains": ["a.test"]}}, ["a.test", "/run/m", "(mitmProxy)"]),
    ({"parentProxy": {"https": "http://p.test:81"}}, ["tunnels", "http://p.test:81", "(parentProxy.https)"]),
    ({"tlsTerminate": {"excludeDomains": ["a.test"]}}, ["a.test", "excludeDomains)"]),
    ({"checkServerName": False}, ["(checkServerName)"]),
    ({"allowAllUnixSockets": True}, ["(allowAllUnixSockets)"]),
    ({"allowUnixSockets": ["/etc"]}, ["/etc"]),
    ({"allowRead": ["a.test/docs"]}, ["a.test/docs", "(network.allowRead)"]),
    ({"allowWrite": [{"path": "a.test:443"}]}, ["a.test:443", "(network.allowWrite)"]),
], ids=lambda value: next(iter(value)))
def test_each_route_has_a_line(box, network, words):
    line, = lines_of(box, "bypass", "socket", "allowed", **network)
    assert all(word in line for word in words), line


def test_the_callers_parent_is_shown_without_its_login(box):
    box.env["http_proxy"] = "someone:hunter2@p.test:81"
    plain, tunnels = lines_of(box, "bypass")
    assert plain.startswith("plain HTTP goes to http://p.test:81,") and tunnels.endswith("(HTTP_PROXY)")
    assert "someone" not in plain + tunnels and "hunter2" not in plain + tunnels
    box.env["NO_PROXY"] = "*"
    assert lines_of(box, "bypass") == []


@pytest.mark.parametrize("words", ["--dry-run", "--debug true"])
def test_it_warns_as_check_does(box, words):
    network = {"allowedDomains": ["a.test"], "allowWrite": ["b.test"], "deniedDomains": ["*"]}
    said = box.execute(box.argv(*words.split(), network=network)).stderr
    checked = box.execute([box.bin / "srt-proxy", "check", box.settings]).stderr.splitlines()
    assert len(checked) == 2 and all(line.split(f"{box.settings}: ")[1] in said for line in checked)


def test_it_has_the_proxy_judge_certificates(box):
    box.host("echo junk | tee ca.pem ca.key roots.pem")
    authority = {"caCertPath": "ca.pem", "caKeyPath": "ca.key"}
    result = box.execute(box.argv("--dry-run", network={"tlsTerminate": authority}))
    assert result.returncode == 1 and "ca.pem" in result.stderr
    box.env["NODE_EXTRA_CA_CERTS"] = "roots.pem"
    result = box.execute(box.argv("--dry-run", network={"tlsTerminate": {}}))
    assert result.returncode == 0 and "NODE_EXTRA_CA_CERTS is ignored" in result.stderr


def test_each_entry_with_no_effect_is_named_with_the_reason(box):
    box.host("ln -s ../other link; touch file; mkdir kept")
    lists = {"allowWrite": [".", "link", "link/x", "file/x", "kept/x", "/dev/x", "~/absent", "~/a*"],
             "denyWrite": ["kept", "../other", "**/x.key"], "denyRead": ["file", "absent"],
             "allowRead": ["file", "/usr", "no*"]}
    lines = [line[10:] for line in box.execute(box.argv("--dry-run", **lists)).stdout.splitlines()
             if line.startswith("no effect")]
    assert lines == [
        "denyRead file: allowRead file shows it", "allowRead /usr: nothing hides it",
        "allowRead no*: it matches nothing",
        f"allowWrite link: it is a link; name {box.other} itself",
        "allowWrite link/x: it passes through a link in a writable tree",
        f"allowWrite file/x: {box.project}/file is no directory", "allowWrite kept/x: it is denied: denyWrite kept",
        "allowWrite /dev/x: the sandbox has a /dev and a /proc of its own",
        "denyWrite ../other: nothing there is writable"]


def test_it_warns_of_a_pattern_that_hides_what_git_needs(box):
    box.host("git init -q; touch .env.local .env.test .env.example; git add .env.test")
    said = box.execute(box.argv("--dry-run", denyRead=["**/.env.*"])).stderr
    assert ".env.test" in said and ".env.example" in said and ".env.local" not in said
