proxy_sources = files('limits.cpp')
subdir('commands')
subdir('credentials')
subdir('decider')
subdir('exchange')
subdir('http')
subdir('http2')
subdir('ingress')
subdir('io')
subdir('observe')
subdir('server')
subdir('tls')
subdir('upstream')

proxy_dependencies = [policy, certs, decider, cares, libuv, llhttp, nghttp2, prometheus, threads]
proxy_library = static_library('proxy', proxy_sources, dependencies: proxy_dependencies)
proxy = declare_dependency(link_with: proxy_library, dependencies: proxy_dependencies)

executable('srt-proxy', 'main.cpp', dependencies: proxy, install: true)
