# shellcheck shell=busybox
# Usage: share.sh TREE COMMAND...
# Shows the host's folder NETPROOF_SHARE, if there is one, at /out in TREE.
set -eu
tree=$1
shift
[ -n "$NETPROOF_SHARE" ] || exec "$@"

# shellcheck disable=SC2016 # expanded by the inner shell
exec unshare -Urm sh -euc '
  mount -o rbind "$NETPROOF_SHARE" "$0/out"
  NETPROOF_SHARE=/out exec "$@"
' "$tree" "$@"
