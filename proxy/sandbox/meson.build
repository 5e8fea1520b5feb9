proxy_sources += files('dns_message.cpp', 'dns_server.cpp', 'name_service.cpp', 'name_table.cpp', 'socket_source.cpp')
