#!/usr/bin/env bash
# usage: pack.sh BUILD
# Makes BUILD/srt-sandbox-VERSION.tgz of what is built there, with the libraries that it needs, apart from libc's.
set -euo pipefail
source=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
build=$(realpath "$1")
package=$build/npm
libraries=$package/lib/srt-sandbox # By this the launcher knows the package, and keeps commands from changing it.

rm -rf "$package" "$build"/srt-sandbox-*.tgz
mkdir -p "$package"/{bin,licenses} "$libraries"
cp "$build"/{launcher/srt-launch,proxy/srt-proxy,ctl/srt-ctl} "$package/bin"
cp "$build/libsrt/node/srt.node" "$libraries"
cp "$source"/{README.md,../../LICENSE} "$package"
"$source/node_modules/.bin/tsc" --project "$source" --outDir "$package/dist"

# Node.js has loaded the C++ runtime before the addon comes to ask for it.
ldd "$build"/{launcher/srt-launch,proxy/srt-proxy,ctl/srt-ctl,libsrt/node/srt.node} | awk '$2 == "=>" { print $1, $3 }' |
  sort -u | while read -r name path; do
  [[ ! $name =~ ^lib(c|m|dl|pthread|rt|stdc\+\+|gcc_s)\.so ]] || continue
  cp --dereference "$path" "$libraries/$name"
  owner=$(dpkg-query --search "*/$name" 2>/dev/null | cut -d : -f 1 | head -n 1) || true
  [[ $name == libsrt.* ]] || cp "/usr/share/doc/$owner/copyright" "$package/licenses/$owner"
done

strip --strip-unneeded "$package"/bin/* "$libraries"/{srt.node,libsrt.*}
for file in "$package"/bin/* "$libraries"/*; do
  way=$(realpath --relative-to="$(dirname "$file")" "$libraries")
  [[ -z $(patchelf --print-needed "$file") ]] || patchelf --set-rpath "\$ORIGIN/$way" "$file"
done

cd "$package"
cp "$source/package.json" .
npm pkg delete devDependencies private
npm pkg set version="$(bin/srt-launch --version)" "cpu[0]=$(node --print process.arch)"
npm pack --silent --pack-destination "$build"
