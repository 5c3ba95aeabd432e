# shellcheck shell=bash
# Sourced by every kernel derivation. They all compile at the same paths with
# the same stamps, so one can continue from the objects of another.

export KBUILD_BUILD_TIMESTAMP='Thu Jan  1 00:00:00 UTC 1970'
export KBUILD_BUILD_USER=netproof KBUILD_BUILD_HOST=netproof KBUILD_BUILD_VERSION=1

copy_source() {
  cp -a --reflink=auto "$1" /build/source
  chmod -R u+w /build/source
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
