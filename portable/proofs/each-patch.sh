# shellcheck shell=bash
# Sourced after kernel-make.sh, with the whole series applied and built.

# Usage: objects_of PATCH...
objects_of() {
  files_touched_by "$@" | sed -n 's/\.c$/.o/p'
}

revert() {
  patch --silent -d /build/source -p1 --reverse --fuzz=0 --no-backup-if-mismatch <"$1"
}

# Usage: link_each_prefix PATCH...
# Last to first, which needs no more than one set of objects.
link_each_prefix() {
  local patches=("$@") last
  for ((last = $# - 1; last > 0; last--)); do
    revert "${patches[last]}"
    kernel_make vmlinux modules
    echo "links: the series up to ${patches[last - 1]##*/}"
  done
}

# Usage: warnings_in OBJECT...
# Without line numbers, which every patch moves.
warnings_in() {
  (cd /build/objects && rm -f "$@")
  if ! kernel_make W=1 C=1 CHECK="${sparse:?}" "$@" >/build/log; then
    cat /build/log >&2
    return 1
  fi
  sed -nE '/(warning|error|Warning):/ s/:[0-9]+(:[0-9]+)?//p' /build/log | sort
}

# Usage: refuse_new_warnings PATCH...
refuse_new_warnings() {
  local patches=("$@") last objects added status=0
  for ((last = $# - 1; last >= 0; last--)); do
    mapfile -t objects < <(objects_of "${patches[last]}")
    warnings_in "${objects[@]}" >/build/after
    revert "${patches[last]}"
    warnings_in "${objects[@]}" >/build/before
    added=$(comm -13 /build/before /build/after)
    echo "${patches[last]##*/}: $(wc -l </build/before) warnings before, $(wc -l </build/after) after"
    [[ -z $added ]] || { echo "$added" && status=1; }
  done
  return $status
}

# Usage: require_warnings_to_show OBJECT
# Plants one warning for the compiler and one for sparse.
require_warnings_to_show() {
  echo 'void planted(__be16 port) { int never_read; never_read = port; }' >>"/build/source/${1%.o}.c"
  warnings_in "$1" >/build/planted || true
  grep 'set but not used' /build/planted /build/log
  grep 'restricted __be16\|different base types' /build/planted /build/log
}
