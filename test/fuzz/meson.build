fuzz_targets = files('fleet.cpp', 'git_config.cpp', 'git_index.cpp', 'hiding.cpp', 'policy.cpp', 'wire.cpp')

fuzz_replay = {
  'sources': [fuzz_targets, files('replay_test.cpp')],
  'dependencies': [proxy, launcher, declare_dependency(compile_args: '-DSRT_CORPUS="@0@"'.format(meson.current_source_dir() / 'corpus'))],
}

# The rest of the build must be instrumented too, as `./dev fuzz` has it.
executable(
  'fuzzer',
  fuzz_targets,
  'fuzzer.cpp',
  dependencies: [proxy, launcher],
  link_args: '-fsanitize=fuzzer',
  build_by_default: false,
)
