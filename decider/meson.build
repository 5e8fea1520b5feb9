decider_library = static_library(
  'decider',
  'edits.cpp',
  'link.cpp',
  'list_entry.cpp',
  'parse.cpp',
  'question.cpp',
  dependencies: policy,
)
decider = declare_dependency(link_with: decider_library, dependencies: policy)
