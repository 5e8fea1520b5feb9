settings_sources = files(
  'across_keys.cpp',
  'encoding.cpp',
  'load.cpp',
  'reader.cpp',
  'regex.cpp',
  'report.cpp',
  'schema.cpp',
  'schema_credentials.cpp',
  'schema_network.cpp',
  'schema_no_effect.cpp',
  'unsupported.cpp',
  'yaml.cpp',
)
