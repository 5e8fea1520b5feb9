# shellcheck shell=bash
# For the scripts that run inside a root.

step() { printf '\n== %s\n' "$*"; }
die() { echo "check-install: $*" >&2 && exit 1; }
apt_get() { DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends -o Dpkg::Use-Pty=0 "$@"; }
add_user() { useradd --create-home --shell /bin/bash user; }
as_user() { runuser --login user --command "$1"; }
