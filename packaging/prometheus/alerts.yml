groups:
  - name: srt-proxy
    rules:
      - alert: SrtProxyDown
        expr: up{job="srt-proxy"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}

      - alert: SrtProxyReloadFailed
        expr: srt_proxy_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} refused its settings file, and would not start again."}

      - alert: SrtProxyCaExpiresSoon
        expr: srt_proxy_ca_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations: {summary: "The CA of {{ $labels.workload }} expires within 14 days."}

      - alert: SrtProxyAuditLinesLost
        expr: increase(srt_proxy_audit_lines_lost_total[5m]) > 0
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot write its audit log."}

      - alert: SrtProxyShedding
        expr: rate(srt_proxy_connections_shed_total[5m]) > 0 or rate(srt_proxy_lookups_shed_total[5m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} is turning connections or lookups away."}

      - alert: SrtProxyWorkloadAtLimit
        expr: sum by (workload) (rate(srt_proxy_decisions_total{reason=~".+_limit|too_many_tunnels"}[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.workload }} is at one of its limits."}

      # A workload's series appear on first use, and increase() does not see that first step.
      - alert: SrtProxyWorkloadOverBudget
        expr: >
          sum by (workload) (increase(srt_proxy_decisions_total{reason=~"upload_limit|body_limit"}[5m]) > 0
          or (srt_proxy_decisions_total{reason=~"upload_limit|body_limit"} unless srt_proxy_decisions_total offset 5m))
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.workload }} tried to upload more than it may."}

      - alert: SrtProxyWorkloadThrottled
        expr: sum by (workload) (rate(srt_proxy_throttled_seconds_total[5m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.workload }} is held to its bandwidth."}

      - alert: SrtProxyLaunchersRefused
        expr: increase(srt_proxy_attachments_refused_total[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is turning launchers away."}

      - alert: SrtProxySecretMissing
        expr: increase(srt_proxy_missing_secrets_total[5m]) > 0
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} refuses requests because it cannot read their secret."}

      - alert: SrtProxyCaRejected
        expr: increase(srt_proxy_client_handshake_failures_total[5m]) > 0
        labels: {severity: warning}
        annotations: {summary: "Clients of {{ $labels.instance }} fail their handshakes, and may not trust its CA."}

      - alert: SrtProxyDeciderDown
        expr: srt_proxy_deciders_down > 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "A decider of {{ $labels.instance }} is down, and its requests are refused."}

      - alert: SrtProxyUpgradeFailed
        expr: increase(srt_proxy_upgrades_total{result="failure"}[30m]) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} could not hand over to a new process."}

      - alert: SrtProxyAddressRefused
        expr: >
          sum by (workload) (increase(srt_proxy_decisions_total{reason="address_check"}[5m]) > 0
          or (srt_proxy_decisions_total{reason="address_check"} unless srt_proxy_decisions_total offset 5m))
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.workload }} tried to reach an address that is off limits."}

      - alert: SrtProxyUpstreamFailing
        expr: >
          sum by (instance) (rate(srt_proxy_upstream_failures_total[5m]))
          / sum by (instance) (rate(srt_proxy_decisions_total{outcome!="deny"}[5m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Over a fifth of what {{ $labels.instance }} allows fails."}
