unit_tests += {
  'decider': {
    'sources': files('link_test.cpp', 'messages_test.cpp', 'parse_test.cpp'),
    'dependencies': decider,
  },
}
