#!/usr/bin/env bash
# usage: image.sh ROOT
# Builds the image on that Debian root. Then boots the root in a virtual machine with no network, where container.sh
# runs the image: crun does not support a host that has both versions of cgroups. check.sh runs this, as root.
set -euo pipefail
source=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
root=$1 work=$1.store bundle=$1/bundle

buildah() { command buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }

build_image() {
  local base
  base=$(buildah from scratch)
  buildah copy --quiet "$base" "$root" /
  buildah commit --quiet --rm "$base" localhost/bare-debian
  buildah build --isolation chroot --pull-never --build-arg BASE=localhost/bare-debian --tag localhost/srt-proxy \
    --file "$source/packaging/container/Containerfile" "$source"
}

# As an engine would: the image's user, command and environment, with no capability and a read-only root.
make_bundle() {
  local container
  mkdir "$bundle"
  container=$(buildah from --pull-never localhost/srt-proxy)
  cp -a "$(buildah mount "$container")" "$bundle/rootfs"
  chmod 755 "$bundle/rootfs"
  mkdir "$bundle/settings"
  echo '127.0.0.1 allowed.test refused.test' >"$bundle/hosts"
  echo '{listeners: [{name: all, address: ":3128"}],
    workloads: [{name: all, match: {}, network: {allowedDomains: [allowed.test, 127.0.0.1]}}]}' >"$bundle/settings/proxy.yaml"
  buildah inspect --type image localhost/srt-proxy | jq '.OCIv1.config as $image | {
    ociVersion: "1.0.0", root: {path: "rootfs", readonly: true},
    process: {args: ($image.Entrypoint + $image.Cmd), env: $image.Env, cwd: "/", capabilities: {}, noNewPrivileges: true,
              user: ($image.User | split(":") | {uid: (.[0] | tonumber), gid: (.[1] | tonumber)})},
    linux: {namespaces: [{type: ("pid", "mount", "ipc", "uts")}]},
    mounts: [{destination: "/proc", type: "proc", source: "proc"}, {destination: "/dev", type: "tmpfs", source: "tmpfs"},
             {destination: "/etc/srt", source: "settings", options: ["bind", "ro"]},
             {destination: "/etc/hosts", source: "hosts", options: ["bind", "ro"]}]}' >"$bundle/config.json"
}

boot() {
  mkfs.ext4 -q -d "$root" "$work/disk" 2G
  timeout 600 qemu-system-x86_64 -accel tcg -cpu max -m 1G -nic none -nographic -no-reboot \
    -drive "file=$work/disk,format=raw,if=virtio" -kernel "$root"/boot/vmlinuz-* -initrd "$root"/boot/initrd.img-* \
    -append 'root=/dev/vda rw console=ttyS0 quiet panic=-1 init=/check/container.sh' | tee "$work/console"
}

rm -rf --one-file-system "$work"
mkdir "$work"
build_image
"$source/test/install/enter.sh" "$root" sh -c 'apt-get update -qq &&
  apt-get install -qqy --no-install-recommends linux-image-cloud-amd64 crun curl iproute2 procps python3'
make_bundle
[[ $(ls "$bundle/rootfs/usr/bin") == $'srt-ctl\nsrt-proxy' && ! -e $bundle/rootfs/bin/sh ]]
echo "the image holds $(du -sm "$bundle/rootfs" | cut -f1) MiB"
boot
grep -q 'the container did its job' "$work/console"
rm -rf --one-file-system "$work"
