# shellcheck shell=busybox
# Sourced after unpack.sh, for the guests' tree. A change here rebuilds no kernel.
alternative which which.debianutils
alternative nc nc.openbsd
alternative traceroute traceroute.db
alternative traceroute6 traceroute6.db
for tool in iptables ip6tables; do
  for suffix in "" -save -restore; do
    ln -s xtables-nft-multi "usr/sbin/$tool$suffix"
  done
done
