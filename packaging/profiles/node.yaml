# npm, npx, pnpm and yarn can install from the public registry, and cannot publish.
extends: [secrets]
network:
  tlsTerminate: {}
  allowRead: ["registry.npmjs.org:443", "registry.yarnpkg.com:443"]
  allowWrite: ["registry.npmjs.org:443/-/npm/v1/security"]  # npm audit
filesystem:
  allowWrite: [.]
  scratch: [/tmp, ~/.cache, ~/.npm, ~/.yarn/berry, ~/.local/share/pnpm]
environment:
  set:
    HUSKY: "0"  # It would fail each install, since it rewrites the host's hooks. They then do not run in here.
    npm_config_cafile: /dev/srt-ca-bundle.pem  # One in npm's own configuration would not have the proxy's CA.
    pnpm_config_store_dir: ~/.local/share/pnpm/store  # It would otherwise make a store in the project.
