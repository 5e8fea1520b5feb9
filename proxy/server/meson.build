proxy_sources += files(
  'confinement.cpp',
  'decider_mode.cpp',
  'engine.cpp',
  'listener.cpp',
  'listener_set.cpp',
  'options.cpp',
  'reloader.cpp',
  'server.cpp',
  'settings_file.cpp',
  'systemd.cpp',
  'worker.cpp',
)
