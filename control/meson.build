control_library = static_library(
  'control',
  'console_messages.cpp',
  'embedder_messages.cpp',
  'launcher_messages.cpp',
  'questions.cpp',
  'violation_store.cpp',
  'wire.cpp',
  dependencies: policy,
)
control = declare_dependency(link_with: control_library, dependencies: policy)
