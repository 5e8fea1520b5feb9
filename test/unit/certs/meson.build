unit_tests += {'certs': {'sources': files('authority_test.cpp'), 'dependencies': certs}}
