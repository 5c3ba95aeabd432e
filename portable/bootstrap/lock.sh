# shellcheck shell=bash
# Writes the lock. Its lines are:
#   snapshot TIMESTAMP               when the snapshot archive held these versions
#   builder NAR_SHA256               the unpacked static shell
#   deb NAME VERSION SHA256 TREES    a package, and the trees that it is part of
#   drift NAME LOCKED USED           only in a stand-in lock: a version that differs

# Prints "name version sha256 trees" for each package of a lock.
locked_packages() {
  sed -n 's/^deb //p' "$1"
}

# Usage: without_other_backports FILE ARGUMENT...
# Prints a lock or a package list, less the backports whose version no argument names.
# They leave the archive within months, which must not stop those who do not need them.
without_other_backports() {
  local line word
  while read -r line; do
    if [[ $line =~ (^|\ )backport-([0-9.]+)(\ |$) ]]; then
      for word in "${@:2}"; do
        [[ ${word#*=} != "${BASH_REMATCH[2]}" ]] || { echo "$line" && break; }
      done
    else
      echo "$line"
    fi
  done <"$1"
}

# Usage: version_of_tree ARGUMENT...
# Prints the version of the kernel tree that --tree names, if there is one.
version_of_tree() {
  local word previous=
  for word in "$@"; do
    if [[ $previous == --tree || $word == --tree=* ]]; then
      awk '$1=="VERSION"{major=$3} $1=="PATCHLEVEL"{print major "." $3+0; exit}' <"${word#--tree=}/Makefile" || true
    fi
    previous=$word
  done 2>/dev/null
}

# Usage: note_backports PACKAGE_LIST
note_backports() {
  with_backports=$(grep -c '^backport-' "$1") || true
}

# Usage: resolve_trees APT_DIRECTORY PACKAGE_LIST
# Prints the deb lines of a lock.
resolve_trees() {
  local apt=$1 list=$2 tree trees resolved names versions
  mapfile -t trees < <(awk '/^[a-z]/{print $1}' "$list" | sort -u)
  for tree in "${trees[@]}"; do
    read -ra names <<<"$(awk -v tree="$tree" '$1==tree{$1=""; printf "%s", $0}' "$list")"
    if [[ $tree =~ ^(source|builder|backport-.*)$ ]]; then
      # These are only unpacked, so what they depend on is of no use.
      resolved=$(resolve_packages "$apt" "${names[@]}" | grep -F "${names[0]}=") || return 1
    else
      resolved=$(resolve_packages "$apt" "${names[@]}") || return 1
    fi
    mapfile -t versions <<<"$resolved"
    describe_packages "$apt" "${versions[@]}" | sed "s/\$/ $tree/"
  done >"$apt/resolved"
  awk '{key=$1" "$2" "$3; trees[key]=trees[key]","$4} END{for(key in trees) print "deb", key, substr(trees[key],2)}' \
    "$apt/resolved" | LC_ALL=C sort
}

# Usage: unpack_builder DEB DIRECTORY
unpack_builder() {
  rm -rf "$2"
  mkdir -p "$2/bin"
  dpkg-deb --fsys-tarfile "$1" | tar -xO ./usr/bin/busybox >"$2/bin/busybox"
  chmod 755 "$2/bin/busybox"
}

# Usage: write_lock STATE PACKAGE_LIST OUTPUT
# Resolves against the open mirror, obeying any pins in its preferences.
write_lock() {
  local state=$1 output=$3 builder
  resolve_trees "$state/mirror" "$2" >"$state/resolved.lock" || return 1
  grep ' builder$' "$state/resolved.lock" >"$state/builder.lock"
  link_stored_packages "$state" "$state/builder.lock"
  fetch_missing "$state" "$state/mirror" "$state/builder.lock"
  builder=$state/store/$(awk '{print $4}' "$state/builder.lock")
  [[ -e $builder ]] || die "the mirror lists busybox-static but does not serve it." "$(tail -n 5 "$state/mirror/log")"
  unpack_builder "$builder" "$state/busybox"
  {
    echo "# Written by \`portable/run lock\` from packages.txt."
    echo "snapshot $(date -u +%Y%m%dT%H%M%SZ)"
    echo "builder $(nix-hash --type sha256 "$state/busybox")"
    cat "$state/resolved.lock"
  } >"$output.new"
  mv "$output.new" "$output"
}

# Usage: refresh_lock STATE PACKAGE_LIST LOCK
refresh_lock() {
  note_backports "$2"
  open_mirror "$1/mirror"
  write_lock "$@" || die "apt cannot resolve ${2##*/}." "$(tail -n 10 "$1/mirror/log")"
  say "locked $(locked_packages "$3" | wc -l) packages in $3"
}

# Usage: write_stand_in_lock STATE PACKAGE_LIST LOCK OUTPUT
# Keeps every locked version that the mirror lists and that still fits.
write_stand_in_lock() {
  local state=$1 list=$2 lock=$3 output=$4
  locked_packages "$lock" |
    awk '{printf "Package: %s\nPin: version %s\nPin-Priority: 1001\n\n", $1, $2}' >"$state/mirror/preferences"
  if ! write_lock "$state" "$list" "$state/stand-in"; then
    : >"$state/mirror/preferences"
    write_lock "$state" "$list" "$state/stand-in" ||
      die "apt cannot resolve ${list##*/}." "$(tail -n 10 "$state/mirror/log")"
  fi
  awk '$1!="deb"{next}
    NR==FNR{version[$2]=$3; next}
    version[$2]!=$3{print "drift", $2, (version[$2]=="" ? "none" : version[$2]), $3}' \
    "$lock" "$state/stand-in" >"$state/drift"
  cat "$state/drift" >>"$state/stand-in"
  mv "$state/stand-in" "$output"
}
