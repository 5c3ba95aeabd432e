#!/usr/bin/env bash
# Usage: apply-series.sh SOURCE PATCH...
# Applies the patches in order. A hunk may have moved, but its context must match.
set -euo pipefail

source_tree=$1
shift

for file in "$@"; do
  if ! output=$(patch -d "$source_tree" -p1 --fuzz=0 --forward --batch \
    --no-backup-if-mismatch --reject-file=- <"$file" 2>&1); then
    printf '%s does not apply without fuzz:\n%s\n' "${file##*/}" "$output" >&2
    exit 1
  fi
  # patch accepts an empty file, which would pass for an applied patch.
  if [[ $output != *'patching file'* ]]; then
    printf '%s changes no file\n' "${file##*/}" >&2
    exit 1
  fi
  echo "applied ${file##*/}"
done
