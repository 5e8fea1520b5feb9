proxy_sources += files('frame_channel.cpp', 'host_link.cpp', 'peer.cpp', 'porter.cpp')
