srt-control(7)

# NAME

srt-control - how launchers and embedders speak to srt-proxy

# FRAMES

There are three channels: from a launcher to a proxy, from an _embedder_ (a
program that uses *srt-library*(3)) to its proxy, and from *srt-ctl*(1) to a
launcher's console. All are Unix stream sockets. A frame is a 4-byte big-endian
length, then one JSON object in UTF-8. Every object has *t*, its type, and
*proto*, the version, which is 1. Unknown members are ignored. An unknown type,
another version or a malformed frame ends the channel.

Members named _settings_ are strings that hold the JSON text of a file for
*srt-proxy --settings*. Members marked ? may be left out.

# A LAUNCHER'S CHANNEL

A launcher makes a sandbox, binds sockets in its network, and hands them to the
proxy, which serves them under that launcher's policy. A connection belongs to
the command on whose socket it arrived, whatever the client says about itself.

A *shared* proxy takes launchers on *--control-socket*. A *private* one serves
the single launcher at the other end of *--attach-fd*, and trusts it.

```
proxy     welcome                 (only a shared proxy)
launcher  attach, with sockets
proxy     ready
launcher  update, violation ...   proxy  violation, lost, done ...
launcher  ends its stream
proxy     ends its stream
```

In place of any message a shared proxy may send *error* and close. A private one
writes the reason on standard error.

## welcome

*terminatesTls*: boolean
	The operator's policy terminates TLS, so *ready* will bring a certificate
	that the command must trust.

*wantsWrites*: boolean
	The launcher is asked to report the writes that it refuses.

## attach

*settings*
	*network*, and of *credentials* the keys *allowPlaintextInject* and *sigv4*.

*update*?: settings
	As in an *update*, but in force before the first connection is accepted.

*sockets*: list of {*role*, *port*?}
	What each descriptor is for. They travel as SCM_RIGHTS on the bytes of this
	frame, in this order, at most 16 with any one byte and 768 in all.

*violations*?: boolean
	Whether the launcher wants *violation* messages.

*commandId*?: string of at most 1024 bytes
	For the audit log and the embedder.

*inherit*?: boolean
	The operator's policy applies as it is. The launcher's *allowedDomains* then
	only say where its secrets may go, and the rest of its *network* is unused.

*askTimeoutMs*?: number
	Only for a private proxy. It sends the launcher a *question* about each host
	that no list names, and waits this long for the *answer*. These two messages
	and *withdrawn* are as on an embedder's channel.

*masked*?: list of {*name*?, *hosts*?, *injectInto*?, *secrets*}
	*name* is for the audit log.
	*secrets* is a list of {*sentinel*, *real*, *signsOnly*?, *escaped*?}, with *real* in
	base64. One with *signsOnly* true is never sent. One with *escaped* true is
	percent-decoded for a Basic login. *hosts* and *injectInto*
	are as *injectHosts* and *injectInto* in *srt-settings*(5), but without
	*hosts* and with no single allowed host, the secrets go nowhere.

*awsKeys*: list of {*id*, *secret*, *sessionToken*?}
	Required beside *masked*. Each member is the position in that list, from 0,
	of an item with one secret.

[[ *Role*
:[ *Socket*
|  http, socks
:  A TCP listener that the proxy variables name.
|  redirected
:  A TCP listener to which netfilter sends all other connections.
|  dnsDatagrams, dnsStreams
:  A UDP socket and a TCP listener, for DNS.
|  localPort
:  A TCP listener that stands for the same port of the host's loopback.
|  published
:  A TCP listener on the host, which leads to _port_ inside. Private only.
|  socketSource
:  A sequenced-packet socket, by which the proxy dials inside. Private only.

For each byte that the proxy sends on a socketSource, the launcher sends one
back, which carries a new TCP socket of the sandbox for each address family.

## ready

The sockets are being served.

*caCertificate*: string
	In PEM, followed by those of its issuers if it has any; empty unless TLS is
	terminated.

*warnings*: list of strings
	The launcher's settings that will have no effect.

## update

*settings* replace the launcher's last ones, as with *srt-launch --control-fd*.
An update that cannot be applied ends the attachment, as does any update after
*inherit*. If *cut* is true, open connections that they do not allow are cut.
If *confirm* is true, the proxy sends *done* once all this has taken effect.

## violation

Five strings, of which any may be empty: *kind*, *target* and *rule*, as in the
output of *srt-launch --violations*; the *reason* in words; and for a write, the
system *call*. A launcher sends only refused writes, and only if *wantsWrites*
was true.

## lost

*count* violations did not fit in the proxy's queue of 4 MiB.

## error

*message* says why the proxy is closing the channel.

## The end

When the launcher has ended its stream, the proxy accepts the connections that
wait, and serves what the command had sent already, for at most a second, or
*limits.drainTimeoutMs* if that is given. Then it drops the command's sockets,
connections and secrets, sends the last violations, and closes. If accepting
took over 3 s, a shared proxy sends *error* first, since some may be missing.

# WHAT A SHARED PROXY ALLOWS

A peer must be in the proxy's user and network namespaces, so no sandboxed
command can attach. Its user id selects the workload, through *match.userIds*.

That workload's policy is the ceiling. A connection or request must pass both it
and the launcher's. A boolean key that restricts is on if either says so, and
response headers that either strips are stripped. If the operator's policy has
*tlsTerminate*, it alone says where TLS is terminated: a launcher can neither
add to its *excludeDomains* nor take from them. Otherwise the launcher's
*tlsTerminate* applies, under a CA made for this command, unless the operator
has set *refuseOpaqueTunnels*. A port must be in the *allowLocalPorts* of both.

The attachment is refused if:

- the launcher's settings have *parentProxy*, *mitmProxy*, *httpProxyPort*,
  *socksProxyPort*, *tlsTerminate.caCertPath*, *credentials.inject*,
  *searchDomains*, *originCertificates*, *listeners*, *workloads*, *templates*
  or report mode;
- the operator's have *httpProxyPort* or *socksProxyPort*, which nothing can
  narrow, unless the launcher sets *inherit*;
- it brings secrets to a proxy that has a decider, which would not see what is
  sent;
- a socket is in the proxy's own network, where the proxy could be led to dial
  it. Linux before 5.14 cannot tell.

A reload applies to attached commands too, and cuts the connections and local
ports that it no longer allows. It ends an attachment whose user it moves to
another workload. A command is not told of a new CA, and will not trust it.

[[ *Limit*
:[ *Value*
|  Attachments of one user
:  *limits.attachmentsPerUser*
|  Sockets of one user's attachments
:  half of the proxy's limit on open files
|  A launcher's frame
:  4 MiB (64 MiB to a private proxy)
|  Targets of a launcher's request rules; an *unless* counts for each target of its entry
:  1024
|  One target, or one *reason*
:  1 KiB
|  Those targets together, each from its first wildcard on
:  4 KiB
|  Different ports that its host lists and rules name
:  64
|  Ranges of ports in them
:  64
|  Ranges in its *allowedResolvedAddresses*, if any, and *deniedResolvedAddresses* together
:  1024
|  Its secrets and AWS keys
:  1024, and 256 KiB with their sentinels
|  Time from *welcome* to a whole *attach*
:  60 s
|  Time to take the proxy's last frames
:  2 s

For each different set of a launcher's secrets that some destination gets, the
proxy builds tables for requests and for responses. Those in use at once
may hold 4 MiB of text, and a request that needs more is refused.

# AN EMBEDDER'S CHANNEL

The embedder, which the option calls the host, starts *srt-proxy --host-fd* _N_
*--control-socket* _PATH_. It is that proxy's operator, hears of every violation
and answers questions. The proxy has one worker, and stops when the channel
ends, with no drain. The embedder's frames may have 64 MiB.

## configure

The first message. After its *done*, the control socket is listening.

*settings*
	The policy, which cannot have *workloads*.

*answers*: list of _host_, _rule_, _condition_ and _request_
	The kinds of question that the embedder answers. If _host_, _rule_ or
	_condition_ is missing, what would be asked about is refused. If _request_
	is missing, requests are not filtered.

*wantsWrites*: boolean
	Passed on to launchers.

*directory*?: string
	The proxy removes it, and the files in it, when the embedder ends the
	channel.

## update

*settings* replace the last ones as on a launcher's channel, for every command.

## lists

*allowedDomains* are further hosts for the commands whose id is *commandId*, in
place of any that it had. They are consulted before a _host_ question, and
cannot overrule a deny or *strictAllowlist*. They exempt no address from the
address check, and are sent no credentials. At most 65536 ids may have some.

## done

The proxy's answer to each *configure*, *update* and *lists*, in order. Its
*error* is empty if the message has taken effect, and otherwise says why nothing
has.

## question

*id* names it in *answer* and *withdrawn*. *commandId*, *host* and *port* say
who wants to go where. If a request is visible, *request* has its *method*, its
*url* and its *headers*, a list of pairs of strings; its *target* and
*serverName*; and the booleans *terminated*, *hasBody* and *write*. By *kind*:

_host_
	No list names this host. A yes holds for one tunnel or one plain request.

_rule_
	The entry *rule* asks, with *reason* and *yesLasts* if it has them; or it is
	an allow entry for this host, and none covers the request. With no
	*request*, a yes lets the connection through. *about* says what a yes lets
	through: a _request_ that a rule asks about, an _unlisted_ one that no allow
	rule covers, everything to that _address_ and port, or an opaque _tunnel_.

_condition_
	Does *when*, the JSON value of the entry *rule*, hold for this request?

_request_
	Every rule has allowed this request. May it go?

Only that connection or stream waits, for at most *limits.idleTimeoutMs*. While
one command has 1024 questions open, whatever needs another is refused.

## answer

*id*, and *verdict*: _yes_, _no_ or _failed_. A _no_ may have a *reason*, which
the client is shown. For a condition _no_ means that it does not hold; _failed_
always refuses. An id that is not open is ignored.

To a _request_ question, a _no_ may add a *status*, and a _yes_ *removeHeaders*,
a list of names, *setHeaders*, a list of pairs, and *wantsResponse*.

## read, piece

The embedder sends *read* with the *id* of an open question. The proxy answers
each with a *piece*: that *id*, and the next *bytes* of the request's body, in
base64. They are empty at the body's end. If the proxy cannot read the body, it
withdraws the question and refuses the request.

## response

After *wantsResponse*, the *id*, *status* and *headers* of the response. The status
is 0 if none came.

## withdrawn

The question *id* needs no answer any more.

## violation, lost

As on a launcher's channel, but a violation also has *commandId*. The queue
holds 16 MiB.

## ended

The command *commandId* has ended, and all its violations have been sent. Its
launcher is held for up to 20 s, until the embedder gives any *answer* to *id*.

# A CONSOLE

A launcher listens at the abstract name srt-console/_uid_/_pid_/_random_. A
client that leaves 4 MiB unread is dropped.

## sandbox

The first message, with the members that *srt-ctl sandboxes* prints, and
*masksLackHosts*, which is true if a mask has no *injectHosts*. Each
*violation*, *question* and *withdrawn* follows, the earlier ones included. The
client may send *answer*. It may also send *allow* or *withdraw* with a *host*,
which the launcher answers with *done* when the proxy has confirmed the change.
Up to 4096 such answers may be waiting.

# SEE ALSO

*srt-proxy*(1), *srt-launch*(1), *srt-appliance*(5), *srt-library*(3)
