policy_tests = files(
  'host_test.cpp',
  'network_policy_test.cpp',
)
subdir('settings')

unit_tests += {'policy': {'sources': policy_tests, 'dependencies': policy}}
