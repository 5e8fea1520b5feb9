# cargo can fetch crates from crates.io and build, and cannot publish.
extends: [secrets]
network:
  tlsTerminate: {}
  allowRead: ["index.crates.io:443", "static.crates.io:443"]
filesystem:
  allowWrite: [.]
  scratch: [/tmp, ~/.cargo]
