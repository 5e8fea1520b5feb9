proxy_sources += files('callbacks.cpp', 'session.cpp', 'substream.cpp', 'translate.cpp')
