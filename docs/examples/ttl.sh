#!/bin/bash
# netproof: peer
set -eo pipefail
on-peer ping -c 1 -w 30 192.0.2.1 | grep 'ttl=65'
