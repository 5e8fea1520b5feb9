srt-decider(7)

# NAME

srt-decider - the protocol by which another program judges srt-proxy's requests

# DESCRIPTION

A _decider_ is a program that gives *srt-proxy*(1) its host lists and a verdict
on every request. Until it allows a request, the proxy looks up no name for it,
dials nothing and sends none of it. A decider that is slow, wrong or dead causes
refusals, never an allow. Verdicts are not cached.

A _plain_ request is one sent straight to the listener. A _tunnel_ is a CONNECT
whose TLS the proxy terminates, with the certificate authority (CA) from
*--ca-fd* or the settings. Nothing is relayed unseen: there is no SOCKS and no
opaque tunnel. All limits below are inclusive.

# THE LINK

A workload may name its decider in the settings, and the proxy then keeps that
one running; see *srt-appliance*(5). For all other workloads, one of these
options makes the _link_ between the two programs.

*--decider-command* _CMD_
	The proxy runs _CMD_ with */bin/sh -c*. Its standard input and output are
	the link, a Unix socket; its standard error is the proxy's. When the proxy
	stops, the link ends, and a decider still there a second later is killed.

*--decider-fd* _N_
	An inherited stream socket.

*--decider-in* _N_ *--decider-out* _N_
	Two inherited pipes or sockets: from the decider, and to it.

Each message is a _frame_: a length in four bytes, most significant first, and
then one JSON object of that many bytes, in UTF-8. A frame holds at most 1 MiB,
except for *body*. One read may bring part of a frame, or several.

An optional field is left out if it would be empty or false. This binds the
decider too: *"reason":""* is an error, and so is *null* anywhere.

```
proxy    {"t":"hello","proto":1}
decider  {"t":"hello","proto":1,
          "allowedDomains":["example.com:443"],"deniedDomains":[]}
proxy    {"t":"req","id":1,"method":"POST","host":"example.com",
          "port":443,"hostHeader":"example.com","sni":"example.com",
          "path":"/notes","query":"draft=1",
          "headers":{"content-length":["2"]}}
decider  {"t":"verdict","id":1,"action":"need_body","max":4096}
proxy    {"t":"body","id":1,"data":"aGk="}
decider  {"t":"verdict","id":1,"action":"allow"}
```

The proxy parses an allow fastest when it is spelt exactly as in the last line.

# HELLO

The proxy sends its hello at once. It waits for the hello of a decider on the
command line for as long as that takes, and only then listens. The decider's
hello must be its first message, and is sent only once. It has *t*, *proto* (1),
and the arrays *allowedDomains* and *deniedDomains*, which may be empty but not
absent, and may not repeat an entry. With *identity*: true, each request says
who makes it. A list entry is one of these, followed by an optional *:*_PORT_ (1
to 65535, no leading zero):

_example.com_
	A name of up to 253 characters. Each label has 1 to 63 of a-z, 0-9 and the
	hyphen, and neither starts nor ends with a hyphen. The last starts with a
	letter.

_\*.example.com_
	Every name under a name of two or more labels, at any depth; not that name
	itself, and no address. There is no bare \*.

_192.0.2.1_, _[2001:db8::1]_
	An address. Without a port, the brackets are optional.

A destination must match an allowed entry and no denied one. An entry with no
port matches every port.

# REQUESTS

For each request that passes its own checks, the proxy sends *"t":"req"* with:

*id*
	1, 2, 3 and so on, below 2^53. Many may be open at once, and the decider may
	answer them in any order.

*method*
	As sent: any HTTP token.

*host*, *port*
	The destination. The host is canonical: in lower case with no final dot,
	_127.1_ as _127.0.0.1_, IPv6 compressed and without brackets, and an
	IPv4-mapped address as IPv4. The port is a number.

*hostHeader*, *sni* (optional)
	The Host header as sent, and the TLS server name in lower case.

*path*, *query* (optional)
	The target before and after its first ?. *Neither is decoded or normalised*,
	here or on the way to the origin, which may read _/a/../b_ or _/%62_ as
	_/b_. A decider that judges paths should deny any path that can be read in
	more than one way.

*headers* (optional)
	Each name in lower case, with an array of its values: one for each line, in
	order, trimmed. All but Host are there, including credentials and hop-by-hop
	headers. Each byte is the code point of the same number (Latin-1).

*workload*, *scheme*, and *labels*, *subject*, *client* (optional)
	Only if the hello asked for *identity*: the workload's name; _http_ or
	_https_; its labels as an object; the subject of the client's token; and the
	client's address and port. These are in UTF-8.

There is no frame for a CONNECT. The decider sees no
trailer and no response, and is not told when a client leaves or a wait ends.
Nor does it see what a sandboxed command sends to a port of *allowLocalPorts*.

## What is checked first

The decider is asked only if all of this holds.

- The head is strict HTTP/1.1 or 1.0, of at most 2 MiB, with one way to read its
  framing.
- A plain request has an absolute http:// or https:// URL, and one in a tunnel
  only a path. The path does not start with // or /\\, and the target has no #,
  space, control character or byte outside ASCII.
- The host is an IPv6 address in brackets, or labels of letters, digits and
  hyphens. There is no user, and any port is from 1 to 65535.
- The lists admit the destination.
- There is one Host header (HTTP/1.0 may have none), which spells the canonical
  host, case aside, and the port, unless that is the scheme's own. A TLS server
  name, if there is one, is the canonical host too.
- The method is not TRACE or TRACK. If it is GET, HEAD, POST, PUT, PATCH, DELETE
  or OPTIONS, it is in capitals.
- Host aside, there are at most 190 header values and 64 KiB of headers,
  counting each distinct name once and everything in UTF-8. No value has a
  _control character_: U+0000 to U+001F but for tab, or U+007F to U+009F.
- *host*, *hostHeader*, *sni* and *path* have at most 8 KiB each, and the frame
  would fit in 1 MiB even with an id of 16 digits.

# VERDICTS

A verdict has *"t":"verdict"*, the request's *id*, and one of three values of
*action*. A request whose client has left still needs one.

## deny

*status*, from 400 to 599, is the status that the client gets. *reason*
(optional), of up to 1024 bytes with no control character, becomes the body,
followed by a newline.

## allow

The request goes to the origin, without its hop-by-hop headers: Connection and
those that it lists, Keep-Alive, Proxy-Authenticate, Proxy-Authorization,
Proxy-Connection, TE, Trailer, Transfer-Encoding and Upgrade. Then these
optional fields edit it, so a client cannot undo an edit by listing it in
Connection.

*removeHeaders*
	An array of distinct names to drop: at most 190, and 64 KiB together.

*setHeaders*
	An object from names to arrays of values, which replace the client's, one
	line for each. An empty array changes nothing. The limits are those of a
	request's headers, with an empty array counting as one value. A value may be
	empty, and has no control character. It is sent as Latin-1; one that cannot
	be refuses the request.

*cred*, *credential*
	Both or neither: the name of a class, and a secret of 1 to 8192 visible
	ASCII characters. The client's credential headers (see below) are removed,
	and *Authorization: Bearer* _SECRET_ is added. For the class _github_ on the
	host github.com itself, it is *Basic*, with the user _x-access-token_ and
	the secret as the password. The secret is hidden in the response to this
	request; see *SECRETS THAT COME BACK* in *srt-settings*(5).

Names are HTTP tokens in lower case. They match whatever the case, and with -,
\_ and . taken as one character, since some servers read them so. Names that
match each other in *setHeaders* are all sent as the first is spelt.

An allow may neither set nor remove a _framing header_: host, content-length,
transfer-encoding, connection, upgrade, te, trailer, keep-alive or
proxy-connection. It may remove but not set a _credential header_:
authorization, proxy-authorization, cookie or x-api-key.

On a plain request, even for an https:// URL, an allow that would add a header
is refused unless the proxy has *--plaintext-header-set*. Removing always works.

## need_body

Asks to see up to *max* bytes of the body, from 1 to 33554432 (32 MiB), once for
a request. The proxy reads until the body ends or passes _max_, and sends
*"t":"body"* with *id*, *data* (standard base64 with padding; empty if there is
no body) and, if the body is longer than _max_, *"cut":true*. Chunking is
removed; a content coding such as gzip is not.

The decider then allows or denies. An allow forwards the whole body, *the part
that it did not see included*. It may also deny without waiting for the body,
and must then ignore a *body* frame that was already on its way.

No *body* frame comes, and the id is _given up_, if:

- the client leaves, or its body is malformed;
- the method is GET, HEAD or OPTIONS, and the body is not empty;
- there is no room. Until its last verdict, each need_body holds _max_ bytes, or
  the Content-Length if that is less, out of 64 MiB for each decider.

## Time

A verdict is due within 5 seconds of each *req* and each *body*; the clock does
not run while a body is being read. After that the client is refused, the id is
given up, and the link goes on.

For an id that was given up, the proxy ignores one late allow or deny. It also
ignores a need_body before that, if it is the id's first. It ignores any
well-formed verdict for an id that is no longer open and lies 4096 or more below
the newest.

# ERRORS

The link dies when:

- either direction ends or fails;
- a frame announces more than 1 MiB;
- a frame is not exactly one JSON object in UTF-8, or has a null, a lone
  surrogate or a repeated key;
- a message has an unknown, missing, mistyped or empty field, or breaks any
  other rule above;
- a verdict names an id that was not issued, or that already has its last
  verdict;
- need_body comes twice for an id, or an allow comes between it and the *body*;
- over 117 MiB wait for the decider to read them.

A decider that the settings name is then started or connected again, as
*srt-appliance*(5) describes. With one from the command line, the proxy stops,
as it does on SIGTERM or at the end of *--lifeline-fd*. It accepts nothing more,
refuses what is undecided, and drains as *srt-proxy*(1) describes. It exits with
0, even if the decider was at fault, or with 2 if it had not begun to listen.

# AFTER AN ALLOW

The name is resolved, and each address meets the address check of *srt-proxy*(1)
under the decider's lists. Here the private ranges are dropped too, unless
*allowedDomains* has the address, or *allowedResolvedAddresses* in *--settings*
opens it.

An origin's certificate must name the host and chain to a trusted root, which
the CA from *--ca-fd* is not. A request never reaches the origin twice: each is
treated like a POST; see *Reused connections* in *srt-proxy*(1).

Responses pass as they arrive, without their trailers, their hop-by-hop headers,
any X-Deny-Reason or X-Proxy-Error, and the headers named by
*--strip-response-header*.

Without *--http2* only HTTP/1.1 is offered, and the handshake of a client that
lists only other protocols fails. With it, each stream is a request of its own,
with *:authority* as its _hostHeader_, and its response keeps its trailers.

Without *--allow-upgrades* no connection changes protocol: a plain request loses
its Upgrade header, and one in a tunnel gets 400, which ends the tunnel. With
it, the decider judges a WebSocket handshake like any request, and sees nothing
that follows.

# WITH A SETTINGS FILE

With a decider on the command line and *--settings*, a request must pass both
pairs of host lists, the file's request rules, the verdict, and both address
checks. The CA comes from *--ca-fd* or from the file's *network.tlsTerminate*;
to give both is an error, as it is for *--parent-proxy* and
*network.parentProxy*. No setting lets a tunnel pass unread, so *httpProxyPort*
and *socksProxyPort* are errors too. *preferHttp2* needs *--http2*. If
*network.ambiguousRequestTarget* normalises a target, the decider is shown the
result, which is what the origin gets.

# PARENT PROXY

With *--parent-proxy* _URL_ (http:// or https://, a host and an optional port),
each allowed request goes through a CONNECT to that proxy, and never directly.
It needs a CA, and plain requests are refused. The parent resolves the name, so
addresses are not checked; the origin's certificate still is. A connection to
the parent serves one client tunnel only.

*--parent-proxy-token-file* names a regular file with one word of visible ASCII.
It is read anew for each connection, and sent as *Proxy-Authorization: Bearer*.
The parent must then be https or on loopback.

# REFUSALS

A refusal has a plain text body and one *X-Deny-Reason* header. Refusals are
listed here in the order of checking. Those before *decider_unavailable* are
given without asking the decider.

400 *bad_request*
	The syntax of the head, the host or the target; or, last before asking, a
	limit on what the decider is shown. An *Expect* other than 100-continue gets
	417.

403 *host_not_allowed*
	The lists.

403 *opaque_tunnel*
	CONNECT, with no CA to terminate it.

503 *too_many_tunnels*
	CONNECT, with the settings' *maxTunnels* open. See *srt-settings*(5) for the
	default.

403 *tunnel_required*
	A plain request, with a parent proxy.

421 *misdirected*
	The Host header or the TLS server name is not the destination.

405 *method_refused*
	TRACE or TRACK.

503 *decider_unavailable*
	No verdict in time, no room for the body, a dead link, or a stop.

_status_ *decider*
	A deny.

403 *bodyless_method_body*
	need_body, for a GET, HEAD or OPTIONS that has one.

403 *denied*
	The allow sets a value that is not Latin-1. A settings file's request rules
	give this too, before the decider is asked.

403 *plaintext_header_set*
	The allow adds a header to a plain request.

403 *address_not_allowed*
	All of the name's addresses were dropped.

403 *host_not_allowed*, 403 *parent_refused*
	The first if the parent answered 403 with a reason phrase that starts with
	the word _unlisted_; the second for any other 403, or a 407.

502 *parent_unavailable*
	Any other failure of the parent, of the token file, or of the origin behind
	it.

When an origin that is dialled directly fails, the 502 has no such header. The
*limits* of *srt-appliance*(5) give 429 or 503 *over_limit*, before or after the
decider is asked.

# LIMITS

Beside those above, the limits of *srt-proxy*(1) apply. A tunnel has 10 seconds
for its TLS handshake, and 10 more for its first request head.

# EXAMPLE

_decider/example.py_ in the source lets git fetch from github.com, and push to
one organisation's repositories on any branch but main. With a certificate and
its key in _ca.pem_, and git told to trust the certificate:

```
srt-proxy --listen 127.0.0.1:3128 --ca-fd 3 3<ca.pem \\
    --decider-command 'decider/example.py my-org'
```

# SEE ALSO

*srt-proxy*(1), *srt-settings*(5), *srt-metrics*(7)
