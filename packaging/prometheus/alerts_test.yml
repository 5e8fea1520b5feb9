# promtool test rules alerts_test.yml
# Each fault begins after ten minutes.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="srt-proxy", instance="a"}', values: '1x10 0x30'}
    alert_rule_test:
      - {alertname: SrtProxyDown, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: srt-proxy, instance: a}
            exp_annotations: {summary: "a does not answer."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_last_reload_successful{instance="a"}', values: '1x10 0x30'}
    alert_rule_test:
      - {alertname: SrtProxyReloadFailed, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyReloadFailed
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a refused its settings file, and would not start again."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_ca_expiry_timestamp_seconds{workload="ci"}', values: '1210500x40'}
    alert_rule_test:
      - {alertname: SrtProxyCaExpiresSoon, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyCaExpiresSoon
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, workload: ci}
            exp_annotations: {summary: "The CA of ci expires within 14 days."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_audit_lines_lost_total{instance="a"}', values: '0x10 1+1x30'}
    alert_rule_test:
      - {alertname: SrtProxyAuditLinesLost, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyAuditLinesLost
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a cannot write its audit log."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_connections_shed_total{instance="a"}', values: '0x10 1+1x30'}
    alert_rule_test:
      - {alertname: SrtProxyShedding, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyShedding
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a is turning connections or lookups away."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_decisions_total{workload="ci", reason="rate_limit"}', values: '0x10 1+1x30'}
      - {series: 'srt_proxy_decisions_total{workload="other", reason="not_listed"}', values: '0+1x40'}
    alert_rule_test:
      - {alertname: SrtProxyWorkloadAtLimit, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyWorkloadAtLimit
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, workload: ci}
            exp_annotations: {summary: "ci is at one of its limits."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_decisions_total{workload="ci", reason="address_check"}', values: '0x10 1+1x30'}
    alert_rule_test:
      - {alertname: SrtProxyAddressRefused, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyAddressRefused
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, workload: ci}
            exp_annotations: {summary: "ci tried to reach an address that is off limits."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_decisions_total{instance="a", outcome="allow"}', values: '0+10x40'}
      - {series: 'srt_proxy_upstream_failures_total{instance="a"}', values: '0+1x10 15+5x30'}
    alert_rule_test:
      - {alertname: SrtProxyUpstreamFailing, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyUpstreamFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "Over a fifth of what a allows fails."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_decisions_total{workload="ci", reason="too_many_tunnels"}', values: '0x10 1+1x30'}
    alert_rule_test:
      - {alertname: SrtProxyWorkloadAtLimit, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyWorkloadAtLimit
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, workload: ci}
            exp_annotations: {summary: "ci is at one of its limits."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_decisions_total{workload="ci", reason="address_check"}', values: '_x10 1x30'}
    alert_rule_test:
      - {alertname: SrtProxyAddressRefused, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyAddressRefused
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, workload: ci}
            exp_annotations: {summary: "ci tried to reach an address that is off limits."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_decisions_total{workload="ci", reason="upload_limit"}', values: '_x10 1x30'}
    alert_rule_test:
      - {alertname: SrtProxyWorkloadOverBudget, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyWorkloadOverBudget
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, workload: ci}
            exp_annotations: {summary: "ci tried to upload more than it may."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_throttled_seconds_total{workload="ci"}', values: '0x10 60+60x30'}
    alert_rule_test:
      - {alertname: SrtProxyWorkloadThrottled, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyWorkloadThrottled
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, workload: ci}
            exp_annotations: {summary: "ci is held to its bandwidth."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_attachments_refused_total{instance="a"}', values: '0x10 1+1x30'}
    alert_rule_test:
      - {alertname: SrtProxyLaunchersRefused, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyLaunchersRefused
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a is turning launchers away."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_missing_secrets_total{instance="a"}', values: '0x10 1+1x30'}
    alert_rule_test:
      - {alertname: SrtProxySecretMissing, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxySecretMissing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a refuses requests because it cannot read their secret."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_client_handshake_failures_total{instance="a"}', values: '0x10 1+1x30'}
    alert_rule_test:
      - {alertname: SrtProxyCaRejected, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyCaRejected
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "Clients of a fail their handshakes, and may not trust its CA."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_deciders_down{instance="a"}', values: '0x10 1x30'}
    alert_rule_test:
      - {alertname: SrtProxyDeciderDown, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyDeciderDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "A decider of a is down, and its requests are refused."}

  - interval: 1m
    input_series:
      - {series: 'srt_proxy_upgrades_total{instance="a", result="failure"}', values: '0x10 1x30'}
    alert_rule_test:
      - {alertname: SrtProxyUpgradeFailed, eval_time: 9m, exp_alerts: []}
      - alertname: SrtProxyUpgradeFailed
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, result: failure}
            exp_annotations: {summary: "a could not hand over to a new process."}
