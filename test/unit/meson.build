cpp.has_header('doctest/doctest.h', required: true)
doctest_main = static_library('doctest_main', 'main.cpp', override_options: 'optimization=0', cpp_args: '-U_FORTIFY_SOURCE', build_by_default: false)

# Each folder adds `name: {'sources': ..., 'dependencies': ...}`.
unit_tests = {'fuzz': fuzz_replay}
subdir('base')
subdir('policy')
subdir('decider')
subdir('certs')
subdir('proxy')
subdir('launcher')
subdir('library')

foreach name, parts : unit_tests
  program = executable(
    name + '_test',
    parts['sources'],
    dependencies: parts['dependencies'],
    link_with: doctest_main,
    # Tests compile three times as fast without the optimiser.
    override_options: 'optimization=0',
    cpp_args: ['-U_FORTIFY_SOURCE', '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS'],
    build_by_default: false,
  )
  test(name, program)
endforeach
