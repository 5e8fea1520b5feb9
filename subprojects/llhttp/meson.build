# Debian 12 has llhttp only as sources, in a package that depends on Node.js. `./dev` unpacks it without installing it.
project('llhttp', 'c', version: '8.1.0', default_options: ['warning_level=0', 'werror=false'])

share = get_option('prefix_dir') / 'share'
if not import('fs').exists(share / 'llhttp/llhttp.c')
  error('no llhttp sources in ' + share + ': run ./dev build, or set -Dllhttp:prefix_dir')
endif

headers = include_directories(share / 'include/llhttp', is_system: true)
strict = '-DLLHTTP_STRICT_MODE=1'
library = static_library(
  'llhttp',
  share / 'llhttp/llhttp.c',
  share / 'llhttp/api.c',
  share / 'llhttp/http.c',
  c_args: [strict, '-fstack-protector-strong'],
  include_directories: headers,
  override_options: 'unity=off',
)
llhttp = declare_dependency(link_with: library, include_directories: headers, compile_args: strict)
