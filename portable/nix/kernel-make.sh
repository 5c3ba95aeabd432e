# shellcheck shell=bash
# Sourced by every kernel derivation. They all compile at the same paths with
# the same stamps, so one can continue from the objects of another.

export KBUILD_BUILD_TIMESTAMP='Thu Jan  1 00:00:00 UTC 1970'
export KBUILD_BUILD_USER=netproof KBUILD_BUILD_HOST=netproof KBUILD_BUILD_VERSION=1

bind() {
  "${busybox:?}" mount -o bind "$1" "$2"
}

# Usage: open_source SOURCE PATCH...
# Shows SOURCE at /build/source. Copying it takes minutes on a slow disk, so
# only the folders that the patches touch are made writable.
open_source() {
  local pristine=$1 file folder copy
  shift
  mkdir /build/source
  bind "$pristine" /build/source
  (($# > 0)) || return 0
  sed -nE 's,^(---|\+\+\+) [^/[:space:]]+/([^[:space:]]+).*,\2,p' "$@" | while read -r file; do
    folder=$(dirname "$file")
    until [[ -d $pristine/$folder ]]; do folder=$(dirname "$folder"); done
    echo "$folder"
  done | sort -u | while read -r folder; do
    copy=$(mktemp -d /build/writable.XXXXXX)
    cp -a "$pristine/$folder/." "$copy"
    chmod -R u+w "$copy"
    bind "$copy" "/build/source/$folder"
  done
}

# Prints a line of progress per hundred files, and everything that is not routine.
kernel_make() {
  local jobs=${NIX_BUILD_CORES:-0}
  ((jobs > 0)) || jobs=$(nproc)
  make -C /build/source O=/build/objects --no-print-directory -j"$jobs" "$@" 2>&1 |
    awk -W interactive '
      /^  CC / && ++compiled % 100 == 0 { print "compiled " compiled " files, now in " $NF }
      !/^  [A-Z][A-Z0-9_]+ / { print }'
}
