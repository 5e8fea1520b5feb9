srt-metrics(7)

# NAME

srt-metrics - what srt-proxy tells Prometheus

# DESCRIPTION

With *--metrics-listen*, *srt-proxy*(1) serves these at _/metrics_. No label
takes a value that a client chose. _/healthz_ answers 200 while the proxy runs,
and _/readyz_ until it begins to drain, then 503. Histograms have buckets from 1
ms to 30 s.

The label _workload_ is the name of a workload's template, or its own if it has
none. It is _default_ if the settings name none, and empty for a client that
matched none. A series with that label appears on first use, and is removed with
its workload or template. A workload that has a template's name and no template
is counted with that template, whose limit is the one shown.

*srt_proxy_workloads*{source}
	Workloads now, from the file or the api.

*srt_proxy_connections_total*, *srt_proxy_connections_open*, *srt_proxy_connections_limit*
	Client connections accepted, open now, and allowed at once.

*srt_proxy_connections_shed_total*
	Connections turned away at the overall limit on connections or the limit on
	metrics connections, or for lack of a descriptor.

*srt_proxy_workload_connections_open*{workload}, *srt_proxy_workload_connections_limit*{workload}
	A workload's connections now, and the most that it may have. For a template,
	the first counts all its workloads together, and the second holds for each.

*srt_proxy_connections_revoked_total*
	Connections cut by a reload, a deletion or an expiry, or because their
	sandbox ended while they were still sending.

*srt_proxy_attachments_open*, *srt_proxy_attachments_refused_total*
	Launchers that are attached, and those that were turned away or cut off.

*srt_proxy_decisions_total*{workload, protocol, outcome, reason}
	One for each request or tunnel. _protocol_ is http, connect, socks or
	transparent, which also counts the gateway's connections, and refused
	lookups. _outcome_ is allow, with the reason allow_list; report, with
	not_listed; or deny, with listener, no_workload, login, connection_limit,
	rate_limit, name_limit, buffer_limit, upload_limit, body_limit, credential,
	deny_list, not_listed, malformed_host, address_check, server_name, rule,
	opaque_tunnel, too_many_tunnels, ambiguous_target, method_refused,
	misdirected, tunnel_required, decider, decider_unavailable,
	unusable_verdict, bad_request or client_left. A request in a terminated
	tunnel counts as http. A tunnel that is closed for its server name is first
	counted as allowed.

*srt_proxy_upstream_failures_total*{workload, stage}
	What was allowed and then failed, at lookup, dial, tls, parent or response.

*srt_proxy_throttled_seconds_total*{workload}
	Time that traffic waited for *limits.bytesPerSecond*.

*srt_proxy_lookups_shed_total*
	Lookups at the gateway that got no answer because their workload made too
	many.

*srt_proxy_missing_secrets_total*
	Requests refused because the file of their secret could not be read.

*srt_proxy_deciders_down*, *srt_proxy_decider_failures_total*
	Deciders of workloads that are not running now, and the times that one was
	lost or could not be reached.

*srt_proxy_upgrades_total*{result}
	Attempts to hand over to a new process, by success or failure. The new
	process counts everything from zero.

*srt_proxy_client_handshake_failures_total*
	Clients whose TLS could not be terminated: often, they do not trust the CA.

*srt_proxy_decider_verdicts_total*{action}, *srt_proxy_decider_timeouts_total*, *srt_proxy_decider_duration_seconds*
	Verdicts that came in time (allow, deny or need_body), those that did not,
	and a histogram of how long the former took.

*srt_proxy_upstream_connections_total*{kind}
	Connections to origins taken into use: new or reused.

*srt_proxy_bytes_total*{workload, direction}
	Bytes of tunnels and bodies, to_origin or to_client.

*srt_proxy_spliced_bytes_total*
	Those of them that the kernel moved without a copy.

*srt_proxy_dns_lookups_total*{source}
	Names resolved, by _source_: hosts (the file), cache, merged (with a lookup
	under way) or query.

*srt_proxy_dns_duration_seconds*, *srt_proxy_dial_duration_seconds*, *srt_proxy_request_duration_seconds*
	Histograms: of a DNS query; of a successful lookup and dial together; from a
	request's head to the end of its answer.

*srt_proxy_reloads_total*{result}, *srt_proxy_last_reload_successful*, *srt_proxy_settings_loaded_timestamp_seconds*
	Reloads by success or failure, whether the last one took effect, and when
	the settings in force were read.

*srt_proxy_ca_expiry_timestamp_seconds*{workload}
	When the CA that terminates its TLS expires. Each CA of the settings file is
	there from the start, labelled with the first template or workload that uses
	it. A CA that a workload has in place of its template's is labelled with the
	workload's own name. Of two CAs with one label, the sooner is shown.

*srt_proxy_audit_lines_lost_total*
	Lines that did not reach the audit log.

*srt_proxy_build_info*{version}
	Always 1.

*process_cpu_seconds_total*, *process_resident_memory_bytes*,
*process_virtual_memory_bytes*, *process_open_fds*, *process_max_fds*,
*process_start_time_seconds*
	The usual figures of the process.

# SEE ALSO

*srt-proxy*(1)
