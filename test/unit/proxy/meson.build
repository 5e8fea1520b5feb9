unit_tests += {
  'proxy': {
    'sources': files(
      'client_hello_test.cpp',
      'fleet_test.cpp',
      'confinement_test.cpp',
      'fakes.cpp',
      'gate_test.cpp',
      'http2_test.cpp',
      'http_parser_test.cpp',
      'io_test.cpp',
      'names_test.cpp',
      'phases_test.cpp',
      'protocols_test.cpp',
      'sigv4_test.cpp',
      'tunnel_test.cpp',
    ),
    'dependencies': proxy,
  },
}
