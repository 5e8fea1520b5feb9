proxy_sources += files('decider_link.cpp')
