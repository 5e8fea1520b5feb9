srt-appliance(5)

# NAME

srt-appliance - the settings for serving many workloads from one srt-proxy

# DESCRIPTION

These keys stand at the top level of the file of *srt-settings*(5).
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
	*listeners*, all activated sockets are served; with it, one that nothing
	names is an error.

*tls*.*certPath*, *tls*.*keyPath*
	Clients speak TLS to the proxy, and HTTP or SOCKS5 inside it.

*tls*.*clientCaPath*, *tls*.*requireClientCert*
	Ask for a client certificate from these authorities. One that does not
	verify ends the connection, and so does the lack of one if it is required.

*admin*.*clientNames*
	The listener serves the API of *srt-admin*(7), and no workload, to clients
	whose certificates have one of these names. It needs *tls*.*clientCaPath*.

*proxyProtocol*.*from*
	Addresses and ranges, for a TCP listener. Only these peers may connect, and
	each connection must begin with a PROXY header, version 1 or 2, of at most
	4 KiB. The source that it gives is the client's; a header without one leaves
	the client with none.

*gateway*, *dns*
	With one of these true, the listener serves machines that know nothing of a
	proxy; see *THE GATEWAY*. Its address is _host_:_port_, and it has no *tls*,
	*proxyProtocol* or *admin*.

# THE GATEWAY

*srt-proxy firewall* prints the rules that lead to these listeners. A machine's
workload is found by its source address. One with *match*.*listeners* must name
both.

A *dns* listener answers over UDP and TCP, and sends no query on. A name that
the workload could reach on some port gets an address from
*network*.*syntheticRange*, for 30 s. It also gets an IPv6 address if the query
came over IPv6, and has no other record. Any other name does not exist, and is
recorded at most once a second, as _transparent_ with no port. A source that has
no workload gets no answer. Nor does a workload beyond 5000 lookups a second, or
200 refused ones.

Each workload has its own addresses. One is kept for at least an hour after its
last use, and through a reload or an upgrade. It comes from a hash of the name,
so after a restart the name gets it again at its next lookup. An address that a
client kept through a restart goes to another name only if their hashes meet in
the range. A workload can have 65536 names, or three quarters of a smaller
range. Beyond its first 1024, all together have a million. Further lookups get
SERVFAIL, with the cause _name_limit_.

A *gateway* listener takes connections that were redirected to it, and refuses
any other. Each is judged like a CONNECT to the port that was dialled, and to
the first of these:

. The name that has the address.
. The server name of a TLS hello, or the Host of the first HTTP/1.x request. The proxy dials what it resolves itself, and never the client's address.
. The address. A client that is silent waits 250 ms for this if the address is allowed, and *headTimeoutMs* if not.

Plain HTTP is read request by request. A refusal is told as for a sandbox's
transparent connection in *srt-launch*(1).

# THE CA'S CERTIFICATE

A workload whose TLS is terminated can GET _http://ca.srt.internal/ca.pem_,
whatever its lists say. The proxy itself answers, with the chain of *caCertPath*
and the certificates in *extraCaCertPaths*.

# WORKLOADS

*workloads* is a list of up to a million objects, and *srt-admin*(7) can add as
many. A client belongs to the first whose *match* it meets, for the life of its
connection. A client that meets none gets 403 (SOCKS 02), or 407 if a login
could help. Settings with neither *workloads* nor *templates* have one workload,
_default_, which has the top level's policy and takes every client.

With either key, listeners may be open to other machines without
*--listen-any-interface*, and *httpProxyPort* and *socksProxyPort* cannot be
used.

*name*, *match*
	Both required. A client must meet every condition in *match*, so an empty
	one takes every client.

*match*.*listeners*, *match*.*sources*
	Names of listeners; addresses and ranges.

*match*.*clientNames*
	One of these must be a DNS or URI name in the client's certificate, exactly,
	or its common name if it has no alternative name.

*match*.*userIds*
	Numbers of users whose launchers attach by *--control-socket*. No other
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
	The name of the template to which it adds.

*network*, *credentials*, *limits*, *mode*
	The workload's own. Of *credentials*, only *inject* has an effect.

*labels*
	An object of up to 64 texts for the audit log and the decider. A name or a
	value has at most 256 bytes.

*decider*
	See *DECIDERS*.

With workloads, an allow entry, *originCertificates* or *credentials.inject* at
the top level is an error. The top-level *network*'s *deniedDomains*, deny and
ask rules, *stripResponseHeaders*, *refuseOpaqueTunnels* and *requireHostMatch*
bind every workload. So do its *deniedResolvedAddresses*, even if a workload
lists the address itself; only *allowedResolvedAddresses*, there or in the
workload, opens part of them. The top-level *allowedResolvedAddresses* holds for
every workload, but not against its own denies. The private ranges are closed to
a workload's names unless that key opens them. The top-level *syntheticRange*,
*tlsTerminate*, *mitmProxy*, *parentProxy*, *checkServerName* and
*ambiguousRequestTarget* are defaults, as is the top-level *mode*. The top-level
*searchDomains* come after a workload's.

# TEMPLATES

*templates* is a list of up to 1024 named policies, each written as a workload
with no *match* and no *template*. Its workloads share its compiled lists and
its series in the metrics, but no connection, limit or budget.

A workload's lists, rules, secrets and labels add to its template's. A deny in
either wins, and so does a switch that restricts. The template's
*deniedResolvedAddresses* bind as the top level's do, and its
*ambiguousRequestTarget* can only be changed to _refuse_. Where only one value
can hold, it is the workload's: a limit, *mode*, *decider*, *tlsTerminate*, a
route, a label, or the secret for one header.

# TOKENS

With *match*.*token*, a client gives a JSON Web Token as its proxy password,
with any user name, or as _Proxy-Authorization: Bearer_. SOCKS has room for only
255 bytes, which most tokens exceed. A token that no workload takes gets 407,
even if a later workload needs no login.

*jwksPath*
	The JWKS file of the keys that sign, of at most 1 MiB and 256 keys. The
	algorithms are RS256, RS384, RS512, ES256, ES384 and ES512. The file is read
	again every second, and a key that has gone cuts the connections that it let
	in. While it is not valid, the earlier keys stay.

*issuer*, *audience*
	Both required. The token's iss, and its aud or one of them.

*claims*
	Up to 32 further claims that it must have, nested as in the token. A list
	gives alternatives, and a final \* stands for any rest. If the token has a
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
no allow list it only denies. Any other key there, or one of these outside it,
makes the token invalid.

# DECIDERS

A workload's *decider* judges each of its requests, as *srt-decider*(7)
describes, in place of one on the command line. Its lists and the workload's
must both allow. The workload then has no opaque tunnel and no report mode, so
HTTPS needs *tlsTerminate*. Workloads that name the same decider share it.

*command*, *socketPath*
	One of these: a command for _/bin/sh_, which runs in the settings file's
	directory, or a Unix socket on which the decider listens.

*allowUpgrades*, *plaintextHeaderSet*
	As *--allow-upgrades* and *--plaintext-header-set*. HTTP/2 is always served.

A start, reload or PUT waits up to 5 s for a new decider's hello. One that ends,
breaks the protocol or sends no hello within 60 s is started or connected again,
after 0.1 to 2 s. Meanwhile its workloads' requests get 503, and nobody else is
affected. It is ended when no workload names it any more.

# MODE

*mode* is _enforce_, the default, or _report_. In report mode, what only the
allow lists would refuse is let through, with the outcome _report_. Denies, ask
rules and the address check hold, and an address that no list names must pass
that check too. The private ranges are closed to a host that no allow list
names. What is only reported is given no credential. Report mode cannot
be used with a decider.

# LIMITS

These keys are in *limits*. A time is in milliseconds, from 100 (0 for the
drain) to a week. The keys up to *requestBodyBytes* can also be given for a
workload. Where there can be several workloads, each has by default half of the
overall connections, rate and bytes.

A workload at its limit gets 503, or 429 for the rate (SOCKS 01), with
_X-Proxy-Error: over-limit_. The overall rate gives 429 too, and at the overall
limit on connections a new one gets 503 and is closed. Until a client has sent
its login, PROXY header or TLS handshake, only that limit and *headTimeoutMs*
bound it. A client that is to be refused has a second to ask, and another to
leave.

*connections*
	Open at once. The default, and the most, follows from the limit on open
	files; see *srt-proxy*(1).

*newConnectionsPerSecond*
	Default 200000, at most a billion. A second's worth may come at once.

*bufferedBytes*
	Of request bodies that are gathered for credentials or a decider, and of
	what HTTP/2 streams hold beyond 16 KiB each. A stream that would exceed it
	is reset. Default 256 MiB, at most 2000000000.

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

	These three budgets are from 1 to 10^15, and by default there is none. At the
	top level they are each workload's default. They outlast a reload, and begin
	afresh with a restart or an upgrade.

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
	line and no workloads, or under an embedding program, the second is 1000.

*upgradeTimeoutMs*
	How long a process that has been replaced goes on with its connections,
	before it drains. Default one day.

# RELOADING

On SIGHUP, or by *--watch*, the file, the certificates that it names and the
trusted roots, those of *--upstream-ca* included, are read again. All of it
takes effect, or none, which the log and a metric report. Every later request
meets the new policy. A connection is cut if it now belongs to another workload
or to none, or if the host, port or address that it is using is refused. A
request under way is not judged again by its path, and lower limits cut nothing.
In a terminated tunnel, each request under way is checked with its own address.

Taking an authority out of *clientCaPath*, beginning to require a certificate,
or turning *tls* or *proxyProtocol* on or off cuts every connection of that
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
