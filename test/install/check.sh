#!/usr/bin/env bash
# usage: check.sh WORK DEB PART...
# Runs each part, clone, package or image, on a fresh copy of a bare Debian 12 root. `./dev` runs this as root.
# The bare root stays in WORK for the next time, and so does the root of a part that fails.
set -euo pipefail
umask 022

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
work=$(realpath "$1") deb=$2 parts=("${@:3}")

say() { echo "check-install: $*" >&2; }
die() { say "$@" && exit 1; }

# We mount only in private namespaces, and nothing of the host's. This guards against a mount made by hand.
remove() {
  local mounts
  mounts=$(findmnt --list --noheadings --output TARGET)
  [[ $'\n'$mounts != *$'\n'"$1"* ]] || die "something is mounted in $1; unmount it first"
  rm -rf --one-file-system "$1"
}

host_mirror() {
  # shellcheck disable=SC2016 # apt expands it.
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# How the host's apt reaches its mirror.
host_apt_settings() {
  apt-config dump --no-empty Acquire::{http,https}::Proxy Acquire::{Check-Date,Check-Valid-Until}
  [[ -z ${http_proxy-} ]] || echo "Acquire::http::Proxy \"$http_proxy\";"
}

make_bare_root() {
  local mirror=${SRT_MIRROR:-$(host_mirror)} proxy=${http_proxy-}
  [[ -n $mirror ]] || die "apt knows no Debian mirror here; set SRT_MIRROR to the URL of one"
  [[ -n $proxy ]] || eval "$(apt-config shell proxy Acquire::http::Proxy)"
  say "making a bare root; the log is $work/debootstrap.log"
  remove "$work/unfinished"
  http_proxy=$proxy unshare --mount --pid --kill-child \
    debootstrap --variant=minbase --force-check-gpg bookworm "$work/unfinished" "$mirror" &>"$work/debootstrap.log" ||
    die "debootstrap failed: $(tail -n 5 "$work/debootstrap.log")"
  mv "$work/unfinished" "$work/bare"
}

copy_bare_root() {
  local root=$1
  remove "$root"
  cp -a "$work/bare" "$root"
  cp --remove-destination /etc/hosts /etc/resolv.conf "$root/etc/"
  host_apt_settings >"$root/etc/apt/apt.conf.d/90host"
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d" # No package may start a daemon.
  install -D -t "$root/check" "$here"/*.sh
}

# Puts what a part starts from into its root.
supply() {
  case $1 in
    clone)
      git clone --quiet --bare --no-local "$here/../.." "$2/srv/srt.git"
      cp -r --parents /usr/local/share/ca-certificates "$2" # For a network that inspects TLS on the way to npm.
      ;;
    package) install -m 644 "$deb" "$2/check/srt.deb" ;;
  esac
}

[[ -d $work/bare ]] || make_bare_root
for part in "${parts[@]}"; do
  root=$work/$part
  copy_bare_root "$root"
  supply "$part" "$root"
  command=("$here/enter.sh" "$root" "/check/$part.sh")
  [[ $part != image ]] || command=("$here/image.sh" "$root")
  "${command[@]}" </dev/null ||
    die "$part failed; look around with: sudo $here/enter.sh $root bash"
  remove "$root"
  say "$part passed"
done
