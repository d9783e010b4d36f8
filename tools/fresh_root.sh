#!/usr/bin/env bash
# Tries the README's commands and the package in a fresh root of each named Debian release.
# Usage, as root: fresh_root.sh RELEASE...
set -euo pipefail

source=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
roots=$source/build-roots

# Runs a command in the root's copy of the source. Its mounts and processes end with it. Unlike
# chroot, pivot_root lets the tests make namespaces of their own.
inside() {
  local root=$roots/$1
  shift
  # shellcheck disable=SC2016 # the inner shell expands them
  unshare --mount --pid --fork --kill-child bash -euc '
    root=$1 source=$2
    shift 2
    mount --bind "$root" "$root"
    cd "$root"
    mount -t proc proc proc
    mount --rbind /dev dev
    mount --rbind /sys sys
    mount --bind ../shared srv
    pivot_root . mnt
    umount --lazy /mnt
    cd "$source"
    env -i HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin CCACHE_DIR=/srv/ccache \
      SERENE_WERROR="${SERENE_WERROR:-}" "$@" || exit' inside "$root" "$source" "$@"
}

make_root() {
  local root=$roots/$1
  rm -rf --one-file-system "$root"
  mkdir -p "$root$source" "$roots/shared"
  debootstrap --variant=minbase "$1" "$root" >"$root.log" || { tail "$root.log"; exit 1; }
  # The root reaches the package servers as this machine does.
  cp --dereference /etc/hosts /etc/resolv.conf "$root/etc"
  apt-config dump | sed -n '/^Acquire::\(https\?::\|Check-\)/p' >"$root/etc/apt/apt.conf.d/90host"
  git -c safe.directory="$source" -C "$source" ls-files -z --cached --others --exclude-standard |
    tar -C "$source" --null --files-from - --ignore-failed-read -c | tar -C "$root$source" -x
}

for release; do
  [[ $release =~ ^[a-z]+$ && -e /usr/share/debootstrap/scripts/$release ]] ||
    { echo "There is no Debian release \"$release\"; try bookworm or trixie." >&2; exit 2; }
done

for release; do
  echo "== $release"
  make_root "$release"
  inside "$release" ./dev run
  inside "$release" ./dev test
  inside "$release" ./dev package
  inside "$release" sh -c 'apt-get install -y -qq ./build/serenebot_*.deb'
  inside "$release" python3 -B tests/systems/stores.py write "/srv/stores/$release"
done

# The roots of earlier runs count too, so the releases may be tried one at a time.
for store in "$roots"/shared/stores/*; do
  release=${store##*/}
  [[ -x $roots/$release/usr/bin/serenebot ]] || continue
  echo "== $release opens every release's store"
  inside "$release" sh -c 'python3 -B tests/systems/stores.py read /srv/stores/*'
done
