#!/usr/bin/env bash
# What an ordinary user does with the installed package. It expects a network of its own, with only loopback.
set -euo pipefail
# shellcheck source=/dev/null
source /check/common.sh

# expect TEXT COMMAND...: whether or not the command succeeds, it prints TEXT.
expect() {
  local output
  echo "\$ ${*:2}"
  output=$("${@:2}" 2>&1) || true
  [[ $output == *"$1"* ]] || die "expected \"$1\", but it printed: $output"
}

await() { curl -sS --retry 20 --retry-delay 1 --retry-connrefused --output /dev/null "$1" 2>/dev/null; }

((EUID != 0)) || die 'this must not run as root'
stop_jobs() { for job in $(jobs -pr); do kill "$job"; done; }
trap stop_jobs EXIT
mkdir site project
echo hello >site/index.html
python3 -m http.server --bind 127.0.0.1 --directory site 8000 &>/dev/null &
await http://127.0.0.1:8000/
cat >policy.yaml <<END
network: {allowedDomains: ["localhost:8000"], deniedDomains: []}
filesystem: {allowWrite: [.], denyWrite: [], denyRead: []}
END
cd project

fetch=(curl -sSf --noproxy '')
for launcher in srt-launch srt; do
  sandbox=("$launcher" --settings ../policy.yaml --)
  expect hello "${sandbox[@]}" "${fetch[@]}" http://localhost:8000/
  expect 403 "${sandbox[@]}" "${fetch[@]}" http://127.0.0.1:8000/
  expect written "${sandbox[@]}" sh -c 'echo written >notes && cat notes'
  expect 'Read-only file system' "${sandbox[@]}" touch ../site/defaced
done
[[ -f notes && ! -e ../site/defaced ]] || die 'the host does not see what the sandbox was told'

srt-proxy --settings ../policy.yaml --listen 127.0.0.1:3128 --metrics-listen 127.0.0.1:9128 &
await http://127.0.0.1:9128/readyz
expect hello "${fetch[@]}" --proxy http://127.0.0.1:3128 http://localhost:8000/
expect hello "${fetch[@]}" --proxy socks5h://127.0.0.1:3128 http://localhost:8000/
expect 403 "${fetch[@]}" --proxy http://127.0.0.1:3128 http://127.0.0.1:8000/

expect 'srt-launch(1)' man srt
for page in srt-{launch,proxy,settings,appliance,audit,control,decider,library,metrics}; do
  expect NAME man "$page"
done
