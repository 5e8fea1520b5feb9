#!/usr/bin/env bash
# usage: enter.sh ROOT COMMAND...
# Runs a command with ROOT as /. It pivots, because the kernel refuses user namespaces in a chroot.
# Nothing of the host's is mounted there, and every mount and process ends with the command.
set -euo pipefail
PATH=/usr/sbin:/usr/bin:/sbin:/bin

if (($$ != 1)) || [[ ! -v SRT_UNSHARED ]]; then
  SRT_UNSHARED=1 exec unshare --mount --propagation private --pid --ipc --uts --kill-child "$BASH" "$0" "$@"
fi

root=$(realpath -e "$1")
mount --bind "$root" "$root"
cd "$root"
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t tmpfs -o mode=755 tmpfs dev
cp -a /dev/{null,zero,full,random,urandom,tty,fuse,fd,stdin,stdout,stderr} dev/
mkdir dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
mount -t tmpfs tmpfs dev/shm
ln -s pts/ptmx dev/ptmx

pivot_root . mnt
umount --lazy /mnt
hostname localhost

# Not by exec: this shell is process 1, and reaps the orphans.
env -i --default-signal PATH="$PATH" HOME=/root TERM="${TERM-dumb}" LANG=C.UTF-8 "${@:2}" || exit
