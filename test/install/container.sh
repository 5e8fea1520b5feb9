#!/bin/bash
# Process 1 of the virtual machine that image.sh boots. It has the image proxy under crun.
set -euo pipefail
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
trap 'echo b >/proc/sysrq-trigger' EXIT

fetch() { curl -s --retry 60 --retry-delay 1 --retry-all-errors "$@"; }

mount -t cgroup2 none /sys/fs/cgroup
ip link set lo up
python3 -m http.server --bind 127.0.0.1 --directory /bundle/settings 8080 &>/dev/null &
crun run --bundle /bundle srt &
container=$!
fetch --fail http://127.0.0.1:9128/readyz
fetch --fail --proxy 127.0.0.1:3128 --proxytunnel http://allowed.test:8080/proxy.yaml | grep listeners
[[ $(fetch --proxy 127.0.0.1:3128 -o /dev/null -w '%{http_code}' http://refused.test:8080/) == 403 ]]
[[ $(ps -o uid= -C srt-proxy | sort -u) -eq 65532 ]]
crun kill srt TERM
wait $container
echo 'the container did its job'
sleep 1 # For the console.
