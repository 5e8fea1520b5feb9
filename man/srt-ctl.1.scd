srt-ctl(1)

# NAME

srt-ctl - control running sandboxes and the workloads of a running srt-proxy

# SYNOPSIS

*srt-ctl sandboxes*

*srt-ctl approve* [*--sandbox* _id_]

*srt-ctl refusals* [*--sandbox* _id_]

*srt-ctl allow* [*--sandbox* _id_] [*--save*] _host_

*srt-ctl withdraw* [*--sandbox* _id_] _host_

*srt-ctl suggest* _file_

*srt-ctl put* [_option_...] _name_

*srt-ctl get* [_option_...] _name_

*srt-ctl delete* [_option_...] _name_

*srt-ctl list* [_option_...]

*srt-ctl token* *--key* _file_ *--issuer* _text_ *--audience* _text_
*--subject* _text_ [_option_...]

*srt-ctl jwks* *--key* _file_

# SANDBOXES

These commands reach the sandboxes that you started with *srt-launch*(1), from
the same network and user namespaces. Each has 3 s to answer, which a stopped
launcher cannot do.

*sandboxes*
	Prints a line of JSON for each: its _id_, which is the launcher's process id;
	its _command_, _directory_ and _settingsFile_; whether it _asks_; and the
	hosts that are _added_, _withdrawn_ and _waiting_.

*approve*
	Asks about each connection that waits under *--ask*, and reads the answers
	from standard input: *o* allows this connection, *r* this host and port for
	the rest of the run, and *g* also saves them as *--save* does. *n* or an empty
	line denies. The host is the only part of a prompt that the command
	controls.

*refusals*
	Prints the latest 100 refusals of each sandbox, and then follows them.

*allow* _host_
	Adds an entry to *allowedDomains* for the rest of the run, and lets what waits
	for it go on. A deny still wins, as do request rules and the policy of a
	shared proxy. The host gets no secret.

*withdraw* _host_
	Denies it for the rest of the run, or until the same entry is allowed again,
	and cuts the connections to it, those that wait for approval included. It
	cannot close a port of *allowLocalPorts*, and fails if it names one.

	Both succeed only once the change is in force. They give up waiting after 3
	seconds, and the change then takes effect when the sandbox's proxy goes on.

*--sandbox* _id_
	Act only on this sandbox. *allow* and *withdraw* need it if you have
	several. Without it, *approve* and *refusals* take in new sandboxes too.

*--save*
	Also adds the entry to the sandbox's settings file, which is made if it is
	absent. Comments and layout stay, but UTF-16 becomes UTF-8. A list that is
	a YAML alias has to be edited by hand, and nothing is saved while a mask has
	no *injectHosts*, since a new host would change where its secret goes.

# SUGGESTIONS

*suggest* reads a file of *srt-launch --violations*, or standard input for *-*,
and prints a profile in YAML that allows what was refused. A write to a cache or
to _/tmp_ becomes scratch space, and three files in one directory become that
directory. What a rule denies on purpose is only listed.

The following are marked DANGEROUS and commented out: addresses and private
names, requests that write, protected names, the system's directories and those
of *PATH*, and names that start with a dot. The command chose every entry, so
read the others too.

# WORKLOADS

*put* adds or replaces a workload, *get* prints one, *delete* removes one, and
*list* prints each on a line. They print JSON, as *srt-admin*(7) describes it,
and wait up to 180 s for an answer.

*--admin-socket* _path_
	The proxy's admin socket. The default is the variable *SRT_ADMIN_SOCKET*.

*--address* _host_:_port_, *--cert* _file_, *--key* _file_, *--cacert* _file_
	Use the proxy's admin listener instead, with the client's certificate and
	key. The key may be in the certificate's file. Without *--cacert*, the
	system's roots verify the proxy.

*--file* _file_
	For *put*: the workload, in YAML if the name ends in _.yaml_ or _.yml_, and
	else in JSON. Without it, JSON is read from standard input.

# TOKENS

*token* prints a signed token for *match*.*token* of *srt-appliance*(5), and
*jwks* prints the file that verifies it. Neither asks the proxy. Make a key
with:

```
openssl ecparam -genkey -name prime256v1 -out key.pem
```

*--key* _file_
	An unencrypted key in PEM: RSA of 2048 bits or more, or EC on P-256, P-384
	or P-521.

*--issuer* _text_, *--audience* _text_, *--subject* _text_
	The claims iss, aud and sub.

*--ttl* _seconds_
	How long it is valid. The default is 3600, and the most 31622400.

*--allow-domain* _host_
	Narrow the workload's allow list to this. Repeatable.

*--claims* _json_
	An object of further claims.

*-h*, *--help*
	Print a command's options.

# EXIT STATUS

0 if it worked, 1 if the proxy or the launcher refused, and 2 for any other failure.

# SEE ALSO

*srt-launch*(1), *srt-admin*(7), *srt-appliance*(5), *srt-proxy*(1)
