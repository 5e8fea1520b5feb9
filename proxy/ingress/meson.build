proxy_sources += files(
  'connect.cpp',
  'door.cpp',
  'http_session.cpp',
  'opening.cpp',
  'proxy_protocol.cpp',
  'server_name_screen.cpp',
  'session.cpp',
  'socks5.cpp',
  'socks_session.cpp',
  'termination.cpp',
  'transparent.cpp',
  'tunnel.cpp',
)
