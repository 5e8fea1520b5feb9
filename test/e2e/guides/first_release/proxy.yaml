# The policy of srt-proxy.service. As installed, it refuses everything.
# After an edit: sudo systemctl reload srt-proxy
# The keys are in srt-settings(5) and srt-appliance(5).

listeners:
  - name: local
    address: systemd:proxy  # srt-proxy.socket, which listens on 127.0.0.1:3128.

network:
  allowedDomains: []  # For example: ["github.com:443", "*.npmjs.org:443"]
  deniedDomains: []
  # An allowed name may not lead into a private network.
  deniedResolvedAddresses: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10, "fc00::/7"]

limits:
  drainTimeoutMs: 30000
