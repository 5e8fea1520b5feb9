srt-appliance(5)

# NAME

srt-appliance - the settings for serving many workloads from one srt-proxy

# DESCRIPTION

A _workload_ is the set of clients that one policy governs. The keys on this
page stand at the top level of the settings file; see *srt-settings*(5).
*srt-launch*(1) refuses them. An unknown key inside them is an error, except
that a workload's *network* and *credentials* are read as at the top level. A
*name* is unique in its list, and has 1 to 64 ASCII letters, digits, -, \_ and
dots.

# LISTENERS

*listeners* is a list of up to 64 objects. They are served beside any that the
command line gives.

*name*, *address*
	Both required. The address is _host_:_port_, unix:_path_, or systemd:_name_
	for the activated sockets with that *FileDescriptorName=*. Without
	*listeners*, all activated sockets are served. With it, an activated socket
	that no listener names is an error.

*tls*.*certPath*, *tls*.*keyPath*
	Clients speak TLS to the proxy, and HTTP or SOCKS5 inside it.

*tls*.*clientCaPath*, *tls*.*requireClientCert*
	Ask for a client certificate from these certificate authorities (CAs). The
	connection ends if the certificate does not verify, or if it is required and
	missing.

*admin*.*clientNames*
	The listener serves the API of *srt-admin*(7), and no workload, to clients
	whose certificates have one of these names. It needs *tls*.*clientCaPath*.

*proxyProtocol*.*from*
	Addresses and ranges, for a TCP listener. Only these peers may connect, and
	each connection must begin with a PROXY header, version 1 or 2, of at most
	4 KiB. The source address in the header counts as the client's; if there is
	none, the client has no address.

*gateway*, *dns*
	With one of these true, the listener serves machines that know nothing of a
	proxy; see *THE GATEWAY*. Its address is _host_:_port_, and it has no *tls*,
	*proxyProtocol* or *admin*.

# THE GATEWAY

*srt-proxy firewall* prints the rules that lead to the *gateway* and *dns*
listeners. A machine's workload is found by its source address. A workload with
*match*.*listeners* must name both listeners.

A *dns* listener answers over UDP and TCP, and sends no query on. A name that
the workload could reach on some port gets an address from
*network*.*syntheticRange*, with a TTL of 30 s. It also gets an IPv6 address if
the query came over IPv6, and has no other record. Any other name does not
exist, and its lookup is logged at most once a second, with the protocol
_transparent_ and no port. A source that has no workload gets no answer. Nor
does a workload beyond 5000 lookups a second, or 200 refused ones.

Each workload has its own addresses. One is kept for at least an hour after its
last use, and through a reload or an upgrade. It comes from a hash of the name,
so after a restart the name gets it again at its next lookup. An address that a
client kept through a restart goes to another name only if the two names hash to
the same address. A workload can have 65536 names, or three quarters of a
smaller range. Its first 1024 are guaranteed; beyond those, all workloads share
a million. Further lookups get SERVFAIL, with the cause _name_limit_.

A *gateway* listener takes connections that were redirected to it, and refuses
any other. Each is judged like a CONNECT to the port that was dialled, and to
the first of these:

. The name that was given the dialled address.
. The server name of a TLS hello, or the Host of the first HTTP/1.x request. The
  proxy resolves that name itself, and never dials the address that the client
  chose.
. The address itself. If the client is silent, the proxy first waits 250 ms for
  a name if the address is allowed, and *headTimeoutMs* if it is not.

Plain HTTP is read request by request. A refused client is told why, as for a
sandbox's transparent connection in *srt-launch*(1).

# THE CA'S CERTIFICATE

A workload whose TLS is terminated can GET _http://ca.srt.internal/ca.pem_,
whatever its lists say. The proxy itself answers, with the chain of *caCertPath*
and the certificates in *extraCaCertPaths*.

# WORKLOADS

*workloads* is a list of up to a million objects, and *srt-admin*(7) can add a
million more. A client belongs to the first whose *match* it meets, for the life
of its connection. A client that meets none gets 403 (SOCKS 02), or 407 if a
login could help. Settings with neither *workloads* nor *templates* have one
workload, _default_, which has the top level's policy and takes every client.

With either key, listeners may be open to other machines without
*--listen-any-interface*, and *httpProxyPort* and *socksProxyPort* cannot be
used.

*name*, *match*
	Both required. A client must meet every condition in *match*, so an empty
	one takes every client.

*match*.*listeners*, *match*.*sources*
	The listeners by which a client may come, and the addresses and ranges that
	it may come from.

*match*.*clientNames*
	One of these must be a DNS or URI name in the client's certificate, exactly,
	or its common name if it has no alternative name.

*match*.*userIds*
	The ids of users whose launchers attach by *--control-socket*. No other
	client meets it, and a launcher meets no other condition.

*match*.*passwordHash*, *match*.*user*
	_sha256:_ and the password's SHA-256 in hexadecimal, as from *srt-proxy
	password*. The user, of up to 255 bytes with no colon, defaults to the
	workload's name. The login comes by Basic on each request, or by SOCKS5. A
	wrong password for that user is refused even if a later workload would take
	the client.

*match*.*token*
	See *TOKENS*. It cannot stand beside *passwordHash*.

*template*
	The name of a template to which the workload adds; see *TEMPLATES*.

*network*, *credentials*, *limits*, *mode*
	The workload's own. Of *credentials*, only *inject* has an effect.

*labels*
	An object of up to 64 strings for the audit log and the decider. A name or a
	value has at most 256 bytes.

*decider*
	See *DECIDERS*.

With workloads, an allow entry, *originCertificates* or *credentials.inject* at
the top level is an error. Other top-level keys apply to the workloads in these
ways:

- *deniedDomains*, deny and ask rules, *stripResponseHeaders*,
  *refuseOpaqueTunnels* and *requireHostMatch* bind every workload.
- So does *deniedResolvedAddresses*, even if a workload lists the address
  itself. Only *allowedResolvedAddresses*, at the top level or in the workload,
  opens part of it.
- *allowedResolvedAddresses* holds for every workload, but not against the
  workload's own denies. The private ranges are closed to a workload's names
  unless this key opens them.
- *syntheticRange*, *tlsTerminate*, *mitmProxy*, *parentProxy*,
  *checkServerName*, *ambiguousRequestTarget* and *mode* are defaults.
- *searchDomains* come after a workload's own.

# TEMPLATES

*templates* is a list of up to 1024 named policies, each written as a workload
with no *match* and no *template*. A template's workloads share its compiled
lists and its series in the metrics, but no connection, limit or budget.

A workload's lists, rules, secrets and labels add to its template's. A deny in
either wins, and so does a boolean that restricts. The template's
*deniedResolvedAddresses* bind as the top level's do, and its
*ambiguousRequestTarget* can only be changed to _refuse_. Where only one value
can hold, it is the workload's: a limit, *mode*, *decider*, *tlsTerminate*, a
route, a label, or the secret for one header. The template's secret is then
neither needed nor logged for that host, but is still hidden in its responses.

# TOKENS

With *match*.*token*, a client gives a JSON Web Token as its proxy password,
with any user name, or as _Proxy-Authorization: Bearer_. SOCKS has room for only
255 bytes, which most tokens exceed. A token that no workload takes gets 407,
even if a later workload needs no login.

*jwksPath*
	The JWKS file of the keys that sign, of at most 1 MiB and 256 keys. The
	algorithms are RS256, RS384, RS512, ES256, ES384 and ES512. The file is read
	again every second, and removing a key cuts the connections that it let in.
	While the file is not valid, the earlier keys stay.

*issuer*, *audience*
	Both required. The token's iss must be the first, and its aud must be or
	include the second.

*claims*
	Up to 32 further claims that it must have, nested as in the token. A list
	gives alternatives, and a final \* matches any ending. If the token has a
	list there, one item is enough.

A token has at most 16 KiB and 16 audiences, and needs exp and a sub of up to
1024 bytes. Its nbf may be up to a minute ahead. A token with no kid is tried
with 8 keys at most. Its expiry cuts its connections, unless a later request on
one brings a fresh token for the same subject.

Each subject is a workload of its own, with the entry's name and policy. It has
its own limits, budgets and connections to origins, and the audit log names it.
An entry serves a million subjects at once.

The claim *network* narrows the policy: a request must pass both. It may have
*allowedDomains*, *deniedDomains*, *allowRead*, *allowWrite*, *denyRead* and
*denyWrite*, within the limits that *srt-control*(7) sets for a launcher. With
no allow list it only denies. Any other key in that claim, or one of these keys
as a claim of its own, makes the token invalid.

# DECIDERS

A workload's *decider* judges each of its requests, as *srt-decider*(7)
describes, in place of any decider on the command line. Its lists and the
workload's must both allow. The workload then has no opaque tunnel and no report
mode, so HTTPS needs *tlsTerminate*. Workloads that name the same decider share
it.

*command*, *socketPath*
	One of these: a command for _/bin/sh_, which runs in the settings file's
	directory, or a Unix socket on which the decider listens.

*allowUpgrades*, *plaintextHeaderSet*
	As *--allow-upgrades* and *--plaintext-header-set*. HTTP/2 is always served.

A start, reload or PUT waits up to 5 s for a new decider's hello. A decider that
ends, breaks the protocol or sends no hello within 60 s is started or connected
again, after 0.1 to 2 s. Meanwhile its workloads' requests get 503, and nobody
else is affected. It is ended when no workload names it any more.

# MODE

*mode* is _enforce_, the default, or _report_. In report mode, what only the
allow lists would refuse is let through, with the outcome _report_. Denies, ask
rules and the address check hold, and an address that no list names must pass
that check too. The private ranges are closed to a host that no allow list
names. A request that only report mode admits is given no credential. Report
mode cannot be used with a decider.

# LIMITS

These keys are in *limits*. A time is in milliseconds, from 100 to a week; those
for draining and upgrading may be 0. The keys from *connections* to
*requestBodyBytes* can also be given for a workload. Where there can be several
workloads, each has by default half of the overall connections, rate and bytes.

A workload at its limit gets 503, or 429 for the rate (SOCKS 01), with
_X-Proxy-Error: over-limit_. The overall rate gives 429 too, and at the overall
limit on connections a new one gets 503 and is closed. Until a client has sent
its login, PROXY header or TLS handshake, only that limit and *headTimeoutMs*
bound it. A client that is to be refused has a second to ask, and another to
leave.

*connections*
	Open at once. The default is also the maximum, and follows from the limit on
	open files; see *srt-proxy*(1).

*newConnectionsPerSecond*
	Default 200000, at most a billion. A second's worth may come at once.

*bufferedBytes*
	Memory for request bodies that are gathered for credentials or a decider,
	and for what HTTP/2 streams hold beyond 16 KiB each. A stream that would
	exceed it is reset. Default 256 MiB, at most 2000000000.

*idleTimeoutMs*
	For a tunnel that carries nothing. Default one hour.

*uploadBytes*, *uploadPeriodMs*
	What a workload may send in a period, by default an hour, which begins with
	its first byte. The heads and bodies of requests count, and all that goes
	into an opaque tunnel. A request that does not fit gets 429, and so does a
	tunnel once nothing is left. An upload under way is cut.

*bytesPerSecond*
	A workload's bandwidth in each direction, for bodies and tunnels together.
	What exceeds it waits.

*requestBodyBytes*
	A larger body gets 429, or is cut if the response has begun. An opaque
	tunnel has no bodies that the proxy can see.

	*uploadBytes*, *bytesPerSecond* and *requestBodyBytes* are the _budgets_.
	Each is from 1 to 10^15, and unlimited by default. At the top level they are
	each workload's default. They outlast a reload, and begin afresh with a
	restart or an upgrade.

*attachmentsPerUser*
	Launchers of one user that may be attached at once. Default 512, at most
	65536.

*headBytes*, *headTimeoutMs*
	For a request's head; the time also covers a PROXY header and a listener's
	TLS handshake. The size is from 1024 to 2 MiB, and by default 16384, or
	2 MiB with a decider. The time is by default 10000.

*keepAliveTimeoutMs*
	Between requests. Default 6000.

*drainDelayMs*, *drainTimeoutMs*
	After SIGTERM: how long to go on accepting while _/readyz_ fails, and how
	long open work then has. Default 0 and 30000. With a decider on the command
	line and no workloads, or under a launcher or an embedder (*--attach-fd*,
	*--host-fd*), the second is 1000.

*upgradeTimeoutMs*
	How long a process that has been replaced goes on with its connections,
	before it drains. Default one day.

# RELOADING

On SIGHUP, or by *--watch*, the file, the certificates that it names and the
trusted roots, those of *--upstream-ca* included, are read again. Either all of
it takes effect or none does; the log and a metric say which. Every later
request meets the new policy. A connection is cut if it now belongs to another
workload or to none, or if the host, port or address that it is using is
refused. A request under way is not judged again by its path, and lower limits
cut nothing. In a terminated tunnel, each request under way is checked with its
own address.

Taking a CA out of *clientCaPath*, beginning to require a certificate, or
turning *tls* or *proxyProtocol* on or off cuts every connection of that
listener. Taking a balancer out of *proxyProtocol*.*from* cuts its connections.

A workload that has not changed keeps its connections to origins, certificates
and TLS sessions, unless the trusted roots have changed. The admin API's
workloads follow their templates, and a file under which one would not be valid
is refused.

The names, addresses and order of *listeners* cannot change in a reload, and
*workloads* and *templates* cannot both be removed.

# PATHS

A relative *jwksPath*, *socketPath* of a decider or path in *originCertificates*
starts at the settings file's directory, also in the admin API. Other paths
start at the proxy's working directory.

# SEE ALSO

*srt-proxy*(1), *srt-settings*(5), *srt-audit*(5), *srt-admin*(7)
