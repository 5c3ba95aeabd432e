#!/bin/bash
# netproof: peer
# Uses what the manual promises a script, and ends with a status of its own.
set -euo pipefail

on-peer ping -c 1 -w 30 192.0.2.1 >/dev/null
on-peer sh -c 'printf "no newline, "; echo complaint >&2; exit 7' || echo "status $?"
on-peer pkill cat || pkill cat || true
echo "in put" | on-peer cat
ip -brief link | cut -d' ' -f1 | xargs
ip netns list

for type in wireguard netkit 'geneve id 1 remote 192.0.2.2'; do
  # shellcheck disable=SC2086 # a type and its options
  ip link add type $type
done
ip link add link eth1 type ipvlan
tc qdisc add dev eth1 root cake
sysctl -qw net.ipv4.tcp_congestion_control=bbr net.mptcp.enabled=1
iptables -A INPUT -p udp -j DROP
nft list ruleset 2>/dev/null | grep -c drop
strace -o /dev/null true
tcpdump --list-interfaces >/dev/null
bpftrace -q -e 'tracepoint:net:netif_receive_skb { @ = count(); }' -c "$(which ping) -qc 1 127.0.0.1" |
  grep -c '^@: [1-9]'

cat given
echo taken >taken
sleep 1000 &
exit 3
