subdir('include')

library_parts = static_library(
  'library',
  'anchors.cpp',
  'callback_pool.cpp',
  'command.cpp',
  'config.cpp',
  'history.cpp',
  'journal.cpp',
  'manager.cpp',
  'open_replies.cpp',
  'overrides.cpp',
  'private_directory.cpp',
  'programs.cpp',
  'proxy_channel.cpp',
  'proxy_setup.cpp',
  'questions.cpp',
  'roster.cpp',
  'session.cpp',
  'subprocess.cpp',
  'terms.cpp',
  'violations.cpp',
  cpp_args: [
    '-DSRT_BINDIR="@0@"'.format(get_option('prefix') / get_option('bindir')),
    '-DSRT_LIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
  ],
  include_directories: public_headers,
  implicit_include_directories: false,
  gnu_symbol_visibility: 'inlineshidden',
  dependencies: [launcher, threads],
)

# The archives that the programs use need not be position-independent. These come first, so those go unused.
shared_dependencies = [cpp.find_library('unistring', static: false)]
foreach name : ['libmd', 'libpcre2-8', 'yaml-cpp']
  shared_dependencies += dependency(name, static: false)
endforeach

libsrt = shared_library(
  'srt',
  objects: library_parts.extract_all_objects(recursive: false),
  dependencies: [shared_dependencies, launcher_linux, threads],
  link_args: [
    '-Wl,--exclude-libs,ALL,--version-script,' + meson.current_source_dir() / 'exports.map',
    '-Wl,-z,nodelete',  # A callback may outlast its manager.
  ],
  link_depends: 'exports.map',
  version: '1.1.0',
  install: true,
)

# The loader does not search a prefix of the user's choosing.
run_path = get_option('prefix') == '/usr' ? [] : ['-Wl,-rpath,${libdir}']
foreach name : ['srt', 'libsrt']
  import('pkgconfig').generate(
    filebase: name,
    name: name,
    description: 'Runs commands in sandboxes that share one egress proxy',
    libraries: ['-L${libdir}', '-lsrt', '-pthread', run_path],
    extra_cflags: '-pthread',
  )
endforeach

if get_option('node')
  subdir('node')
endif
