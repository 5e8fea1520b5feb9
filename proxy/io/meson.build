proxy_sources += files(
  'agenda.cpp',
  'descriptor.cpp',
  'loop.cpp',
  'pipe_pool.cpp',
  'poller.cpp',
  'socket.cpp',
  'socket_address.cpp',
  'stream.cpp',
  'timer.cpp',
)
