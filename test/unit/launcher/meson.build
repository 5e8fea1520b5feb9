unit_tests += {
  'launcher': {
    'sources': files(
      'call_filter_test.cpp',
      'certificates_test.cpp',
      'credentials_test.cpp',
      'environment_test.cpp',
      'git_review_test.cpp',
      'glob_test.cpp',
      'judge_test.cpp',
      'network_plan_test.cpp',
      'options_test.cpp',
      'plan_test.cpp',
      'proxy_plan_test.cpp',
      'updates_test.cpp',
    ),
    'dependencies': launcher_linux,
  },
}
