# shellcheck shell=bash
# Keeps track of a lock's packages in the Nix store. STATE/store links each hash to its store
# path, so a run resumes where the last one stopped. STATE/roots keeps the paths from collection.

# Usage: missing_packages STATE LOCK
missing_packages() {
  local name version hash
  locked_packages "$2" | while read -r name version hash _; do
    [[ -e $1/store/$hash ]] || echo "$name $version $hash"
  done
}

is_complete() {
  [[ -f $2 && -z $(missing_packages "$1" "$2") ]]
}

# Usage: link_stored_packages STATE LOCK
# The store outlives the cache folder, and other users fill it too.
link_stored_packages() {
  local state=$1 name hash path invalid
  local -A found=()
  while read -r name _ hash; do
    path=$(nix-store --print-fixed-path sha256 "$hash" "$name.deb")
    [[ ! -e $path ]] || found[$path]=$hash
  done < <(missing_packages "$state" "$2")
  ((${#found[@]} > 0)) || return 0

  # An interrupted Nix can leave a file that it has not registered.
  invalid=$(nix-store --check-validity --print-invalid "${!found[@]}")
  mkdir -p "$state/store"
  for path in "${!found[@]}"; do
    [[ $invalid == *"$path"* ]] || ln -sfn "$path" "$state/store/${found[$path]}"
  done
}

# Usage: store_package STATE DEB NAME SHA256
store_package() {
  local state=$1 deb=$2 name=$3 hash=$4 path
  # apt has checked each whole file against this hash, so this one was cut short.
  [[ $(sha256sum <"$deb") == "$hash  -" ]] || return 0
  mv "$deb" "$state/$name.deb"
  path=$(nix-store --add-fixed sha256 "$state/$name.deb")
  ln -sfn "$path" "$state/store/$hash"
  rm "$state/$name.deb"
}

# Usage: store_builder STATE LOCK
store_builder() {
  local state=$1 hash actual path
  hash=$(sed -n 's/^builder //p' "$2")
  [[ ! -e $state/store/$hash ]] || return 0
  unpack_builder "$state/store/$(locked_packages "$2" | awk '$4=="builder"{print $3}')" "$state/busybox"
  actual=$(nix-hash --type sha256 "$state/busybox")
  [[ $actual == "$hash" ]] || die "hash mismatch for the unpacked busybox." "locked:   $hash" "unpacked: $actual"
  path=$(nix-store --add-fixed --recursive sha256 "$state/busybox")
  ln -sfn "$path" "$state/store/$hash"
}

# Usage: register_roots STATE LOCK
# Nix numbers the links, so they replace an older lock's, whose packages can then be collected.
register_roots() {
  local state=$1 paths
  mapfile -t paths < <(cd "$state/store" && awk '$1=="builder"{print $2} $1=="deb"{print $4}' "$2" | xargs readlink)
  mkdir -p "$state/roots"
  nix-store --realise --add-root "$state/roots/package" "${paths[@]}" >/dev/null ||
    die "Nix could not register the packages as garbage collector roots; its reason is above." \
      "Delete $state/store, then run again."
}
