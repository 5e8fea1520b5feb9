# Hides the usual keys, tokens and browser profiles, and the variables that look like secrets. It grants nothing.
filesystem:
  denyRead:
    # Keys
    - ~/.ssh
    - ~/.gnupg
    - ~/.password-store
    - ~/.local/share/keyrings
    - ~/.local/share/kwalletd
    # Clouds and clusters
    - ~/.aws
    - ~/.azure
    - ~/.config/gcloud
    - ~/.kube
    - ~/.docker/config.json
    - ~/.config/containers/auth.json
    - ~/.terraform.d/credentials.tfrc.json
    - ~/.vault-token
    # Forges and registries
    - ~/.netrc
    - ~/.git-credentials
    - ~/.config/git/credentials
    - ~/.config/gh
    - ~/.config/glab-cli
    - ~/.npmrc
    - ~/.yarnrc.yml
    - ~/.pypirc
    - ~/.cargo/credentials
    - ~/.cargo/credentials.toml
    - ~/.gem/credentials
    - ~/.m2/settings.xml
    - ~/.gradle/gradle.properties
    # Models and databases
    - ~/.claude.json
    - ~/.claude.json.backup
    - ~/.claude/backups
    - ~/.claude/.credentials.json
    - ~/.codex/auth.json
    - ~/.cache/huggingface/token
    - ~/.cache/huggingface/stored_tokens
    - ~/.pgpass
    - ~/.my.cnf
    # Browsers and mail
    - ~/.mozilla
    - ~/.thunderbird
    - ~/.config/google-chrome
    - ~/.config/chromium
    - ~/.config/microsoft-edge
    - ~/.config/BraveSoftware
    - ~/snap/firefox
    - ~/snap/chromium
    # What was typed into a shell
    - ~/.bash_history
    - ~/.zsh_history
environment:
  deny: ["*TOKEN", "*_TOKEN_*", "*SECRET*", "*PASSWORD*", "*PASSWD*", "*_PASS", "*PASSPHRASE*", "*CREDENTIAL*", "*_KEY",
         "*APIKEY*", "*API_KEY*", "*ACCESS_KEY*", "*_AUTH", "*_PAT", DATABASE_URL, SSH_AUTH_SOCK]
