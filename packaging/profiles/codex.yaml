# Codex can work in the working directory and commit. It holds a sentinel in place of the API key.
# Give it --sandbox danger-full-access: it cannot make a sandbox of its own inside this one.
extends: [git]
network:
  tlsTerminate: {}
  allowedDomains: ["api.openai.com:443"]
credentials:
  envVars:
    - {name: CODEX_API_KEY, mode: mask, injectHosts: [api.openai.com]}
    - {name: OPENAI_API_KEY, mode: mask, injectHosts: [api.openai.com], stableSentinel: true}  # codex login stores it.
filesystem:
  # Outside a sandbox it would run the hooks and servers that its state names, so it has a second one for in here.
  create: [~/.local/state/srt/codex]
  allowWrite: [~/.local/state/srt/codex]
  scratch: [/tmp, ~/.cache]
environment:
  set:
    CODEX_HOME: ~/.local/state/srt/codex
