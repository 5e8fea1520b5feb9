proxy_sources += files('connection.cpp', 'message.cpp', 'parser.cpp', 'serialise.cpp', 'target.cpp')
