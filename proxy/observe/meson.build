proxy_sources += files(
  'audit_log.cpp',
  'line_writer.cpp',
  'memory_report.cpp',
  'metrics.cpp',
  'metrics_endpoint.cpp',
  'process_metrics.cpp',
)
