listeners:
  - name: direct
    address: 0.0.0.0:3128
  - name: balanced
    address: 0.0.0.0:3129
    proxyProtocol: {from: [10.0.0.2]}

network:  # These denies bind every workload.
  deniedDomains: ["*:22", "*:25"]

limits:
  drainDelayMs: 3000
  drainTimeoutMs: 30000

workloads:
  - name: ci
    match: {sources: [10.1.0.0/16]}
    network:
      allowedDomains: ["github.com:443", "*.npmjs.org:443", "cache.example.com:443"]
      allowedResolvedAddresses:  # No other name may lead into a private range.
        cache.example.com: [10.2.0.0/24]
    limits: {connections: 2000}

  - name: agents
    match:  # Replace this with a hash from `srt-proxy password`; no password has this one.
      passwordHash: sha256:0000000000000000000000000000000000000000000000000000000000000000
    mode: report
