#!/bin/bash
# netproof: instruction-clock
# Needs the CNI plugins "bridge" and "host-local" in its own folder.
set -e
export CNI_PATH=/run/cni CNI_IFNAME=eth0
mkdir "$CNI_PATH"
cp bridge host-local "$CNI_PATH"
network='{"cniVersion": "1.0.0", "name": "pods", "type": "bridge", "isGateway": true,
  "ipam": {"type": "host-local", "subnet": "10.22.0.0/16", "dataDir": "/run/leases"}}'

for n in {1..15}; do ip netns add "pod$n"; done
for command in ADD DEL; do
  for n in {1..15}; do
    sleep 0.1
    start=${EPOCHREALTIME/./}
    CNI_COMMAND=$command CNI_CONTAINERID=pod$n CNI_NETNS=/run/netns/pod$n \
      "$CNI_PATH/bridge" <<<"$network" >/dev/null
    echo "figure: CNI $command = $((${EPOCHREALTIME/./} - start)) us"
  done
done
