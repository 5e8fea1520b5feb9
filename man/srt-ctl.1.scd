srt-ctl(1)

# NAME

srt-ctl - change the workloads of a running srt-proxy, and mint tokens

# SYNOPSIS

*srt-ctl put* [_option_...] _name_

*srt-ctl get* [_option_...] _name_

*srt-ctl delete* [_option_...] _name_

*srt-ctl list* [_option_...]

*srt-ctl token* *--key* _file_ *--issuer* _text_ *--audience* _text_
*--subject* _text_ [_option_...]

*srt-ctl jwks* *--key* _file_

# WORKLOADS

*put* adds or replaces a workload, *get* prints one, *delete* removes one, and
*list* prints each on a line. They print JSON, as *srt-admin*(7) describes it,
and wait up to 180 s for an answer.

*--admin-socket* _path_
	The proxy's admin socket. The default is the variable *SRT_ADMIN_SOCKET*.

*--address* _host_:_port_, *--cert* _file_, *--key* _file_, *--cacert* _file_
	Its admin listener instead, with the client's certificate and key. The key
	may be in the certificate's file. Without *--cacert*, the system's roots
	verify the proxy.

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

0 if it worked, 1 if the proxy refused, and 2 for any other failure.

# SEE ALSO

*srt-admin*(7), *srt-appliance*(5), *srt-proxy*(1)
