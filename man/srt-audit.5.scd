srt-audit(5)

# NAME

srt-audit - the audit log of srt-proxy

# DESCRIPTION

With *--audit-log*, *srt-proxy*(1) writes one JSON object a line. A field with
nothing to say is left out. Text is cut to 2 KiB, and bytes that are not UTF-8
become U+FFFD.

Every request that the proxy reads, and every tunnel, has exactly one line with
the field *ending*, which is its last. If the lists let it through, a _decision_
line is written before that, at once. Each connection has a line when it closes.
A terminated tunnel has lines of its own, and is _completed_ however its client
ends it; the bytes and the endings are in the requests' lines.

Writing never holds up traffic. Up to 8 MiB wait for a slow reader. Lines beyond
that, and lines that cannot be written, are counted in
*srt_proxy_audit_lines_lost_total* and reported on standard error, at most every
30 seconds and at exit. A full disk may leave one line unfinished. SIGHUP opens
the file again if the proxy has a settings file, and otherwise kills the proxy.
A new file has mode 0640.

# FIELDS

*v*, *time*
	The format's version, 1, and the time in UTC.

*event*
	_decision_: a request or tunnel is let through, is denied, has failed, or
	was cancelled before it was let through. _end_: it has ended in any other
	way. _connection_: the client's connection has closed.

*connection*
	A number that all lines of one connection share, until a restart.

*workload*, *listener*, *client*, *user*
	Whose connection it is, where it came in, from which address, and the user
	name of its login, accepted or not. The user name is left out where no
	workload asks for a login, and if the login has no password, since the name
	may then be a token.

*template*, *labels*, *subject*
	The workload's template, its labels as an object, and the subject of the
	token that let the client in. A login with a token has no *user*.

*commandId*, *userId*
	For a sandbox's connection: the *--command-id* that its launcher gave, and
	that launcher's user, as the kernel tells it. A launcher that is turned away
	gets a line with the cause _listener_, and a sandbox's refused DNS lookup
	gets a line with no port.

*protocol*, *host*, *port*
	_http_, _connect_, _socks_ or _transparent_, and the destination. No list or
	rule applies to three more protocols: _local_port_ (*allowLocalPorts*),
	_published_port_ (into a sandbox) and _hand_over_ (to *httpProxyPort* or
	*socksProxyPort*). A _connection_ line has a destination only if the
	connection had just one.

*address*, *via*
	What was dialled, or tried last. With _via: proxy_, that is the parent proxy or *mitmProxy*.

*method*, *path*, *access*
	Of a request. The path has no query. _access_ is _read_ or _write_.

*outcome*
	In a _decision_ line: _allow_, _report_ or _deny_. A second decision may
	follow an allow: _fail_, or _deny_ for what shows only later, such as a TLS
	server name, a malformed body, a budget or a reload. A cancelled request
	says _deny_ too.

	In an _end_ line: the same as *ending*.

	In a _connection_ line: _closed_; _revoked_ if the proxy took its permission
	away, as a reload, a deletion or an expiry may; or _cut_ at shutdown.

*ending*
	_completed_; _denied_; _failed_, which includes a response that the origin
	cut and a client that rejected the certificate; _cut_, by the proxy or by a
	reset from a tunnel's origin; or _cancelled_, by the client.

*cause*, *reason*, *rule*
	A label, the reason in words, and the entry that decided. For what is denied
	or cancelled, the label is a _reason_ of *srt-metrics*(7). For a failure it
	is a _stage_ there, or _client_tls_. For a cut it is _origin_reset_, _idle_,
	_revoked_, _shutdown_ or _out_of_memory_.

*status*
	The HTTP status that the client was sent. A refused _transparent_ connection
	has none, since it is recorded before its client has spoken.

*bytesToOrigin*, *bytesToClient*
	The bytes of a tunnel or of a request's bodies that the proxy passed on, or
	in a _connection_ line their total. After a reset, the last may not have
	arrived.

*credentials*
	The names of up to 32 secrets that a request was given: the variable or file
	that each came from; _value_, for one from *srt-admin*(7); the file of a
	client certificate; or _decider:_ and the class that a decider gave.

*dnsMs*, *dialMs*, *tlsMs*, *deciderMs*, *firstByteMs*, *durationMs*
	Milliseconds spent on the lookup, on connecting, on the TLS handshake and on
	the decider; the rest of the wait for the origin's first byte; and the whole.
	A step that was not taken, as on a reused connection, is left out. A
	terminated tunnel's *tlsMs* is the handshake with its client.

*throttledMs*
	Milliseconds that its bytes waited for bandwidth.

# SEE ALSO

*srt-proxy*(1), *srt-appliance*(5)
