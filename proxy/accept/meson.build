proxy_sources += files('acceptor.cpp', 'arrival.cpp', 'sessions.cpp')
