proxy_sources += files('body_filter.cpp', 'sigv4.cpp', 'sigv4_target.cpp', 'source.cpp', 'vault.cpp')
