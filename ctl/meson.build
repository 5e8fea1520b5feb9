executable('srt-ctl', 'admin_client.cpp', 'main.cpp', 'tokens.cpp', 'workloads.cpp', dependencies: certs, install: true)
