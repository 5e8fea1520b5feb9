srt-launch(1)

# NAME

srt-launch - run a command in a sandbox whose only way to the network is srt-proxy

# SYNOPSIS

*srt-launch* [_options_] [--] _command_ [_argument_ ...]

*srt-launch* [_options_] *-c* _script_

*srt-launch* [_options_] *--dry-run*

*srt-launch* *--doctor*

*srt proxy* [_argument_ ...]

# DESCRIPTION

*srt-launch* runs one command in new user, mount, PID, IPC and network
namespaces, under the rules of a settings file (see *srt-settings*(5)). It needs
Linux 5.12 and user namespaces, and no privilege. If the sandbox cannot be set
up, the command does not run.

Options end at the first word of the command, and its words reach it unchanged.
A command that is one word, holds white space and names no file is run as by
*-c*. The program is also installed as *srt*, under which name *proxy* runs
*srt-proxy*(1).

# OPTIONS

A value follows its option, or is joined to it by =. Options cannot be
abbreviated.

*-s*, *--settings* _path_
	The settings file. The default is _~/.srt-settings.json_; if that does not
	exist, everything is readable and no host is allowed.

*--profile* _name_[,_name_]
	Add these profiles to the settings; see PROFILES in *srt-settings*(5). May
	be repeated.

*--allow-domain* _host_, *--allow-local-port* _port_
	Add an entry to *allowedDomains* or *allowLocalPorts*. Each may be repeated.

*--allow-read* _path_, *--allow-write* _path_, *--deny-read* _path_, *--deny-write* _path_
	Add an entry to *allowRead*, *allowWrite*, *denyRead* or *denyWrite*.
	Each may be repeated, takes what its list takes and needs no settings file.
	A deny under *filesystem.disabled* is an error.

*--scratch* _path_
	Add an entry to *filesystem.scratch*. See *Scratch space*.

*--ask*, *--ask-timeout* _seconds_
	A connection to a host that no list names waits for the user's answer in
	*srt-ctl*(1), and is refused if none comes within _seconds_ (default 120, at
	most 86400). Nothing is asked under *strictAllowlist*, or about what a deny
	or a request rule refuses. Excludes *--proxy-socket*.

*--project* _dir_
	Protect names in _dir_ as in the working directory. May be repeated. See
	*Protected names*.

*--guard-file* _path_, *--secret-file* _path_
	The first keeps the command from changing _path_, and the second hides it.
	No setting undoes either. Each may be repeated, and takes no pattern. They
	are for the files of a program that runs the launcher.

*--sentinel-key* _path_
	Launches with the same key give an entry of *credentials* the same sentinels
	until its variable or file changes, so one command can use a login that
	another has saved. The file holds 16 to 1024 random bytes. It is hidden, so
	_path_ cannot lead through _/dev_ or _/proc_, unless it names a file in
	_/dev/shm_ directly.

*--publish* [_hostport_:]_port_
	Make a server on _port_ in the sandbox reachable on the host's loopback, at
	_hostport_ or else the same number. May be repeated. See *Ports*.

*-c* _script_
	Run *bash -c* _script_.

*--dry-run*
	Print the plan (what the sandbox would allow) on stdout, run nothing and
	change nothing. See *THE PLAN*.

*--doctor*
	Try each kernel feature, and print _ok_, _missing_ (the sandbox does
	without) or _FAILED_ with the likely causes and their cures: a sysctl,
	AppArmor, a container's seccomp profile or masked _/proc_, an old kernel.
	The status is 1 if anything failed. A failed launch gives the same advice.

*-d*, *--debug*
	Print the plan and the proxy's diagnostics on stderr. A non-empty
	*SRT_DEBUG* does the same.

*--control-fd* _n_
	Read settings updates from descriptor _n_, which is 3 or more and open for
	reading. See *THE CONTROL CHANNEL*.

*--end-with* _pid_
	Kill the sandbox when that process ends, with status 137. It may be given up
	to 16 times.

*--proxy-socket* _path_
	Attach to the *srt-proxy* whose *--control-socket* is _path_, instead of
	starting a private one. See *A SHARED PROXY*.

*--proxy-policy*
	Take that proxy's network policy as it is. Needs *--proxy-socket*, and
	excludes *--control-fd*.

*--proxy-on-demand*
	Attach only when the command first uses the network. A command that never
	uses it then takes less time. Needs *--proxy-socket*.

*--violations* _file_
	Append what is refused to _file_ as JSON lines; *-* is stderr. See
	*VIOLATIONS*.

*--annotate*
	End stderr with a _<sandbox_violations>_ block of the latest 100 different
	refusals, if there were any. One that was repeated says how often.

*--command-id* _id_, *--command-text* _text_
	What to call the command in those reports. Both default to the command.

*--relay* _host_:_port_
	Inside a sandbox, join stdin and stdout to a tunnel through its proxy. This
	is ssh's ProxyCommand; see *Git and ssh*. If the tunnel is refused, it
	prints the reason on stderr.

*-V*, *--version*; *-h*, *--help*
	Print the version, or the options.

# THE PROCESS

The command has the caller's directory, user, group, umask, terminal and
standard streams, and no other descriptor. It holds no capability, so file
permissions bind root too. It sees and signals only its own sandbox. Its _/dev_
has _null_, _zero_, _full_, _random_, _urandom_, _tty_, the launcher's scripts
in _srt_, and its own _pts_ and _shm_, so the working directory cannot lie below
the host's _/dev_.

The sandbox's process 1 is forked from the launcher, and the command cannot read
its memory. Before the command starts, the real values of masked and denied
credentials, and the logins of parent proxies, are wiped from that memory
anyway.

SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1 and SIGUSR2 to the launcher reach the
command once. When the command ends or the launcher is killed, every process in
the sandbox is killed.

Under a terminal, which is _/dev/console_ inside, the launcher stops when the
command does, and passes SIGCONT on. Other processes of the sandbox may keep
running. So does a script that runs the launcher, unless Ctrl-Z caused the stop.
Updates from *--control-fd* must not wait, so with that option only SIGSTOP from
outside stops the launcher, and a command that stops in the foreground is
continued at once.

The command cannot change a file or device that it was given as input. An input
file that cannot be opened again by its name is copied, up to 256 MiB. An input
pipe is passed on through another, a page at a time, and what the command leaves
unread stays for the caller. A device, the terminal included, is opened again on
a read-only mount, so that its mode cannot be changed.

A standard stream must be a file, a pipe, a device or a connected Unix stream
socket. Anything else stops the launch: a TCP socket, for one, could be
connected anew in the host's network. Put a pipe between, as in *cat |
srt-launch ... | cat*.

These system calls and features are refused: new user namespaces and *setns*(2)
(unless *allowNestedUserNamespaces*), io_uring, kernel keyrings, socket families
above AF_PACKET such as AF_VSOCK, the TIOCSTI, TIOCLINUX and TIOCSETD ioctls,
setting the priority of a process group, and *prlimit*(2) on process 1. A system
call of another ABI, as from a 32-bit program, kills the process.

# FILES

Everything can be read except *denyRead*, whose paths are _hidden_. The most
specific entry wins, and *allowRead* wins a tie. *allowWrite* reopens a path
below a denied one, but loses a tie, with a warning. A hidden directory looks
empty and a hidden file cannot be opened; a write to either fails.

Git would commit the deletion of what a hidden directory holds. So one in which
git tracks files at launch cannot be entered. Nor can any in a work tree whose
index is split or over 512 KiB, about 5,000 files, since reading that would slow
the launch. If part of such a directory is reopened, it can be entered, and the
launch warns.

Nothing can be written except *allowWrite*, whose directories are the _writable
trees_, and *denyWrite* always wins. Also writable are _/dev/shm_ (private),
_/tmp/claude_, _~/.npm/\_logs_ and _~/.claude/debug_. _/tmp/claude_ is private
and starts empty, unless the host's belongs to the caller, or the working
directory or *allowWrite* needs it. If the host has no _/tmp/claude_, and its
_/tmp_ is writable for the command or has over 1000 entries, the sandbox has
none either, and *TMPDIR* is _/dev/shm_.

The settings file in use, the default one, the file of *--violations*,
*srt-launch*, *srt-proxy* and _/sys_ are never writable, but see *Nested user
namespaces*. Root is warned of an *allowWrite* path that it cannot write without
its privileges.

In a pattern, *\** is any run of characters in a name, *?* is one, *[a-c]* is
one of a set, which cannot be negated, and *\*\** crosses slashes. A deny holds through symbolic links,
and the links that lead to it cannot be renamed or removed. A deny pattern
follows links to directories, except back up the tree, and denies the whole of a
directory that it cannot list. An allow grants nothing if it is a link, or
passes through one in a writable tree. Except for devices, entries in _/dev_ and
_/proc_ have no effect, and a read deny there draws a warning.

## Writes

A write rule holds for every path that it matches, whenever that path comes to
exist. So _~/.tool.json\*_ in *allowWrite* lets that file be saved by lock and
rename. A refused change fails with EROFS outside *allowWrite*, and with EACCES
inside.

A deny covers making, writing, removing, renaming and linking a file, and its
mode, owner, times and attributes. It covers the file's other hard links too,
unless the file is denied only because it lies in a denied directory outside the
writable trees. A hidden path cannot be made. A directory can be renamed only if
everything in it could be. No link can be made on the way to a denied path: with
_\*\*/deploy/\*.sh_ denied, _deploy_ cannot be made a link. Where the file
system ignores letter case, so do the rules, for ASCII letters.

If any rule lies in a writable tree, as those under *Protected names* do, the
kernel refuses the command every change to the host's files. A process of the
launcher, the _broker_, receives those system calls, judges each, and makes it
with the command's rights. Reading, and writing to an open file, do not pass
through it. A program can notice the broker in these ways:

- A signal whose handler lacks SA_RESTART can fail such a call with EINTR in the
  microseconds before the broker has received it. The call then had no effect.
- Landlock fails with EOPNOTSUPP, since the broker's calls would escape it, and
  a new seccomp listener with EBUSY.
- *setxattrat*(2), *removexattrat*(2), *file_setattr*(2) and calls newer than
  the launcher fail with ENOSYS. The ioctls for subvolumes, verity and
  encryption fail with EPERM, and RENAME_WHITEOUT with EINVAL.
- No core dump is written, and *truncate*(2) heeds the launcher's RLIMIT_FSIZE
  and not the command's.

For a program that cannot live with that, see *Mounts alone*.

## Reads

Outside the writable trees, a denied path never opens, even if it was absent at
launch or the host replaces it. In place of the directory that holds the path,
the command sees a _mirror_: a private directory in which the host's other
entries appear, including those made later. The directories above get mirrors
too, up to one that holds the home or the working directory, or that lies
directly in _/_. A mirror leaves out the files that a profile or *credentials*
denies, since many tools can do without a file but stop at one that is closed.
One that git tracks stays closed.

Inside the writable trees, and for patterns, a new or replaced file is hidden
within 50 ms, or 2 seconds where the file system sends no events, as with NFS
and FUSE. A directory of scratch space, and one that is granted there or in a
hidden tree, can stay in place when the host moves it. The sandbox is then ended,
if a deny names something there or a pattern could match it.

## Scratch space

A path in *filesystem.scratch* shows the host's files, and keeps the command's
changes in memory until the sandbox ends. Beyond *scratchBytes*, or one file for
each KiB of that, a write fails with ENOSPC. It needs overlayfs, and before Linux
6.6 a directory of the host's that was removed there cannot be made again.

The nearest entry decides where a write goes, so a project that *allowWrite*
names keeps its changes below a scratch _/tmp_. If both name the same path,
scratch wins unless its entry comes from a shipped profile. A pattern or an absent path
of *allowWrite* inside scratch space stops the launch, since what it grants
would be lost.

Denies and masks hold inside. A denied name never opens, and a new match of a
pattern is hidden as in a writable tree. Scratch space in a hidden tree starts
empty. An absent path appears on the host only if its directory is writable: as
an empty stand-in (see *Mounts alone*), while the sandbox runs. If the host
removes or replaces the path, the sandbox may have to end. Scratch space differs
from the host in these ways:

- Another user's files cannot be changed, whatever their modes.
- Renaming a directory of the host's fails with EXDEV, and *mv*(1) then copies
  it. No hard link leads out.
- What the host changes meanwhile may or may not be seen.
- Sockets and FIFOs are not the host's, except those in *allowUnixSockets*.
- In a directory that has a mount below it, the host's entries cannot be removed,
  and those that are plain files are read-only.

## Protected names

Programs on the host run or obey these, so they are write-denied in the working
directory, whether or not they exist:

- _.bashrc_, _.bash_profile_, _.zshrc_, _.zprofile_, _.profile_, _.envrc_,
  _.gitconfig_, _.gitmodules_, _.ripgreprc_, _.mcp.json_
- _.vscode_, _.idea_, _.codex_, _.cursor_, _.gemini_
- in _.claude_: _settings.json_, _settings.local.json_, _commands_, _agents_

In subdirectories, such a name or a _.git_ is writable if this launch made it,
and is otherwise protected, whenever it appeared. The default
*mandatoryDenySearchDepth* of 3 reaches _a/b/.bashrc_, _a/.vscode_ and
_a/.git/hooks_, and each higher value reaches one directory further. Letter case
does not count, and nothing in _node_modules_ is protected.

*filesystem.unprotect* releases single names. Nothing is protected if
*filesystem.default* is "allow" or *filesystem.disabled* is set.

## Repositories

Repositories are found as git finds them, from the working directory and each
writable root: upwards, through _.git_ files and _commondir_, and into
submodules and worktrees. These are protected, whether or not they exist:

- _hooks_, the directory of *core.hooksPath*, and what a hook links to
- _config_, _config.worktree_, the user's and the system's configuration, and
  all that they include, under any condition
- _commondir_, _.git_ files, and a lock file that the host made for any of these
- a _HEAD_ in or above the working directory, which would make a bare repository

Git changes its configuration by renaming a lock file over it. That succeeds if
only these keys change, and otherwise the violation's _rule_ names the key:

- of a branch: *remote* and *pushRemote*, if they name a configured remote,
  *merge*, *rebase*, *description* and *vscode-merge-base*
- of a submodule: *active*, and a *url* or *update* that names no program
- *lfs.repositoryFormatVersion*

So *push -u*, checking out a remote branch, *submodule update*, and *worktree
add* and *remove* work. A repository that the command makes in a protected
place, as by *git clone* _url_ *.*, may also have sample hooks, remotes, a user
and what *git init* writes. *worktree move* and *submodule deinit* fail.

A protected name is protected from git too. So a clone, checkout, rebase or stash
that has to write or remove one fails part of the way, as does *worktree remove*
for a worktree that has one from before this launch. Clone such a repository
into a subdirectory, or release the name with *filesystem.unprotect*.

Husky rewrites its hooks at each install, which would fail. The profile *node*
therefore turns it off, and its hooks do not run in the sandbox.

## Mounts alone

The broker needs Landlock ABI 3 (Linux 6.2) and a seccomp listener. A process
can have only one listener, and WSL 2's mirrored networking, some container
managers or an outer *srt-launch* may already have taken it. In those cases, and
with *allowNestedUserNamespaces* or *filesystem.broker* false, mounts enforce
the write rules. A mount that protects a path is a _guard_. *--doctor* says why
there is no broker, and the launch warns of each rule that mounts cannot
enforce. The differences:

- Patterns, *allowWrite* and protected names in subdirectories count only for
  what exists at launch. A single file in *allowWrite* turns read-only once the
  host replaces it.
- Git's configuration cannot change at all. The command can make a _commondir_,
  a _config.worktree_ or an included file that is absent.
- A denied file can be changed through another hard link, and a FIFO inside a
  write-denied directory of a writable tree can be written.
- A guarded path that the host removes or replaces is open for a moment, and a
  removed name for 100 ms. If it then leads elsewhere, the sandbox is ended.
- A mount can guard only a name that exists. So an absent one is taken on the
  host by a _stand-in_ while the sandbox runs.

A stand-in is a socket with the sticky bit, which git overlooks. It is instead a
harmless file or directory dated February 1993 if it stands for a directory or a
dot name in _~_, lies in _.git_, or is on a file system with no sockets. While
stand-ins exist, *git clone* _url_ *.* and *git stash -u* fail, a copy of the
tree may include them, and on the host a checkout fails if it would add such a
name.

The last sandbox to leave a directory removes all stand-ins there, even if its
launcher was killed. If another program holds a record lock on the directory,
they stay until a later launch.

## Nested user namespaces

With *allowNestedUserNamespaces*, a hostile command can rename or replace
anything in a writable tree, whatever guards it: a denied path, a protected
name, a directory that *--dry-run* lists as pinned. What lies outside those
trees stays read-only, apart from the command's own control group: it can mount
that anew, and change the files that its user owns there. To refuse cgroup
namespaces would stop *bwrap --unshare-all*.

So the launch is refused if the settings file in use, *srt-launch*, *srt-proxy*
or a *--guard-file* lies in a writable tree, or is reached through a link in
one. Move it out, or narrow *allowWrite*. Any other guard in a writable tree
draws one warning. Under *filesystem.default* "allow" or *filesystem.disabled*
every place is writable, so those files draw a warning too.

# THE PLAN

*--dry-run* prints one fact a line, starting with its kind. The first five kinds
cover a path and all below it, up to a deeper line, and name the entry that
decided.

*read-only*, *writable*, *hidden*, *scratch*
	What the command may do there. What it writes to scratch space is lost.

*masked*
	A read-only copy, with sentinels (fake values) in place of its secrets.

*pattern*
	Holds for whatever comes to match it.

*device*
	A device of the host's that the command can use.

*setting*
	With profiles, each value and where it came from.

*mirror*
	Shows the host's entries one by one; see *Reads*.

*writes*
	Whether the broker or mounts alone enforce the write rules, and why.

*no effect*
	An entry that grants or denies nothing, and the reason.

*pinned*
	Cannot be renamed or removed.

*link*
	A link that is shown in a hidden tree because it leads to something
	readable, or the link to the browsers' policy; see *TLS termination*.

*held*
	A link on the way to a denied path. In a mirror it is shown only while it
	has that target.

*stand-in*
	Takes the name on the host during the run.

*replaced*
	A configuration file of the resolver or of ssh; see *Transparent networking*
	and *Git and ssh*.

*local*, *published*, *network*
	The ports that lead out and in, and whether the network is transparent.

*socket*, *proxy*, *allowed*, *denied*
	Host sockets in reach, which proxy starts when, the entries of
	*allowedDomains* and of the allow rules, and those of *deniedDomains*.

*bypass*
	A route on which a list or a check does not apply, and the key or variable
	that opens it: *httpProxyPort*, *socksProxyPort*, *mitmProxy*, a parent
	proxy, *excludeDomains* or *checkServerName*. No list applies to a *local*,
	*published* or *socket* line either.

On stderr it gives every warning that *srt-proxy check* would, such as of an
allow entry under a wider deny. If _localhost_ is allowed, it suggests
*allowLocalPorts*. It names any repository that git could not commit to. It also
warns if a read pattern hides a file that git tracks or usually would, such as
_.env.example_. If the private proxy would speak TLS, it is started and stopped,
so a bad CA fails here as it would at launch.

# NETWORK

The sandbox has only a loopback interface of its own. Ports 3128 (HTTP) and 1080
(SOCKS5) there, on 127.0.0.1 and ::1, belong to a private *srt-proxy*, which is
looked for beside *srt-launch* and never on *PATH*. Its messages appear on
stderr. If it ends, connections are refused. A SOCKS client may look a name up
itself, and send the address that it gets.

The proxy starts at the first connection or lookup, or after 3 ms if
*allowedDomains* has an entry. It starts before the command, which waits until
it is ready, if it is to hold masked secrets or speak TLS (*tlsTerminate*, or an
https parent), or if the command could influence its start: a loader variable
such as *LD_PRELOAD* is set, or a path under the programs' prefix or in a system
directory is writable. Only a proxy that speaks TLS gets the caller's OpenSSL
variables.

The host's Unix sockets are out of reach, unless *allowAllUnixSockets* is set.
With Landlock ABI 9 the sandbox's own sockets work, as do those at or below
*allowUnixSockets*. On older kernels, and with *allowNestedUserNamespaces*, the
command can make Unix sockets only by *socketpair*(2), of the stream and
sequenced-packet types.

## Transparent networking

A program that ignores the proxy variables works too. The proxy answers DNS on
port 53 of every address, over UDP and TCP, and sends no query on. A name that
the policy could admit on some port gets an IPv4 address from *syntheticRange*,
and has no other record. Any other name does not exist, and is reported as a
violation at most once a second. A query with EDNS gets the reason as an
Extended DNS Error, which *dig*(1) shows. *localhost*, the names below it and
the machine's name lead to the sandbox. Reverse lookups find nothing.

Other TCP to any address but 127.0.0.0/8 and ::1 is redirected to the proxy's port
1021, and judged as a connection to the name that was given that address, or
else to the address itself. So *connect*(2) always succeeds. Sending anything
else there, such as UDP or ping, fails with EPERM.

A refused client that begins to speak SSH, HTTP or gRPC within a second is told
the reason, as REFUSALS in *srt-proxy*(1) describes. That includes HTTPS where
*tlsTerminate* covers the host. Other TLS gets the alert access_denied, and any
other client a reset.

_/etc/hosts_ and _/etc/resolv.conf_ are replaced by read-only files that name
only *localhost* and the proxy, unless they are hidden or absent: resolvers then
ask 127.0.0.1 anyway. The _hosts_ line of _/etc/nsswitch.conf_ becomes "files
dns", and the socket of nscd is covered. No search domain applies, so write
names in full. The loopback also has the addresses 127.0.0.2 and fe80::1.

This needs nftables with the modules nft_chain_nat and nft_redir. Without them
only the proxy variables lead out, and *--doctor* and *--debug* say why. See
*transparent* in *srt-settings*(5).

## Git and ssh

Git runs the command that the caller chose, by *GIT_SSH_COMMAND*,
*core.sshCommand* or *GIT_SSH*, in git's own order. If there is none, *GIT_SSH*
is _/dev/srt/ssh_, which runs *ssh* through *--relay* and shares no connection.
A host with a ProxyCommand or ProxyJump of its own never goes through the relay.
Nor does a loopback host, unless git runs ssh and *allowedDomains* lists such a
host.

With transparent networking, any other ssh connects as usual. Without it, the
relay becomes ssh's default ProxyCommand: it is added to the end of
_/etc/ssh/ssh_config_, and _/dev/srt/bin_ comes first on *PATH*, with an *ssh*
that adds it under *-F* too.

## Ports

Each port of *allowLocalPorts* leads from 127.0.0.1 and ::1 in the sandbox to
the host's loopback, and each of *--publish* from those two on the host to the
sandbox's. The server may listen on either address; if there is none, the client
gets a reset. The proxy relays the bytes unread, and no list or rule applies. A
request for *localhost* that is sent to the proxy's own ports is judged as
usual.

No two of these may use the same port in the sandbox, and none may use one of
the proxy's (3128, 1080, and 53 and 1021 unless *transparent* is false). A host
port that is taken stops the launch. Any user of the host can connect to a
published port.

## TLS termination

With *tlsTerminate*, _/dev/srt-ca-bundle.pem_ holds the proxy's CA and its
issuers, the system's roots, and the CERTIFICATE blocks of *extraCaCertPaths*
and of what the caller's *SSL_CERT_FILE*, *SSL_CERT_DIR*, *CURL_CA_BUNDLE*,
*REQUESTS_CA_BUNDLE* and *NODE_EXTRA_CA_CERTS* name; see TRUSTED ROOTS in
*srt-proxy*(1). Damaged blocks and unusable files are left out, and finding no
root is a warning. _/dev/srt-ca-bundle.jks_ holds the same for Java, and opens
with no password or with "changeit". Both are read-only, exist only in the
sandbox, and are readable whatever *denyRead* says.

Chromium, Chrome and Edge are given the CA and *extraCaCertPaths* by the policy
CACertificates, through a link to _/dev/srt-ca-policy.json_ that only the sandbox
has. Firefox, and a build of Chromium that reads no policies, are not.

A generated key stays in the proxy's memory. The file at *caKeyPath* is hidden
and that at *caCertPath* is write-denied, whatever the file rules say. Whenever
the proxy speaks TLS, the system's roots are write-denied too, as are the files
and directories of those variables and the files that such a directory links to.

Those paths and *mitmProxy.socketPath* may start with _~_, or be relative to the
working directory.

## Other proxies

The proxy takes its parent proxies from *parentProxy*, or else from the caller's
variables. A bad one stops the launch. If *parentProxy* holds a login in a
settings file or a profile, that file is hidden. The proxy keeps *HTTP_PROXY*, *HTTPS_PROXY* and
*NO_PROXY*, in either case, even if *credentials* denies or masks them: it would
otherwise go round the parent.

The command cannot remove or replace the socket of *mitmProxy*. If it lies in a
writable tree, or its path is over 103 bytes, the proxy dials only the socket
that was there at launch, so its server must be started first and not restarted.
If there was none, or the path passes through a link below *allowWrite*, a
warning says so and its domains get 502.

# A SHARED PROXY

With *--proxy-socket*, the command runs only once that proxy has taken its
ports. *--dry-run* connects too, but does not attach. If the proxy dies or cuts
the command off, the command runs on with no network, and the launcher says so.

With *--proxy-on-demand*, the socket need only exist at the launch. It is dialled
at the first connection or query, and not by *--dry-run*. Until then the proxy
knows nothing of the command. If it is then out of reach or refuses, the command
runs on with no network. The same holds if the proxy terminates TLS or wants to
be told of refused writes, since either must be prepared for at the launch. The
option has no effect with *--publish*, *tlsTerminate* or entries in
*credentials*.

The policy of the proxy's operator is the ceiling, and the settings can only
narrow it; see *srt-control*(7). Settings that would choose a route or a CA are
refused, and the caller's proxy variables and roots mean nothing to the proxy.
If it terminates TLS, the command trusts its CA and credentials can be masked,
with or without *tlsTerminate*. Settings and secrets may take 4 MiB in all. An
update that is larger, or that the proxy refuses, cuts the command off.

With *--proxy-policy*, the settings narrow nothing, and *allowedDomains* only
says where masked secrets may go. The settings still decide the rest of the
sandbox: its ports, its trust bundle, and the files of the proxy that are hidden
or guarded. The socket of *mitmProxy* is guarded even if it is absent.

The proxy is told *--command-id*, of at most 1024 bytes, and never the command.
The command cannot remove or replace the socket. Ports of *--publish* are served
by a private proxy that allows nothing else.

The proxy gets the real values of masked secrets, so the launcher first checks
who listens at the socket. That must be the caller, root, or the owner of the
socket's directory. In the last case group and others must be unable to write
that directory, or to replace a directory or link on the way to it. Anyone can
be the first to make a directory in _/tmp_, so keep the socket elsewhere. A user
that the launcher's user namespace does not map is refused.

# THE CONTROL CHANNEL

Each line of *--control-fd* is a whole settings object in JSON, of at most
16 MiB, with both *network* and *filesystem*, so that a fragment is not taken
for the whole. For later lookups, connections and requests it replaces these
keys, and one that it leaves out returns to its default:

- *allowedDomains* (with what *--allow-domain* added), *deniedDomains*,
  *deniedDomainReasons*, *allowedResolvedAddresses*, *deniedResolvedAddresses*
  and *strictAllowlist*
- the six lists of request rules, and *credentials.sigv4*
- *excludeDomains*, *preferHttp2*, *maxTunnels* and *handshakeTimeoutMs*, if TLS
  was terminated at launch
- *mitmProxy*, which cannot name a new socket where the command can write

Every other key stays as it was at launch, and so do open opaque tunnels.

An invalid line is dropped, with a notice that does not quote it. End of input
changes nothing. A read error before the first line ends the command (SIGTERM,
then SIGKILL after 2 seconds) with status 1; after a later one, the last
settings stay. The command cannot use the channel: a file or FIFO is hidden, and
the directories that lead to it are pinned.

# THE CONSOLE

Every launcher listens on a socket, its _console_, for *srt-ctl*(1), which can
follow the sandbox's refusals, answer for *--ask*, and add or withdraw hosts.
The socket is in the abstract namespace, which no sandbox shares with the host,
and the launcher accepts only the same user in the same user namespace. Added
and withdrawn hosts outlast the updates of *--control-fd*. There may be 4096 of
them, and 32 clients at once.

# VIOLATIONS

A _violation_ is a refusal that the launcher reports. Refused lookups,
connections, requests and writes are reported, except those that
*ignoreViolations* matches; refused reads and Unix sockets are not. Without the
broker, writes are reported only with *--violations*, *--annotate* or *--ask*,
or when a shared proxy wants them, and only where there can be a seccomp
listener.

Each JSON line has _time_, _kind_ (network-outbound, http-request, socks-tunnel
or file-write), _target_, _rule_ (the entry that decided, or null), _line_ (as
in "deny openat /srv/x"), _commandId_ (its first 100 characters) and _command_.
The file is created with mode 0600, and its path may pass no link in a writable
tree. If it is a FIFO, it is hidden, and the launch waits for its reader.

Up to 4 MiB of reports wait in the proxy, which has 5 seconds (30 if it is
shared) after the command's end to send the last. If it does not, and reports or
a *--command-id* were asked for, the launcher says that some may be missing. Up
to 16 MiB each wait for a slow reader of the file and of stderr; what is lost
beyond that is counted on stderr. At the end the launcher waits for those
readers without limit, or for 2 seconds each once it has had a signal.

# ENVIRONMENT

The command inherits the caller's variables, with these set:

*SANDBOX_RUNTIME*
	1

*SHLVL*
	1, if it is absent or 0, so that *bash -c* does not run _~/.bashrc_ when its
	input is a socket.

*TMPDIR*
	The first of these that applies: the caller's *CLAUDE_CODE_TMPDIR* or
	*CLAUDE_TMPDIR*; _/tmp_, if it is scratch space; _/tmp/claude_, if it is
	usable; _/dev/shm_. Left alone when writing is not confined.

*HTTP_PROXY*, *HTTPS_PROXY*, *ALL_PROXY*, *GRPC_PROXY*, *FTP_PROXY*, *NO_PROXY*
	The proxy, also in lower case. *NO_PROXY* has *localhost*, its two
	addresses, 169.254/16, 10/8, 172.16/12 and 192.168/16.

*DOCKER_HTTP_PROXY*, *DOCKER_HTTPS_PROXY*, *RSYNC_PROXY*, *CLOUDSDK_PROXY\_\**
	The same for those programs.

*GIT_SSH*, *PATH*
	See *Git and ssh*.

*JAVA_TOOL_OPTIONS*
	Properties that name the proxy and, with *tlsTerminate*, the trust store;
	then the caller's value. That value and a JVM's own *-D* options win.

*SSL_CERT_FILE*, *NODE_EXTRA_CA_CERTS*, *CURL_CA_BUNDLE*, *REQUESTS_CA_BUNDLE*,
*PIP_CERT*, *GIT_SSL_CAINFO*, *AWS_CA_BUNDLE*, *CARGO_HTTP_CAINFO*, *DENO_CERT*,
*GRPC_DEFAULT_SSL_ROOTS_FILE_PATH*, *CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE*,
*NIX_SSL_CERT_FILE*
	With *tlsTerminate*, the trust bundle. A *cafile* in npm's configuration
	overrides it, except under the profile *node*; run npm with
	*--cafile="$SSL_CERT_FILE"*.

*LOCALDOMAIN*, *RES_OPTIONS*, *HOSTALIASES*
	Unset for transparent networking. *LOCALDOMAIN* is "." instead if
	_/etc/resolv.conf_ is hidden or absent and the machine's name has a domain.

*GIT_DISCOVERY_ACROSS_FILESYSTEM*
	1, if the top of the repository is a mirror.

*GIT_CONFIG\_\**
	The entries of *git.safeDirectories*, after the caller's own; none if the
	caller's *GIT_CONFIG_COUNT* is 0.

Proxy passwords are not inherited. A variable is dropped if it holds a parent's
_user_:_password_@, if its name holds *PROXY_PASS*, or if its name ends in
*\_PROXY* and its value has an @; the names count in any letter case. Java's
*proxyPassword* properties are cut from every variable.

# EXIT STATUS

The command's status, or 128 + _n_ if it died of signal _n_. If it died of a
SIGINT that the launcher got too, the launcher also dies of SIGINT. Otherwise:

*1*
	Bad usage or settings, a bad CA or parent proxy, a shared proxy that is out
	of reach or refuses at the launch, or a sandbox that could not be set up or
	had to be ended.

*126*, *127*
	The command is not executable, or was not found.

# LIMITS

A path may pass 40 links. A mirror may have 20,000 entries, and the mirrors
above it 1,000; a launch warns if a directory is too large for the first. The
broker makes up to 1024 calls at once, and reads git configurations of up to 16
MiB.

Each hidden path and each entry of a mirror is a mount, of which the kernel
allows *fs.mount-max* (100,000), and each directory with stand-ins takes a
descriptor. A launch waits 10 seconds for each answer of the proxy, and 1 second
for another launcher that is removing stand-ins. Once the command runs, it is
its connections that wait for a stalled proxy. *--relay* reads at most 16 KiB of
the proxy's answer. A file of certificates may have 16 MiB.

There may be 256 local ports and 64 published ones. Synthetic addresses have the
lifetime and limits given under THE GATEWAY in *srt-appliance*(5). DNS over TCP
takes 64 connections, queries of 4 KiB, and pauses of 10 seconds. In a
transparent network the kernel tracks every connection, up to
*net.netfilter.nf_conntrack_max*.

When the command ends, what it sent on transparent connections and through ports
has 1 second to arrive (or a shared proxy's *limits.drainTimeoutMs*, if given);
the connection is then reset.

# CAVEATS

The protected names do not cover what the command makes in a subdirectory, and
that may be a repository. Git on the host obeys its configuration when it is run
there, or once the directory is added to the project as a submodule, which the
command can do too. Look at a new repository before you run git in the project.

A rule on a name holds at every moment. But when the host makes a link or git's
configuration lead somewhere new, the broker learns of it only at its next
check. The delay is up to 20 times as long as a check takes, or for a pattern or
a nested repository 50 times as long as its search takes.

No rule takes back a descriptor. If the host gives a denied name to a file or
directory that the command has open, or works in, the command can go on using
it.

Through _/proc/self/fd_ the command can read a file or pipe that is its stdout
or stderr, even a hidden file, and it can change that file's mode and times. To
keep a file from it, send the output through a pipe. It can also change the mode
of a pseudo-terminal that has no name where the launcher runs, as in some
containers.

Hiding a file, the CA key included, does not hide its copies, its other hard
links or the temporary file of a save. A second bind mount that is already in a
writable tree bypasses a write deny.

The command cannot type into the terminal, but it can print escape sequences
that the terminal answers, and the caller's shell may read those answers as
input.

Without Landlock ABI 2 (Linux 5.19), or with *allowNestedUserNamespaces*, the
command can write to the host's FIFOs.

Without Landlock ABI 6 (Linux 6.12), *kill 0* fails under a terminal.

Other users' files appear to belong to user 65534, and so
_/etc/ssh/ssh_config.d_, which *ssh* would reject, is hidden from all but root.

# SEE ALSO

*srt-proxy*(1), *srt-settings*(5), *srt-ctl*(1), *srt-control*(7)
