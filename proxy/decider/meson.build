proxy_sources += files('decider_link.cpp', 'decider_process.cpp')
