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
        expr: rate(srt_proxy_connections_shed_total[5m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} is turning connections away."}

      - alert: SrtProxyWorkloadAtLimit
        expr: sum by (workload) (rate(srt_proxy_decisions_total{reason=~".+_limit"}[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.workload }} is at one of its limits."}

      - alert: SrtProxyAddressRefused
        expr: sum by (workload) (increase(srt_proxy_decisions_total{reason="address_check"}[5m])) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.workload }} tried to reach an address that is off limits."}

      - alert: SrtProxyUpstreamFailing
        expr: >
          sum by (instance) (rate(srt_proxy_upstream_failures_total[5m]))
          / sum by (instance) (rate(srt_proxy_decisions_total{outcome!="deny"}[5m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Over a fifth of what {{ $labels.instance }} allows fails."}
