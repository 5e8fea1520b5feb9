srt-admin(7)

# NAME

srt-admin - the API that adds and removes the workloads of a running srt-proxy

# DESCRIPTION

The API is HTTP/1.1 with JSON. _share/srt/srt-admin.openapi.json_ describes it,
and *srt-ctl*(1) is a client. Its workloads are kept in memory. They outlast a
reload and an upgrade, but not a restart, so an orchestrator should put them
again when the proxy starts.

Whoever can use it is as trusted as the settings file: a workload can name any
file or variable of the proxy's as a secret. The API is served in two ways:

*--admin-socket* _path_
	A Unix socket with mode 0600. A peer in another user or network namespace
	gets 403, so no sandbox can use it.

A listener with *admin*
	TLS, for the certificates that *admin*.*clientNames* lists. Any other client
	gets 403. No workload can reach it through the proxy.

# REQUESTS

*PUT /v1/workloads/*_name_
	Adds the workload (201), or replaces it whole (200). The body is a workload
	as in *srt-appliance*(5), and needs no *name*. The answer is as for GET, with
	any *warnings*. One is for a CA that is made in memory: a workload's
	*tlsTerminate* replaces its template's whole, so it must name the CA again.

*GET /v1/workloads/*_name_
	The workload as it was put, with its *name* and any *expiresAt*. It has no
	*value* of a secret, and no login of a parent proxy.

*DELETE /v1/workloads/*_name_
	Removes it and cuts its connections (204).

*GET /v1/workloads?after=*_name_*&limit=*_n_
	An object whose *workloads* are those after that name, in order. If there are
	more, its *next* is the name to go on after. A page has up to _n_ entries, by
	default 100 and at most 1000, and ends early after 1 MiB.

A 2xx to a change means that every worker thread enforces it, including those of
an old process that is finishing after an upgrade. Open connections are judged
again as in a reload. A workload that is replaced keeps its count of connections
and its budgets.

A body differs from a workload in the file in these ways:

*ttlSeconds*
	From 1 to 31622400 (366 days). The workload is then deleted, unless it is
	put again.

*credentials*.*inject*[].*value*
	The secret itself, in place of *file* or *env*. The audit log calls it
	_value_.

*decider*
	It may have *socketPath*, but no *command*. Name a command in a template.

A reload or an upgrade reads a workload's certificates, keys and *jwksPath*
again. If one is missing, it fails as a whole and names the workload. Restore
the file, put the workload again without it, or delete the workload; then send
the signal again. So delete a workload before its files.

# WHICH WORKLOAD A CLIENT GETS

The API's workloads come before those of the file. If a client matches several
of them, the first line below on which they differ decides, and failing that the
order of their names:

. One that needs a password or a token comes first.
. One with *clientNames* or *userIds* comes first.
. One that asks for more claims comes first, then one with fewer wildcards,
  then one with more text before them.
. A narrower range of *sources* comes before a wider one, or none.
. One with *listeners* comes first.

A PUT gets 409 if another workload ranks the same in this list and the two name
a common value in each condition, since the choice would be ambiguous. When an
address passes to a new machine, delete the old workload first.

# ERRORS

An error changes nothing. Its body is an object whose *error* says why.

[[ *Status*
:[ *Cause*
|  400
:  A bad name or body. Each line names its key.
|  403
:  The peer is not an administrator.
|  404, 405
:  The API has no such workload, path or method.
|  409
:  The name belongs to the settings file, or the match to another workload.
|  413
:  The body is over 16 MiB.
|  429
:  The API has a million workloads already.
|  503
:  A reload has taken 30 s, or 256 connections are open.

# LIMITS

A body must arrive within 10 s of its head. A connection may be idle for 5 min.
At most 64 TLS handshakes run at once, for 5 s each. A PUT waits for a reload,
and a DELETE does not. During an upgrade, connections are closed after their
next answer, or after half a second, and new ones wait for the new process.

# SEE ALSO

*srt-ctl*(1), *srt-proxy*(1), *srt-appliance*(5)
