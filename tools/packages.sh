# shellcheck shell=bash disable=SC2034 # ./dev uses the lists
# What ./dev installs, and how. Debian 12, Debian 13 and Ubuntu 24.04 share these names.

# g++ 12 miscompiles coroutines, and Clang 14 cannot read the standard library's ranges.
clang=19

build_packages=(
  ca-certificates
  ccache
  "clang-$clang"
  cmake
  libbrotli-dev
  libc-ares-dev
  libcaf-dev
  libcurl4-openssl-dev
  libedit-dev
  'libexpat1-dev>=2.5.0-1+deb12u2' # earlier ones overflow the stack on a chain of entities
  libexpected-dev
  libfmt-dev
  libgumbo-dev
  libicu-dev
  libidn2-dev
  libjemalloc-dev
  libmicrohttpd-dev
  libpsl-dev
  librocksdb-dev
  libseccomp-dev
  libsodium-dev
  libspdlog-dev
  libssl-dev
  libtomlplusplus-dev
  libxxhash-dev
  libzstd-dev
  mold
  ninja-build
  nlohmann-json3-dev
  pkg-config
  python3
  zlib1g-dev
)
test_packages=(
  dpkg-dev
  etcd-client
  etcd-server
  file
  iproute2
  libfaketime
  libgmock-dev
  libgtest-dev
  man-db
  mount
  newsboat
  nginx-light
  nodejs
  openssl
  prometheus
  python3-jsonschema
  python3-yaml
  shellcheck
  systemd
  util-linux
)
# Ubuntu has Chromium only as a snap. Without a browser, the tests that need one are skipped.
grep -qs '^ID.*ubuntu' /etc/os-release || test_packages+=(chromium chromium-driver)
bench_packages=(
  sfeed
)
# The verdicts of clang-format and clang-tidy change from version to version.
lint_packages=(
  clang-format-22
  clang-tidy-22
  flake8
  git
  mypy
  node-typescript
)
sanitiser_packages=(
  "libclang-rt-$clang-dev"
  "llvm-$clang"
)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Debian starts a server as soon as it is installed, unless this file refuses. The tests start
# their own servers.
install_without_starting() (
  local policy=/usr/sbin/policy-rc.d
  if [[ ! -e $policy ]]; then
    trap 'as_root rm -f /usr/sbin/policy-rc.d' EXIT
    printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$policy"
  fi
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq -o DPkg::Lock::Timeout=300 --no-install-recommends "$@"
)

# Whether a package is installed, in the version after any ">=".
has() {
  local found
  found=$(dpkg-query -W -f '${db:Status-Status} ${Version}' "${1%>=*}" 2>/dev/null) || return 1
  [[ $found == installed* ]] || return 1
  [[ $1 != *'>='* ]] || dpkg --compare-versions "${found#* }" ge "${1#*>=}"
}

need() {
  if ! command -v apt-get >/dev/null; then
    echo "./dev needs apt. On other systems, build with CMake as docs/installing.md says."
    exit 1
  fi
  local package missing=()
  for package; do
    has "$package" || missing+=("${package%>=*}")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  install_without_starting "${missing[@]}"
  for package; do
    has "$package" || { echo "Cannot install $package; are the updates in apt's sources?"; exit 1; }
  done
  for package in "${missing[@]}"; do
    # Nor should the next boot start them.
    if [[ $package =~ ^(nginx|etcd|postgresql|prometheus)(-|$) ]] && command -v systemctl >/dev/null; then
      as_root systemctl disable "${BASH_REMATCH[1]}"
      [[ ! -d /run/systemd/system ]] || as_root systemctl stop "${BASH_REMATCH[1]}"
    fi
  done
} >&2
