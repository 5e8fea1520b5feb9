proxy_sources += files('ca.cpp', 'check.cpp', 'command.cpp', 'explain.cpp', 'password.cpp', 'suggest.cpp')
