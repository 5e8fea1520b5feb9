srt-control(7)

# NAME

srt-control - how launchers and embedding programs speak to srt-proxy

# FRAMES

Both channels are Unix stream sockets. A frame is a 4-byte big-endian length,
then one JSON object in UTF-8. Every object has *t*, its type, and *proto*, the
version, which is 1. Unknown members are ignored. An unknown type, another
version or a malformed frame ends the channel.

Members named _settings_ are strings that hold the JSON text of a file for
*srt-proxy --settings*. Members marked ? may be left out.

# A LAUNCHER'S CHANNEL

A launcher makes a sandbox, binds sockets in its network, and hands them to the
proxy, which serves them under that launcher's policy. A connection belongs to
the command whose socket it came by, whatever it says about itself.

A *shared* proxy takes launchers on *--control-socket*. A *private* one serves
the single launcher at the other end of *--attach-fd*, and trusts it.

```
proxy     welcome                 (only a shared proxy)
launcher  attach, with sockets
proxy     ready
launcher  update, violation ...   proxy  violation, lost ...
launcher  ends its stream
proxy     ends its stream
```

In place of any message the proxy may send *error* and close.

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
	Whether the launcher wants to be told of them.

*commandId*?: string of at most 1024 bytes
	For the audit log and the embedding program.

*inherit*?: boolean
	The operator's policy applies as it is. The launcher's *allowedDomains* then
	only say where its secrets may go, and the rest of its *network* is unused.

*masked*?: list of {*hosts*?, *secrets*: list of {*sentinel*, *real*}}
	Stand-ins and, in base64, their values. Without *hosts* they go to the
	launcher's *allowedDomains*.

*awsKeys*: list of {*id*, *secret*, *sessionToken*?}
	Required beside *masked*. Each member is a position in that list.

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
:  A sequenced-packet socket that answers each byte with one that carries a new TCP socket of the sandbox for each address family. Private only.

## ready

The sockets are being served.

*caCertificate*: string
	In PEM; empty unless TLS is terminated.

*warnings*: list of strings
	What the launcher's settings ask for in vain.

## update

*settings* replace the launcher's last ones, as with *srt-launch --control-fd*.
One that cannot be applied ends the attachment.

## violation

*kind*, *target*, *reason*, *rule* and *call* are strings, as in the output of
*srt-launch --violations*. A launcher sends only refused writes, and only if
*wantsWrites* was true.

## lost

*count* violations did not fit in the proxy's queue of 4 MiB.

## error

*message* says why the proxy is closing the channel.

## The end

When the launcher has ended its stream, the proxy serves what the command had
sent already, for at most *limits.drainTimeoutMs*. Then it drops the command's
sockets, connections and secrets, sends the last violations, and closes.

# WHAT A SHARED PROXY ALLOWS

A peer must be in the proxy's user and network namespaces, so no sandboxed
command can attach. Its user id selects the workload, through *match.userIds*.

That workload's policy is the ceiling. A connection or request must pass both it
and the launcher's. Switches that refuse are on if either says so, and response
headers that either strips are stripped. If the operator's policy has
*tlsTerminate*, it alone says where TLS is terminated: a launcher can neither add
to its *excludeDomains* nor take from them. Otherwise the launcher's says so,
under an authority made for this command, unless the operator has set
*refuseOpaqueTunnels*. A local port must be in both lists.

The attachment is refused if the launcher's settings have *parentProxy*,
*mitmProxy*, *httpProxyPort*, *socksProxyPort*, *tlsTerminate.caCertPath* or
*credentials.inject*, or if it brings secrets to a proxy that has a decider,
which would not see what is sent. So it is if a socket is in the proxy's own
network, where the proxy could be led to dial it; Linux before 5.14 cannot tell.

A reload applies to attached commands too, and cuts the connections and local
ports that it no longer allows. It ends an attachment whose user it moves to
another workload. A command is not told of a new authority, and will not trust it.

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
|  Its secrets and AWS keys; their bytes, with the sentinels'
:  1024; 256 KiB
|  Tables of its secrets, one for each set that a host gets, in use at once
:  2 MiB of text, counting both directions; a request that needs more is refused
|  Time from *welcome* to a whole *attach*; to take the last frames
:  60 s; 2 s

# A HOST'S CHANNEL

A program that embeds the sandbox starts *srt-proxy --host-fd* _N_
*--control-socket* _PATH_. It is that proxy's operator, hears of every violation
and answers questions. The proxy has one worker, and stops when the channel ends.

## configure

The first message. After its *done*, the control socket is listening.

*settings*
	The policy.

*answers*: list of _host_, _rule_, _condition_ and _request_
	The kinds of question that the host takes. Without the first three, what
	would be asked about is refused. Without the last, nothing is filtered.

*wantsWrites*: boolean
	Passed on to launchers.

## update

*settings* replace the last ones as on a launcher's channel, for every command.

## lists

*allowedDomains* are further hosts for the commands whose id is *commandId*, in
place of any that it had. They count after both host lists and
*strictAllowlist*, and before a question. They exempt no address, and bring no
credentials. At most 65536 ids may have some.

## done

The proxy's answer to each *configure*, *update* and *lists*, in order. Its
*error* is empty if the message has taken effect, and otherwise says why nothing
has.

## question

*id* names it in *answer* and *withdrawn*. *commandId*, *host* and *port* say who
wants to go where. If a request is visible, *request* has its *method*, its *url*
and its *headers*, a list of pairs of strings. By *kind*:

_host_
	No list names this host. A yes holds for one tunnel or one plain request.

_rule_
	The entry *rule* asks, with *reason* and *yesLasts* if it has them. With no
	*request*, a yes lets the connection through.

_condition_
	Does *when*, the JSON value of the entry *rule*, hold for this request?

_request_
	Every rule has allowed this request. May it go?

Only that connection or stream waits, for at most *limits.idleTimeoutMs*. With
1024 questions of one command open, its next is refused.

## answer

*id*, and *verdict*: _yes_, _no_ or _failed_. A _no_ may have a *reason*, which
the client is shown. For a condition _no_ means that it does not hold; _failed_
always refuses. An id that is not open is ignored.

## withdrawn

The question *id* needs no answer any more.

## violation, lost

As on a launcher's channel, with *commandId*. The queue holds 16 MiB.

## ended

The command *commandId* has ended, and all its violations have been sent. Its
launcher is held until the host gives any *answer* to *id*, for at most 20 s.

# SEE ALSO

*srt-proxy*(1), *srt-launch*(1), *srt-appliance*(5), *srt-library*(3)
