#!/usr/bin/env bash
# The tour that `./dev demo` gives. It uses loopback only, and fails if a step does not end as it says.
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
policy=$root/docs/examples/policy.yaml
PATH=$root/build/proxy:$root/build/launcher:$PATH
unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY

scratch=$(mktemp -d)
clean_up() {
  for job in $(jobs -pr); do kill "$job"; done
  wait
  rm -rf "$scratch"
}
trap clean_up EXIT

die() { echo "demo: $*" >&2 && exit 1; }
step() { printf '\n== %s\n' "$*"; }

# Prints a command as one would type it, then runs it.
show() {
  echo "\$ $*"
  "$@"
}

# Waits up to ten seconds for a line of the log to match, and prints the pattern's group.
await() {
  local log=$1 pattern=$2
  for _ in {1..100}; do
    sed -nE "s/$pattern/\1/p" "$log" | grep . && return
    sleep 0.1
  done
  die "a server did not start: $(cat "$log")"
}

cd "$scratch"
mkdir project site
touch origin.log proxy.log
echo 'Hello from the origin.' >site/index.html
python3 -u -m http.server --bind 127.0.0.1 --directory site 0 &>origin.log &
origin=localhost:$(await origin.log '^Serving HTTP .* port ([0-9]+) .*')

step "The policy, $policy"
cat "$policy"

step 'Starting the proxy'
serve=(srt-proxy --settings "$policy" --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0)
echo "\$ ${serve[*]} &"
"${serve[@]}" 2>proxy.log &
proxy=$(await proxy.log '^srt proxy: serving (.*)')
metrics=$(await proxy.log '^srt proxy: metrics on (.*)')
cat proxy.log

step 'An allowed request'
show curl -sSf --proxy "$proxy" "http://$origin/"

step 'A refused request'
show curl -sSi --proxy "$proxy" http://unlisted.test/ | tee refusal
echo
grep -q '^HTTP/1.1 403' refusal || die 'the request was not refused'

step 'In the sandbox, a write to the working directory'
cd project
show srt-launch --settings "$policy" -- touch notes.txt
show ls notes.txt

step 'In the sandbox, a refused write outside it'
if show srt-launch --settings "$policy" -- touch ../site/defaced.html; then die 'the write was not refused'; fi

step "The proxy's decisions, from its metrics"
echo "\$ curl -sSf http://$metrics/metrics | grep ^srt_proxy_decisions_total"
curl -sSf "http://$metrics/metrics" | grep ^srt_proxy_decisions_total | grep -v ' 0$'

step 'Now a command of your own'
cat <<END
Copy the policy, list your hosts in it, and run anything behind it:

  $root/build/launcher/srt-launch --settings $policy -- curl https://example.com/

Or serve other programs, over HTTP and SOCKS5 on one port:

  $root/build/proxy/srt-proxy --settings $policy --listen 127.0.0.1:3128
END
