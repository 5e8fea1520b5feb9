"""How the origin and each proxy are configured and started."""

import itertools
import json
import socket
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit

from fixtures import settings
from layout import (ALLOWED, CLIENT_CPU, DNS_PORT, FILE_SIZES, FIRST_PEER_PORT, GATEWAY_PORT, HOST, HTTP_PORT,
                    IDLE_TUNNELS, METRICS_PORT_OFFSET, PROXY_CPU, TLS_PORT, WORK, WORKLOADS)
from orchestrator import PASSWORD, TEMPLATE, USER, Orchestrator
from peer import Peer, Via
from programs import Skip, launcher_of, proxy_of, run, tool

_ports = itertools.count(FIRST_PEER_PORT)


@contextmanager
def running(name: str, via: Via = "connect", tls: bool = False, max_tunnels: int | None = None) -> Iterator[Peer]:
    """A peer's name is its family, then any variant: `haproxy-tcp`."""
    family = name.split("-")[0]
    peer = Peer(name, next(_ports), via, tls, max_tunnels)
    try:
        STARTERS[family](peer)
        peer.client = peer.client or peer.spawn_loadgen(cpu=CLIENT_CPU)
        yield peer
    finally:
        peer.stop()


def _origin(peer: Peer) -> None:
    peer.port = HTTP_PORT
    modules = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    config = peer.write("conf", f"""
        daemon off; master_process off; pid {peer.folder}/pid; error_log stderr crit;
        events {{ worker_connections 12000; }}
        http {{
            access_log off; sendfile on; open_file_cache max=16;
            client_max_body_size 0; client_body_buffer_size 17m;
            {' '.join(f'{module}_temp_path {peer.folder};' for module in modules)}
            keepalive_requests 1000000000; keepalive_timeout 120s;
            server {{
                listen 127.0.0.1:{HTTP_PORT} backlog=4096; listen 127.0.0.1:{TLS_PORT} ssl backlog=4096;
                ssl_protocols TLSv1.2 TLSv1.3;
                ssl_certificate {WORK}/origin.crt; ssl_certificate_key {WORK}/origin.key;
                root {WORK}/www;
                location = /upload {{
                    # Mirroring makes nginx read the whole body before it answers.
                    mirror /small; mirror_request_body on;
                    error_page 404 405 =200 /small;
                }}
                location = /small {{ return 200 "{'x' * FILE_SIZES['small']}"; }}
            }}
        }}""")
    peer.serve(tool("nginx"), "-e", "stderr", "-p", peer.folder, "-c", config, cpu=CLIENT_CPU)


def _direct(peer: Peer) -> None:
    peer.via, peer.port, peer.ca = "none", peer.origin_port, WORK / "origin-ca.crt"


def _haproxy(peer: Peer) -> None:
    peer.via = "none"
    mode = "mode tcp\noption splice-request\noption splice-response" if peer.name == "haproxy-tcp" else "mode http"
    front = back = ""
    if peer.tls:
        front = f"ssl crt {WORK}/{'leaf-ec' if peer.name.endswith('-ec') else 'leaf-rsa'}.pem"
        back = f"ssl verify required ca-file {WORK}/origin-ca.crt sni str({HOST}) verifyhost {HOST}"
    config = peer.write("conf", f"""
        global
            nbthread 1
            maxconn {IDLE_TUNNELS + 200}
        listen bench
            {mode}
            timeout connect 5s
            timeout client 120s
            timeout server 120s
            bind 127.0.0.1:{peer.port} {front}
            server origin 127.0.0.1:{peer.origin_port} {back}""")
    peer.serve(tool("haproxy"), "-db", "-f", config)


def _floor(peer: Peer) -> None:
    peer.serve(WORK / "floor", peer.port, peer.origin_port)


def _squid(peer: Peer) -> None:
    config = peer.write("conf", f"""
        http_port 127.0.0.1:{peer.port} {_squid_termination(peer) if peer.tls else ''}
        acl allowed dstdomain -n {' '.join(ALLOWED)}
        http_access allow allowed
        http_access deny all
        cache deny all
        cache_mem 0
        access_log none
        cache_log {peer.folder}/cache.log
        pid_filename none
        netdb_filename none
        pinger_enable off
        dns_nameservers 127.0.0.1
        udp_incoming_address 127.0.0.1
        visible_hostname bench.test
        max_filedescriptors {2 * IDLE_TUNNELS + 1000}""")
    peer.serve(tool("squid"), "-N", "-n", f"bench{peer.port}", "-f", config)


def _squid_termination(peer: Peer) -> str:
    prefix = tool("squid").resolve().parent.parent
    certgen = next(prefix.glob("lib*/squid/security_file_certgen"), None)
    if not certgen:
        raise Skip("squid was built without OpenSSL")
    run(certgen, "-c", "-s", peer.folder / "certs", "-M", "4MB")
    run("chmod", "-R", "a+rwX", peer.folder / "certs")
    return f"""ssl-bump generate-host-certificates=on tls-cert={WORK}/proxy-ca.pem
        sslcrtd_program {certgen} -s {peer.folder}/certs -M 4MB
        sslcrtd_children 1 startup=1
        tls_outgoing_options cafile={WORK}/origin-ca.crt default-ca=off
        acl step1 at_step SslBump1
        ssl_bump peek step1
        ssl_bump bump all"""


def _tinyproxy(peer: Peer) -> None:
    allowed = peer.write("allow", "\n".join("^" + host.replace(".", r"\.") + "$" for host in ALLOWED))
    config = peer.write("conf", f"""
        Listen 127.0.0.1
        Port {peer.port}
        Timeout 120
        MaxClients {IDLE_TUNNELS + 200}
        LogLevel Critical
        Filter "{allowed}"
        FilterDefaultDeny Yes""")
    peer.serve(tool("tinyproxy"), "-d", "-c", config)


def _dante(peer: Peer) -> None:
    peer.via = "socks"
    config = peer.write("conf", f"""
        errorlog: stderr
        internal: 127.0.0.1 port = {peer.port}
        external: 127.0.0.1
        clientmethod: none
        socksmethod: none
        client pass {{ from: 127.0.0.1/32 to: 127.0.0.1/32 }}
        socks pass {{ from: 127.0.0.1/32 to: {HOST} }}
        socks pass {{ from: 127.0.0.1/32 to: 127.0.0.1/32 }}""")
    peer.serve(tool("danted"), "-N", "1", "-p", peer.folder / "pid", "-f", config)


def _microsocks(peer: Peer) -> None:
    peer.via = "socks"
    peer.serve(tool("microsocks"), "-i", "127.0.0.1", "-p", peer.port, stderr=subprocess.DEVNULL)


def _srt_or_reference(peer: Peer) -> None:
    family, _, variant = peer.name.partition("-")
    if variant == "decider":
        _with_decider(peer, family)
        return
    if variant in ("tunnel", "gateway"):
        _with_gateway(peer)
        return
    if variant in ("1workload", "fleet"):
        _with_workloads(peer, WORKLOADS if variant == "fleet" else 1)
        return
    config = settings(allow_write=[])
    if peer.tls:
        config["network"]["tlsTerminate"] = {"caCertPath": f"{WORK}/proxy-ca.crt", "caKeyPath": f"{WORK}/proxy-ca.key"}
        if peer.max_tunnels:
            config["network"]["tlsTerminate"]["maxTunnels"] = peer.max_tunnels
    if family == "srt" and variant != "sandbox":
        _srt_proxy(peer, variant, config["network"])
        return
    # The launcher tells its child where the proxy is, from inside the sandbox and from outside.
    path = peer.write("settings.json", json.dumps(config))
    peer.proxy = peer.spawn_loadgen(launcher_of(family), "--settings", path, "--", cpu=PROXY_CPU)
    told = peer.ask(peer.proxy, "env", {})
    url = urlsplit(told["proxy"])
    peer.user, peer.password = unquote(url.username or ""), unquote(url.password or "")
    if variant == "sandbox":
        peer.client, peer.port = peer.proxy, url.port
    else:
        peer.port = int(told["host_port"])


def _srt_proxy(peer: Peer, variant: str, network: dict[str, Any]) -> None:
    others = [f"{'*.' * (number % 2)}site{number}.test" for number in range(100_000 if variant == "100k" else 0)]
    network["allowedDomains"] = [*others, *ALLOWED, f"*.{HOST}"]
    if variant.endswith("rules"):
        shapes = itertools.cycle(["/repos/team/project{}/**", "/v2/*/image{}/blobs/*", "/**/secret{}.txt"])
        paths = [next(shapes).format(number) for number in range(100 if variant == "100rules" else 100_000)]
        network["denyRead"] = [HOST + path for path in paths]
    path = peer.write("settings.json", json.dumps({"network": network}))
    flags = ["--audit-log", peer.folder / "audit"] if variant == "audit" else []
    workers, cpu = (2, None) if variant == "2workers" else (1, PROXY_CPU)
    peer.serve(proxy_of("srt"), "--settings", path, "--listen", f"127.0.0.1:{peer.port}", "--workers", workers, *flags,
               cpu=cpu)


def _with_gateway(peer: Peer) -> None:
    """TLS is not terminated here."""
    listeners = [{"name": "gateway", "address": f"127.0.0.1:{GATEWAY_PORT}", "gateway": True},
                 {"name": "dns", "address": f"127.0.0.1:{DNS_PORT}", "dns": True}] if peer.name == "srt-gateway" else []
    workload = {"name": "one", "match": {"sources": ["127.0.0.1"]}, "network": {"allowedDomains": ALLOWED}}
    path = peer.write("settings.json", json.dumps({"listeners": listeners, "workloads": [workload]}))
    peer.serve(proxy_of("srt"), "--settings", path, "--listen", f"127.0.0.1:{peer.port}", "--workers", 1)
    peer.ca = WORK / "origin-ca.crt"
    if listeners:
        lookup = [str(tool("dig")), "+short", "-p", str(DNS_PORT), "@127.0.0.1", HOST]
        peer.address = subprocess.check_output(lookup, text=True).strip()
        peer.via, peer.port = "none", peer.origin_port


def _with_workloads(peer: Peer, count: int) -> None:
    template = {"name": TEMPLATE, "network": {"allowedDomains": ALLOWED}}
    path = peer.write("settings.json", json.dumps({"templates": [template]}))
    peer.serve(proxy_of("srt"), "--settings", path, "--listen", f"127.0.0.1:{peer.port}", "--workers", 1,
               "--admin-socket", "admin", "--metrics-listen", f"127.0.0.1:{peer.port + METRICS_PORT_OFFSET}")
    peer.user, peer.password, peer.users = USER, PASSWORD, count
    with closing(Orchestrator(peer)) as orchestrator:
        for number in range(count):
            orchestrator.put(number)


def _with_decider(peer: Peer, family: str) -> None:
    proxy = proxy_of(family)
    hello = json.dumps({"t": "hello", "proto": 1, "allowedDomains": ALLOWED, "deniedDomains": []})
    decider_end, proxy_end = socket.socketpair()
    with decider_end, proxy_end, open(WORK / "proxy-ca.pem") as ca:
        peer.spawn(WORK / "decider", hello, cpu=CLIENT_CPU, stdin=decider_end)
        peer.serve(proxy, "--listen", f"127.0.0.1:{peer.port}", "--decider-fd", proxy_end.fileno(),
                   "--ca-fd", ca.fileno(), pass_fds=[proxy_end.fileno(), ca.fileno()])


STARTERS = {
    "origin": _origin,
    "direct": _direct,
    "haproxy": _haproxy,
    "floor": _floor,
    "squid": _squid,
    "tinyproxy": _tinyproxy,
    "dante": _dante,
    "microsocks": _microsocks,
    "ref": _srt_or_reference,
    "srt": _srt_or_reference,
}
