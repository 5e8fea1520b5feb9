proxy_sources += files(
  'body_filter.cpp',
  'coded_body.cpp',
  'decoder.cpp',
  'opaque_filter.cpp',
  'range.cpp',
  'sigv4.cpp',
  'sigv4_target.cpp',
  'source.cpp',
  'vault.cpp',
  'websocket_filter.cpp',
)
