proxy_sources += files(
  'client_hello.cpp',
  'contexts.cpp',
  'front.cpp',
  'terminator.cpp',
  'tls_stream.cpp',
  'verifier.cpp',
)
