proxy_sources += files('connection.cpp', 'message.cpp', 'method.cpp', 'parser.cpp', 'serialise.cpp', 'target.cpp')
