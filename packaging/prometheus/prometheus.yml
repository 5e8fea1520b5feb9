global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: srt-proxy
    static_configs:
      - targets: ["127.0.0.1:9128"]  # Each replica's --metrics-listen.
