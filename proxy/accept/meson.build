proxy_sources += files('acceptor.cpp', 'sessions.cpp')
