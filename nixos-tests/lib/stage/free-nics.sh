# shellcheck shell=bash
# Usage: free-nics.sh NAMESPACE [NUMBER]
# A script expects the initial namespace, and no other. With a second node, NUMBER ends this
# node's address. The NIC for on-peer stays in NAMESPACE, out of the script's sight and reach.
set -euo pipefail

ip link set lo up
if (($# > 1)); then
  ip -netns "$1" -batch - <<EOF
link set eth1 netns 1
address add 198.51.100.$2/24 dev control
link set control up
EOF
  ip address add "192.0.2.$2/24" dev eth1
  ip link set eth1 up
  mkdir -p /usr/local/bin
  install "$(dirname "$0")/on-peer.sh" /usr/local/bin/on-peer
  touch /run/netproof-control
  mount --bind "/run/netns/$1" /run/netproof-control
fi
mount -t tmpfs tmpfs /run/netns

if [[ ${2:-} == 2 ]]; then
  nsenter --net=/run/netproof-control /run/netproof-stage/bin/netproof-server -d0 -t 1000000 \
    TCP-LISTEN:7,fork,reuseaddr "EXEC:nsenter --target 1 --net on-peer --serve,nofork" >&2 &
fi
