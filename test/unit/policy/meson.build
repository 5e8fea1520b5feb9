policy_tests = files(
)
subdir('settings')

unit_tests += {'policy': {'sources': policy_tests, 'dependencies': policy}}
