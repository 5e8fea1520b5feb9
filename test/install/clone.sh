#!/usr/bin/env bash
# In a bare root: someone who has only git and sudo clones the project, and types the README's two commands.
set -euo pipefail
# shellcheck source=/dev/null
source /check/common.sh

step 'Cloning'
apt_get update
apt_get install git sudo >/dev/null
add_user
echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user
chown -R user /srv/srt.git
as_user 'git clone --quiet file:///srv/srt.git srt'

mapfile -t commands < <(grep -m 2 '^\./dev ' /home/user/srt/README.md)
((${#commands[@]} == 2)) || die 'the README does not give two ./dev commands'
for command in "${commands[@]}"; do
  step "$command"
  as_user "cd srt && $command"
done

step 'They left the clone clean'
changes=$(as_user 'git -C srt status --short')
[[ -z $changes ]] || die "git sees changes: $changes"
as_user 'rm -r srt' || die 'the user cannot remove what they made'
