configure_file(input: 'version.hpp.in', output: 'version.hpp', configuration: {'version': meson.project_version()})

base_library = static_library(
  'base',
  'base64.cpp',
  'command.cpp',
  'fd.cpp',
  'flags.cpp',
  'fmt_archive.cpp',
  'frame.cpp',
  'json.cpp',
  'json_parse.cpp',
  'json_tree.cpp',
  'near_miss.cpp',
  'remedy.cpp',
  'text.cpp',
  'utf8.cpp',
  include_directories: root,
  dependencies: [fmt, nlohmann_json, unistring],
)
base = declare_dependency(link_with: base_library, include_directories: root, dependencies: [fmt, unistring])
