subdir('settings')

policy_library = static_library(
  'policy',
  'address_guard.cpp',
  'control.cpp',
  'credentials/mask.cpp',
  'credentials/replacer.cpp',
  'decision.cpp',
  'fields.cpp',
  'host.cpp',
  'host_index.cpp',
  'host_pattern.cpp',
  'host_set.cpp',
  'ip_address.cpp',
  'letter_case.cpp',
  'network_policy.cpp',
  'parent_proxy.cpp',
  'percent.cpp',
  'request_rules.cpp',
  'request_target.cpp',
  'rule_glob.cpp',
  'rule_path.cpp',
  'violation.cpp',
  'violation_store.cpp',
  settings_sources,
  dependencies: [base, pcre2, yaml_cpp],
)
policy = declare_dependency(link_with: policy_library, dependencies: base)
