srt-settings(5)

# NAME

srt-settings - the settings file of srt-launch and srt-proxy

# DESCRIPTION

The file is the one named by *--settings*. Without that option *srt-launch*(1)
reads _~/.srt-settings.json_, and only if that does not exist runs with every
list empty. Files are never merged.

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

*srt-launch* needs these five lists. *srt-proxy*(1) needs only *network*, and
takes a missing list as empty. All other keys are optional; lists default to
empty and booleans to false.

# FORMAT

The file holds one JSON object, with no comments and no trailing commas, or one
YAML document if its name ends in _.yaml_ or _.yml_. It is UTF-8 or UTF-16, with
or without a byte-order mark, and with any line ends.

Types are exact: "true" in quotes is no boolean, and null does not stand for an
omitted key or an empty list. A repeated key is an error. An unknown key draws a
warning that names the nearest known one, and is an error in a literal path
entry. Any error stops the program. All errors are reported at once, each with
the file and the dotted key; a syntax error is reported alone, with its line.

In YAML, put quotes around a value that starts with \*, [ or !, and around a
lone ~. Booleans are *true* and *false*, not yes and no. Aliases, merge keys and
tags other than !!str are refused.

# VALUES

_host_
	*localhost*; a name with a dot, in any letter case; \*.example.com, for
	every name below example.com but not that name itself; an IPv4 address; or
	an IPv6 address in brackets. A final :_port_ restricts it to that port.
	Write an international name in its xn-- form. An entry that can never
	match draws a warning.

_range_
	An IP address without brackets, with an optional /_prefix_.

_path_
	A path, absolute or relative to ~ or the working directory, which covers
	all below it. With any of \* ? [ ] it is a pattern, in which \*\* crosses
	slashes. {"path": "...", "literal": true} is never a pattern. In a deny
	list, a pattern that starts with / or ~ may not end in /.

# NETWORK

These keys are in *network*.

*allowedDomains*: list of _host_
	What may be reached. Everything else is refused.

*deniedDomains*: list of _host_
	Refused even if allowed. Also takes \* and \*:_port_.

*deniedDomainReasons*: object of strings
	The reason to give for an entry of *deniedDomains*, keyed by its exact text.

*deniedResolvedAddresses*: list of _range_
	Further addresses to which an allowed name may not resolve.

*strictAllowlist*: boolean
	Nothing but the allow list admits a host. With a settings file that is so
	either way.

*allowUnixSockets*: list of strings
	The host's Unix sockets at or below these paths may be used. This needs
	Landlock ABI 9.

*allowAllUnixSockets*: boolean
	Lifts the restriction on Unix sockets.

# FILESYSTEM

These keys are in *filesystem*.

*denyRead*, *allowRead*: lists of _path_
	Everything is readable but *denyRead*, within which *allowRead* reopens
	parts. The most specific entry wins.

*allowWrite*, *denyWrite*: lists of _path_
	Nothing is writable but *allowWrite*, where a pattern grants nothing.
	*denyWrite* always wins.

*allowGitConfig*: boolean
	Takes _.git/config_ out of the mandatory denies, the start-up files and
	hooks that stay read-only within *allowWrite*.

*default*: "deny" (the default) or "allow"
	"allow" makes everything writable but *denyWrite*, and drops the mandatory
	denies. It has no effect beside an explicit "disabled": false.

*disabled*: boolean
	Drops the four lists and the mandatory denies.

# OTHER KEYS

*mandatoryDenySearchDepth*: integer from 1 to 10 (default 3)
	How many levels of the working directory are searched for mandatory denies.

*enableWeakerNestedSandbox*: boolean
	For running inside a container that does not allow a fresh _/proc_.

*allowNestedUserNamespaces*: boolean
	Lets the command create user namespaces.

*git.safeDirectories*: list of strings
	Given to git as *safe.directory*.

*ignoreViolations*: object of lists of strings
	Maps a part of a command line, or \*, to texts. A violation that holds one
	of them is not reported; the action is still refused.

# KEYS WITHOUT EFFECT

These are validated and then ignored, so that one file can serve other platforms
and sandbox-runtime: *default* (only "deny"), *allowPty*, *allowAppleEvents*,
*enableWeakerNetworkIsolation*, *windows*, *bwrapPath*, *socatPath*, *ripgrep*,
*seccomp*, *javaAgentJarPath*, and in *network*: *default*, *allowLocalBinding*,
*allowMachLookup*, *allowPlaintextHeaderSet* and *ruleCallbacks*.

# UNSUPPORTED KEYS

A file is refused if it sets *workloads*, *listeners*, *limits*, *mode*, any key
in *credentials*, or in *network*: *allowRead*, *allowWrite*, *askRead*,
*askWrite*, *denyRead*, *denyWrite*, *tlsTerminate*, *parentProxy*, *mitmProxy*,
*httpProxyPort*, *socksProxyPort*, *stripResponseHeaders*,
*refuseOpaqueTunnels*, *requireHostMatch*, *ambiguousRequestTarget*,
*allowLocalPorts*, *transparent*, *checkServerName* or *filterRequest*. An empty
list (other than *workloads*) or false asks for nothing, and passes.

# LIMITS

A file may have 16 MiB and 64 levels of nesting. In YAML that is not also JSON,
one value in brackets or braces may hold a million punctuation marks. A regular
expression may have 8 KiB. The first 100 errors and 100 warnings are printed,
and the rest are counted.

# SEE ALSO

*srt-launch*(1), *srt-proxy*(1)
