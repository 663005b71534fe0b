#!/bin/sh
# Unpacks the kernel of Debian's cloud image to the given path, and installs nothing.
set -eu

target=$1
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
package=$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
(cd "$dir" && apt-get -qq download "$package" && dpkg-deb --fsys-tarfile ./*.deb | tar -x ./boot)
mkdir -p "$(dirname "$target")"
cp "$dir"/boot/vmlinuz-* "$target"
