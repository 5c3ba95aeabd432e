#!/usr/bin/env bash
# Usage: shape-per-cpu.sh NIC VLAN ID RATE
# Makes a VLAN on which each CPU has a queue, a lock and a rate limit of its own.
set -euo pipefail

nic=$1 vlan=$2 id=$3 rate=$4
cpus=$(nproc --all)

# sysfs takes a mask in groups of 32 bits.
mask_of() {
  printf %x $((1 << $1 % 32))
  for ((group = 0; group < $1 / 32; group++)); do printf ,00000000; done
}

ip link add link "$nic" name "$vlan" numtxqueues "$cpus" type vlan id "$id"
tc qdisc add dev "$vlan" root handle 1: mq
for ((cpu = 0; cpu < cpus; cpu++)); do
  tc qdisc add dev "$vlan" parent "1:$(printf %x $((cpu + 1)))" tbf rate "$rate" burst 128kb latency 50ms
  mask=$(mask_of "$cpu")
  echo "$mask" >"/sys/class/net/$vlan/queues/tx-$cpu/xps_cpus"
done
ip link set "$nic" up
ip link set "$vlan" up
