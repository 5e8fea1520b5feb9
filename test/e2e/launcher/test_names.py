"""The proxy answers the sandbox's DNS, for every kind of resolver and however the host is set up."""

import os
import shlex
import socket

import pytest
from support.commands import update_line
from support.programs import output_of

pytestmark = pytest.mark.usefixtures("names")

ALLOW = {"allowedDomains": ["origin.test", "*.many.test", "*.search.test", "127.0.0.1"]}
UNLISTED = ["deny network-outbound other.test (host is not on the allow list)"]
ADDRESS = "243.49.9.241"  # Of origin.test, from its hash.
LOOK_UP = "getent ahostsv4 {} | cut -d' ' -f1 | uniq"

MUSL_CLIENT = """
#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>

int main(int argc, char** argv) {
  struct addrinfo* found;
  if (getaddrinfo(argv[1], "80", NULL, &found) != 0) return 1;
  puts(inet_ntoa(((struct sockaddr_in*)found->ai_addr)->sin_addr));
}
"""

STUB = """
import socket, struct

def query(name, kind=1):
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    return struct.pack("!6H", 7, 0x100, 1, 0, 0, 0) + labels + struct.pack("!BHH", 0, kind, 1)

udp = socket.socket(type=socket.SOCK_DGRAM)
udp.settimeout(20)
udp.connect(("127.0.0.1", 53))

def ask(name, kind=1):
    udp.send(query(name, kind))
    return udp.recv(512)

def address(name):
    return socket.inet_ntoa(ask(name)[-4:])
"""


@pytest.fixture(scope="module")
def musl_client(programs):
    output_of("musl-gcc", "-static", "-x", "c", "-o", programs / "musl-client", "-", input=MUSL_CLIENT)
    return programs / "musl-client"


@pytest.fixture(params=["glibc", "musl", "c-ares"])
def resolver(request):
    """The words of a command that prints the address of the name that follows them."""
    if request.param == "musl":
        return [request.getfixturevalue("musl_client")]
    if request.param == "c-ares":
        return ["node", "-e", "require('dns').resolve4(process.argv[1], (e, found) => e || console.log(found[0]))"]
    return ["sh", "-c", LOOK_UP.format("$0")]


def test_a_socks_client_that_looks_the_name_up_itself(box, origin):
    fetch = "curl -s --noproxy '' --socks5 localhost:1080"
    script = f"{fetch} {origin.url(host='origin.test')}; ! {fetch} {origin.url(host='243.0.0.1')}"
    assert box.ok(script, network=ALLOW) == origin.GREETING.decode()


@pytest.fixture
def own_etc(box):
    """Gives launches an /etc of the test's, which it returns, and a machine name with a domain."""
    etc = box.root / "etc"
    etc.mkdir(mode=0o755)
    script = f'hostname box.search.test; mount --bind {etc} /etc; exec "$@"'
    box.prefix = ["unshare", "--mount", "--uts", "sh", "-ec", script, "sh", *box.prefix]
    return etc


def test_an_allowed_name_is_found_and_another_is_one_violation(box, dns, resolver):
    allowed, refused = (box.unaware(*resolver, name, network=ALLOW) for name in ("Origin.test", "other.test"))
    assert (allowed.stdout, allowed.violations) == (f"{ADDRESS}\n", [])
    assert (refused.stdout, refused.violations) == ("", UNLISTED)
    assert dns.queries == []


def test_the_machines_domain_is_not_searched(box, own_etc, resolver):
    (own_etc / "resolv.conf").touch()
    assert box.unaware(*resolver, "origin.test", network=ALLOW).stdout == f"{ADDRESS}\n"
    refused = box.unaware(*resolver, "other.test", network=ALLOW)
    assert (refused.stdout, refused.violations) == ("", UNLISTED)


def test_no_query_is_sent_on(box, dns):
    source = STUB + """
for name in "secret.many.test", "secret.other.test":
    print([(reply[3] & 15, reply[7]) for reply in (ask(name, kind) for kind in (1, 28, 16, 15, 65, 255))])"""
    result = box.unaware("python3", "-c", source, network=ALLOW)
    assert result.stdout == f"{[(0, 1)] + [(0, 0)] * 5}\n{[(3, 0)] * 6}\n"
    assert set(result.violations) == {"deny network-outbound secret.other.test (host is not on the allow list)"}
    assert dns.queries == []


def test_queries_over_tcp_may_be_split_and_pipelined(box):
    source = STUB + """
tcp = socket.create_connection(("127.0.0.1", 53), timeout=20)
tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
framed = [struct.pack("!H", len(each)) + each for each in map(query, ["a.many.test", "b.many.test", "other.test"])]
for byte in framed[0]:
    tcp.send(bytes([byte]))
tcp.send(framed[1] + framed[2] + b"\\xff\\xff")
replies = tcp.makefile("rb")
for name in "a.many.test", "b.many.test", "other.test":
    print(replies.read(*struct.unpack("!H", replies.read(2))) == ask(name))
print(replies.read())"""
    assert box.python(source, network=ALLOW) == "True\nTrue\nTrue\nb''\n"


def test_damaged_queries_do_no_harm(box):
    source = STUB + """
whole = query("origin.test")
for size in range(len(whole)):
    udp.send(whole[:size])
print({udp.recv(512)[3] & 15 for size in range(12, len(whole))}, address("origin.test"))"""
    assert box.python(source, network=ALLOW) == f"{{1}} {ADDRESS}\n"


def test_a_full_table_keeps_every_address_that_was_used_lately(box, echo):
    source = STUB + f"""
def reaches(host):
    try:
        peer = socket.create_connection((host, {echo.port}), timeout=20)
        return peer.send(b"\\0") and peer.recv(1) == b"\\0"
    except ConnectionError:
        return False

first = address("origin.test")
later = {{address(f"{{n}}.many.test") for n in range(191)}}
print(len(later), first in later, ask("late.many.test")[3] & 15, first.startswith("198.18.0."), reaches(first))"""
    result = box.unaware("python3", "-c", source, network={**ALLOW, "syntheticRange": "198.18.0.0/24"})
    assert result.stdout == "191 False 2 True True\n" and "too many names" in result.violations[0]


@pytest.mark.parametrize("transport", ["+notcp", "+tcp"])
@pytest.mark.parametrize("server", ["192.0.2.53", "2001:db8::53", "127.0.0.53", "::1"])
def test_a_resolver_that_a_program_has_built_in_is_answered_for(box, server, transport):
    found = box.unaware("dig", "+short", "+tries=1", transport, f"@{server}", "origin.test", network=ALLOW)
    assert (found.stdout, found.violations) == (f"{ADDRESS}\n", [])


def test_an_update_applies_to_lookups_and_to_addresses_given_before(box, keep, origin):
    ours, theirs = (keep(end) for end in socket.socketpair())
    script = f"""
        old=$({LOOK_UP.format("origin.test")}); echo up
        until getent hosts other.test >/dev/null; do sleep 0.01; done
        getent hosts origin.test || curl -sf --noproxy '*' http://$old:{origin.port}/ || echo refused"""
    argv = box.argv("--control-fd", str(theirs.fileno()), "-c", script, network=ALLOW)
    process = box.spawn_until_up(argv, pass_fds=[theirs.fileno()])
    ours.sendall(update_line("other.test"))
    assert process.communicate(timeout=30) == ("refused\n", "") and not origin.was_dialled()


def test_the_machines_name_and_reverse_lookups_are_no_violations(box, own_etc):
    source = "import socket as s; print(s.gethostbyname(s.gethostname()), s.getnameinfo(('192.0.2.7', 0), 0)[0])"
    result = box.unaware("python3", "-c", source, network=ALLOW)
    assert (result.stdout, result.violations) == ("127.0.0.1 192.0.2.7\n", [])


ELSEWHERE = "nameserver 192.0.2.53\nsearch search.test\noptions ndots:5\n"
HOSTS = {
    "plain files": "cp real resolv.conf; echo '192.0.2.7 origin.test other.test' > hosts",
    "links": "ln -s real resolv.conf; echo '192.0.2.7 origin.test other.test' > list; ln -s list hosts",
    "dangling links": "ln -s /absent resolv.conf; ln -s /absent hosts",
    "no files": "true",
    "no DNS in nsswitch.conf": "cp real resolv.conf; echo 'hosts: files [NOTFOUND=return] dns' > nsswitch.conf",
}


@pytest.mark.parametrize("preparation", HOSTS.values(), ids=HOSTS)
def test_the_hosts_files_do_not_matter(box, own_etc, preparation):
    (own_etc / "real").write_text(ELSEWHERE)
    output_of("sh", "-ec", preparation, cwd=own_etc)
    before = output_of("ls", "-l", own_etc)
    script = "; ".join(LOOK_UP.format(name) for name in ("origin.test", "other.test", "localhost"))
    result = box.execute(box.argv("--annotate", "-c", script, network=ALLOW))
    assert result.stdout == f"{ADDRESS}\n127.0.0.1\n" and "search.test" not in result.stderr, result
    assert output_of("ls", "-l", own_etc) == before


@pytest.mark.parametrize("reopened", [[], ["/etc/hosts", "/etc/resolv.conf"]])
def test_names_are_found_when_etc_is_hidden(box, own_etc, reopened):
    (own_etc / "hosts").write_text("192.0.2.7 origin.test\n")
    (own_etc / "real").write_text(ELSEWHERE)
    (own_etc / "resolv.conf").symlink_to("real")
    script = "; ".join(["ls /etc", *(LOOK_UP.format(name) for name in ("origin.test", "other.test", "localhost"))])
    shown = "".join(f"{os.path.basename(path)}\n" for path in reopened)
    assert box.ok(script, network=ALLOW, denyRead=["/etc"], allowRead=reopened) == shown + f"{ADDRESS}\n127.0.0.1\n"


def test_files_that_the_host_replaces_are_covered_again(box, own_etc):
    for name in ("hosts", "resolv.conf"):
        (own_etc / name).touch()
    ours = "grep -q localhost /etc/hosts && grep -q 127.0.0.1 /etc/resolv.conf"
    process = box.start(f"echo up; read; until {ours}; do sleep 0.01; done; {LOOK_UP.format('origin.test')}",
                        network=ALLOW)
    output_of("sh", "-ec", f"echo '192.0.2.7 origin.test' > new; mv new hosts; echo {shlex.quote(ELSEWHERE)} > real;"
              "ln -sf real resolv.conf", cwd=own_etc)
    assert process.communicate("\n", timeout=30) == (f"{ADDRESS}\n", "")
