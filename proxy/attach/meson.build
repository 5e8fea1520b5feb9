proxy_sources += files('attachment.cpp', 'control_desk.cpp', 'peer.cpp', 'porter.cpp', 'sandbox_ports.cpp')
