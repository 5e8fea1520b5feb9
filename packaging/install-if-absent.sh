#!/bin/sh
# usage: install-if-absent.sh SOURCE TARGET
# Meson overwrites what it installs, and an operator's policy must outlive an upgrade.
set -eu

target=${DESTDIR-}$2
if [ -e "$target" ] || [ -L "$target" ]; then
  echo "Keeping $target"
else
  echo "Installing $1 to $target"
  install -D -m 644 "$1" "$target"
fi
