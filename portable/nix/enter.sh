# shellcheck shell=busybox
# Usage: enter.sh TREE WORK COMMAND...
# Runs COMMAND with TREE as its root and WORK as /build. Of the machine it sees
# only the store, /dev and /proc.
set -eu

# shellcheck disable=SC2016 # expanded by the inner shell
exec unshare -Urm sh -euc '
  tree=$1 work=$2
  shift 2
  for directory in /dev /proc /nix/store; do
    mount -o rbind "$directory" "$tree$directory"
  done
  mount -o rbind "$work" "$tree/build"
  mount -t tmpfs tmpfs "$tree/tmp"
  exec chroot "$tree" /usr/bin/env -C /build PATH=/usr/bin:/usr/sbin HOME=/build TMPDIR=/tmp LC_ALL=C "$@"
' enter "$@"
