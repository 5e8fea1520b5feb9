# go can fetch modules from the public proxy, and build.
extends: [secrets]
network:
  tlsTerminate: {}
  allowRead:
    - proxy.golang.org:443
    - sum.golang.org:443
    - storage.googleapis.com:443/proxy-golang-org-prod  # The proxy sends large modules from here.
filesystem:
  allowWrite: [.]
  scratch: [/tmp, ~/.cache, ~/go/pkg]
