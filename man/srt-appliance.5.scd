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

*proxyProtocol*.*from*
	Addresses and ranges, for a TCP listener. Only these peers may connect, and
	each connection must begin with a PROXY header, version 1 or 2, of at most
	4 KiB. The source that it gives is the client's; a header without one leaves
	the client with none.

# WORKLOADS

*workloads* is a list of 1 to 256 objects. A client belongs to the first whose
*match* it meets, for the life of its connection. A client that meets none gets
403 (SOCKS 02), or 407 if a login could help. With workloads, listeners may be
open to other machines without *--listen-any-interface*. Workloads cannot be
used with a decider, *httpProxyPort* or *socksProxyPort*.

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

*network*, *credentials*, *limits*, *mode*
	The workload's own. Of *credentials*, only *inject* has an effect.

With workloads, an allow entry or *credentials.inject* at the top level is an
error. The top-level *network*'s *deniedDomains*, deny and ask rules,
*stripResponseHeaders*, *refuseOpaqueTunnels* and *requireHostMatch* bind every
workload. So do its *deniedResolvedAddresses*, even if a workload lists the
address itself; only *allowedResolvedAddresses*, there or in the workload, opens
part of them. The top-level *allowedResolvedAddresses* holds for every workload,
but not against its own denies. The private ranges are closed to a workload's
names unless that key opens them. The top-level *tlsTerminate*, *mitmProxy*,
*parentProxy*, *checkServerName* and *ambiguousRequestTarget* are defaults, as
is the top-level *mode*.

# MODE

*mode* is _enforce_, the default, or _report_. In report mode, what only the
allow lists would refuse is let through, with the outcome _report_. Denies, ask
rules and the address check hold, and an address that no list names must pass
that check too. The private ranges are closed to a host that no allow list
names. What is only reported is given no credential. Report mode cannot
be used with a decider.

# LIMITS

These keys are in *limits*. A time is in milliseconds, from 100 (0 for the
drain) to a week. The first four keys can also be given for a workload. Where
there are several workloads, each has by default half of the overall
connections, rate and bytes.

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
	long open work then has. Default 0 and 1000.

# RELOADING

On SIGHUP the file, the certificates that it names and the trusted roots, those
of *--upstream-ca* included, are read again. All of it takes effect, or none,
which the log and a metric report. Every later request meets the new policy. A
connection is cut if it now belongs to another workload or to none, or if the
host, port or address that it is using is refused. A request under way is not
judged again by its path, and lower limits cut nothing. In a terminated tunnel,
each request under way is checked with its own address.

Taking an authority out of *clientCaPath*, beginning to require a certificate,
or turning *tls* or *proxyProtocol* on or off cuts every connection of that
listener. Taking a balancer out of *proxyProtocol*.*from* cuts its connections.

The names, addresses and order of *listeners* cannot change in a reload, and
*workloads* cannot be removed altogether.

# SEE ALSO

*srt-proxy*(1), *srt-settings*(5), *srt-audit*(5)
