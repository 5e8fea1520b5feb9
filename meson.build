project(
  'srt',
  'c',
  'cpp',
  version: '2.0.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=none',
    'optimization=2',
    'debug=false',
    'warning_level=2',
    'b_pie=true',
    # Most of a file's time goes on the standard library, so many are compiled as one. Private names must therefore be
    # unique within a target.
    'unity=on',
    'unity_size=32',
  ],
)

cpp = meson.get_compiler('cpp')

hardening = ['-D_GLIBCXX_ASSERTIONS', '-fstack-protector-strong', '-fstack-clash-protection']
if get_option('optimization') != '0' and get_option('b_sanitize') == 'none'
  hardening += ['-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=3']
endif
if host_machine.cpu_family() == 'x86_64'
  hardening += '-fcf-protection'
endif
add_project_arguments(hardening, '-ffunction-sections', '-fdata-sections', '-fno-plt', language: ['c', 'cpp'])
add_project_link_arguments('-Wl,-z,relro,-z,now,-z,noexecstack,--gc-sections', language: ['c', 'cpp'])
add_project_arguments(
  '-std=c++23',  # Meson 1.0 has no name for it.
  '-Wconversion',
  '-Wno-sign-conversion',
  '-Wformat=2',
  '-Wimplicit-fallthrough',
  '-Wno-missing-field-initializers',
  cpp.get_supported_arguments(
    '-Wshadow=local',
    '-Wno-restrict',  # g++ 12 sees overlaps in std::string that are not there.
    '-Wno-subobject-linkage',  # It takes the sources of a unity build for headers.
  ),
  language: 'cpp',
)

fmt = dependency('fmt').partial_dependency(compile_args: true, includes: true)
nlohmann_json = dependency('nlohmann_json')

# With no dynamic loader to wait for, a launch takes half the time. That needs an archive of each of its libraries and
# of the C and C++ ones, which not every distribution has. The sanitizers need the loader.
archives = [cpp.find_library('unistring', static: true, required: false)]
foreach name : ['libmd', 'libpcre2-8', 'libseccomp', 'yaml-cpp']
  archives += dependency(name, static: true)
endforeach
link_statically = get_option('b_sanitize') == 'none' and archives[0].found() and cpp.links(
  'int main() {}',
  args: ['-fPIE', '-static-pie'],
  dependencies: archives,
  name: 'a static launcher',
)
libmd = dependency('libmd', static: link_statically)
pcre2 = dependency('libpcre2-8', static: link_statically)
seccomp = dependency('libseccomp', static: link_statically)
unistring = cpp.find_library('unistring', has_headers: 'unistr.h', static: link_statically)
yaml_cpp = dependency('yaml-cpp', static: link_statically)

brotli = dependency('libbrotlidec')
cares = dependency('libcares')
libuv = dependency('libuv', version: '>=1.44.2')
llhttp = dependency('libllhttp', fallback: ['llhttp', 'llhttp'])
nghttp2 = dependency('libnghttp2')
openssl = dependency('openssl', version: '>=3.0')
prometheus = dependency('prometheus-cpp-core')
threads = dependency('threads')
zlib = dependency('zlib')

root = include_directories('.')

subdir('base')
subdir('policy')
subdir('control')
subdir('certs')
subdir('decider')
subdir('proxy')
subdir('ctl')
subdir('launcher')
subdir('libsrt')
subdir('man')
subdir('packaging')
if get_option('tests')
  subdir('test/fuzz')
  subdir('test/unit')
  subdir('test/e2e/library')
endif
