#!/usr/bin/env bash
# In a bare root: the package installs, serves an ordinary user, gets along with its neighbours, and purges.
set -euo pipefail
# shellcheck source=/dev/null
source /check/common.sh

profile=/etc/apparmor.d/srt-launch
settings=/etc/srt/proxy.yaml

step 'Its own dependencies are enough'
apt_get update
apt_get install /check/srt.deb >/dev/null
add_user
as_user "srt --version && srt-proxy check $settings && srt-launch --doctor && srt-launch true"
library=$(ldconfig --print-cache | awk '$1 == "libsrt.so.1" { print $NF }')
[[ -n $library ]] || die 'the loader does not know libsrt.so.1'
if ldd -r "$library" | grep -E 'not found|undefined'; then die 'the library lacks a dependency'; fi

step 'The service is not enabled'
if find /etc/systemd -name 'srt-proxy.*' | grep .; then die 'it is enabled'; fi

step "The video library of the same name, which FFmpeg uses, installs beside it"
apt_get install --no-remove libsrt1.5-gnutls libsrt1.5-openssl srt-tools python3-srt >/dev/null

step 'An ordinary user does the main job'
apt_get install curl iproute2 man-db python3 >/dev/null
unshare --net sh -c 'ip link set lo up && runuser --login user --command /check/main_job.sh'

step 'The units are sound'
apt_get install systemd >/dev/null
complaints=$(systemd-analyze verify srt-proxy.service srt-proxy.socket 2>&1) || die "$complaints"
[[ -z $complaints ]] || die "$complaints"

step 'AppArmor gets the profile only if it can read it'
apt_get install apparmor >/dev/null
[[ ! -L $profile ]] || die 'AppArmor 3 was given a profile that it cannot read'
touch /etc/apparmor.d/abi/4.0 # As a later AppArmor would.
dpkg-trigger --by-package apparmor --no-await /etc/apparmor.d/abi
dpkg --triggers-only --pending
grep -F '"/usr/bin/srt-launch"' $profile

step 'An edited configuration outlives an upgrade and a removal'
echo '# Edited.' >>$settings
apt_get install --reinstall /check/srt.deb >/dev/null
apt_get remove srt-sandbox >/dev/null
grep Edited $settings

step 'A purge leaves nothing'
apt_get purge srt-sandbox >/dev/null
if find / -xdev \( -path /check -o -path /home -o -path /var/cache/man \) -prune -o \
  \( -name srt -o -name 'srt-launch*' -o -name 'srt-proxy*' -o -name 'srt-sandbox*' -o -name libsrt.so.1 \) -print |
  grep .; then die 'those files were left'; fi
