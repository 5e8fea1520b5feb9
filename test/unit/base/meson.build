unit_tests += {
  'base': {
    'sources': files(
      'base64_test.cpp', 'byte_queue_test.cpp', 'fd_test.cpp', 'frame_test.cpp', 'json_test.cpp', 'lru_cache_test.cpp',
      'text_test.cpp', 'utf8_test.cpp',
    ),
    'dependencies': base,
  },
}
