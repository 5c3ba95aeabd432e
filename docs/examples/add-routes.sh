#!/bin/bash
# netproof: instruction-clock
set -e
for n in {1..2000}; do echo "route add 10.$((n / 256)).$((n % 256)).0/24 dev lo"; done >routes
for _ in {1..5}; do
  start=${EPOCHREALTIME/./}
  ip -batch routes
  echo "figure: add 2,000 routes = $((${EPOCHREALTIME/./} - start)) us"
  ip route flush dev lo
done
