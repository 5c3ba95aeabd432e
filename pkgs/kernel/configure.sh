#!/usr/bin/env bash
# Usage: configure.sh SOURCE OBJECTS FRAGMENT...
# Writes OBJECTS/.config with the fragments' symbols on and all others off.
set -euo pipefail

source_tree=$1
objects=$(realpath -m "$2")
shift 2

refuse() {
  printf '%s\n' "$@" >&2
  exit 1
}

declare -A wanted origin
symbols=()
for fragment in "$@"; do
  number=0
  while read -r line || [[ -n $line ]]; do
    place="${fragment##*/}:$((++number))"
    line=${line#$'\xef\xbb\xbf'}
    line=${line%"${line##*[![:space:]]}"}
    if [[ $line == *$'\r'* ]]; then
      refuse "$place: lines must end in a line feed, not a bare carriage return"
    elif [[ $line =~ ^(CONFIG_[A-Za-z0-9_]+)=(.+)$ ]]; then
      symbol=${BASH_REMATCH[1]} value=${BASH_REMATCH[2]}
    elif [[ $line =~ ^#\ (CONFIG_[A-Za-z0-9_]+)\ is\ not\ set$ ]]; then
      symbol=${BASH_REMATCH[1]} value=n
    elif [[ -z $line || $line == '#'* ]]; then
      continue
    else
      refuse "$place: expected CONFIG_NAME=value, found: $line"
    fi
    if [[ ${wanted[$symbol]:-$value} != "$value" ]]; then
      refuse "$place: $symbol=$value contradicts ${origin[$symbol]}"
    fi
    [[ -v wanted[$symbol] ]] || symbols+=("$symbol")
    wanted[$symbol]=$value
    origin[$symbol]=$place
  done <"$fragment"
done

mkdir -p "$objects"
for symbol in "${symbols[@]}"; do
  echo "$symbol=${wanted[$symbol]}"
done >"$objects/requested.config"
make -s -C "$source_tree" O="$objects" KCONFIG_ALLCONFIG="$objects/requested.config" allnoconfig

# Kconfig says nothing when a symbol is unknown or its dependencies are unmet.
dropped=()
for symbol in "${symbols[@]}"; do
  actual=$(sed -n "s/^$symbol=//p" "$objects/.config")
  if [[ ${actual:-n} != "${wanted[$symbol]}" ]]; then
    dropped+=("  ${origin[$symbol]}: $symbol=${wanted[$symbol]} became ${actual:-n}")
  fi
done
((${#dropped[@]} == 0)) || refuse "Kconfig dropped requested symbols:" "${dropped[@]}"
