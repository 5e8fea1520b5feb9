unit_tests += {
  'launcher': {
    'sources': files('environment_test.cpp', 'glob_test.cpp', 'options_test.cpp', 'plan_test.cpp'),
    'dependencies': launcher,
  },
}
