#!/usr/bin/env bash
# Gathers all that the container image holds: the program, its libraries, and what they read.
# Usage, on Debian 13 or later: image_root.sh PROGRAM FOLDER
set -euo pipefail
program=$1 image=$2

mkdir -p "$image"/{usr/bin,usr/lib,usr/lib64,var/lib/dpkg}
ln -s usr/lib usr/lib64 "$image"
install --strip "$program" "$image/usr/bin/serenebot"

mapfile -t libraries < <(ldd "$program" | grep -o '/[^ ]*' | sed 's|^/lib|/usr/lib|')
cp --parents --dereference --recursive "${libraries[@]}" /etc/ssl/certs/ca-certificates.crt \
  /usr/lib/locale/C.utf8 /usr/share/terminfo/x /usr/lib/os-release "$image"

# The libraries' licences, and their versions for those who scan images for known faults.
owners=$(realpath "${libraries[@]}" | xargs dpkg-query --search | grep -v ^diversion | cut -d: -f1)
mapfile -t packages < <(sort -u <<<"$owners")
dpkg-query --status "${packages[@]}" >"$image/var/lib/dpkg/status"
for package in "${packages[@]}"; do
  install -D -m 644 "/usr/share/doc/$package/copyright" "$image/usr/share/doc/$package/copyright"
done

echo 'serenebot:x:65532:65532::/serenebot-data:/nonexistent' >"$image/etc/passwd"
echo 'serenebot:x:65532:' >"$image/etc/group"
