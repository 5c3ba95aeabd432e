# shellcheck shell=bash
# Progress and errors go to stderr: stdout belongs to the netproof program.

say() {
  printf 'netproof: %s\n' "$*" >&2
}

# Usage: die CAUSE [DETAIL...]
die() {
  printf 'netproof: error: %s\n' "$1" >&2
  shift
  (($# == 0)) || printf '  %s\n' "$@" >&2
  exit 1
}
