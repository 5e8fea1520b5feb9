# The part that does no I/O.
ctl_library = static_library('ctl', 'dangers.cpp', 'settings_edit.cpp', 'suggestions.cpp', dependencies: control)
ctl = declare_dependency(link_with: ctl_library, dependencies: control)

executable(
  'srt-ctl',
  'admin_client.cpp',
  'approve.cpp',
  'consoles.cpp',
  'main.cpp',
  'sandboxes.cpp',
  'saving.cpp',
  'suggest.cpp',
  'tokens.cpp',
  'workloads.cpp',
  dependencies: [ctl, certs],
  install: true,
)
