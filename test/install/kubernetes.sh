#!/usr/bin/env bash
# usage: kubernetes.sh PROGRAMS SRT_PROXY
# Follows the guide's steps against a real kube-apiserver, with no node. Then runs the proxy on what the server holds,
# and logs in with a token that the server issued. `./dev check-container` runs this in namespaces of its own.
set -euo pipefail
source=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
PATH=$(realpath "$1"):$(dirname "$(realpath "$2")"):$PATH
mount -t tmpfs none /mnt
cd /mnt
export HOME=/mnt KUBECONFIG=/mnt/kubeconfig
unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY

start_server() {
  ip link set lo up
  openssl genrsa -out accounts.key 2048
  echo made-up,admin,1,system:masters >tokens.csv
  etcd &>etcd.log &
  kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=. --bind-address=127.0.0.1 \
    --advertise-address=192.0.2.1 --service-cluster-ip-range=10.96.0.0/16 --token-auth-file=tokens.csv \
    --authorization-mode=RBAC --service-account-issuer=https://kubernetes.default.svc.cluster.local \
    --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key &>server.log &
  curl -fsk --retry 60 --retry-delay 1 --retry-all-errors -H 'Authorization: Bearer made-up' https://127.0.0.1:6443/readyz
  kubectl config set-cluster own --server=https://127.0.0.1:6443 --certificate-authority=apiserver.crt
  kubectl config set-credentials admin --token=made-up
  kubectl config set-context own --cluster=own --user=admin
  kubectl config use-context own
  kubectl version
}

# A warning, as from pod security, fails it.
follow_guide() {
  # shellcheck disable=SC2317 # The guide's commands call it.
  kubectl() { command kubectl --warnings-as-errors "$@"; }
  ln -s "$source/packaging" .
  # shellcheck disable=SC2016 # They are Markdown's.
  eval "$(sed -n '/^### Kubernetes/,/^##* [^K]/p' "$source/docs/appliance.md" | sed -n '/^```sh$/,/^```$/{/^```/!p}')"
}

# As the kubelet would project them.
run_proxy() {
  local name arguments
  mkdir projected
  for name in proxy.yaml jwks.json tls.crt tls.key; do
    kubectl -n srt get configmaps,secrets -o json |
      jq -r --arg name $name '.items[] | .kind as $kind | .data[$name] // empty | if $kind == "Secret" then @base64d else . end' |
      sed 's|/etc/srt|/mnt/projected|g' >projected/$name
  done
  mapfile -t arguments < <(kubectl -n srt get deployment srt-proxy -o json | jq -r '.spec.template.spec.containers[0].args[]')
  srt-proxy "${arguments[@]/\/etc\/srt//mnt/projected}" &
  curl -fs --retry 9 --retry-delay 1 --retry-all-errors http://127.0.0.1:9128/readyz
}

status_with() {
  curl -s -o fetched.pem -w '%{http_code}' --proxy "http://pod:$(kubectl create token "$@")@127.0.0.1:3128" \
    http://ca.srt.internal/ca.pem
}

start_server
follow_guide
run_proxy
[[ $(status_with -n agents agent --audience srt-proxy) == 200 ]]
cmp fetched.pem ca.pem
[[ $(status_with -n agents agent) == 407 ]]
kubectl -n srt create serviceaccount other
[[ $(status_with -n srt other --audience srt-proxy) == 407 ]]
echo "check-container: kubernetes passed" >&2
