srt-library(3)

# NAME

srt-library - run sandboxed commands from a C++ program, behind one proxy

# SYNOPSIS

```
#include <srt/srt.hpp>       // c++ $(pkg-config --cflags --libs srt)

srt::SandboxManager manager;
manager.initialize(srt::SandboxConfig::from_file("policy.yaml"));
srt::SandboxedCommand command = manager.wrap("npm install");
std::system(command.shell_line().c_str());
std::cerr << manager.annotate_stderr("npm install", "");
```

# DESCRIPTION

A program that uses this library is an _embedder_. Its *SandboxManager* runs one
*srt-proxy*(1), and turns commands into command lines of *srt-launch*(1) that
attach to it. You start those yourself. A connection belongs to the sandbox that
made it, whatever the client says about itself.

The headers need C++17. Any thread may call any member, from a callback or a
subscriber too, and a process may have several managers. The library sets no
signal handler, raises no SIGPIPE, and changes neither the environment nor the
working directory. A child of *fork*(2) may destroy a manager, but not use it.

# CONFIGURATION

*SandboxConfig::from_json*(_text_), *from_yaml*(_text_), *from_file*(_path_)
	Validate settings as *srt-launch* does; see *srt-settings*(5). *json*()
	gives them back, and *warnings*() names ignored keys and allow entries that
	can never match. Whatever the file rules say, no command can change the file, or
	read it if it holds a parent proxy's login.

# THE MANAGER

*SandboxManager*(_programs_ = {})
	The manager runs the *srt-launch* and *srt-proxy* that were installed with
	the library, under whatever prefix. *SandboxPrograms* can name another
	*launcher*, and another *proxy* than the one beside the launcher. PATH is
	never searched. No command can change them.

*initialize*(_config_, _callbacks_ = {}, _monitor_ = Monitor::network)
	Starts the proxy, and returns warnings. While the proxy runs, it does
	nothing. While a call is under way, a second with the same settings and
	monitor waits, and any other fails. *Monitor::network_and_writes* also
	records refused writes, which slows every call that changes a file.

*update_config*(_config_), *config*()
	Running commands follow the keys that *--control-fd* of *srt-launch* can
	change, and commands wrapped later get the rest too. These keys of *network*
	keep their first values until a reset, and changing one returns a warning:
	*parentProxy*, *httpProxyPort*, *socksProxyPort*, *refuseOpaqueTunnels*,
	*requireHostMatch*, *checkServerName*, *allowPlaintextHeaderSet*,
	*stripResponseHeaders*, *ambiguousRequestTarget*, *syntheticRange*,
	*searchDomains*, the presence of *tlsTerminate*, and its CA. *allowLocalPorts* can only lose ports.
	*config*() returns what was last given, if the manager is initialized.

*register_allowed_domains*(_id_, _domains_), *unregister_allowed_domains*(_id_)
	Further hosts for the commands, running or not, whose id is exactly _id_,
	which needs 22 characters or more. They cannot overrule a deny or
	*strictAllowlist*, exempt no address from the address check, and are sent no
	credentials.

*reset*(), *is_sandboxing_enabled*()
	*reset* stops the proxy and releases every command and list, as the
	destructor does. Running commands lose their network. The violations and
	subscriptions stay. Sandboxing is enabled from *initialize* until then.
	*is_proxy_running*() is the same, but false once the proxy has died.

*file_rules*(), *network_rules*(), *ineffective_patterns*()
	The first returns what is hidden, read-only and writable, as
	*srt-launch --dry-run* would find it here and now, with a masked file as hidden. The
	second returns the two host lists, and the third the patterns in
	*allowWrite* that grant nothing.

*check_dependencies*(), *is_supported_platform*()
	The first returns the errors and warnings of *srt-launch --doctor*. The
	second is false on WSL 1.

# COMMANDS

*wrap*(_command_, _options_ = {}) returns a *SandboxedCommand*, with *argv*(),
the present *environment*(), and a *shell_line*() that is safe for any bytes.
Keep it until the command has exited; destroying it releases the command's
settings. After its *end_with_this_process*(), the sandbox ends when your
process does, or the shell that runs the line. A masked secret has the same
sentinel in every command, until a reset or until its variable or file changes.

A command attaches to the proxy at its first connection, unless the proxy
terminates TLS or writes are monitored. If the proxy has died by then, or is at
its limit, the command runs on with no network. The launcher says so on stderr,
and no violation is recorded for the connections that fail.

These are the _options_:

*id*, *text*
	What violations and questions call the command. Both default to the command,
	but only a given *id* is shown in a question or can have an allow list.

*shell* (default bash)
	Runs _command_, with *-c*.

*directory* (default the working directory)
	Relative paths in the file rules start there, and ~ at the present HOME.
	Names are protected there, and also where the command starts.

*overrides*
	JSON or YAML. Each key of *filesystem*, *credentials* as a whole, and
	*allowNestedUserNamespaces* replace the configured ones, and
	*git.safeDirectories* adds. *network.allowedDomains* and *deniedDomains*
	have no effect, which the command's *warnings*() say. Any other key is an
	error.

# CALLBACKS

[[ *Member*
:[ *Asked when*
:[ *If unset*
|  ask_host
:  No list names a host.
:  Refused
|  ask_rule
:  An ask rule applies, or a host has allow rules and none covers the request.
:  Refused
|  check_condition
:  A request meets a rule's *when*.
:  Refused
|  filter_request
:  Every rule has allowed a visible request.
:  Allowed

SOCKS, and a tunnel that carries no TLS or whose TLS is not terminated, have no
visible request and never meet *filter_request*. *refuseOpaqueTunnels* refuses
them.

A question has *command_id*, *command*, *host* and *port*. All but *ask_host*'s
add a *request*, with *method*, *url* and *headers*. *ask_rule*'s question has
no *request* if it is about a whole connection. It also has the *rule*, with its
*reason* and *yes_lasts*, what a yes is *about*, and *is_write*.
*check_condition*'s has the *rule* and its *when*, as JSON. *filter_request*'s
has *target*, *normal_target*, *server_name*, *is_terminated* and *has_body*.

Each callback also gets a move-only *Reply*, with *allow*() and
*deny*(_reason_); a *ConditionReply* has *answer*(_holds_). It may be answered
later, from any thread. The request is denied if the callback throws before
answering, if the reply is destroyed unanswered, or by *fail*(_reason_). A yes
is not remembered. *is_open*() is false once nobody waits for the answer, and
*wait_for*(_time_) waits for that.

*read_body*() waits for the next piece of the request's body, which is empty at
the end. It gives nothing once the reply is not open. What is read is still
forwarded. A body that is malformed, stalls, or is read beyond 64 MiB refuses the
request.

With a request filter, TRACE and ambiguous targets are treated as under request
rules. The filter has three more answers:

*deny*(_reason_, _status_)
	With a status from 400 to 599.

*allow*(_edits_)
	Removes the headers in *remove*, and then gives each name in *set* only the
	values that it has there. Headers that frame a message are left alone. A
	malformed name or value refuses the request, as does a *set* in clear text
	without *network.allowPlaintextHeaderSet*. A value that the origin repeats
	is not hidden; mask a secret instead.

*allow_and_await_response*(_edits_)
	Also waits for the *status* and *headers* that the command gets, if any.

Each call has its own thread, so one that blocks holds up only its connection.
After a reset none starts, and the reset waits 2 s for those that are running.
One that takes longer must not then use a manager that has been destroyed.

*proxy_failed* is called if the proxy dies. Calls that need it then throw, until
*initialize* starts another.

# VIOLATIONS

*violations*() returns the *SandboxViolationStore*. When a command has exited,
all its violations are there, except those that *ignoreViolations* names. If the
proxy did not finish in time, the launcher says on stderr that some may be
missing. A *SandboxViolation* has *line*, *kind*, *target* and *rule*, as in
*srt-launch --violations*; *reason*; *key*, which is the first 100 characters of the
command's id; the key in base64, as *encoded_command*; *command*; and
*timestamp*. Only *line* is safe to show as it is.

*latest*(_count_ = 100), *total*(), *lost*(), *clear*()
	The latest of all commands, oldest first; how many there have been; how many
	overflowed the proxy's queue. Clearing leaves the counts.

*add*(_violation_)
	Adds a violation of your own, under its *key*. A store that you construct
	has only these.

*of_command*(_id_)
	The violations with the key of this id, or of this command if it has no id.
	Commands with the same key share them.

*subscribe*(_listener_)
	Calls _listener_ with *latest*() at once, and after each change from a
	thread of its own, until the returned *Subscription* is destroyed.

*annotate_stderr*(_id_, _text_), of the manager, returns _text_ and then that
key's lines between <sandbox_violations> tags, if it has any.

# ERRORS

*SandboxError* has a message and a *code*(): _invalid_config_,
_invalid_argument_, _not_initialized_, _initialize_conflict_, _proxy_failed_ or
_system_.

# ENVIRONMENT

The proxy gets only the variables for a parent proxy, *NODE_EXTRA_CA_CERTS*,
*CURL_CA_BUNDLE*, *REQUESTS_CA_BUNDLE*, those that begin SSL\_CERT\_ or
OPENSSL\_, *RES_OPTIONS*, *LD_LIBRARY_PATH* and the sanitizers' options. Its
paths are resolved by *initialize* and *update_config*.

# FILES

_/dev/shm/srt-library-XXXXXX_
	The control socket, the key of the sentinels and the commands' settings, with
	mode 0700. Every sandbox has a _/dev_ of its own, so none can reach it. It is
	removed at a reset or when your process ends. If the proxy is killed too, it
	is removed when the same user next initializes a manager.

# LIMITS

[[ *What*
:[ *Limit*
|  Running commands that are attached
:  4096, and the proxy's limit on open files
|  An id
:  1024 bytes of UTF-8
|  A command
:  What the kernel allows one argument (128 KiB)
|  Violations of one key
:  The latest 1000, within 256 KiB
|  Keys
:  The 4096 with the latest violations, within 64 MiB, not counting the commands' texts
|  Changes that a subscriber is behind
:  1024; then each replaces the one before
|  Running callbacks
:  256 of one command, 1024 in all; further questions wait
|  Time to answer a question
:  1 h
|  Time for the proxy to answer
:  30 s, after which it counts as dead
|  Time for the proxy to exit
:  3 s, after which it is killed
|  Time for *check_dependencies*
:  30 s
|  Time that a command's exit waits for a stalled manager to take its violations
:  20 s

# SEE ALSO

*srt-launch*(1), *srt-proxy*(1), *srt-settings*(5), *srt-control*(7)
