#!/usr/bin/env bash
# Usage: fit-series.sh SOURCE RELEASE OUT NAME=FORM[:FORM...]...
# Copies the first form of each patch that applies to OUT/1.patch, OUT/2.patch and so on.
# Fails if none does, or if code that a patch rests on has changed: see fingerprints.sh.
# It then names every such patch, and the ways out.
# SOURCE is a folder or a tarball, and is left as it is.
set -euo pipefail

source_tree=$1 release=$2 out=$3
shift 3
names=("${@%%=*}")
set -- "${@#*=}"
here=$(dirname "${BASH_SOURCE[0]}")
apply_series=${APPLY_SERIES:-$here/apply-series.sh}
fingerprints=${FINGERPRINTS:-$here/fingerprints.sh}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out" "$work/tree"

IFS=: read -ra all_forms <<<"$(IFS=: && echo "$*")"
mapfile -t touched < <(sed -nE 's,^(---|\+\+\+) [^/[:space:]]+/([^[:space:]]+).*,\2,p' "${all_forms[@]}" | sort -u)

if [[ ! -d $source_tree ]]; then
  mkdir "$work/unpacked"
  tar -x --strip-components=1 --no-same-owner -C "$work/unpacked" -f "$source_tree"
  source_tree=$work/unpacked
fi
for file in "${touched[@]}"; do
  [[ ! -f $source_tree/$file ]] || install -D -m644 "$source_tree/$file" "$work/tree/$file"
done

number=0
misfits=()
for patch in "$@"; do
  number=$((number + 1))
  IFS=: read -ra forms <<<"$patch"
  : >"$work/reasons"
  for form in "${forms[@]}"; do
    # On a copy, since a form that fails leaves some of its hunks behind.
    rm -rf "$work/attempt"
    cp -r "$work/tree" "$work/attempt"
    if bash "$apply_series" "$work/attempt" "$form" >/dev/null 2>>"$work/reasons"; then
      rm -rf "$work/tree"
      mv "$work/attempt" "$work/tree"
      cp "$form" "$out/$number.patch"
      echo "$number.patch is ${form##*/}"
      continue 2
    fi
  done
  cat "$work/reasons" >&2
  echo "netproof has no form of ${names[number - 1]} for Linux $release." >&2
  misfits+=("${names[number - 1]}")
done

status=0
bash "$fingerprints" "$source_tree" "$release" "${names[@]}" >"$work/fingerprints" || status=$?
((status <= 1)) || exit "$status"
mapfile -t -O "${#misfits[@]}" misfits < <(sed -nE 's/^\S+ +new +([^:]+):.*/\1/p' "$work/fingerprints" | tr ' ' '\n')
((${#misfits[@]} > 0)) || exit 0

cat >&2 <<END

netproof's patches do not all fit Linux $release, so nothing was compiled.
The ways out, which netproof's docs/versions.md explains:
  - Update netproof, which may have patches for this release.
  - Keep this release and the other patches. Add these to any that you leave out already:
      netproof.excludePatches = [ $(printf '"%s"\n' "${misfits[@]}" | sort -u | paste -sd' ') ];
  - Keep this release without our patches: netproof.enable = false;
  - For a patch that only "may be unsafe", read the change. If the patch is still safe, run:
      pkgs/kernel/fingerprints.sh --record TREE
END
exit 1
