unit_tests += {
  'proxy': {
    'sources': files(
      'http_parser_test.cpp',
      'io_test.cpp',
      'protocols_test.cpp',
      'tunnel_test.cpp',
    ),
    'dependencies': proxy,
  },
}
