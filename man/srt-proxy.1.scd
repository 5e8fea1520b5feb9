srt-proxy(1)

# NAME

srt-proxy - an egress proxy that lets through only what its policy allows

# SYNOPSIS

*srt-proxy* *--settings* _file_ *--listen* _address_ [_option_...]

*srt-proxy* *--decider-command* _command_ *--listen* _address_ [_option_...]

*srt-proxy ca* *--cert* _file_ *--key* _file_ [_option_...]

*srt-proxy check* _file_

*srt-proxy explain* *--settings* _file_ [_option_...] _target_

*srt-proxy suggest* [*--settings* _file_] _audit-log_

*srt-proxy password*

*srt-proxy firewall* *--settings* _file_ *--interface* _name_ [_option_...]

# DESCRIPTION

*srt-proxy* serves HTTP/1.1 (CONNECT and absolute URLs) and SOCKS5 on each of
its listeners. Clients need no login, and any that they offer is ignored, unless
the settings have _workloads_: groups of clients, each with a policy of its own
(see *srt-appliance*(5)).

A client asks for a _destination_, a host and a port; the server there is the
_origin_. The host is made canonical, then compared with *deniedDomains* and
*allowedDomains* (see *srt-settings*(5)). A refused host is never looked up. An
admitted name is resolved once, from _/etc/hosts_ or else by the servers of
_/etc/resolv.conf_, with no search domains but those of *searchDomains*. The
addresses that pass THE ADDRESS CHECK are tried as RFC 8305 describes.

_localhost_ and the names under it are never looked up in DNS. Unless
_/etc/hosts_ has them, they are 127.0.0.1 and ::1.

A change to _/etc/hosts_ or _/etc/resolv.conf_ takes effect within a second. If
reading one takes over half a second, its earlier contents stay in use. So do
the earlier servers while _/etc/resolv.conf_ is missing, names no server or is
half written. A lookup under way goes to the new servers if the old ones fail.

A _decider_ is a program that supplies host lists and a verdict on each request.
*srt-decider*(7) has its protocol, and the refusals and limits that differ. With
a decider and *--settings*, both must allow a request.

# OPTIONS

A value follows its option, or is joined to it by =. Options cannot be
abbreviated.

*--settings* _file_
	The policy, in JSON or YAML. It needs *network*, *workloads* or *templates*.

*--listen* _host_:_port_, *--listen* unix:_path_
	Serve there. Repeatable. _host_ must be loopback unless the settings have
	workloads, and port 0 means any free port. A socket file that nobody listens
	on is replaced. systemd:_name_ takes the activated sockets of that name.

*--listen-fd* _n_
	Serve an inherited listening socket, TCP or Unix, in place of *--listen*.
	Repeatable.

*--listen-any-interface*
	Allow any _host_ in *--listen* and *--metrics-listen*; an empty one means
	all interfaces. Whoever can reach the listener can use it, so names may not
	resolve to private addresses; see THE ADDRESS CHECK.

*--control-socket* _path_
	Let *srt-launch --proxy-socket* attach there, and serve its command under a
	policy that its settings can only narrow. The socket's mode follows the
	umask; whoever may write to it can attach. systemd:_name_ takes an activated
	socket. See *srt-control*(7).

*--admin-socket* _path_
	Serve the API of *srt-admin*(7) there. systemd:_name_ takes an activated
	socket.

*--watch*
	Reload within about a second when the settings file, a certificate or key
	that it names, or a file of *--upstream-ca* changes. That includes replacing
	a symbolic link, as in a Kubernetes ConfigMap. A reload that failed is tried
	again when any file that it needs arrives or changes, including a profile, a
	*jwksPath* and the files of the admin API's workloads.

*--metrics-listen* _address_
	Serve _/metrics_, _/healthz_ and _/readyz_ there. See *srt-metrics*(7).

*--audit-log* _file_
	Append a line for each decision and each connection; *-* is standard output.
	See *srt-audit*(5).

*--workers* _n_
	Threads that serve clients, from 1 to 256. The default is one for each core,
	or fewer under a control group's CPU quota, which is rounded up.

*--upstream-ca* _file_
	Trust the roots in this PEM file for origins and parent proxies, besides
	those under TRUSTED ROOTS. Repeatable.

*--lifeline-fd* _n_
	Stop when this pipe or socket ends. Data on it is discarded.

*--host-fd* _n_
	Take the policy from an _embedder_ (a program that uses *srt-library*(3)) on
	this socket, in place of *--settings*, and put questions to it. Needs
	*--control-socket*. See *srt-control*(7).

*--attach-fd* _n_
	Serve one sandbox, whose listeners and policy arrive on this socket, until
	it closes. This is how *srt-launch*(1) starts its proxy.

*-d*, *--debug*
	Log each decision on standard error. A refusal is a line such as
	_deny network-outbound HOST:PORT (REASON)_; a query is never shown.

*-h*, *--help*, *--version*
	Print the options, or the version, and exit.

## With a decider

*--decider-command* _command_
	Run _command_ as the decider. Its standard input and output are the _link_,
	which carries the protocol.

*--decider-fd* _n_
	The link is this stream socket.

*--decider-in* _n_, *--decider-out* _n_
	The link is two pipes or sockets: from the decider, and to it.

*--ca-fd* _n_
	Read this descriptor to its end, for the PEM certificate and key of the
	certificate authority (CA) that terminates TLS, and any issuers of that
	certificate (at most 1 MiB in all). With neither this nor *tlsTerminate*,
	CONNECT is refused.

*--strip-response-header* _name_...
	Withhold these response headers. Takes every word up to the next option.

*--plaintext-header-set*
	Let a verdict add headers or a credential to a plain HTTP request.

*--http2*
	Serve HTTP/2 in terminated tunnels, as the proxy always does without a
	decider.

*--allow-upgrades*
	Let an allowed request switch protocols, as WebSocket does. The decider sees
	nothing of what follows.

*--parent-proxy* _url_, *--parent-proxy-token-file* _path_
	Send everything through this proxy, with the bearer token that the file
	holds at the time of each connection (at most 64 KiB, read within 5 s).

# THE ADDRESS CHECK

This check keeps an allowed name from leading to a forbidden address. An address
is _opened_ if *allowedResolvedAddresses* has a range that holds it, under an
entry that matches the name and port. For each address that a name resolves to,
the first line that fits decides:

. An address in *deniedDomains* is dropped.
. With workloads, so is one in the top-level *deniedResolvedAddresses*, unless
  it is opened.
. An address in *allowedDomains* is kept, unless it is there only as part of a
  range outside 127.0.0.0/8.
. For _localhost_ and the names under it, only loopback is kept.
. One in *deniedResolvedAddresses* is dropped, unless it is opened.
. Loopback, unspecified, link-local, multicast, broadcast and cloud metadata
  addresses are dropped, and so are those of this machine's interfaces, unless
  opened as that single address or by a range within 127.0.0.0/8.
. A private address is dropped if those ranges are closed, unless it is opened
  or a range in *allowedDomains* has it.
. The rest are kept.

The private ranges are 10/8, 172.16/12, 192.168/16, 100.64/10 and fc00::/7. They
are closed if the proxy has workloads or a decider, or serves other machines: by
*--listen-any-interface*, an inherited or activated client socket that is not on
loopback, or a listener with *proxyProtocol*. In report mode (see
*srt-appliance*(5)) they are also closed to each host and port that no allow
list names. Otherwise they are open, as for a launcher's private proxy.

If an address is in both an allowed and a denied range, the narrower range wins,
and the allowed one wins a tie. On a shared proxy an address must pass the
operator's check and the launcher's, so a launcher opens nothing that the
operator has not.

The cloud metadata addresses, beyond the link-local ones, are 100.100.100.200,
168.63.129.16, 192.0.0.192, fd00:ec2::/32, fd20:ce::254, fd00:c1::a9fe:a9fe,
fd00:42::42, fd00:a9fe:a9fe::1 and fd00:100::100:200.

An IPv4 address inside an IPv6 one (_::/96_, _::ffff:0:0:0/96_, _64:ff9b::/96_,
_2002::/16_) is checked too, and if it fails, the IPv6 address is dropped. A
range that opens a private or denied IPv4 address opens these forms of it. A
destination given as an address skips this check, unless only a range in
*allowedDomains* allows it. No destination may be one of the proxy's own
listeners.

# FORWARDING

A tunnel passes on a half-close as a half-close and a reset as a reset. If the
proxy is killed or crashes, its clients and origins all get a reset. Unix
sockets have no reset, so a client on one cannot tell a cut tunnel from its end.
Bulk data is spliced through a pipe, or copied when no pipe is free.

A request is parsed strictly and written afresh. *Host* is rebuilt from the URL,
hop-by-hop fields and trailers are dropped, and nothing is added. The path goes
as it was spelt. Bodies stream, and a body that was cut short is not passed on
as complete. The proxy answers *Expect: 100-continue* itself, and drops interim
responses.

Any HTTP token is accepted as a method, and is forwarded as it is spelt. TRACK
gets 405. HEAD, CONNECT and TRACE get 400 unless they are in capitals, since
servers differ on what they then mean. So do GET, POST, PUT, PATCH, DELETE and
OPTIONS, where a decider or a request filter would judge them.

A response is written afresh too, and faults that leave its meaning clear are
mended: the same *Content-Length* twice, a folded line, a bare LF, a space
before a colon, and extra spaces in the status line or after a chunk's size. A
field whose name is no token is dropped, and so is the transfer coding
*identity*. If the response has a body, lengths that differ or a length beside
*Transfer-Encoding* get 502. So do a fold in either field, and a control
character.

There is one case in which the proxy cannot see that a body was cut short. A
body with neither a length nor chunks ends with its connection, and many origins
close the connection without TLS's close_notify. So such a body is passed on as
complete unless it ends with a reset or inside a TLS record.

A request with *Upgrade* counts as a write (see REQUEST RULES in
*srt-settings*(5)), and after a 101 its connection is a tunnel. An offer of h2c,
HTTP or TLS is removed, since requests sent after such a switch could not be
judged.

## Reused connections

An idle connection to an origin is kept for 4 seconds. If the origin sends
*Keep-Alive: timeout=*_n_, the connection is given up a second before that at
the latest, or halfway if the timeout is under 2 seconds.

An idempotent request without a body may take any idle connection, and is sent
once more on a new one if that proves dead. Any other request, such as a POST,
takes one only within an announced timeout, or else within 250 ms of its last
use. When an origin closes an idle connection, then for the next minute such
requests take only connections that have been idle for less than half as long.

If the origin still closes the connection just as such a request is sent, the
request is sent again only if TCP shows that none of it arrived, and at most 16
KiB of its body has gone. Otherwise the client gets 502. If the origin reset the
connection and the client was reusing its own connection, the proxy closes the
client's instead, so that the client's rule for retrying applies.

# TLS

With *tlsTerminate*, an admitted CONNECT to a host that is not excluded gets its
200 at once. If the client then opens with TLS, the tunnel is _terminated_: the
proxy ends the TLS itself (1.2 and 1.3), judges each request, and sends it over
TLS of its own. No byte of a request leaves before the origin's certificate has
been verified. If the client opens with anything else, the tunnel is _opaque_:
its bytes pass unread. Either way, the client must speak first. Sessions are
resumed on both sides.

A hello whose ALPN lists protocols and no HTTP among them (*postgresql*, *imap*,
*acme-tls/1*) is not answered by the proxy, and makes an opaque tunnel. Where
opaque tunnels are refused, the client gets the alert *no_application_protocol*,
and the refusal names the protocol. A hello with no ALPN is terminated.

If an origin requires a client certificate, the client gets a 502 that says so.
Give the proxy one in *originCertificates*, or list the origin in
*tlsTerminate.excludeDomains*, and the client can present its own. An origin
that asks by renegotiating is not recognised, and gives a plain 502.

The certificate that the client is shown has a P-256 key, and names the server
that the client asked for. Under *requireHostMatch*, or if the client asked for
no server, it names the destination. It is valid for 99 days from the day
before, but never beyond its CA. The CA's certificate and its issuers are sent
with it.

When an opaque tunnel to a name opens with a TLS hello, any other server name in
it must itself be admitted for an opaque tunnel, or the tunnel is closed. The
same goes for a second hello that the server asks for. A hello with no name
passes; a malformed or oversized one does not. This check, *checkServerName*,
cannot see an encrypted inner name, a hello after STARTTLS or in a
renegotiation, or the Host of the requests inside.

# TRUSTED ROOTS

Origins and parents are verified against all of these:

- The first of these bundles that holds a certificate:
  _/etc/ssl/certs/ca-certificates.crt_,
  _/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem_,
  _/etc/pki/tls/certs/ca-bundle.crt_, _/etc/ssl/ca-bundle.pem_ and
  _/etc/ssl/cert.pem_.
- The directory _/etc/ssl/certs_.
- The PEM files and directories that *SSL_CERT_FILE*, *SSL_CERT_DIR*,
  *CURL_CA_BUNDLE*, *REQUESTS_CA_BUNDLE* and *NODE_EXTRA_CA_CERTS* name.
  *SSL_CERT_DIR* is a list with colons between. One that is unusable is a
  warning.
- The files of *--upstream-ca*. One that is unusable is an error.

In a directory, only the names that *openssl rehash* makes count. A file, or a
directory's roots together, may have 16 MiB. As for curl, a certificate need not
be self-signed to be trusted. Finding no root at all is a warning.

A reload reads them all again, but keeps what came from a pipe. No later request
uses a connection or a TLS session that the earlier roots verified.

# HTTP/2

In a terminated tunnel, a client that offers *h2* and not *http/1.1* gets
HTTP/2, and with *tlsTerminate.preferHttp2* so does any that offers it. The
origin is then offered both versions, and selects one. The requests of an
HTTP/1.1 client are forwarded in HTTP/1.1, so an origin that speaks only HTTP/2
needs *preferHttp2*.

Each stream is judged as a request of its own, with *:authority* as its Host,
and a refusal answers only that stream. A scheme other than https and any field
that HTTP/1.1 could not carry get 400 or a reset. Bodies stream both ways at
once. *te: trailers* and the trailers of a response pass; those of a request are
dropped. There is no server push and no CONNECT, so WebSocket needs HTTP/1.1.

Streams share HTTP/2 connections to the origin that belong to their tunnel. Each
connection beyond a tunnel's first counts towards its workload's
*limits.connections*; an HTTP/1.1 origin needs one for every concurrent stream.
A stream that the origin declines is sent again, unless more than 16 KiB of its
body has gone; then it is declined to the client.

A gRPC message states its length, so a credential is put into one only if every
sentinel or placeholder for that host (see CREDENTIALS in *srt-settings*(5)) is
as long as its secret, and never into a compressed message.

# TRANSPARENT CONNECTIONS

A connection that a command under *srt-launch*(1) makes without the proxy
variables is judged like a CONNECT to its destination; that page says what a
refused client is told. What happens to an admitted one depends on its first
bytes. An HTTP/1.x request line makes it a series of plain requests. TLS is
terminated if it would be in a CONNECT tunnel. Anything else is an opaque
tunnel, where one is allowed.

In an opaque tunnel the origin may be the one to speak first, so the proxy dials
once the client has been silent for 20 ms, and waits at most 250 ms for the rest
of what may be a request line. Where no opaque tunnel is allowed, the client has
as long to speak as for a request head.

# SUBCOMMANDS

The subcommand is the first argument. Each takes *--help*, and exits with 2 if
it is misused or cannot do its work.

## check

Validates the file and the certificates that it names, and exits with 1 if they
are bad. It warns of an allow entry under a wider deny, and of a workload whose
clients all match an earlier one. To check a file for the launcher, use
*srt-launch --dry-run*.

## explain

Prints each step that a URL or _host_:_port_ would meet under *--settings*, and
the rule that decides. It sends nothing. It exits with 0 for allow or report, 1
for deny and 2 if it cannot tell. Under *searchDomains* it shows the full names
that may be looked up, and denies if there is none. It does not read
_/etc/hosts_, where an entry for the short name would come first.

*--workload* _name_
	Whose policy. Needed if there are several.

*--method* _method_
	Of the request, for a URL. The default is GET.

*--address* _ip_
	An address that the name resolves to. Repeatable.

*--listen-any-interface*
	Close the private ranges, as a proxy does that has this flag, or a
	*systemd:* or inherited socket beyond loopback. The file does not show those.

*--json*
	Print one JSON object.

## suggest

Reads an audit log (*-* for standard input), and prints settings whose
*allowedDomains* are the destinations that were let through. If a name led to an
address that the address check could drop, *allowedResolvedAddresses* opens it
to that name, with a warning. A name that was refused for a private address also
draws a warning. With *--settings* it keeps the rest of that file, turns report
mode off, and adds the reported paths of hosts that have allow rules. Without
that option, workloads are matched by the addresses seen. The log may hold a
million different destinations, paths and clients, and lines of 1 MiB.

A rule for _/_ would cover the whole host, so that path becomes _/\*_, with a
warning: it covers every path of one segment.

A template keeps all its entries, and a workload of the file gets only what its
template lacks. A template in report mode gains what was reported for its
workloads of the admin API, unless the file or the log shows that one of its
workloads enforces. Whatever is left out for that reason draws a warning.

## firewall

Prints nftables rules for the gateway of *srt-appliance*(5), as the tables
_srt_. They redirect DNS and all other TCP from the interfaces to the first
*dns* and *gateway* listener for each family. They drop everything else, except
neighbour discovery and replies to this host, and forward nothing to or from the
interfaces. They also drop packets whose source address is not routed through
their interface, lookups beyond 5000 a second on one interface, and everything
from an interface that is a port of a bridge. The host sends no ICMPv6 Parameter
Problem to anyone, since it could quote what a machine chose.

*--settings* _file_
	The listeners must have fixed ports.

*--interface* _name_
	An interface to which machines are attached. It may end in \*. Repeatable.

*--bridge-port* _name_
	A port of a bridge that *--interface* names; no frame may pass from it to
	another port. Required if an interface is a bridge on this host. It may end
	in \*. Repeatable.

*--listener* _name_
	An ordinary listener that the machines may also use. It may not end in \*.
	Repeatable.

## password

Prints a new random password, and its *passwordHash* for *srt-appliance*(5).

## ca

Creates a CA for terminating TLS, which can sign only server certificates.

*--cert* _file_, *--key* _file_
	Where to write its certificate (mode 0644) and its P-256 key (mode 0600).
	Neither file may exist, and a failure leaves neither behind.

*--common-name* _name_
	Up to 64 characters. The default is "srt-proxy CA".

*--days* _n_
	How long it is valid, from 1 to 36500. The default is 3650.

*--permit* _entry_
	Constrain it to _example.com_ and its subdomains, to the subdomains alone
	(_\*.example.com_), or to an address or CIDR range. Repeatable. Every name
	and address that is not listed is then excluded. Clients enforce this, and
	some ignore the constraints of a root.

# REFUSALS

Each entry has the status, any *X-Proxy-Error* header, and any SOCKS reply.

403 *blocked-by-allowlist*, SOCKS 02
	The host lists, or a rule on a connection.

403 *blocked-by-sandbox-runtime*
	The address check (SOCKS 02), *refuseOpaqueTunnels* (SOCKS 01), a rule on a
	request, or a credential that cannot be put in.

400, 405 or 421 *blocked-by-sandbox-runtime*
	A bad target, Host or method; TRACE, while there are rules or if it could
	bring a secret back; *requireHostMatch*.

400 *ambiguous-request-target*
	See *ambiguousRequestTarget*.

503 *too-many-tunnels*
	See *maxTunnels*.

407 *login-required*, 403 *no-workload*, SOCKS 02
	The client matches no workload; see *srt-appliance*(5).

429 or 503 *over-limit*, SOCKS 01
	A limit on the rate, or a budget; a workload's limit on connections, or one on
	buffered bytes.

400, 417 or 431
	Unparsable HTTP; an *Expect* other than 100-continue; a head that is too
	large.

502, SOCKS 04
	The lookup, the dial, TLS, the parent or the origin failed; a response could
	hold a secret that cannot be hidden.

503
	The whole proxy has no room for the connection.

SOCKS 07 or 08
	BIND or UDP ASSOCIATE; an unknown type of address. SOCKS4 gets no answer.

The reason for a refusal is sent in a form that the client will show. Control
characters in it become spaces, and it is cut to 500 characters, or 1000 in SSH.

HTTP
	It is the body, and in ASCII the status phrase and the header
	*X-Proxy-Reason*. When the host lists refuse, the body is "Connection
	blocked by network allowlist", followed by any reason that the settings or
	an embedder gave.

A request with an AWS signature
	The body is the service's own form of error, in XML, JSON or CBOR. A 403 has
	the code AccessDenied or AccessDeniedException. AWS's clients show no reason
	for a refused HEAD, and some show none for a refused CONNECT.

gRPC
	It is *grpc-message*, and over HTTP/2 the status is 200. *grpc-status* is
	UNAVAILABLE in place of 5xx, RESOURCE_EXHAUSTED for 429, INVALID_ARGUMENT
	for 400, and otherwise PERMISSION_DENIED.

SSH
	It is a disconnect message. SOCKS has no room for a reason, so a client that
	is refused port 22 gets reply 00 and then that message. So does ssh on port
	22 or behind *srt-launch --relay*, if its CONNECT has already had a 200.

# LIMITS

A name in bold is the key in *limits* that changes the figure; see
*srt-appliance*(5).

[[ *Waiting for*
:[ *Limit*
|  A whole head, or SOCKS request
:  10 s (*headTimeoutMs*)
|  A client's next request
:  6 s (*keepAliveTimeoutMs*)
|  Traffic in a tunnel, or either way during an upload to an HTTP/2 origin
:  1 h (*idleTimeoutMs*)
|  Any other upload, or unread output, to move
:  300 s
|  A DNS server's answer
:  2 s, then 4 s
|  The lookup and the dial together
:  30 s
|  A parent's answer
:  30 s
|  A TLS handshake with a server
:  30 s
|  An origin's response
:  None; 30 to 60 s of silence once the client has half-closed
|  A client to stop sending, after the last answer
:  2 s of silence, 10 s in all
|  Each log's reader, at exit
:  1 s

[[ *Size of*
:[ *Limit*
|  A request's head
:  16 KiB (*headBytes*), 1024 fields
|  A response's head
:  64 KiB, 1024 fields, after at most 32 interim responses
|  A parent's answer to CONNECT
:  16 KiB
|  A chunk's size line
:  4 KiB
|  Trailers
:  16 KiB
|  A TLS hello in an opaque tunnel
:  64 KiB
|  A file of certificates
:  16 MiB
|  _/etc/hosts_
:  64 MiB
|  _/etc/resolv.conf_
:  1 MiB, 16 servers
|  Log lines that stderr has not taken
:  1 MiB; further ones are dropped

[[ *In HTTP/2*
:[ *Limit*
|  Streams on a connection
:  128
|  Resets of unanswered streams
:  500 a second
|  A head
:  As in HTTP/1.1, but at most 64 KiB and 8 CONTINUATION frames
|  A stream's window
:  64 KiB, growing to 4 MiB; to 64 MiB if the origin's round trip is 5 ms or more, while half of *bufferedBytes* is free
|  Growth of a connection's windows
:  8 MiB in all, not counting growth for distant origins
|  Frames that a peer has not taken
:  4096
|  Sending a declined stream again
:  7 times

[[ *For each worker*
:[ *Limit*
|  Cached names
:  4096, for their TTL up to 5 min; failures for 1 s
|  Lookups under way
:  2048, of which a workload gets half of what the others leave; further ones fail
|  Idle connections to origins
:  1024, for at most 4 s each
|  TLS sessions with servers
:  1024
|  Pipes for splicing
:  32, of which 4 idle

[[ *Other*
:[ *Limit*
|  Addresses of a name
:  64 of each family; 4 are tried at once, 250 ms apart
|  Cached certificates of a CA
:  1024, for 49 days each
|  Metrics connections
:  64, for 10 s each; a further one closes the oldest, a silent one first
|  Activated sockets
:  256

The proxy raises its limit on open files to the hard limit, and admits client
connections up to seven sixteenths of that, less a few for each worker. The rest
is for connections to origins and for pipes, so a low limit allows fewer idle
connections and pipes than stated above.

# LIFE CYCLE

Each listener is announced on standard error by a line such as _srt proxy:
serving 127.0.0.1:3128_. On SIGTERM, the end of *--lifeline-fd* or the death of
a decider given on the command line, the proxy stops accepting after
*limits.drainDelayMs*, gives open connections *limits.drainTimeoutMs*, cuts the
rest and writes _srt proxy: stopped (WHY)_. A service manager is told READY,
RELOADING and STOPPING.

SIGHUP reads the settings file and the trusted roots again (see
*srt-appliance*(5)) and reopens the audit log, and SIGUSR2 begins an upgrade.
With no settings file, either signal kills the proxy at once, as SIGINT always
does.

Before it serves, the proxy confines itself: it gains no new privileges, cannot
be dumped or traced, and a seccomp filter refuses it *execve*(2), *ptrace*(2)
and other processes' memory and descriptors. If the kernel cannot do that, it
warns and goes on. With a settings file it first splits off a small second
process, which starts only the deciders that the file names and the proxy's own
command line.

# UPGRADING IN PLACE

On SIGUSR2 the proxy runs its command line again, which starts whatever program
is now installed under its name. The new process reads the settings, and takes
over the listeners, the metrics port and the admin API's workloads. Listeners
may be added and removed. The old one then writes _upgraded; process PID serves
now_, tells a service manager that PID, and finishes its connections and
attached commands within *limits.upgradeTimeoutMs*.

If the new process fails, or takes over 60 s to load or 120 s more to take over,
the old one writes _upgrade failed_ and goes on.

Until it ends, the old process follows every change and reload of the new one,
and reopens the audit log and drains when the new one does. It cuts its
connections if the new one dies, or if it cannot read the settings. So upgrade
first, and add keys that only the new version knows once the old process has
gone.

When the proxy is process 1, as in a container, it serves from a child process,
passes signals on and reaps orphans. Such a proxy cannot be upgraded, nor can
one that has *--decider-fd*, *--decider-in*, *--ca-fd* or *--lifeline-fd*.

# ENVIRONMENT

*HTTP_PROXY*, *HTTPS_PROXY*, *NO_PROXY*, also in lower case
	The defaults of *parentProxy*. They have no effect with a decider.

*SSL_CERT_FILE*, *SSL_CERT_DIR*, *CURL_CA_BUNDLE*, *REQUESTS_CA_BUNDLE*,
*NODE_EXTRA_CA_CERTS*
	Further roots; see TRUSTED ROOTS.

*LISTEN_FDS*, *LISTEN_PID*, *LISTEN_FDNAMES*, *NOTIFY_SOCKET*
	Socket activation and notification, as systemd sets them.

*SRT_PROXY_UPGRADE_FD*
	Set by the proxy for its successor.

*SRT_PROXY_REPORT_RSS_MS*
	Write _srt-proxy rss BYTES_ on standard error at this interval, in
	milliseconds.

# EXIT STATUS

0 after a stop. 2 if it could not start.

# SEE ALSO

*srt-launch*(1), *srt-settings*(5), *srt-appliance*(5), *srt-audit*(5),
*srt-admin*(7), *srt-control*(7), *srt-decider*(7), *srt-metrics*(7), *srt-ctl*(1)
