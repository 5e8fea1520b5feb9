unit_tests += {
  'library': {
    'sources': files('parts_test.cpp'),
    'dependencies': declare_dependency(link_with: library_parts, dependencies: [launcher, threads]),
  },
}
