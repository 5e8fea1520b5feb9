proxy_sources += files(
  'attempt.cpp',
  'client.cpp',
  'consult.cpp',
  'credentials.cpp',
  'directory.cpp',
  'exchange.cpp',
  'forwarder.cpp',
  'refusal_answer.cpp',
  'request_checks.cpp',
  'workload.cpp',
)
