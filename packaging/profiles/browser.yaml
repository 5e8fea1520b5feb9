# Chromium and Chrome start with an empty profile, and keep nothing. Allow the sites yourself.
# Give them --no-sandbox: they cannot make a sandbox of their own inside this one.
extends: [secrets]
filesystem:
  allowWrite: [.]
  scratch: [/tmp, ~/.cache, ~/.pki, ~/.local/share/pki]
environment:
  set:
    CHROME_CONFIG_HOME: /tmp/srt-browser  # Your own profile stays hidden.
