# shellcheck shell=bash
# Sourced after the workshop's lint.sh, with the whole series applied and a distribution's config prepared.

readonly USERS_OF_EACH_HEADER=6

# Usage: is_built FILE.c HEADER
# Asks the folder's makefile. Built-in objects count only in net/ and beside the header,
# since another folder may itself be off.
is_built() {
  local folder=/build/source/${1%/*} name=${1##*/}
  # shellcheck disable=SC2016 # make expands these
  make --silent -f /build/objects/include/config/auto.conf -f "$folder/Makefile" \
    --eval 'wholes = $(obj-m) $(if $(filter net/% $(dir $(header))%,$(file)),$(obj-y))' \
    --eval 'list: ; @echo $(wholes) $(foreach each,$(wholes:.o=),$($(each)-y) $($(each)-objs))' \
    file="$1" header="$2" list 2>/dev/null | tr ' ' '\n' | grep -Fx "${name%.c}.o" >/dev/null
}

# Usage: users_of HEADER
# Prints the objects of some files that include it. The sample is the same in each run.
users_of() (
  cd /build/source || exit
  local found=0 file places=(net drivers kernel fs) line="#include <${1#include/}>"
  [[ $1 == include/* ]] || places=("${1%/*}") line="#include \"${1##*/}\""
  for file in $(grep -rlF --include='*.c' "$line" "${places[@]}" | sort | shuf --random-source=MAINTAINERS); do
    is_built "$file" "$1" || continue
    echo "${file%.c}.o"
    ((++found < USERS_OF_EACH_HEADER)) || break
  done
  ((found > 0)) || { echo "the config builds no user of $1" >&2 && exit 1; }
)

# Usage: compile_touched_and_users PATCH...
compile_touched_and_users() {
  local header objects
  objects_of "$@" >/build/targets
  for header in $(files_touched_by "$@" | grep '\.h$'); do
    users_of "$header" >>/build/targets
  done
  mapfile -t objects < <(sort -u /build/targets)
  kernel_make KCFLAGS=-Werror "${objects[@]}"
  (cd /build/objects && ls "${objects[@]}")
  echo "${#objects[@]} files compile without a warning"
}
