# shellcheck shell=bash
# What netdev asks of each patch.

# Usage: checkpatch SOURCE PATCH
# Only a person can give a Signed-off-by, so none is asked for.
checkpatch() {
  local ignored=FILE_PATH_CHANGES
  # Trace events have a layout of their own.
  ! grep -q '^+++ b/include/trace/' "$2" || ignored+=,OPEN_ENDED_LINE,PARENTHESIS_ALIGNMENT
  perl "$1/scripts/checkpatch.pl" --root="$1" --strict --max-line-length=80 --no-signoff \
    --terse --no-summary --showfile --ignore="$ignored" <"$2"
}

revert() {
  patch --silent -d source -p1 --reverse --fuzz=0 --no-backup-if-mismatch <"$1"
}

# Usage: objects_of PATCH...
objects_of() {
  sed -nE 's,^\+\+\+ [^/[:space:]]+/([^[:space:]]+)\.c([[:space:]].*)?$,\1.o,p' "$@" | sort -u
}

# Usage: warnings_in OBJECT...
# Passes over those that this kernel does not have.
warnings_in() {
  local object built=()
  for object in "$@"; do
    [[ ! -f objects/$object || ! -f source/${object%.o}.c ]] || built+=("$object")
  done
  ((${#built[@]} > 0)) || return 0
  # W=1 makes errors of warnings if the config has WERROR.
  if ! kernel_make W=1 C=2 KCFLAGS=-Wno-error "${built[@]}" >log; then
    cat log >&2
    return 1
  fi
  sed -nE 's,^(\S*/)?source/,,; /(warning|error|Warning):/p' log
}

# Usage: added_warnings BEFORE AFTER
# Compares them without line numbers, which every patch moves.
added_warnings() {
  awk '{ key = $0; sub(/:[0-9]+(:[0-9]+)?/, "", key) }
    FILENAME == ARGV[1] { known[key]++; next }
    known[key]-- <= 0' "$1" "$2"
}

# Usage: lint_last_patches OUTPUT MAIL...
# Last to first, which needs no more than one set of objects.
lint_last_patches() {
  local output=$1 applied number patch objects
  read -ra applied <<<"${patches:?}"
  mkdir "$output"
  shift
  for ((number = $#; number > 0; number--)); do
    patch=${applied[${#applied[@]} - 1 - $# + number]}
    mapfile -t objects < <(objects_of "$patch")
    checkpatch source "${!number}" >"$output/$number.checkpatch" || test -s "$output/$number.checkpatch"
    warnings_in "${objects[@]}" >after
    revert "$patch"
    warnings_in "${objects[@]}" >before
    added_warnings before after >"$output/$number.warnings"
    echo "patch $number: $(wc -l <before) warnings before, $(wc -l <after) after"
  done
}
