subdir('settings')

policy_library = static_library(
  'policy',
  'control.cpp',
  'host.cpp',
  'host_pattern.cpp',
  'ip_address.cpp',
  'violation.cpp',
  settings_sources,
  dependencies: [base, pcre2, yaml_cpp],
)
policy = declare_dependency(link_with: policy_library, dependencies: base)
