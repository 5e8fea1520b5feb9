#!/usr/bin/env bash
# usage: gather.sh ROOT PROGRAM...
# Fills ROOT with the programs, their libraries and their licences, the system's trusted roots and one user.
set -euo pipefail
root=$1

install -D -s -t "$root/usr/bin" "${@:2}"
install -D -m 644 -t "$root/etc/ssl/certs" /etc/ssl/certs/ca-certificates.crt
install -D -m 644 -t "$root/usr/share/doc/srt" LICENSE
echo 'srt:x:65532:65532::/:' >"$root/etc/passwd"
echo 'srt:x:65532:' >"$root/etc/group"

ldd "${@:2}" | sed -n 's|^\s.*\s\(/[^ ]*\) (.*|\1|p; s|^\s\(/[^ ]*\) (.*|\1|p' | sort -u | while read -r library; do
  install -D "$library" "$root$library"
  package=$(dpkg-query --search "*/${library##*/}" | sed -n '1s/:.*//p')
  install -D -m 644 -t "$root/usr/share/doc/$package" "/usr/share/doc/$package/copyright"
done
