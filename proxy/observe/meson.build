proxy_sources += files(
  'audit_log.cpp',
  'line_writer.cpp',
  'metrics.cpp',
  'metrics_endpoint.cpp',
  'process_metrics.cpp',
)
