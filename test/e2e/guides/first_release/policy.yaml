# One file serves both programs. srt-proxy enforces `network`; srt-launch enforces all of it.
network:
  allowedDomains: # Every other host is refused.
    - localhost # The demo's own web server.
    - example.com
    - "*.example.com:443"
  deniedDomains:
    - uploads.example.com

filesystem:
  allowWrite: # Everything else is read-only.
    - .
  denyWrite: []
  denyRead:
    - ~/.ssh
