control_library = static_library(
  'control',
  'embedder_messages.cpp',
  'launcher_messages.cpp',
  'violation_store.cpp',
  'wire.cpp',
  dependencies: policy,
)
control = declare_dependency(link_with: control_library, dependencies: policy)
