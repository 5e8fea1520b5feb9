srt-settings(5)

# NAME

srt-settings - the settings file of srt-launch and srt-proxy

# DESCRIPTION

The file is the one named by *--settings*. Without that option *srt-launch*(1)
reads _~/.srt-settings.json_, and only if that does not exist runs with every
list empty. *PROFILES* describes how settings combine.

```
{
  "network": {
    "allowedDomains": ["github.com", "*.npmjs.org:443"],
    "deniedDomains": []
  },
  "filesystem": {
    "denyRead": ["~/.ssh"],
    "allowWrite": ["."],
    "denyWrite": [".env"]
  }
}
```

*srt-proxy*(1) needs *network*, *workloads* or *templates*. *srt-launch* needs
no key, but an empty file is an error. A missing list or section is empty, and a
missing boolean is false, except *checkServerName*, *transparent* and *broker*.

Some keys are for an _embedder_: a program that runs the proxy through
*srt-library*(3).

# FORMAT

The file holds one JSON object, with no comments and no trailing commas, or one
YAML document if its name ends in _.yaml_ or _.yml_. It is UTF-8 or UTF-16, with
or without a byte-order mark, and with any line ends.

Types are exact: "true" in quotes is not a boolean, and null does not stand for
an omitted key or an empty list. A repeated key is an error. Any error stops the
program. All errors are reported at once, each with the file and the dotted key;
a syntax error is reported alone, with its line.

In YAML, put quotes around a value that starts with \*, [ or !, and around a
lone ~. Booleans are *true* and *false*, not yes and no. Tags other than !!str
are refused. So is text without quotes that starts with a curly quote, or has a
no-break space at either end.

Aliases and merge keys work. A merged key gives way to the object's own, and
lists are not joined. A top-level key that starts with *x-* is ignored in
silence, so it can hold anchors:

```
x-hosts: &hosts [github.com, "*.npmjs.org"]
network:
  allowedDomains: *hosts
```

# PROFILES

A profile is a settings file that others add to. The top-level key *extends*
names one or a list of them, as does *--profile* of *srt-launch*(1). A name with
a slash is a path, relative to the file that gives it. Any other name means a
shipped profile or, for *srt-launch* only, _~/.srt-profiles/NAME.yaml_. The
command cannot change that directory, a profile in use, or any file that is
extended by a profile there, by one in use or by _~/.srt-settings.json_.

*secrets*
	Hides the usual keys, tokens, browser profiles and shell histories, and
	denies the variables that look like secrets. It follows *XDG_CONFIG_HOME*,
	*XDG_DATA_HOME* and *XDG_CACHE_HOME*.

*git*
	The working directory is writable, with *git.allowCommits*.

*node*, *python*, *go*, *rust*, *java*
	The working directory is writable, and _/tmp_ and the tools' caches are
	scratch space. The public registries can be read, through *tlsTerminate*.

*browser*
	The same file rules for Chromium and Chrome. It allows no host.

*claude*, *codex*
	Extend *git*, allow the model's API and mask its key. The agent keeps its
	state in _~/.local/state/srt_, apart from what it uses outside the sandbox.

Each of these includes *secrets*. Their text is in _share/srt/profiles_. Each
profile is applied once, before whatever names it. The settings file comes last,
and the options count as part of it.

- Lists add up. Paths in them are relative to the working directory, as always.
- A deny always wins. Only the file or profile that has a *denyRead* can reopen
  part of it. An allow pattern from elsewhere that starts above such a deny has
  no effect, with a warning. A pattern that matches a denied path draws one too.
- *strictAllowlist*, *refuseOpaqueTunnels*, *requireHostMatch*,
  *checkServerName* and *broker* are true if any file says so. An explicit
  "disabled": false or "default": "deny" in *filesystem* wins likewise. For
  other values, the last one holds.
- It is an error for one file to set *filesystem.disabled* while another has
  file denies. It is also an error for one to set that key or "default": "allow"
  while another has *git.allowCommits*.

There may be 256 profiles, 16 levels deep. *srt-library*(3) and
*srt-launch --control-fd* take no *extends*, and an update replaces the profiles' network
lists too.

# MISTAKES

An unknown key is an error if it looks meant to restrict something: it is a
misspelt or misplaced form of a key that does, such as *denyWrtie* or
*injectHost*; it holds such a key that is used nowhere else; or it starts with
deny, denied, block, blacklist, disallow or forbid, or ends in Deny. So is any unknown key in a
literal path entry, in a request rule, in the keys that *srt-appliance*(5)
describes, and in *credentials* outside the items of *files* and *envVars*.
Other unknown keys draw a warning, so a file from a newer version still loads.

The following entries can never match what was meant. In a deny or ask list,
*credentials.files* and *mitmProxy.domains* they are errors, and elsewhere they
draw a warning. The message says what to write.

- A _host_ that is not the spelling of any name or address.
- A rule's path with a query (?a=b, or ?word at its end), a fragment, a stray space or {a,b}, or one that
  *REQUEST RULES* says servers may read in different ways.
- A _path_ with a variable ($HOME, %HOME%), ~user/, {a,b} or white space at an
  end, a Windows path or a URL. Likewise one with a shell's quotes or escaped
  spaces, or that looks like two paths. For a file that has such a name, write a
  literal entry.

An item of *unless* with neither *path* nor *when* is an error too, since it
would spare every request. So are a range of addresses in a deny or ask rule,
which would be read as a path, and an entry of *stripResponseHeaders* that is not
the name of a header. A denied _path_ that is not literal stops the launch if it
is absent, but exists in another Unicode normal form.

# EDITORS

With the JSON Schema _share/srt/srt-settings.schema.json_, under the prefix of
the installation, an editor completes and describes keys and marks wrong values.
Name it in the top-level key *$schema*, which the programs ignore, or in YAML
in the comment "# yaml-language-server: $schema=_path_".

The schema accepts every file that either program does. It cannot check which
program will read the file, the finer grammar of a string such as a _host_,
_range_, URL or regular expression, a repeated key, a rule that ties one object
or item to another, the *MISTAKES* above, or the files that the settings name.
*srt-proxy check* and *srt-launch --dry-run* can.

# VALUES

_host_
	A name, in any letter case; \*.example.com, for
	every name below example.com but not that name itself (\*.com is too wide);
	an IPv4 address; or an IPv6 address in brackets. A final :_port_ restricts
	it to that port. Write an international name in its xn-- form.
	In a request rule, a name of one label other than *localhost* needs its port.

_range_
	An IP address without brackets, with an optional /_prefix_.

_path_
	A path, absolute or relative to ~ or the working directory, which covers
	all below it. With any of \* ? [ ] it is a pattern, in which \*\* crosses
	slashes. {"*path*": "...", "*literal*": true} is never a pattern. In a deny
	list, a pattern that starts with / or ~ may not end in /. Variables and
	backslashes mean nothing special.

# NETWORK

These keys are in *network*.

*allowedDomains*: list of _host_
	What may be reached. Everything else is refused.

	This list and the next also take a range of ports, as in
	example.com:8000-8099, and a range of addresses, as in 10.1.0.0/16,
	10.1.0.0/16:443 or [fd00::/8]:443. A range of addresses matches no name. An
	address that only a range allows must pass *THE ADDRESS CHECK* of
	*srt-proxy*(1), so a wide range opens no metadata service.

*deniedDomains*: list of _host_
	Refused even if allowed. Also takes \* and \*:_port_.

*deniedDomainReasons*: object of strings
	The reason to give for an entry of *deniedDomains*, keyed by its exact text.

*allowedResolvedAddresses*: object that maps a _host_ to a list of _range_
	Addresses to which those hosts, and no others, may resolve though they are
	private or denied: {"db.example.com": ["10.1.0.0/16"]}. The hosts must still
	be allowed. See *THE ADDRESS CHECK* in *srt-proxy*(1).

*deniedResolvedAddresses*: list of _range_
	Further addresses to which an allowed name may not resolve.

*searchDomains*: list of up to 32 domains
	A name of one label that _/etc/hosts_ lacks is looked up under each of these
	in turn. A resulting name is skipped if it is denied, or if a deny or ask
	rule names it and not the short one. The allow list and
	*allowedResolvedAddresses* need the name as the client gives it. A name with a dot is never searched for.

*originCertificates*: list of objects with *hosts*, *certPath* and *keyPath*
	For *srt-proxy*: a client certificate, which it presents to those hosts if
	they ask. The first entry for a host counts. It needs *tlsTerminate*. A
	request to such a host is refused if only report mode admits it.

*syntheticRange*: range, or a list of one for IPv4 and one for IPv6
	In a sandbox and behind a gateway, DNS answers each allowed name with a
	made-up address from this range. The defaults are 240.0.0.0/5 and
	fd73:7274::/96. A range has at least 256 addresses, and none that is
	unspecified, loopback, link-local or multicast. A real host within it can be
	reached only by name.

*strictAllowlist*: boolean
	Neither an embedder nor an answer to *srt-launch --ask* can admit further
	hosts.

*transparent*: boolean
	Whether programs that ignore the proxy variables reach what is allowed, as
	*srt-launch*(1) describes. By default they do if the kernel has what that
	needs, and neither *httpProxyPort* nor *socksProxyPort* is set, since they
	would bypass that proxy. With true, either obstacle stops the launch.
	*srt-proxy* has no sandbox, and warns of this key.

*allowLocalPorts*: list of ports
	These TCP ports of the host's loopback are reachable at *localhost* in the
	sandbox. No list, rule, request filter or decider sees these connections. In
	a shared proxy's file, the key lists the ports that launchers may ask for.

*allowUnixSockets*: list of strings
	The host's Unix sockets at or below these paths may be used. This needs
	Landlock ABI 9.

*allowAllUnixSockets*: boolean
	Lifts the restriction on Unix sockets.

*checkServerName*: boolean (default true)
	An _opaque_ tunnel, whose bytes pass unread, may not open TLS to another
	name that the policy refuses. See *TLS* in *srt-proxy*(1).

*refuseOpaqueTunnels*: boolean
	Refuses what cannot be read: SOCKS, tunnels that are not terminated, and
	upgrades such as WebSocket.

*requireHostMatch*: boolean
	Answers 421 unless Host, the TLS server name and the target all name the
	destination. Otherwise Host is replaced.

*allowPlaintextHeaderSet*: boolean
	Lets the request filter of *srt-library*(3) set headers on a request in clear
	text.

*stripResponseHeaders*: list of strings
	Response headers to remove. Case is ignored, and -, \_ and . are alike.

# TLS TERMINATION

With *network.tlsTerminate*, even as {}, the proxy ends the TLS in a CONNECT
tunnel, judges each request, and sends it on over TLS of its own. It verifies
the origin against the roots that curl would trust; see *srt-proxy*(1). SOCKS,
tunnels that do not open with TLS, and TLS whose ALPN offers no HTTP stay
opaque, except to a host that may get a secret; see *SECRETS THAT COME BACK*.

*caCertPath*, *caKeyPath*: strings
	The PEM files of the RSA or EC certificate authority (CA) that signs for
	hosts; give both or neither. Without them one is made for the run, with its
	key in memory only. If the CA is not a root, put its issuers in *caCertPath*
	too, in any order and up to the root. Clients are sent that chain, of at
	most 16 certificates, and a sandbox trusts it. Other certificates in the
	file are not used.

*excludeDomains*: list of _host_, with no port and no brackets
	Admitted hosts whose tunnels stay opaque. List here any host that requires
	the client's own certificate.

*extraCaCertPaths*: list of strings
	Files of further certificates for the sandbox, not the proxy, to trust. A
	remote workload gets them with the CA's certificate; see *srt-appliance*(5).

*preferHttp2*: boolean
	A client that offers both HTTP/2 and HTTP/1.1 gets HTTP/2. Otherwise only a
	client that offers no HTTP/1.1, such as a gRPC client, gets it. See
	*srt-proxy*(1).

*maxTunnels*: integer from 1 to 65536
	How many terminated tunnels may be open. The next gets 503. The default is
	256, but a proxy that has workloads or serves other machines is bound only by
	its limits on connections.

*handshakeTimeoutMs*: integer from 100 to 600000 (default 10000)
	The time from CONNECT to the end of the client's handshake.

# REQUEST RULES

A *read* is a GET or HEAD with no body, no upgrade and no header that overrides
the method. Any other request is a *write*. Six lists in *network* judge them:

*allowRead* (reads), *allowWrite* (every request)
	Admit a host, and limit it to the requests that they cover, even if
	*allowedDomains* lists it.

*denyRead* (every request), *denyWrite* (writes)
	Refuse what they cover, whatever allows it.

*askRead* (every request), *askWrite* (writes)
	Ask the embedder about what they cover. With no embedder, they refuse it.

```
"allowRead": ["github.com"],
"allowWrite": ["github.com/**/git-upload-pack", "github.com/ours"],
"denyWrite": [{"path": "*/**/hooks", "reason": "Hooks are managed"}]
```

An entry is _host_[/_path_], or an object whose *path* is one or a list of
those. An ask or deny object may have a *reason* to give, and *unless*, a list
of allow entries that it spares.

An object may have two more keys, for an embedder. *when* is any JSON value, and
the entry applies only if the embedder says that this condition holds. With no
embedder, a request that meets a *when* is refused. *yesLasts*, "request" or
"session", tells the embedder how long to remember a yes.

Paths are compared percent-decoded, without case or query, and with each run of
slashes as one. ? and [a-z] are one character, \* is any run of them, and \*\*/
zero or more segments; percent-encode these to mean them literally. A path
covers all below it, and further:

- In allow entries only \*\* crosses a slash, and a pattern covers what is below
  it only if it ends in / or /\*\*.
- In ask and deny entries every wildcard crosses slashes, /admin also covers
  /admin.json and /admin;v=1, and the host may have \* anywhere.

An entry of *allowWrite*, *askRead* or *denyRead* that is only a host decides
whole connections. For any other entry the proxy must read the host's requests,
unless it is an allow and another entry already allows the whole host. If the
proxy must read them and *tlsTerminate* does not cover the host, the host is
refused, even in plain HTTP. An opaque tunnel to such a host is always refused.
So is a path on it that servers may read in different ways: one with a bad
escape, or that decodes to hold a dot segment, a backslash, a control character,
a ; before a slash, %2e, %2f, %5c or anything but UTF-8.

While any of the six lists has an entry, on every host TRACE gets 405, a
fragment is cut off, and this key applies:

*ambiguousRequestTarget*: "refuse" (the default), "asSpelled" or "normalize"
	Whether a path with a dot segment, a backslash or several leading slashes
	gets 400, is forwarded as it is, or is forwarded resolved.

# UPSTREAM PROXIES

These keys are in *network*. A route that fails is never replaced by another.

*parentProxy.http*, *parentProxy.https*: URLs
	The http:// or https:// proxy for admitted plain HTTP, and the one for
	everything else. They default to the variables *HTTP_PROXY* and
	*HTTPS_PROXY*, in upper and then lower case. If *https* is still unset, it
	defaults to *http*. In a variable, _host_:_port_ means http://, and another
	scheme is ignored. A user and password, percent-encoded, are sent as Basic
	credentials. The parent resolves names, so their addresses are not checked.

*parentProxy.noProxy*: string (default *NO_PROXY*, then *no_proxy*)
	What is dialled directly, separated by commas: names, each with all below
	it; addresses and ranges, for hosts given as addresses; or \*. Ports are
	ignored. *localhost*, the names under it and loopback addresses always go
	direct.

*mitmProxy*: object with *socketPath* and *domains*
	Admitted traffic to *domains*, written as in *excludeDomains*, goes to the
	HTTP proxy on that Unix socket. It cannot be used with *tlsTerminate*.

*httpProxyPort*, *socksProxyPort*: ports
	Clients of that protocol are relayed to this port on loopback, byte for
	byte. *No other network setting applies to them*, not even *deniedDomains*.

# FILESYSTEM

These keys are in *filesystem*. *srt-launch*(1) has the finer rules, and lists
the _protected names_: start-up files, git's hooks and the like, which stay
read-only within *allowWrite*.

*denyRead*, *allowRead*: lists of _path_
	Everything is readable but *denyRead*, within which *allowRead* reopens
	parts. The most specific entry wins.

*allowWrite*, *denyWrite*: lists of _path_
	Nothing is writable but *allowWrite*, and *denyWrite* always wins. An absent
	path or a pattern holds for whatever comes to match it. A character device
	that exists at launch appears in the sandbox under its real name, if
	*allowWrite* names it, its directory below _/dev_, or a pattern such as
	_/dev/nvidia\*_.

*scratch*: list of _path_, with no pattern
	The command can write to these paths, but its changes are lost at exit. Each
	starts as it is on the host, or else as an empty directory. See *Scratch
	space* in *srt-launch*(1).

*scratchBytes*: integer from 1048576 to 2^50 (default 4 GiB)
	How much all scratch space together can hold. It is kept in memory.

*create*: list of strings
	Directories that the launcher makes on the host, with mode 0700, if they are
	absent. It grants nothing, and follows no link in a writable tree.

*unprotect*: list of protected names
	Lets these be written, as in ".vscode" or ".claude/settings.json".
	".git/hooks" and ".git/config" stand for all of git's hooks and all of its
	configuration, wherever they are.

*allowGitConfig*: boolean
	The same as ".git/config" in *unprotect*.

*broker*: boolean
	By default the write rules are enforced by the broker (see *Writes* in
	*srt-launch*(1)) where it can run, and otherwise by mounts. With true, a
	launch without it fails. With false, mounts alone are used, which is weaker.

*default*: "deny" (the default) or "allow"
	"allow" makes everything writable but *denyWrite*, and drops the protected
	names. It has no effect beside an explicit "disabled": false.

*disabled*: boolean
	Drops the four read and write lists, the protected names and the "deny"
	entries of *credentials.files*. Masks remain.

# CREDENTIALS

The keys in *credentials* let a workload use a secret that it never holds. Only
what they name is protected. *envVars* and *files* are for *srt-launch*, which
reads their values once; *inject* is for *srt-proxy*, and an error under
*srt-launch*.

```
"credentials": {
  "envVars": [{"name": "GH_TOKEN", "mode": "mask",
               "injectHosts": ["github.com"]}],
  "files": [{"path": "~/.aws", "mode": "deny"},
            {"path": "~/.npmrc", "mode": "mask",
             "extract": "_authToken=(\\\\S+)",
             "injectHosts": ["registry.npmjs.org"]}]
}
```

*envVars*, *files*: lists of objects with *name* or *path*, and *mode*
	"deny" unsets the variable, or hides the _path_ so that no allow reopens
	it. "mask" replaces the secret with a _sentinel_: fake_value\_, a random
	UUID, and padding up to the secret's length. Each launch has a new one, unless
	it has *--sentinel-key*. It needs *tlsTerminate* or *allowPlaintextInject*, or
	a shared proxy that terminates TLS.

A variable that is empty stays so.

A masked path is one file (a pattern stops the launch), and reads as a read-only copy. Its
byte order mark and final line endings are no part of the secret. The file is hidden instead if it is
missing at launch, unreadable or under a read deny, and with a warning if it is
not a regular file in UTF-8. When the host replaces the file, the command keeps
the copy, as *Reads* in *srt-launch*(1) describes for a denied one. Entries for
the same thing apply in turn, and a deny wins. A mask may have these keys:

*injectHosts*: list of _host_, with no port and no brackets
	The hosts that get the real value; *allowedDomains* or an allow rule must
	cover them, and *excludeDomains* must not. If *allowedDomains* has just one name at launch,
	or no name and just one address, that is the default. If it has several or a
	wildcard, or only rules allow hosts, a mask without this key stops the launch.

*injectInto*: list of "headers" and "body" (default: "headers")
	The parts of a request in which the sentinel is replaced. With "body" the
	command can have the host *store the secret or send it back in pieces*, as
	a language model does with its prompt.

*extract*: regular expression (ECMAScript, no flags)
	Masks only what group 1 captures, in every match. A match without that
	group, or captures that overlap, stop the launch. ^ and $ match at the ends
	of the text, and then at those of each line too. If the capture is the
	password of a URL, its escapes are undone for a Basic login.
	A value that the client decodes otherwise, such as npm's *\_password*,
	cannot be used when masked.

*stableSentinel*: boolean
	The sentinel is the same at every launch, for a program that remembers which
	key the user approved. It is derived from the entry's name and the secret's
	length, so anybody can know it.

*maskDuplicates*: boolean, for files
	Also masks other copies of what was captured.

*decode*: "jwt", and with it *maskClaims*: list of strings
	Masks JSON Web Tokens with sentinels of that shape: a whole variable, or
	each token in a file or in its captures. With *maskClaims*, only these
	top-level string claims are masked; the header and the other claims stay.
	Once one token of a file is masked, so are its other tokens and captures.

*onExtractNoMatch*: "deny" (the default), "warn" or "error"
	If nothing is found to mask: warn and deny the value, warn and *show the
	real value*, or stop the launch.

On terminated TLS to a verified origin in *injectHosts*, the proxy puts the real
value wherever the sentinel is in a header value or a Basic login, and with
"body" in a body that has no Content-Encoding. It does not look in the URL,
Host, Connection, Upgrade or TE. A value that would break a header refuses the
request, and so does the method TRACE. Anywhere else the sentinel travels as it
is.

An AWS secret key is used only to sign, and is never sent. A masked value counts
as one if it is the secret of a pair in *awsPairs*, or if its variable, or its
key in a file, has *secret_access_key* in its name, in any case and with or
without the \_. Its id must be masked too. In a file such as _~/.aws/credentials_,
the keys of each section or JSON object are a pair, as in *awsPairs*.

*allowPlaintextInject*: boolean
	Also replaces sentinels in plain HTTP.

*awsPairs*: list of objects
	Each has *accessKeyIdVar*, *secretAccessKeyVar* and optionally
	*sessionTokenVar*, which name variables that are masked whole. On terminated
	TLS to the id's hosts, a request signed with them (Signature Version 4) is
	signed again with the real key. *AWS_ACCESS_KEY_ID*, *AWS_SECRET_ACCESS_KEY*
	and *AWS_SESSION_TOKEN* are a pair unless an item names one of them.

	Clients differ in how they write the path and the query for signing. The
	proxy works out from the client's signature which form it used, and signs in
	that form, or failing that in the service's usual one. A body of any size
	streams if it is unsigned, as in *aws s3 cp*, or if *x-amz-content-sha256*
	has its hash and no secret may go into it. Any other is read first, up to 64
	MiB. No secret goes into an _aws-chunked_ body.

	*AWS can hand out real keys*, which the proxy does not know and cannot hide.
	STS does (AssumeRole, GetSessionToken, GetFederationToken), as do IAM
	(CreateAccessKey), S3 Express (CreateSession) and ECR
	(GetAuthorizationToken). Allow the hosts of the services that the command
	needs, and not _\*.amazonaws.com_; or else put _sts.amazonaws.com_, each
	region's _sts.REGION.amazonaws.com_ and _iam.amazonaws.com_ in
	*deniedDomains*. Those services have further names, so also give the key
	few rights in IAM. No IAM policy can forbid GetSessionToken, but a key that
	is itself temporary cannot call it: assume a role outside the sandbox, and
	mask that role's keys.

*sigv4.streaming*, *sigv4.presigned*, *sigv4.sigv4a*: "deny" or "passthrough"
	Requests with a signature on each chunk, in the URL or of Version 4A cannot
	be signed again. By default they get 403. An upload marked
	STREAMING-UNSIGNED-PAYLOAD-TRAILER is none of these.

*inject*: list of objects with *hosts*, *file* or *env*, and *as*
	Adds a secret of the proxy's to allowed requests for *hosts*, over verified
	TLS only, in place of what the client sent there. It needs *tlsTerminate*.
	The secret is one line, trimmed, from a variable that must be set, or from a
	file that is read again when it changes; while that is unreadable, the
	requests are refused. Only *srt-admin*(7) accepts the secret itself, as
	*value*.

	*as* says how it is sent: "bearer"; "basic", with *user*; "header", with
	*header*; or "placeholder", with a *placeholder* of 8 to 256 visible ASCII
	characters that is replaced like a sentinel, and optionally *injectInto*.

# SECRETS THAT COME BACK

A host that may get a secret could repeat it. So the proxy reads all that such a
host sends, and replaces the secret with its sentinel or placeholder, or else
with a \* for each byte. That includes the last 4 former values of an *inject*
secret. A header with a secret in its name is dropped. Where a length must stay,
as in a range or a message of gRPC, the sentinel is cut or padded with \*.

Spellings
	A secret is found as it is, and under one or two layers of the escapes of
	JSON, URLs and HTML. One of up to 32 KiB is also found in base64 of either
	alphabet, in hexadecimal and, if it is ASCII, in UTF-16. White space may
	stand anywhere in it, up to 255 characters at a time, with no empty line in its
	first 16. Its own may have changed, unless it was encoded afterwards. The end
	of a line that could begin a secret waits for the next.

Compression
	The origin is asked for *Accept-Encoding: identity*. A body that still comes
	in gzip, deflate or br passes unchanged, for as long as it decodes to no
	secret. The client gets 502, or the response is cut, if the body holds a
	secret, has another coding or several, or expands by more than 32 MiB plus
	128 bytes for each compressed byte. The same goes for compressed gRPC
	messages.

Ranges
	The origin is asked for a wider range, which is cut back once it has been
	read. That finds a secret whose spelling is up to 10 times its length.
	A request for several ranges gets the whole. A compressed body can be
	read only from its start, so any later range of it gets 502. So does a range
	under an AWS signature that the proxy does not make again.

WebSocket
	Messages are read, across their fragments. The origin is offered no
	extension and no other upgrade.

Tunnels
	TLS and plain HTTP are read in SOCKS and in CONNECT alike. Another protocol,
	such as SSH, passes as it is. Its tunnel is cut if the origin begins with
	TLS or HTTP, or sends the secret. No tunnel to another host may open TLS
	with this one's name. A SOCKS client gets reply 00 before the host is
	dialled, and learns of a failure as a transparent client does; see
	*srt-launch*(1).

No proxy can catch what follows, so give a secret only to hosts that you trust
with it:

- a secret that the origin transforms in some other way or splits up, as in an
  archive, an image, a cipher, or one word in each event;
- the first 7 characters of a secret, or a third if that is less, if the origin
  ends a word with them and then pauses for a second or stops: lines often end
  so by chance, and a client may be waiting for one;
- in base64, the few bits at either end that share a digit with other text;
- a secret inside an opaque tunnel, as in SSH, or from a front end that serves
  the host under another allowed name too; *refuseOpaqueTunnels* refuses these;
- a secret under 8 bytes, which would occur by chance, and draws a warning;
  white space may not count towards the 8 once the origin has respelt it;
- guessing: the start of a secret must be held back, so a client whose guess an
  origin streams back can see how much of it is right.

Nothing is read in a tunnel to a host in *excludeDomains*, or with no
*tlsTerminate*.

# OTHER KEYS

*listeners*, *workloads*, *templates*, *limits*, *mode*
	For a proxy that serves remote workloads. See *srt-appliance*(5).

*mandatoryDenySearchDepth*: integer from 1 to 10 (default 3)
	How many levels of the working directory are searched for protected names.

*enableWeakerNestedSandbox*: boolean
	Shows the host's _/proc_ where a new one cannot be mounted, as in a
	container.

*allowNestedUserNamespaces*: boolean
	Lets the command create user namespaces, as bubblewrap does. Denies inside a
	writable tree then do not hold against a hostile command, and the launch is
	refused if this file or srt's programs lie in one. See *srt-launch*(1).

*environment.deny*, *environment.allow*: lists of names
	The command inherits no variable that *deny* matches, in any letter case.
	With *allow*, it inherits only the variables listed there, and PATH, HOME,
	USER, LOGNAME, SHELL, PWD, TERM, COLORTERM, LANG, LC\_\* and TZ. In a name,
	\* stands for any text. A masked variable is inherited, with its sentinel,
	whatever both lists say, unless its *onExtractNoMatch* is "warn".

*environment.set*: object of strings
	Variables for the command, whatever those two lists say. A value that starts
	with ~/ is a path in the home directory. The launcher's own variables, and
	*credentials*, apply afterwards.

*git.allowCommits*: boolean
	Makes the working directory's repository writable, if it is yours: a _.git_
	above it, or the main one of a linked worktree. Its hooks and configuration
	stay protected. A submodule's repository is not found. If the working
	directory is scratch space, the repository becomes that too.

*git.safeDirectories*: list of strings
	Given to git as *safe.directory*, each as _dir_ and _dir_/\*. More than 1024
	stop the launch.

*ignoreViolations*: object of lists of strings
	Each key is a substring of a command line, or \* for every command. That
	command's violation is not reported if its line, or for a write its path,
	holds one of the key's strings. The action is still refused.

# KEYS WITHOUT EFFECT

These are validated and then ignored, so that one file can serve other platforms
and sandbox-runtime.

At the top level
	*default* (only "deny"), *allowPty*, *allowAppleEvents*,
	*enableWeakerNetworkIsolation*, *bwrapPath*, *socatPath*, *javaAgentJarPath*

In *network*
	*default* (only "deny"), *allowLocalBinding*, *allowMachLookup*,
	*ruleCallbacks*

In *windows*
	*backend*, *sandboxUser*, *sublayerGuid*, *wfpSublayerGuid*,
	*proxyPortRange*, *srtWin.path*

In *ripgrep*
	*command*, *args*, *argv0*

In *seccomp*
	*applyPath*, *argv0*

In sandbox-runtime *network.filterRequest* is a function, so a file that sets it
is refused.

# LIMITS

A file may have 16 MiB, or 128 MiB for *srt-proxy*, and 64 levels of nesting. In
YAML that is not also JSON, one value in brackets or braces may hold a million
punctuation marks. A regular expression may have 8 KiB, and a match that takes
over 10 million steps or 64 MiB stops the launch. The first 100 errors and 100
warnings are printed, and the rest are counted. A file may have 1000 unknown
keys. YAML aliases may expand to a million keys and values and 16 MiB of text in
all, and none may stand inside the value that it names.

A masked file may have 1 MiB, and all of them together 8 MiB, before or after
masking. A secret of *inject* may have 16 KiB.

A request body in which secrets are replaced keeps an exact length up to 1 MiB,
and may be chunked beyond that. One of up to 64 MiB can be signed. Such bodies
count towards *limits.bufferedBytes*.

A message fails if replacing makes a request's header values exceed 4 MiB, a
Basic login 32 KiB, or a response's head or trailers 256 KiB, or if it adds
16 MiB to one read of a body. Where one secret or sentinel is part of another,
text may have to be searched again; the message fails beyond 256 KiB of that,
plus 8 bytes for each byte of the message.

# SEE ALSO

*srt-launch*(1), *srt-proxy*(1), *srt-appliance*(5)
