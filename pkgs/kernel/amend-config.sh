#!/usr/bin/env bash
# Usage: amend-config.sh SOURCE OBJECTS FRAGMENT...
# Changes OBJECTS/.config as the fragments say. What depends on a symbol follows it.
set -euo pipefail

source_tree=$1
objects=$(realpath "$2")
shift 2

wanted=$(sed -nE 's/^# (CONFIG_\w+) is not set$/\1=n/; /^CONFIG_/p' "$@" |
  awk -F= '{ last[$1] = $0 } END { for (symbol in last) print last[symbol] }' | sort)
awk -F'[= ]' 'NR == FNR { amended[$1]; next } !($1 in amended || $2 in amended)' \
  <(echo "$wanted") "$objects/.config" >"$objects/amended.config"
echo "$wanted" >>"$objects/amended.config"
mv "$objects/amended.config" "$objects/.config"
make -s -C "$source_tree" O="$objects" olddefconfig

# Kconfig says nothing when a symbol is unknown or its dependencies are unmet.
status=0
while IFS='=' read -r symbol value; do
  actual=$(sed -n "s/^$symbol=//p" "$objects/.config")
  if [[ ${actual:-n} != "$value" ]]; then
    echo "Kconfig made $symbol=$value into ${actual:-n}. Check its name and what it depends on." >&2
    status=1
  fi
done <<<"$wanted"
exit $status
