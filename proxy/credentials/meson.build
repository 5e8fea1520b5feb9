proxy_sources += files('body_filter.cpp', 'sigv4.cpp', 'source.cpp', 'vault.cpp')
