#!/bin/bash
# Waits until every network interface that metadata lists is up and has its address.
set -euo pipefail

for address in $SLURMBOOT_ADDRESSES; do
  told=
  until [ -n "$(ip -o address show up to "$address")" ]; do
    [ -n "$told" ] || echo "waiting for the interface with the address $address"
    told=yes
    # Returns at the next change, or after a second in case that came first.
    read -r -t 1 _ < <(exec timeout 1 ip monitor link address) || :
  done
done
