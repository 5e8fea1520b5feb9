policy_tests += files('formats_test.cpp', 'load_test.cpp', 'regex_test.cpp', 'restrictions_test.cpp', 'schema_test.cpp', 'values_test.cpp')
