control_library = static_library(
  'control',
  'attribution.cpp',
  'console_messages.cpp',
  'embedder_messages.cpp',
  'launcher_messages.cpp',
  'questions.cpp',
  'wire.cpp',
  dependencies: policy,
)
control = declare_dependency(link_with: control_library, dependencies: policy)
