# shellcheck shell=bash
# A mock of nix-store, whose store and roots are in MOCK_NIX. As in Nix, a path depends on name
# and content, and one that is still being written (it has a .lock) is not valid.
set -euo pipefail
mkdir -p "$MOCK_NIX"/{store,roots}

is_valid() { [[ -e $1 && ! -e $1.lock ]]; }

case $1 in
  --print-fixed-path) echo "$MOCK_NIX/store/$3-$4" ;;
  --add | --add-fixed)
    given=${*: -1}
    hash=$(find "$given" -type f -exec cat {} + | sha256sum | cut -c1-64)
    path=$MOCK_NIX/store/$hash-${given##*/}
    rm -rf "$path" "$path.lock"
    cp -a "$given" "$path"
    echo "$path"
    ;;
  --check-validity)
    for path in "${@:3}"; do is_valid "$path" || echo "$path"; done
    ;;
  --realise)
    [[ $2 == --add-root ]]
    count=0
    for path in "${@:4}"; do
      is_valid "$path"
      link=$3-$((++count))
      ln -sfn "$path" "$link"
      ln -sfn "$link" "$MOCK_NIX/roots/$(sha256sum <<<"$link" | cut -c1-32)"
    done
    ;;
  *) exit 1 ;;
esac
