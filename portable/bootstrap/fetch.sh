# shellcheck shell=bash
# Downloads the packages of a lock that the Nix store lacks.

# Packages per apt call: an interruption loses at most this many downloads.
readonly BATCH=40

# Usage: fetch_missing STATE APT_DIRECTORY LOCK
# Stores each missing package that the archive has, and passes over the rest.
fetch_missing() {
  local state=$1 apt=$2 lock=$3 name version hash listed deb start
  local -a wanted available=() batch
  local -A index
  mapfile -t wanted < <(missing_packages "$state" "$lock" | awk '{print $1"="$2}')
  ((${#wanted[@]} > 0)) || return 0
  while read -r name version hash; do
    index[$name=$version]=$hash
  done < <(describe_packages "$apt" "${wanted[@]%%=*}")

  while read -r name version hash; do
    listed=${index[$name=$version]:-}
    [[ -n $listed ]] || continue
    [[ $listed == "$hash" ]] || die "hash mismatch for $name $version." "locked:  $hash" "archive: $listed"
    available+=("$name=$version")
  done < <(missing_packages "$state" "$lock")

  mkdir -p "$state/store"
  for ((start = 0; start < ${#available[@]}; start += BATCH)); do
    batch=("${available[@]:start:BATCH}")
    say "fetching packages $((start + 1)) to $((start + ${#batch[@]})) of ${#available[@]}"
    rm -f "$apt"/archives/*.deb
    download_packages "$apt" "${batch[@]}"
    for name in "${batch[@]}"; do
      for deb in "$apt/archives/${name%%=*}"_*.deb; do
        [[ -e $deb ]] || continue
        store_package "$state" "$deb" "${name%%=*}" "${index[$name]}"
      done
    done
  done
}

list_missing() {
  missing_packages "$1" "$2" | awk '{print "  " $1, $2}' | sed '1s/^  //'
}

# Usage: fetch_from_snapshot STATE LOCK REASON_FILE
# Writes to REASON_FILE why any package is still missing.
fetch_from_snapshot() {
  local state=$1 apt=$1/snapshot lock=$2 name version hash lacking='' undelivered=''
  if open_snapshot "$apt" "$(sed -n 's/^snapshot //p' "$lock")"; then
    fetch_missing "$state" "$apt" "$lock"
    while read -r name version hash; do
      if [[ $(describe_packages "$apt" "$name") == *"$hash"* ]]; then
        undelivered+=", $name $version"
      else
        lacking+=", $name $version"
      fi
    done < <(missing_packages "$state" "$lock")
    {
      [[ -z $lacking ]] || echo "the snapshot archive was reached and lacks: ${lacking#, }"
      [[ -z $undelivered ]] || echo "the snapshot archive lists but did not deliver: ${undelivered#, }"
    } >"$3"
  else
    echo "the snapshot archive could not be reached, or gave no usable index." >"$3"
  fi
  head -n 5 "$apt/errors" >>"$3"
}

# Usage: warn_of_drift STAND_IN REASON_FILE
warn_of_drift() {
  say "WARNING: ============ NOT THE LOCKED PACKAGES ============"
  say "WARNING: neither the mirror nor the snapshot archive delivered every locked version."
  awk '$1=="drift"{print "netproof: WARNING:   " $2 ": locked " $3 ", using " $4}' "$1" >&2
  [[ ! -f $2 ]] || sed 's/^/netproof: WARNING: /' "$2" >&2
  say "WARNING: results record this. --locked refuses it; \`portable/run lock\` refreshes the lock."
  say "WARNING: to try both archives again, add --locked, as in \`portable/run fetch --locked\`."
}

# Usage: fetch_packages STATE PACKAGE_LIST LOCK LOCKED
# Sets lock_in_use to LOCK or, unless LOCKED is 1, to a stand-in for it.
fetch_packages() {
  local state=$1 list=$2 lock=$3 locked=$4 stand_in reason
  stand_in=$state/stand-in-$(sha256sum <"$lock" | cut -c1-16).lock
  # Kept on disk, because later runs reuse the stand-in without asking any archive.
  reason=${stand_in%.lock}.reason
  lock_in_use=$lock
  note_backports "$list"

  if is_complete "$state" "$lock"; then
    :
  elif ((!locked)) && is_complete "$state" "$stand_in"; then
    lock_in_use=$stand_in
  else
    open_mirror "$state/mirror"
    fetch_missing "$state" "$state/mirror" "$lock"
    if ! is_complete "$state" "$lock"; then
      say "the mirror lacks some locked versions; trying the snapshot archive"
      fetch_from_snapshot "$state" "$lock" "$reason"
    fi
    if ! is_complete "$state" "$lock"; then
      ((!locked)) || die "--locked: neither the mirror nor the snapshot archive delivered these versions:" \
        "$(list_missing "$state" "$lock")" "$(sed '1!s/^/  /' "$reason")" \
        "Run without --locked to use the mirror's current versions, or refresh the lock: portable/run lock"
      # Said now as well, because the run may stop before it gets to the warning.
      sed 's/^/netproof: /' "$reason" >&2
      write_stand_in_lock "$state" "$list" "$lock" "$stand_in"
      link_stored_packages "$state" "$stand_in"
      fetch_missing "$state" "$state/mirror" "$stand_in"
      is_complete "$state" "$stand_in" || die "the mirror lists these packages but did not deliver them:" \
        "$(list_missing "$state" "$stand_in")" "Run again to resume."
      # A download that only failed the first time leaves nothing to stand in for.
      is_complete "$state" "$lock" || lock_in_use=$stand_in
    fi
  fi

  [[ $lock_in_use == "$lock" ]] || warn_of_drift "$lock_in_use" "$reason"
  store_builder "$state" "$lock_in_use"
  register_roots "$state" "$lock_in_use"
}
