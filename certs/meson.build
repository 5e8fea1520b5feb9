certs_library = static_library(
  'certs',
  'authority.cpp',
  'digest.cpp',
  'issue.cpp',
  'key_pair.cpp',
  'key_set.cpp',
  'openssl.cpp',
  'pem.cpp',
  'root_sources.cpp',
  'roots.cpp',
  dependencies: [policy, openssl],
)
certs = declare_dependency(link_with: certs_library, dependencies: [policy, openssl])
