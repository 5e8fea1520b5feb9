# Claude Code can work in the working directory and commit. It holds a sentinel in place of ANTHROPIC_API_KEY.
extends: [git]
network:
  tlsTerminate: {}
  allowedDomains: ["api.anthropic.com:443"]
credentials:
  envVars:
    - {name: ANTHROPIC_API_KEY, mode: mask, injectHosts: [api.anthropic.com], stableSentinel: true}
    - {name: CLAUDE_CODE_OAUTH_TOKEN, mode: mask, injectHosts: [api.anthropic.com]}
filesystem:
  # Outside a sandbox it would run the hooks and servers that its state names, so it has a second one for in here.
  create: [~/.local/state/srt/claude]
  allowWrite: [~/.local/state/srt/claude]
  scratch: [/tmp, ~/.cache]
environment:
  set:
    CLAUDE_CONFIG_DIR: ~/.local/state/srt/claude
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"  # Updates and telemetry, which would be refused.
