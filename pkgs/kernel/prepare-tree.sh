#!/usr/bin/env bash
# Usage: PATCHES=... FRAGMENTS=... prepare-tree.sh TARBALL DIR
# Makes DIR a patched and configured kernel tree.
set -euo pipefail

if (($# != 2)); then
  echo "usage: netproof-tree DIR" >&2
  exit 2
fi
tarball=$1 tree=$2
if [[ -e $tree ]]; then
  echo "$tree exists; name a new folder" >&2
  exit 1
fi
read -ra patches <<<"${PATCHES:?}"
read -ra fragments <<<"${FRAGMENTS:?}"
scripts=$(dirname "${BASH_SOURCE[0]}")

mkdir -p -- "$tree"
tree=$(realpath -- "$tree")
tar -x --strip-components=1 --no-same-owner -C "$tree" -f "$tarball"
bash "$scripts/apply-series.sh" "$tree" "${patches[@]}"
bash "$scripts/configure.sh" "$tree" "$tree" "${fragments[@]}"
