executable(
  'driver',
  'driver.cpp',
  include_directories: public_headers,
  link_with: libsrt,
  dependencies: [base, threads],
  override_options: 'optimization=0',
  cpp_args: '-U_FORTIFY_SOURCE',
)

# The tests build it as a user would. This tells the linter how.
executable('embed', '../../../docs/examples/embed.cpp', include_directories: public_headers, link_with: libsrt, build_by_default: false)
