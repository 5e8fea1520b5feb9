# `./dev` has npm install the headers.
node_headers = include_directories('node_modules/node-addon-api', 'node_modules/node-api-headers/include', is_system: true)

shared_module(
  'srt',
  'addon/callbacks.cpp',
  'addon/inbox.cpp',
  'addon/module.cpp',
  'addon/values.cpp',
  name_prefix: '',
  name_suffix: 'node',
  cpp_args: ['-DNAPI_VERSION=9', '-DNAPI_CPP_EXCEPTIONS', '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS'],
  include_directories: [root, public_headers, node_headers],
  implicit_include_directories: false,
  gnu_symbol_visibility: 'inlineshidden',
  link_with: libsrt,
  link_args: '-Wl,-z,nodelete',  # Its threads may outlast a worker that loaded it.
  dependencies: threads,
)
