policy_tests = files(
  'control_test.cpp',
  'list_ranges_test.cpp',
  'matcher_test.cpp',
  'credentials_test.cpp',
  'detours_test.cpp',
  'host_test.cpp',
  'narrowing_test.cpp',
  'network_policy_test.cpp',
  'parent_proxy_test.cpp',
  'request_rules_test.cpp',
  'resolved_ranges_test.cpp',
  'rule_glob_test.cpp',
  'spelling_test.cpp',
  'violation_test.cpp',
)
subdir('settings')

unit_tests += {'policy': {'sources': policy_tests, 'dependencies': control}}
