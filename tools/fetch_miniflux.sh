#!/usr/bin/env bash
# Unpacks Debian 13's Miniflux in FOLDER. Its binary also runs on Debian 12, which has no package.
# It comes from the Debian mirror that apt uses, and the system's apt state is left alone.
# Usage: fetch_miniflux.sh FOLDER
set -euo pipefail

folder=$(readlink -m "${1:?Usage: fetch_miniflux.sh FOLDER}")
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Component: main' | sed -n 1p)
if [[ -z $mirror ]]; then
  echo "apt knows no Debian mirror. Run apt-get update, or set MINIFLUX to a Miniflux binary." >&2
  exit 1
fi

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state"/{lists/partial,cache,none,download}
echo "deb [signed-by=$keyring] $mirror trixie main" >"$state/sources.list"

# Root's apt downloads as the user _apt.
chmod 755 "$state"
((EUID != 0)) || chown _apt "$state/download"

# The system's hooks would act on the system's own lists and cache.
cat >"$state/apt.conf" <<END
#clear APT::Update;
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "$state/none";
Dir::State::Lists "$state/lists";
Dir::Cache "$state/cache";
Acquire::Languages "none";
END

# apt checks the release's signature, and the package against the hash that it signs.
cd "$state/download"
apt-get -qq -c "$state/apt.conf" update --error-on=any
apt-get -qq -c "$state/apt.conf" download miniflux/trixie
mkdir -p "$folder"
dpkg-deb --extract miniflux_*.deb "$folder"
