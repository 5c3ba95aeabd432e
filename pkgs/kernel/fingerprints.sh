#!/usr/bin/env bash
# Usage: fingerprints.sh [--text | --record] FOLDER [RELEASE PATCH...]
# Prints the fingerprints of the code in an unpatched kernel tree that patches/rests-on lists for
# the named patches, or for the tree's whole series. Fails if one has not been reviewed.
#   --text    adds the code behind each, for comparing two trees with diff
#   --record  writes them to patches/rests-on as reviewed
set -euo pipefail
shopt -s inherit_errexit nullglob
export LC_ALL=C

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
rests_on=${RESTS_ON:-$here/../../patches/rests-on}
c_units=${C_UNITS:-$here/c-units.awk}

die() {
  echo "$*" >&2
  exit 2
}

mode=
[[ ${1:-} != --text && ${1:-} != --record ]] || { mode=$1 && shift; }
[[ -d ${1:-} && $# != 2 ]] || die "usage: fingerprints.sh [--text | --record] FOLDER [RELEASE PATCH...]"
source_tree=$1 release=${2:-} selected=("${@:3}")

if (($# == 1)); then
  [[ -f $source_tree/Makefile ]] || die "$source_tree is not a kernel tree: it has no Makefile"
  release=$(sed -nE 's/^(VERSION|PATCHLEVEL|SUBLEVEL) *= *([0-9]+).*/\2/p' "$source_tree/Makefile" | paste -sd.)
fi
[[ $release =~ ^[0-9]+\.[0-9]+ ]] || die "expected a release such as 6.12.122, found: $release"
version=${BASH_REMATCH[0]}

if (($# == 1)); then
  series=$(dirname "$rests_on")/series-$version
  [[ -f $series ]] || die "netproof has no series for Linux $version"
  mapfile -t selected < <(sed -nE 's,^([^#/ ]+)/([^ ]+/)?([^/ ]+)\.patch.*,\1/\3,p' "$series")
fi

# The entry being read: its fields, and what follows "reviewed" on each such line.
declare -A entry=()
reviews=()
# The file as --record will write it.
rewritten=()
failed=0

# Sorted and without file names, so that a function may move.
code_of_entry() (
  cd "$source_tree"
  found=()
  for file in ${entry[files]}; do
    [[ ! -f $file ]] || found+=("./$file")
  done
  awk -f "$c_units" /dev/null "${found[@]}" |
    name=${entry[function]:-} pattern=${entry[matches]:-} awk -F '\t' '
      BEGIN { name = ENVIRON["name"]; pattern = ENVIRON["pattern"] }
      name != "" && $1 != name { next }
      pattern == "" { print $2; next }
      {
        parts = ""
        for (rest = $2; match(rest, pattern) && RLENGTH; rest = substr(rest, RSTART + RLENGTH))
          parts = parts " " substr(rest, RSTART, RLENGTH)
        if (parts != "" || name != "") print $1 ":" parts
      }' | sort
)

# Usage: is_reviewed FINGERPRINT
# Each version has its own forms of the patches, so a review holds only for the versions that it names.
is_reviewed() {
  local review
  for review in "${reviews[@]}"; do
    [[ $review != "$1 "* || $review != *" $version."* ]] || return 0
  done
  return 1
}

# Usage: add_review FINGERPRINT
add_review() {
  local index releases
  for index in "${!reviews[@]}"; do
    [[ ${reviews[index]} == "$1 "* ]] || continue
    releases=$(tr -s ' ' '\n' <<<"${reviews[index]#* } $release" | sort -uV | paste -sd' ')
    reviews[index]="$1 $releases"
    return
  done
  reviews+=("$1 $release")
}

judge_entry() {
  local name wanted=() code fingerprint=absent state=reviewed change="a change in"
  local what=${entry[what]:-"${entry[function]}()"}
  for name in "${selected[@]}"; do
    [[ " ${entry[patch]} " != *" $name "* ]] || wanted+=("$name")
  done
  ((${#wanted[@]} > 0)) || return 0

  code=$(code_of_entry)
  if [[ -n $code ]]; then fingerprint=$(sha256sum <<<"$code" | cut -c1-12); else change="no trace of"; fi
  is_reviewed "$fingerprint" || state=new
  printf '%-12s  %-8s  %s: %s\n' "$fingerprint" "$state" "${wanted[*]}" "$what"
  [[ $mode != --text ]] || sed -E 's/[;{}@]/&\n/g' <<<"$code" | sed '/^$/d; s/^/    /'

  if [[ $mode == --record ]]; then
    add_review "$fingerprint"
  elif [[ $state == new ]]; then
    failed=1
    printf '%s may be unsafe: Linux %s has %s %s (%s).\n  %s\n' \
      "${wanted[*]}" "$release" "$change" "$what" "${entry[files]}" "${entry[why]}" >&2
  fi
}

end_entry() {
  ((${#entry[@]} > 0)) || return 0
  [[ -v entry[files] && -v entry[why] && (-v entry[function] || (-v entry[what] && -v entry[matches])) ]] ||
    die "patches/rests-on:$number: the entry that ends here needs files, why, and either function or what and matches"
  judge_entry
  rewritten+=("${reviews[@]/#/reviewed  }")
  entry=() reviews=()
}

mapfile -t lines <"$rests_on"
number=0
for line in "${lines[@]}"; do
  number=$((number + 1))
  read -r key value <<<"$line"
  if [[ -z $key ]]; then
    end_entry
  elif [[ $key == '#'* ]]; then
    :
  elif [[ $key == reviewed && -v entry[patch] && $value =~ ^([0-9a-f]{12}|absent)(\ [0-9]+\.[0-9]+\.[^ ]+)+$ ]]; then
    reviews+=("$value")
    continue
  elif [[ $key == patch || (-v entry[patch] && $key =~ ^(files|function|what|matches|why)$) ]] &&
    [[ -n $value && -z ${entry[$key]:-} ]]; then
    entry[$key]=$value
  else
    die "patches/rests-on:$number: expected a field that this entry lacks, or a blank line, found: $line"
  fi
  rewritten+=("$line")
done
end_entry

[[ $mode != --record ]] || printf '%s\n' "${rewritten[@]}" >"$rests_on"
exit "$failed"
