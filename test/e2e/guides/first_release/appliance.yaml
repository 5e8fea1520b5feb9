listeners:
  - name: direct
    address: 0.0.0.0:3128
  - name: balanced
    address: 0.0.0.0:3129
    proxyProtocol: {from: [10.0.0.2]}

network:  # These denies bind every workload.
  deniedDomains: ["*:22", "*:25"]
  deniedResolvedAddresses: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10, "fc00::/7"]

limits:
  drainDelayMs: 3000
  drainTimeoutMs: 30000

workloads:
  - name: ci
    match: {sources: [10.1.0.0/16]}
    network:
      allowedDomains: ["github.com:443", "*.npmjs.org:443"]
    limits: {connections: 2000}

  - name: agents
    match:  # Replace this with a hash from `srt-proxy password`; no password has this one.
      passwordHash: sha256:0000000000000000000000000000000000000000000000000000000000000000
    mode: report
