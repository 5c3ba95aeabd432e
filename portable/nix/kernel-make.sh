# shellcheck shell=bash
# Sourced by every kernel derivation. They all compile at the same paths with
# the same stamps, so one can continue from the objects of another.

export KBUILD_BUILD_TIMESTAMP='Thu Jan  1 00:00:00 UTC 1970'
export KBUILD_BUILD_USER=netproof KBUILD_BUILD_HOST=netproof KBUILD_BUILD_VERSION=1

# The checksums of the patched files that the objects were made from.
compiled_from=/build/objects/patched-files

bind() {
  "${busybox:?}" mount -o bind "$1" "$2"
}

files_touched_by() {
  sed -nE 's,^(---|\+\+\+) [^/[:space:]]+/([^[:space:]]+).*,\2,p' /dev/null "$@" | sort -u
}

restore_objects() {
  tar -x --zstd --no-same-owner -C /build -f "$1"
}

# Dated after the store's files, so that make finds the objects up to date.
save_objects() {
  tar -c --zstd --sort=name --mtime=@1000 -C /build -f "$1" objects
}

# Usage: open_source SOURCE PATCH...
# Shows SOURCE at /build/source. Copying it takes minutes on a slow disk, so only
# the folders that are patched, now or in the restored objects, are made writable.
open_source() {
  local pristine=$1 file folder copy inner
  shift
  mkdir -p /build/source /build/objects
  touch "$compiled_from"
  bind "$pristine" /build/source
  { files_touched_by "$@" && cut -c67- "$compiled_from"; } | while read -r file; do
    folder=$(dirname "$file")
    until [[ -d $pristine/$folder ]]; do folder=$(dirname "$folder"); done
    echo "$folder"
  done | LC_ALL=C sort -u | while read -r folder; do
    copy=$(mktemp -d /build/writable.XXXXXX)
    find "$pristine/$folder" -mindepth 1 -maxdepth 1 ! -type d -exec cp -a -t "$copy" {} +
    chmod -R u+w "$copy"
    bind "$copy" "/build/source/$folder"
    find "$pristine/$folder" -mindepth 1 -maxdepth 1 -type d -printf '%f\n' | while read -r inner; do
      mkdir "$copy/$inner"
      bind "$pristine/$folder/$inner" "/build/source/$folder/$inner"
    done
  done
}

# Usage: date_source PATCH...
# Once the patches are applied, makes a file new only if the objects saw another text of it.
date_source() (
  local sum file
  cd /build/source || exit
  while read -r sum file; do
    if [[ -f $file && $(sha256sum <"$file") == "$sum "* ]]; then
      touch -d @1 "$file"
    else
      touch --no-create "$file"
    fi
  done <"$compiled_from"
  files_touched_by "$@" | while read -r file; do
    [[ ! -f $file ]] || sha256sum "$file"
  done >"$compiled_from"
)

use_config() {
  cmp -s "$1" /build/objects/.config || install -m644 "$1" /build/objects/.config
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
