proxy_sources += files('frame_channel.cpp', 'host_link.cpp')
