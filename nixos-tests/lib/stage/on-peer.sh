#!/bin/bash
# Usage: on-peer COMMAND...
# Runs the command on the second node, and gives its output and its exit status.
set -uo pipefail

# Ends the command's output. Its status and its errors follow.
end=$'\x1enetproof: end '

if [[ $* == --serve ]]; then
  read -r command
  errors=$(mktemp)
  cd /share || exit
  bash -c "$command" 2>"$errors"
  echo "$end$? $(base64 -w0 "$errors")"
  rm "$errors"
  exit
fi

(($# > 0)) || { echo "usage: on-peer COMMAND..." >&2 && exit 2; }
# An input that stays open must not outlast the command, so this is no pipeline.
exec 3<&0
exec 4< <(
  nsenter --net=/run/netproof-control /run/netproof-stage/bin/netproof-server -d0 -t 1000000 \
    - TCP:198.51.100.2:7,retry=100,interval=0.1 \
    < <(printf "%q " "$@" && echo && exec cat <&3 2>/dev/null)
)
trap 'kill $! 2>/dev/null' EXIT
while IFS= read -ru 4 line; do
  if [[ $line == *"$end"* ]]; then
    printf %s "${line%"$end"*}"
    read -r status errors <<<"${line##*"$end"}"
    [[ -z $errors ]] || base64 -d <<<"$errors" >&2
    exit "$status"
  fi
  printf '%s\n' "$line"
done
echo "on-peer: the second node does not answer" >&2
exit 255
