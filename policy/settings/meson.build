profile_files = []
foreach name : ['browser', 'claude', 'codex', 'git', 'go', 'java', 'node', 'python', 'rust', 'secrets']
  profile_files += files('../../packaging/profiles' / name + '.yaml')
endforeach

# In the programs themselves, so that no file can stand in for one.
shipped_profiles = custom_target(
  input: profile_files,
  output: 'shipped_profiles.inc',
  command: [find_program('../../packaging/profiles/embed.sh'), '@INPUT@'],
  capture: true,
)

settings_sources = files(
  'across_keys.cpp',
  'combine.cpp',
  'dead_entries.cpp',
  'encoding.cpp',
  'load.cpp',
  'profiles.cpp',
  'reader.cpp',
  'regex.cpp',
  'report.cpp',
  'restrictions.cpp',
  'schema.cpp',
  'schema_appliance.cpp',
  'schema_credentials.cpp',
  'schema_network.cpp',
  'schema_no_effect.cpp',
  'schema_workload.cpp',
  'syntax_hint.cpp',
  'yaml.cpp',
  'yaml_merge.cpp',
)
