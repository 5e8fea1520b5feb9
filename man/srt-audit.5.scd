srt-audit(5)

# NAME

srt-audit - the audit log of srt-proxy

# DESCRIPTION

With *--audit-log*, *srt-proxy*(1) writes one JSON object a line: one for each
decision, and one for each connection when it ends. A field with nothing to say
is left out. Text is cut to 2 KiB, and bytes that are not UTF-8 become U+FFFD.

Writing never holds up traffic. Up to 8 MiB wait for a slow reader. Lines beyond
that, and lines that cannot be written, are counted in
*srt_proxy_audit_lines_lost_total*. A full disk may leave one line unfinished.
SIGHUP opens the file again, if the proxy has a settings file and no decider;
otherwise it kills the proxy. A new file has mode 0640.

# FIELDS

*v*, *time*, *event*
	The format's version, 1; the time in UTC; _decision_ or _connection_.

*connection*
	A number that all lines of one connection share, until a restart.

*workload*, *listener*, *client*
	Whose connection it is, where it came in, and from which address.

*commandId*, *userId*
	For a sandbox's connection: the *--command-id* that its launcher gave, and
	that launcher's user, as the kernel tells it. A launcher that is turned away
	gets a line with the cause _listener_, and a sandbox's refused DNS lookup
	one with no port.

*protocol*, *host*, *port*
	_http_, _connect_, _socks_ or _transparent_, and the destination. A
	_connection_ line has the last that it used.

*address*, *via*
	What was dialled. With _via: proxy_, that is an upstream proxy.

*method*, *path*, *access*
	Of a request. The path has no query. _access_ is _read_ or _write_.

*outcome*
	Of a decision: _allow_, _report_ or _deny_. A second line may follow an
	allow: _fail_ if the origin or the way to it failed, or _deny_ for a TLS
	server name or a reload. Of a connection: _closed_, or _revoked_ if the
	proxy cut it, as a reload may.

*cause*, *reason*, *rule*
	The _reason_ label of *srt-metrics*(7), or its _stage_ for a failure; the
	reason in words; and the entry that decided.

*bytesToOrigin*, *bytesToClient*, *durationMs*
	Of a connection. The bytes are those of tunnels and bodies.

# SEE ALSO

*srt-proxy*(1), *srt-appliance*(5)
